"""Addresses and columns of prose stay out of tables, though they line up or lie between rules."""

import pytest

from pagerush.layout.tables import find_tables
from support.pdfs import box, lines, pdf, read, rule, text

ITEMS = [["Item", "Qty", "Price", "Amount"], ["Rake", "2", "9.00", "18.00"], ["Hose", "1", "24.50", "24.50"]]
ITEMS += [["Twine", "3", "2.00", "6.00"]]
XS = 70, 250, 350, 450
BILLED = ["Bill to", "Ann Lee", "4 Elm Road", "Salem, OR 97301"]
SHIPPED = ["Ship to", "Lee Nursery", "Yard 2, Mill Way", "Bath BA1 5AW"]
PROSE = [
    "The garden collects the rain from",
    "three roofs and stores it in two",
    "covered tanks, which were full by",
    "the end of the winter and gave",
    "most of the water for the beds.",
]


def tables(drawing):
    page = read(pdf(drawing))
    return [[row.split("\t") for row in table.text.split("\n")] for table, _ in find_tables(page, page.words)]


def row(y, cells, xs=XS, font="Helvetica"):
    return sum(text(x, y, cell, 10, font=font) for x, cell in zip(xs, cells, strict=False))


def across(*ys):
    return sum(rule(66, y, 540, y) for y in ys)


STYLES = {
    "band": box(66, 188, 540, 204, 0xDDDDDD),
    "booktabs": across(188, 204, 254),
    "row rules": across(188, 204, 220, 236, 252),
    "header rule": across(204),
    "bare": text(0, 0, ""),
}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("font", ["Helvetica", "Helvetica-Bold"])
@pytest.mark.parametrize("gap", [20, 27])
def test_addresses_stay_out_of_an_invoices_items(style, font, gap):
    pairs = enumerate(zip(BILLED, SHIPPED, strict=True))
    addresses = sum(row(164 - gap + 12 * n, pair, font="Helvetica" if n else font) for n, pair in pairs)
    items = sum(row(200 + 16 * n, cells, font="Helvetica" if n else font) for n, cells in enumerate(ITEMS))
    assert tables(STYLES[style] + addresses + items) == [ITEMS]


def test_a_table_of_addresses_is_a_table():
    rows = [["Name", "Street", "Town"], *([name, *BILLED[2:]] for name in ("Ann", "Bo", "Cy"))]
    drawn = (row(200 + 16 * n, cells, font="Helvetica" if n else "Helvetica-Bold") for n, cells in enumerate(rows))
    assert tables(sum(drawn)) == [rows]


def test_columns_of_prose_under_a_ruled_dateline_are_no_table():
    xs = 70, 230, 390
    columns = sum(lines(x, 130, (PROSE * 4)[n : n + 15], 10) for n, x in enumerate(xs))
    assert tables(across(100, 116) + row(112, ["Issue 3", "May 2025", "Free"], xs) + columns) == []


def test_a_manuals_entries_with_examples_beside_them_are_no_table():
    def entry(top):
        example = text(300, top + 14, "levels(tanks)", 10) + lines(480, top + 14, ["10", "25", "40", "55", "70"], 10)
        return lines(70, top + 14, PROSE, 10) + example

    title = text(70, 112, "levels: Tank menu", 10)
    assert tables(across(100, 116, 186, 256) + title + entry(116) + entry(186)) == []


def test_references_in_as_many_columns_stay_out_of_an_unruled_table():
    block = zip(BILLED, SHIPPED, ["Number", "Date", "Due", "Page"], ["1042", "4 May", "3 June", "1"], strict=True)
    above = sum(row(140 + 12 * n, cells, (70, 200, 350, 450)) for n, cells in enumerate(block))
    assert tables(above + sum(row(200 + 16 * n, cells) for n, cells in enumerate(ITEMS)))[-1] == ITEMS


def test_a_back_covers_panels_are_no_table():
    left, right = lines(60, 240, PROSE * 2, 10), lines(430, 240, [line[:18] for line in PROSE * 4], 10, colour=0xFFFFFF)
    panels = box(420, 220, 612, 792, 0xCC0000) + rule(0, 220, 612, 220) + rule(0, 600, 612, 600, colour=0x888888)
    assert tables(panels + left + right + text(160, 630, "REDP-5110", 10)) == []
