"""`--page-markers`, and that a document is the same however it is written."""

import re
from collections import Counter

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagerush.document import words
from pagerush.document.blocks import Block, Run
from pagerush.structure import elements, joining
from support.made_up import BEGUN, ENDED, RENDERER, document, item, markdown, page, table, text

ONE, TWO = "<!-- page 1 -->\n\n", "<!-- page 2 -->"


def marked(*pages):
    return markdown(*pages, page_markers=True).removeprefix(ONE)


def test_each_page_has_a_marker_even_if_it_is_blank():
    pages = page(text("One."), number=4), page(number=5, status="blank"), page(text("Two."), number=9)
    assert marked(*pages) == "<!-- page 4 -->\n\nOne.\n\n<!-- page 5 -->\n\n<!-- page 9 -->\n\nTwo."


def test_a_marker_within_a_paragraph_breaks_no_word_and_no_code_span():
    assert marked([text(BEGUN)], [text(ENDED)]) == f"{BEGUN} {TWO} {ENDED}"
    assert marked([text("The har-")], [text("bour, at last.")]) == f"The harbour, {TWO} at last."
    first = Block("text", runs=(Run("text", BEGUN), Run("code", "git")))
    second = Block("text", runs=(Run("code", "log"), Run("text", "runs.")))
    assert marked([first], [second]) == f"{BEGUN} `git log`{TWO} runs."


def test_a_marker_within_a_list_a_table_and_a_listing():
    assert marked([item("1. Pack")], [item("2. Go")]) == f"1. Pack {TWO}\n2. Go"
    rows = marked([table("a|b", "x|1")], [table("a|b", "y|2")])
    assert rows.endswith(f"| x | 1 |\n| {TWO} y | 2 |") and RENDERER.render(rows).count("<tr>") == 3
    assert marked([text("f(", label="code")], [text("x)", label="code")]) == f"```\nf(\n```\n\n{TWO}\n\n```\nx)\n```"


def test_html_is_joined_and_has_an_anchor_for_each_page():
    html = document([text(BEGUN)], [text(ENDED), item("Pack")], [item("Go")], [text("Done.")]).to_html()
    assert f'{BEGUN} <span id="page-2"></span> {ENDED}</p>' in html and html.count("<ul>") == 1
    assert re.findall(r'id="page-(\d)"', html) == list("1234") and html.count("<section") == html.count("</section>")


@pytest.mark.parametrize("block", [text(BEGUN.lower()), item("Go"), table("a|b", "x|1"), text("f(", label="code")])
def test_what_never_ends_is_not_held_to_the_end(block, monkeypatch):
    monkeypatch.setattr(joining, "_MOST_CHARACTERS", 100)
    monkeypatch.setattr(joining, "_MOST_CELLS", 100)
    found = list(elements(document(*[[block]] * 200).pages))
    assert max(len(each.places) for each in found) < 60 and sum(len(each.places) for each in found) == 200


BOXES = st.sampled_from([None, (100, 200, 580, 400), (100, 1200, 580, 1400), (620, 200, 1100, 400), (0, 0, 0, 0)])
TEXTS = st.sampled_from(
    [BEGUN, ENDED, "", " ", "1. Go", "b) Stop", "• Pack", "2 Daily", "Oars$^{2}$ and", "大陆，", "x\ny"]
)
LABELS = st.sampled_from(["text", "text", "list_item", "checkbox", "code", "footnote", "caption", "picture", "formula"])
BLOCKS = st.one_of(
    st.builds(Block, LABELS, BOXES, TEXTS, depth=st.none(), parent=st.sampled_from([None, None, 0, 1, 9])),
    st.builds(item, TEXTS, st.integers(0, 2), BOXES),
    st.builds(
        lambda rows, box: table(*rows, box=box), st.sampled_from([["1|2"], ["3|4", "5|6"], ["|up"], ["|"]]), BOXES
    ),
)


@settings(max_examples=150)
@given(st.lists(st.lists(BLOCKS, max_size=5), max_size=4))
def test_joins_lose_no_prose_and_every_page_is_marked_once_in_order(pages):
    whole = document(*pages)
    written = whole.to_markdown(headers=True, page_markers=True)
    assert re.findall(r"<!-- page (\d+) -->", written) == [str(n + 1) for n in range(len(pages))]
    assert not re.search("[\ufdd0-\ufdd3]", written + whole.to_html())
    found = list(elements(whole.pages, headers=True))

    def prose(blocks):
        return Counter(
            word[0] for block in blocks if not block.cells for word in words.find(block.text) if word[0].isalpha()
        )

    assert prose(each.block for each in found) == prose(block for blocks in pages for block in blocks)
    assert all(place.start <= len(each.block.text) for each in found for place in each.places)
