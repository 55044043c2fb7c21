"""Unlimited-OCR through `convert`: its resolution, and several pages in one pass."""

import pytest

from pagerush import Converter
from support.samples import pdf
from support.scripted import BLANK, INK
from support.tiny import script

FOUR_PAGES = pdf(INK, BLANK, INK, INK)


def page(text):
    return f"<PAGE><|det|>text [0, 0, 499, 999]<|/det|>{text}\n"


@pytest.fixture
def converter(tiny_unlimited):
    """Its model gives each request the next of `replies`. `images` counts what each request had."""
    converter = Converter(tiny_unlimited, devices="cpu", max_batch_size=1, ngram_size=0)
    model, converter.images = converter.load().model, []

    def reply(so_far):
        return model.tokenizer.encode(converter.replies[len(converter.images) - 1])[len(so_far) :][:1]

    embed_prompt = script(model, reply).embed_prompt

    def counted(prompt):
        converter.images.append(len(prompt.images))
        return (yield from embed_prompt(prompt))

    model.embed_prompt = counted
    return converter


def test_pages_are_rendered_as_baidu_does(converter):
    converter.replies = [page("One")]
    [result] = converter.pages(pdf(INK, size=(144, 72)))
    assert (result.dpi, result.blocks[0].box) == (300, (0, 0, 299, 300))


def test_one_pass_is_shared_out_among_its_pages(converter):
    converter.replies = [page("One") + page("Three") + page("Four")]
    pages = converter.convert(FOUR_PAGES, mode="multi-page").pages
    assert converter.images == [3]
    assert [(each.status, each.markdown) for each in pages] == [
        ("ok", "One"),
        ("blank", ""),
        ("ok", "Three"),
        ("ok", "Four"),
    ]
    assert [bool(each.usage.steps) for each in pages] == [True, False, False, False]


@pytest.mark.parametrize("together", [page("One") + page("Four"), page("One") + page("Three") + page("word " * 99)])
def test_a_pass_that_skips_a_page_or_is_cut_off_is_read_again_by_page(converter, together):
    converter.replies = [together, *map(page, ["One", "Three", "Four"])]
    document = converter.convert(FOUR_PAGES, mode="multi-page", max_tokens=200)
    assert converter.images == [3, 1, 1, 1]
    assert document.complete and [each.markdown for each in document.pages] == ["One", "", "Three", "Four"]


def test_a_long_file_takes_several_passes(converter):
    converter.replies = [page("a") * 16, page("b") * 2]
    assert converter.convert(pdf(*[INK] * 18), mode="multi-page", dpi=72).complete
    assert converter.images == [16, 2]
