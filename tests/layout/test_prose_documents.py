"""Letters, forms, contracts and other everyday documents."""

from dataclasses import replace

import pytest
from PIL import ImageDraw

from layout.typeset import FILLER, blocks, labels, line, lines, page, paragraph, texts
from pagerush.document.geometry import Rect
from pagerush.document.layer import Shape
from pagerush.layout import lay_out
from support import made_up


@pytest.mark.parametrize(
    "rows",
    [
        ["Ms Alice Brown", "22 Shore Road", "Oban PA34 4LQ"],
        ["ann@example.org", "+44 7700 900123"],
        [
            "The tide comes in across the sand,",
            "And leaves its wrack along the land;",
            "The gulls go wheeling out to sea.",
        ],
        ["--", "Ann Reed", "Treasurer"],
        ["> can you send the figures before we", "> meet on Friday, if it is no bother"],
    ],
)
def test_text_that_is_set_line_by_line_keeps_its_breaks(rows):
    assert texts(lines(100, 300, rows)) == ["\n".join(rows)]


def test_a_name_that_wraps_is_no_address():
    assert texts(lines(100, 300, ["The Royal Society of", "Harbour Masters"])) == [
        "The Royal Society of Harbour Masters"
    ]


def test_lines_beside_a_box_are_not_broken():
    rows = [f"{FILLER[0]} then soon", f"{FILLER[1]} bay and", f"{FILLER[2]} {FILLER[1]} quay", FILLER[3]]
    assert texts(lines(100, 300, rows)) == [" ".join(rows)]


def test_a_typed_rule_is_no_paragraph():
    assert len(texts(paragraph(100, 300) + line(100, 440, ". " * 20 + ".") + paragraph(100, 500))) == 2


@pytest.mark.parametrize(
    "words",
    [
        line(100, 440, "Yours sincerely,") + line(100, 520, "John Finch", bold=True),
        line(100, 520, "Total due £97.80", bold=True),
        line(100, 520, "1.1 In this Agreement:"),
    ],
)
def test_a_signature_a_total_and_a_clause_are_no_headings(words):
    assert set(labels(paragraph(100, 300) + words + paragraph(100, 580))) == {"text"}


def test_authors_side_by_side_are_read_one_by_one():
    entries = [(250, "Douglas Reed", "University of Western Scotland"), (560, "Martina Finch", "Oban College")]
    entries.append((800, "Steven Walker", "Mull Institute"))
    words = line(300, 220, "Ferries of the west coast", 40, bold=True)
    for middle, name, place in entries:
        words += line(middle - 6 * len(name), 300, name, 24, bold=True, font="Roman")
        words += line(middle - 5 * len(place), 328, place)
    words += line(100, 420, "Abstract", 24, bold=True) + paragraph(100, 460)
    found = made_up.markdown(blocks(words, number=1)).split("\n\n")[:8]
    assert found == ["# Ferries of the west coast", *(text for _, *own in entries for text in own), "## Abstract"]


def test_chinese_numbers_start_items():
    assert labels(lines(100, 300, ["1、提交申请", "2、等待审核", "（一）完成维修"])) == ["list_item"] * 3


@pytest.mark.parametrize(
    ("rows", "joined"),
    [
        (["감염병의 높은 치명률", "은 문제가 된다"], "치명률은 문제가"),
        (["위원회 다음 위원", "회 회의를 연다"], "다음 위원회 회의를"),
        (["설계도를 열람할 수", "있는 곳이 많다"], "수 있는"),
    ],
)
def test_a_korean_word_is_closed_across_lines(rows, joined):
    assert joined in texts(lines(100, 300, rows))[0]


def with_squares(insides, extra=()):
    """A square before each of two labels, with "tick", "colour" or nothing drawn in it."""
    boxes = [Rect(100, y - 17, 118, y + 1) for y in (300, 330)]
    words = line(130, 300, "Monday") + list(extra) + line(130, 330, "Tuesday")
    blank = page(words, shapes=[Shape(box, True, False) for box in boxes])
    image = blank.image.copy()
    for box, inside in zip(boxes, insides, strict=True):
        ImageDraw.Draw(image).rectangle(box, "teal" if inside == "colour" else None, "black")
        if inside == "tick":
            ImageDraw.Draw(image).line(box, "black", 2)
    return [(block.text, block.checked) for block in lay_out(replace(blank, image=image)).blocks]


def test_drawn_tick_boxes():
    assert with_squares(["tick", ""]) == [("Monday", True), ("Tuesday", False)]
    assert with_squares(["", ""], line(104, 330, "X")) == [("Monday", False), ("Tuesday", True)]


@pytest.mark.parametrize("inside", ["colour", "tick"])
def test_a_legend_and_icons_are_no_tick_boxes(inside):
    assert with_squares([inside, inside]) == [("Monday\nTuesday", None)]


def numbered(rows):
    return [word for n, row in enumerate(rows, 1) for word in line(60, 200 + 48 * n, f"{n:2}    {row}")]


@pytest.mark.parametrize(
    "rows",
    [
        ["Jane Roe, Plaintiff", "", "The plaintiff brings this complaint as follows"],
        ["Q. Where?", "A. I was at the pier with my", "brother."],
    ],
)
def test_the_line_numbers_of_a_pleading_or_a_transcript_are_left_out(rows):
    assert " ".join(texts(numbered(rows * 8))).split() == " ".join(rows * 8).split()


def test_a_long_list_keeps_its_bare_numbers():
    assert "24" in " ".join(texts(numbered(["Claw hammer"] * 24))).split()


def test_sideways_text_may_have_a_drop_cap():
    level = line(100, 300, "T", 60) + line(132, 280, "he ferry")
    turned = [
        w._replace(box=Rect(-w.box[2] + 600, -w.box[3] + 900, -w.box[0] + 600, -w.box[1] + 900), angle=180)
        for w in level
    ]
    assert "The ferry" in texts(paragraph(100, 100) + turned)
