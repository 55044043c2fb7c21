"""Confidence from token probabilities, and the comparison with a text layer."""

import json

import pytest
from PIL import Image

from pagerush.document import Difference
from pagerush.document.blocks import Block, Cell, Run
from pagerush.document.confidence import doubts, scored
from pagerush.document.layer import Word
from pagerush.ink.lettering import find_lettering
from pagerush.models.granite_docling import GraniteDocling
from pagerush.pages import open_source
from pagerush.reading.checks.comparison import compare
from pagerush.reading.checks.repeats import said_once

PROSE = "The quick brown fox jumps over the lazy dog while seven wizards pack my box with five dozen jugs"


def against(layer, *texts):
    return compare([Block("text", None, text) for text in texts], [Word(layer, 0, 0)])


def test_a_word_scores_as_its_least_likely_token_and_markup_does_not_count():
    tokens = [(b"", 0.1), (b"Ar", 0.9), (b"\xc4", 0.4), (b"\xb1lar", 1.0), (b" fly", 0.8), (b"", 0.2), (b"3.5", 1.0)]
    first, second = scored([Block("text", None, "Arılar fly"), Block("text", None, "3.5")], tokens)
    assert (first.scores, first.confidence, second.confidence) == ((0.4, 0.8), 0.6, 1.0)
    assert list(doubts(first)) == [("Arılar", 0, 0.4)]


def test_a_block_that_the_parser_moved_keeps_its_scores():
    tokens = [(b"one two ", 0.9), (b"caption", 0.3)]
    blocks = scored([Block("caption", None, "caption"), Block("text", None, "one two")], tokens)
    assert [block.scores for block in blocks] == [(0.3,), (0.9, 0.9)]


def test_a_misread_word_and_number_are_paired_with_the_layers():
    found = against(f"{PROSE} for 1,850.20 now", f"{PROSE.replace('lazy', 'hazy')} for 1,350.20 now")
    assert found.differences == (Difference("hazy", "lazy", 0, 35), Difference("1,350.20", "1,850.20", 0, 101))
    assert not found.skipped


def test_skipped_and_added_text():
    assert against(f"{PROSE}\nPayable in 30 days", PROSE).skipped == ("Payable in 30 days",)
    assert against(PROSE, PROSE, "Made up").differences == (Difference("Made up", "", 1, 0),)


@pytest.mark.parametrize(
    ("layer", "texts"),
    [
        (f"{PROSE} e\ufb03cient con\u00adver\u00adsion", [f"{PROSE} Efficient conversion"]),
        (f"{PROSE} T I T L E", [f"{PROSE} TITLE"]),
        (f"A second column of words. {PROSE}", [PROSE, "A second column of words."]),
        (f"{PROSE} α", [PROSE + r" $\alpha$"]),
        ("今天天气很好", ["今天 天气很好"]),
    ],
)
def test_order_ligatures_hyphens_and_maths_are_no_difference(layer, texts):
    found = against(layer, *texts)
    assert (found.agreement, found.differences, found.skipped) == (1, (), ())


@pytest.mark.parametrize("in_table", [False, True])
def test_a_formula_between_two_digits_is_no_difference(in_table):
    runs = (Run("text", f"{PROSE} 5"), Run("formula", r"\times", attached=True), Run("text", "10", attached=True))
    block = Block("text", runs=runs)
    block = Block("table", cells=(Cell(block.text, 0, 0, runs=runs),)) if in_table else block
    found = compare([block], [Word(f"{PROSE} 5×10", 0, 0)])
    assert (found.agreement, found.differences) == (1, ())


def test_no_layer_and_an_unrelated_one():
    assert against(" ", PROSE) is None
    found = against("Wkh txlfn eurzq ira", PROSE)
    assert not found.related and not found.differences and not found.skipped


def test_the_misspelt_name_on_a_real_page(shared):
    raw = json.loads((shared / "reference/table-paper.json").read_text())["text"]
    with open_source(shared / "corpus/pages/table-paper.pdf") as source:
        page = source.with_words(source.page(1))
    found = compare(GraniteDocling.parse(raw, *page.image.size), page.words)
    assert ("Azerbaiyev", "Azerbayev") in [(each.model, each.layer) for each in found.differences]
    assert found.agreement > 0.97 and len(found.differences) < 10


def without_repeats(blocks):
    return said_once(blocks, find_lettering(Image.new("RGB", (100, 100))), looped=False)[0]


def test_a_block_that_is_read_again_in_the_same_place_is_kept_once():
    first, table = Block("text", (0, 0, 100, 20), "Once"), Block("table", (0, 30, 100, 60), "a")
    again = [Block("text", (1, 0, 100, 21), "Once"), table, table, Block("caption", (0, 70, 9, 80), "b", parent=3)]
    assert without_repeats([first, *again]) == [first, table, Block("caption", (0, 70, 9, 80), "b", parent=1)]


@pytest.mark.parametrize(
    "parts",
    [
        [("Yes", (0, 0, 100, 20)), ("Yes", (0, 10, 100, 30))],
        [("Yes", None), ("Yes", None)],
        [("Yes", (0, 0, 9, 9)), ("No", (0, 0, 9, 9)), ("Yes", (0, 0, 9, 9))],
    ],
)
def test_text_that_a_page_may_really_repeat_is_kept(parts):
    blocks = [Block("text", box, text) for text, box in parts]
    assert without_repeats(blocks) == blocks
