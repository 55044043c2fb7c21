"""A table that the measure finds faultless is still marked where other evidence speaks against it."""

import pytest

import pagerush
from layout.drawn_tables import BOLD, ROOFS, across, found, rows
from pagerush.document.trace import listening
from pagerush.layout.tables import find_tables, reshaping
from support.pdfs import lines, pdf, read, text

LONG = [ROOFS[0], *ROOFS[1:] * 5]
RULED = across(88, 104, 346) + rows(LONG)


def doubts(drawing):
    with listening() as notes:
        [table] = found(drawing)
    [note] = [note for note in notes if note.stage == "table" and note.accepted]
    named = [part.removeprefix("in doubt, since ") for part in note.rule.split("; ")[1:]]
    assert table.fit <= 0.9 if named else table.fit == 1, note.rule
    return named


def review(tmp_path, drawing):
    (path := tmp_path / "page.pdf").write_bytes(pdf(drawing))
    return [each.reason for each in pagerush.convert(path, read="text").pages[0].review]


def test_a_sound_table_has_none(tmp_path):
    assert (doubts(RULED), review(tmp_path, RULED)) == ([], [])


def test_rows_that_stay_outside(monkeypatch, tmp_path):
    monkeypatch.setattr(reshaping, "lines_below", lambda table, phrases: [])
    last = rows([["Tank", "A wide one, which stands behind the shed and by the gate"]], top=358)
    assert "lines outside it keep to its grid" in doubts(RULED + last)


def test_a_text_that_begins_in_it_and_stays_outside():
    aside = text(225, 124, "A note that someone has typed between two rows, and that runs far into the margin", 8)
    assert "a text begins in it and is left out" in doubts(RULED + aside)


def test_a_sentence_among_the_rows():
    body = rows([*LONG[:8], ["We have not yet measured these."], *LONG[8:]])
    assert doubts(across(88, 104, 362) + body) == ["a sentence stands alone in it"]


def test_a_scans_table_is_not_checked():
    page = read(pdf(across(88, 104, 362) + rows([*LONG[:8], ["We have not yet measured these."], *LONG[8:]])))
    [(table, _)] = find_tables(page, [word._replace(visibility="ocr") for word in page.words])
    assert table.fit == 1


def test_one_heading_over_two_columns_that_have_no_others():
    head = text(70, 100, "Roof", 10) + text(190, 100, "Area under the roof and its volume", 10)
    assert doubts(across(88, 104, 346) + head + rows(LONG[1:], top=116)) == ["a heading may be two"]


def test_a_text_in_which_a_capital_is_flush_with_the_next_column():
    parts = [["Part", "Material"], *[["Lid", "Cast iron"], ["Seal", "Rubber"]] * 2, ["Service span Two years"]]
    drawing = across(88, 104, 120, 136, 152, 168, 184, 200) + rows(
        [*parts, ["Pipe", "Copper"]], (70, 148), font="Courier"
    )
    assert doubts(drawing) == ["a text may be two cells"]


def test_a_figure_that_is_broken_across_lines():
    broken = rows([["Loft", "12"]], top=356) + lines(270, 356, ["25,92", "0"], 10)
    assert "a figure is broken across lines" in doubts(across(88, 104, 374) + rows(LONG) + broken)


def test_a_second_header_with_other_headings():
    halves = [["Share", "2021", "2022"], *ROOFS[1:] * 2, ["Share", "2023", "2024"], *ROOFS[1:] * 2]
    assert doubts(across(104) + rows(halves)) == ["another header stands in its body"]


@pytest.mark.parametrize(("count", "reasons"), [(3, []), (4, ["possible_table"]), (8, [])])
def test_words_in_columns_that_nearly_make_a_table_are_marked(tmp_path, count, reasons):
    pairs = [["Housing", "Steel"], ["Lid", "Cast iron"], ["Seal", "Rubber"], ["Pipe", "Copper"]] * 2
    assert review(tmp_path, text(70, 70, "Parts", 14, BOLD) + rows(pairs[:count])) == reasons
