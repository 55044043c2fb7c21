"""Headings, lists, code, contents, margins and forms."""

import pytest

from layout.typeset import FILLER, blocks, labels, line, lines, page, paragraph, texts
from pagerush.document.geometry import Rect
from pagerush.document.layer import Field, Shape
from pagerush.layout import lay_out
from pagerush.structure.headings import with_page_headings
from support.pdfs import image, pdf, read, text


def between_paragraphs(words):
    return paragraph(100, 300) + words + paragraph(100, 500)


@pytest.mark.parametrize(
    ("name", "style"),
    [
        ("Winter sailings", {"size": 28}),
        ("Winter sailings", {"bold": True}),
        ("WINTER SAILINGS", {"colour": 0x2050A0}),
        ("WINTER SAILINGS", {}),
        ("2.1 Winter sailings", {}),
        ("Winter sailings", {"tags": (("H2", 1),)}),
    ],
)
def test_type_that_stands_out_is_a_heading(name, style):
    words = between_paragraphs(line(100, 460, name, **style))
    found = with_page_headings(blocks(words), page(words))
    assert [block.label for block in found] == ["text", "section_header", "text"]


@pytest.mark.parametrize(
    "words",
    [
        line(100, 460, "Winter sailings"),
        line(100, 460, "Warning.", bold=True) + line(190, 460, "Decks are wet"),
        line(100, 460, "Do not leave your luggage on the deck of the ferry at any time.", bold=True),
        line(100, 460, "Table 3: Winter sailings", bold=True),
    ],
)
def test_what_is_no_heading(words):
    assert "section_header" not in labels(between_paragraphs(words))


def test_a_title_of_two_lines_and_levels_from_numbers():
    words = lines(100, 280, ["The ferries of", "the west coast"], size=40) + line(100, 420, "1 Routes", size=26)
    words += line(100, 470, "1.1 North", bold=True) + paragraph(100, 510)
    found = [
        (block.label, block.level, block.text)
        for block in with_page_headings(blocks(words, number=1), page(words, number=1))[:3]
    ]
    assert found == [
        ("title", None, "The ferries of the west coast"),
        ("section_header", 1, "1 Routes"),
        ("section_header", 2, "1.1 North"),
    ]


def test_lists_nest_by_their_indents():
    words = (
        line(100, 300, f"1. {FILLER[0]}")
        + line(130, 324, "returns.")
        + lines(140, 348, ["• Mull", "• Iona"])
        + line(100, 396, "2. Bus")
    )
    found = [(block.label, block.depth, block.text.split()[0]) for block in blocks(words)]
    assert found == [("list_item", 0, "1."), ("list_item", 1, "•"), ("list_item", 1, "•"), ("list_item", 0, "2.")]


def test_a_number_where_a_sentence_wraps_starts_no_item():
    assert labels(lines(100, 300, [*FILLER[:2], "12. A bus waits there for all of the passengers", FILLER[3]])) == [
        "text"
    ]


def test_drawn_bullets():
    dots = [Shape(Rect(110, y - 10, 117, y - 3), False, True) for y in (300, 324)]
    assert texts(lines(130, 300, ["Mull", "Iona"]), shapes=dots) == ["• Mull", "• Iona"]


def test_code_keeps_its_indentation_and_blank_lines():
    code = ["def fare(age):", "    if age < 5:", "        return 0  # free", "", "    return 7"]
    found = blocks(paragraph(100, 200) + lines(120, 330, code, monospace=True, font="Mono") + paragraph(100, 500))
    assert [(block.label, block.text) for block in found[1:-1]] == [("code", "\n".join(code))]


def test_a_typewritten_letter_is_no_code():
    assert labels(paragraph(100, 300, monospace=True)) == ["text"]


def test_contents_are_one_block_with_a_line_for_each_entry():
    entries = [f"{n}. {name} {'.' * 30} {4 * n}" for n, name in enumerate(["Ports", "Fares", "Boats"], 1)]
    found = blocks(lines(100, 300, entries, pitch=2, bold=True) + paragraph(100, 600))
    assert (found[0].label, found[0].text) == ("text", "\n".join(entries))


def test_fields_stand_beside_their_labels():
    words = line(100, 300, "Name") + line(100, 360, "Town") + line(140, 420, "Resident") + line(340, 420, "Visitor")
    fields = [
        Field("text", Rect(400, 340, 800, 370), "Oban"),
        Field("text", Rect(400, 280, 800, 310), "Ann Orr"),
        Field("tick", Rect(100, 402, 122, 424), checked=True),
        Field("tick", Rect(300, 402, 322, 424)),
    ]
    found = [(block.text, block.checked) for block in blocks(words, fields=fields)]
    assert found == [("Name Ann Orr", None), ("Town Oban", None), ("Resident", True), ("Visitor", False)]


@pytest.mark.parametrize("row", ["☑ Yes ☐ No", "☒Yes □No", "Yes ☑ No ☐"])
def test_ballot_boxes_are_checkboxes(row):
    found = [(block.label, block.text, block.checked) for block in blocks(line(100, 300, row))]
    assert found == [("checkbox", "Yes", True), ("checkbox", "No", False)]


def test_hidden_words_are_never_written_and_a_scan_gives_its_best_guess():
    assert texts(line(100, 300, "Seen") + line(100, 400, "Unseen", visibility="hidden")) == ["Seen"]
    assert texts(paragraph(100, 300) + line(100, 600, "Unseen", visibility="ocr")) == [" ".join(FILLER)]
    scan = image(0, 0, 612, 792, read(pdf(text(72, 100, FILLER[0]))).image) + text(72, 100, FILLER[0], mode=3)
    layout = lay_out(read(pdf(scan)))
    assert (layout.reason, [(block.source, block.text) for block in layout.blocks]) == ("scan", [("ocr", FILLER[0])])


def test_an_underline_makes_a_heading():
    words = between_paragraphs(line(100, 460, "Winter sailings"))
    assert labels(words, rules=[Rect(100, 462, 250, 463)])[1] == "section_header"


def test_a_chapter_number_joins_its_heading_and_a_kicker_does_not():
    words = line(100, 300, "4", size=44) + line(100, 360, "Ferries", size=36) + paragraph(100, 440)
    assert with_page_headings(blocks(words), page(words))[0].text == "4 Ferries"
    words = line(100, 300, "Travel", bold=True) + line(100, 360, "Ferries", size=36) + paragraph(100, 440)
    assert labels(words) == ["text", "section_header", "text"]


def test_an_initial_starts_no_list():
    assert labels(line(100, 300, "W. Orr and others")) == ["text"]
    assert labels(lines(100, 300, ["A. Mull", "B. Iona"], pitch=2)) == ["list_item", "list_item"]


def test_a_font_is_monospaced_by_its_widths():
    code = lines(100, 450, ["SELECT pier, time", "  FROM sailings;"], font="Gothic")
    assert labels(paragraph(100, 300) + code) == ["text", "code"]


def test_a_value_follows_a_label_that_stands_over_its_field():
    fields = [Field("text", Rect(100, 308, 400, 340), "Ann Orr"), Field("text", Rect(600, 308, 900, 340), "Oban")]
    written = " ".join(texts(line(100, 300, "Full name") + line(600, 300, "Town"), fields=fields))
    assert written.split() == ["Full", "name", "Ann", "Orr", "Town", "Oban"]
