"""The measure of a grid, on grids that are given to it: a sound one has no fault, and each broken one has its own."""

import pytest

from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.layout.tables.cells import Area, Cells
from pagerush.layout.tables.measure import measure
from pagerush.layout.tables.phrases import Phrase, are_parted
from pagerush.layout.tables.rulings import Rulings, Segment

SIZE, LETTER, STEP, WIDTH = 20, 9, 30, 300
HEADER = ["Roof", "Area", "Volume"]
BODY = [["Workshop", "48", "25,920"], ["Greenhouse", "30", "15,300"], ["Shed", "12", "5,400"], ["Porch", "6", "2,700"]]
PROSE = [
    "The garden collects the rain",
    "from three roofs and keeps",
    "it in two tanks, which were",
    "full by the winter's end",
]


def phrase(text, x, y, size=SIZE, **style):
    """Each further space moves the next word along."""
    words = []
    for part in text.split(" "):
        box = Rect(x, y - 0.8 * size, x + LETTER * len(part), y + 0.2 * size)
        words += [Word(part + " ", x, y, box, size=size, baseline=y, **style)] * bool(part)
        x = box.right + 6
    return Phrase.of(words)


def measured(rows, header_rows=1, rules=(), **style):
    """A cell is its text with a newline between lines, or that with options for `phrase` and a shift `dx` or `dy`."""
    areas, y = [], 100
    for top, row in enumerate(rows):
        for left, cell in enumerate(row):
            text, options = (cell, {}) if isinstance(cell, str) else (cell[0], dict(cell[1]))
            x, first = 100 + WIDTH * left + options.pop("dx", 0), y + options.pop("dy", 0)
            own = [phrase(line, x, first + STEP * n, **style, **options) for n, line in enumerate(text.splitlines())]
            areas.append(Area(top, top, left, left, own))
        y += STEP * max(len(area.phrases) for area in areas[-len(row) :])
    for position, each in enumerate(each for area in areas for each in area.phrases):
        each.position = position
    return measure(Cells(areas, header_rows, Rulings([Segment(at, 90, 1000) for at in rules])))


def test_a_sound_table_has_no_fault_and_is_worth_more_than_none():
    fit = measured([HEADER, *BODY])
    assert (fit.score, fit.faults) == (1, {}) and fit.worth > 0


def fused(rows):
    return ["\n".join(column) for column in zip(*rows, strict=True)]


def totalled(volume):
    """Two other columns show which rows add up."""
    more = [["Tiles", "Cost"], ["400", "710"], ["250", "430"], ["100", "220"], ["50", "90"], ["800", "1450"]]
    return [row + own for row, own in zip([HEADER, *BODY, ["Total", "96", volume]], more, strict=True)]


BOLD = {"bold": True}
BROKEN = {
    "cells hold several values": [HEADER, fused(BODY)],
    "cells hold two columns": [["Roof", "Area    Volume"], *([a, f"{b:>2}    {c}"] for a, b, c in BODY)],
    "rows are fused": [
        ["Roof", "Cover"],
        ["Porch", "Felt"],
        fused([["Shed", "Tin"], ["Barn", "Slate"]]),
        ["Hut", "Tar"],
    ],
    "sentences run on across cells": [HEADER[:2], *([line, line] for line in PROSE)],
    "cells miss their row's baseline": [HEADER, *([a, b, (c, {"dy": 12})] for a, b, c in BODY)],
    "cells are out of line": [HEADER[:2], *([a, (a, {"dx": 40 * n})] for n, (a, _, _) in enumerate(BODY))],
    "columns change their type": [HEADER, *BODY, [("Tank", BOLD), ("Shape", BOLD), ("Cover", BOLD)], *BODY],
    "texts stand alone": [HEADER, *BODY, ["Table 2: The tanks", "", ""], *BODY],
    "a list adjoins it": [HEADER, *BODY, ["1.", "Sweep the gutters", ""]],
    "rows stand apart": [HEADER, *BODY, [(text, {"dy": 90}) for text in BODY[0]]],
    "a heading parts it": [HEADER, *BODY, [("Tanks", {"size": 28}), "", ""], *BODY],
    "totals do not add up": totalled("59,320"),
}


@pytest.mark.parametrize("fault", BROKEN)
def test_each_fault_is_named_and_lowers_the_score(fault):
    fit = measured(BROKEN[fault])
    assert fault in fit.faults and fit.score < 1


def test_a_rule_between_the_lines_of_a_cell_is_a_fault():
    rows = [HEADER, ["Tool\nshed", "12", "5,400"], *BODY]
    assert not measured(rows).faults and "rulings run through cells" in measured(rows, rules=[140]).faults


def test_totals_that_add_up_are_no_fault():
    assert measured(totalled("49,320")).score == 1


def test_a_wrong_total_puts_all_its_terms_in_doubt_only_on_a_scan():
    rows = BROKEN["totals do not add up"]
    assert [len(measured(rows, visibility=kind).blame) for kind in ("visible", "ocr")] == [1, 5]


def test_the_true_grid_is_worth_more_than_its_fused_rows():
    assert measured([HEADER, *BODY]).worth > measured([HEADER, fused(BODY[:2]), *BODY[2:]]).worth


def test_columns_of_prose_are_worth_less_than_no_table():
    assert measured([[line, line] for line in PROSE * 2], header_rows=0).worth < 0


def test_a_poor_grid_of_what_is_surely_a_table_is_worth_only_a_little_more_than_none():
    fit = measured([["Roof", "Area", "Cost    Tax"], *([a, b, f"{c:>6}    {c}"] for a, b, c in BODY * 3)])
    assert fit.score < 0.8 and 0 < fit.worth < 0.1


@pytest.mark.parametrize("last", [("2,000", "400", "500", "900", "2,900"), ("-189", "5,486", "-", "-", "5,486")])
def test_one_column_may_have_a_subtotal_or_a_balance_that_the_others_lack(last):
    first = [["Opening", "200", "300"], ["Profit", "11", "12"], ["Other", "7", "8"], ["Income", "-", "-"]]
    rows = [[*row, own] for row, own in zip([*first, ["Closing", "218", "320"]], last, strict=True)]
    assert "totals do not add up" not in measured([["", "Par", "Other", "Total"], *rows]).faults


@pytest.mark.parametrize(("x", "is_a_fault"), [(100, True), (420, False)])
def test_a_title_is_no_line_of_the_heading_under_it(x, is_a_fault):
    head = [Area(0, 0, 0, 0), Area(0, 0, 1, 2, [phrase("Balance Sheet", x, 40), phrase("Year ended June 30", 400, 70)])]
    cells = ((y, n, text) for y, row in enumerate(BODY, 1) for n, text in enumerate(row))
    body = [Area(y, y, n, n, [phrase(text, 100 + WIDTH * n, 70 + STEP * y)]) for y, n, text in cells]
    assert ("a title has joined its header" in measure(Cells(head + body, 1, Rulings([], []))).faults) == is_a_fault


@pytest.mark.parametrize(
    ("letter", "gap", "monospace", "parted"),
    [(0.6, 0.6, True, False), (0.6, 0.5, True, True), (0.5, 0.39, False, True), (0.57, 0.39, False, False)],
)
def test_a_space_is_as_wide_as_its_typeface_has_it(letter, gap, monospace, parted):
    def word(text, left):
        box = Rect(left, 0, left + letter * SIZE * len(text), SIZE)
        return Word(text + " ", left, 0, box, size=SIZE, monospace=monospace)

    first = word("data", 0)
    assert are_parted(first, word("12", first.box.right + gap * SIZE)) == parted
