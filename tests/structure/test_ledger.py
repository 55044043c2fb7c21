"""Words that a faulty rule loses are put back and marked, on the page and in the document."""

from dataclasses import replace

import pytest

from pagerush import Converter
from pagerush.layout.page import lay_out
from pagerush.models import find_family
from pagerush.options import Options
from pagerush.reading.page import read_page
from pagerush.structure import paragraphs
from support.pdfs import lines, pdf, read, text

PROSE = [
    "The ferry sails at seven and the keeper rings the bell for",
    "every boat that comes in with the evening tide and then",
]


def result_of(page, layout):
    with pytest.raises(StopIteration) as end:
        next(read_page(page, layout, Options(read="text"), find_family("granite-docling", None)))
    return end.value.value


@pytest.mark.parametrize("lost", ["Total due -48,000.50", "the"])
def test_words_that_the_layout_lost_are_put_back(lost):
    page = read(pdf(lines(72, 100, PROSE) + text(72, 400, lost)))
    layout = lay_out(page)
    assert not result_of(page, layout).review
    result = result_of(page, replace(layout, blocks=layout.blocks[:1]))
    assert result.markdown == " ".join(PROSE) + f"\n\n{lost}"
    [place] = result.review
    assert (place.reason, place.box[1] > 700) == ("unplaced_text", True)


def test_words_that_a_join_lost_are_put_back(monkeypatch):
    document = Converter().convert(pdf(lines(72, 700, PROSE), text(72, 80, "pays -950.00 for the berth.")), read="text")
    assert document.markdown == " ".join(PROSE) + " pays -950.00 for the berth."

    def careless(*arguments, join=paragraphs.paragraph):
        element = join(*arguments)
        return replace(element, block=replace(element.block, text=element.block.text.replace("-950.00 ", "")))

    monkeypatch.setattr(paragraphs, "paragraph", careless)
    assert document.markdown.endswith("berth.\n\n<!-- page 2 has words that were put back here -->\n\n-950.00")
    assert [[each["reason"] for each in page["review"]] for page in document.to_dict()["pages"]] == [
        [],
        ["unplaced_text"],
    ]


def test_words_that_are_in_two_blocks_are_marked():
    page = read(pdf(lines(72, 100, PROSE) + text(72, 400, "Total due 480")))
    layout = lay_out(page)
    result = result_of(page, replace(layout, blocks=[*layout.blocks, layout.blocks[-1]]))
    assert [(each.reason, each.box) for each in result.review] == [("doubtful_text", layout.blocks[-1].box)]


def test_words_that_a_join_doubled_are_marked(monkeypatch):
    document = Converter().convert(pdf(lines(72, 700, PROSE), text(72, 80, "pays for the berth.")), read="text")

    def careless(*arguments, join=paragraphs.paragraph):
        element = join(*arguments)
        return replace(element, block=replace(element.block, text=element.block.text + " berth"))

    monkeypatch.setattr(paragraphs, "paragraph", careless)
    assert document.markdown.endswith("<!-- page 1 has words that came twice -->")
    assert list(document.review) == [1]
