"""Where a table begins and ends, and which of its close texts are one cell."""

import pytest

from layout.drawn_tables import BOLD, ROOFS, across, found, rows, spanning, tables
from pagerush.document.geometry import Rect
from pagerush.layout.page import lay_out
from pagerush.layout.tables import finding
from support.pdfs import box, lines, pdf, read, rule, text

FIXED = "Courier"
PARTS = [["Part", "Material"], ["Housing", "Steel"], ["Lid", "Cast iron"], ["Seal", "Rubber"], ["Pipe", "Copper"]]


def headed(texts, xs=(70, 190, 270, 350), top=100, step=16):
    return rows(texts[:1], xs, top, font=BOLD) + rows(texts[1:], xs, top + step, step)


def test_rows_that_keep_to_the_grid_belong_to_it_however_far_their_last_cell_runs():
    parts = [*PARTS, ["Strap", "Stainless steel, or brass on request"], ["Cap", "Tin"]]
    assert tables(across(88, 104, right=250) + headed(parts)) == [parts]


def test_the_last_cell_keeps_its_further_lines():
    items = [["Item", "Qty", "Amount"], ["Garden rake", "2", "18.00"], ["Hose", "1", "24.50"], ["Twine", "3", "6.00"]]
    [table] = tables(headed(items, step=20) + lines(70, 172, ["Green, 50 m", "Sent apart"], 10))
    assert table == [*items[:-1], ["Twine Green, 50 m Sent apart", "3", "6.00"]]


def test_a_heading_in_larger_type_is_in_no_cell_of_the_table_above():
    first = headed([ROOFS[0], *ROOFS[1:] * 2], top=52, step=20)
    assert tables(first + text(70, 194, "Parts", 12, BOLD) + headed(PARTS, top=208, step=20)) == [
        [ROOFS[0], *ROOFS[1:] * 2],
        PARTS,
    ]


def test_a_sentence_between_two_ruled_tables_is_in_neither():
    panel = [["Invoice", "2024-118", "454406"], ["Order", "77120", "454407"]]
    frame = across(28, 44, 60, right=560) + sum(rule(x, 28, x, 60) for x in (66, 180, 260, 560))
    sentence = text(66, 80, "We thank you for the order of last week.", 10)
    drawing = (
        frame + rows(panel, top=40) + sentence + headed(ROOFS, (70, 330, 450)) + across(104, 120, 136, 152, right=560)
    )
    assert tables(drawing) == [panel, ROOFS]


def test_a_statements_centred_title_is_no_heading_of_its_first_figures():
    title = text(170, 60, "Balance Sheets", 12, BOLD) + text(178, 78, "(in thousands)", 10)
    body = [["", "2026", "2025"], *[["Cash", "8,214", "6,930"], ["Stock", "9,047", "10,266"]] * 3]
    stripes = sum(box(66, y, 354, y + 26, 0xDDDDDD) for y in (110, 162, 214))
    assert tables(title + stripes + rows(body, (70, 200, 300), step=26)) == [body]


@pytest.mark.parametrize("heading", [["Year ended"], ["Year ended", "December 31,"]])
def test_a_heading_over_the_middle_year_spans_them_all(heading):
    body = [["", "2026", "2025", "2024"], *[["Cash", "8,214", "6,930", "7,100"]] * 4]
    over = sum(text(281 - 2.5 * len(line), 100 - 12 * (len(heading) - n), line, 10) for n, line in enumerate(heading))
    [table] = found(across(100 - 12 * len(heading) - 12, 104, 170, right=380) + over + rows(body))
    assert [(cell.text, cell.colspan) for cell in table.cells if cell.text][:2] == [(" ".join(heading), 3), ("2026", 1)]
    assert {cell.row for cell in table.cells} == set(range(6))


def test_the_labels_of_totals_close_no_gutter():
    items = [["Item", "Qty", "Price", "Off", "Amount"], ["Rake", "2", "9.00", "10%", "16.20"]]
    totals = [["Subtotal of all", "16.20"], ["Tax at twenty", "3.24"], ["Total to pay", "19.44"]]
    [table] = tables(
        across(88, 104, 170, right=400) + headed(items, (70, 190, 240, 280, 350)) + rows(totals, (245, 350), 132)
    )
    assert table[:2] == items


def test_an_invoice_of_one_item_is_a_table_though_its_first_columns_are_close():
    items = [["No.", "Item", "Qty", "Unit", "Amount"], ["1", "Rake", "2", "box", "18.00"]]
    head = rows(items[:1], (70, 95, 190, 216, 300), font=BOLD)
    assert tables(across(88, 104, 122, right=350) + head + rows(items[1:], (84, 95, 205, 216, 300), 116)) == [items]


def test_a_sparse_column_of_figures_is_parted_from_its_units():
    body = [["Test", "Min.", "Max.", "Unit"], ["Ripple", "1.5", "", "mV"], ["Noise", "3.2", "", "dB"]]
    body += [["Flow", "4.7", "", "l/min"], ["Height", "2.0", "", "m"], ["Heat", "3.2", "85.0", "K"]]
    assert tables(across(88, 104, 186) + rows(body, (70, 190, 250, 276)))[0] == body


def test_the_like_spaces_of_dates_are_no_gutter():
    body = [["Date", "Value date", "Details", "Amount"]]
    body += [[f"1{n} Mar 2019", f"2{n} Mar 2019", "Rent paid", f"{n}14.06"] for n in range(1, 6)]
    assert tables(rows(body, (70, 143, 216, 330), font=FIXED)) == [body]


def test_an_invoice_is_not_cut_where_the_labels_of_its_totals_begin():
    items = [["Item", "Price", "Off", "Amount"], ["Rake", "9.00", "", "18.00"], ["Hose", "24.50", "10%", "22.05"]]
    items += [["", "", "Net", "40.05"], ["", "", "Tax", "8.01"], ["", "", "Total", "48.06"]]
    assert tables(headed(items)) == [items]


def test_a_date_that_is_written_in_its_row_spans_no_rows_around_it():
    body = [["Date", "Details", "Amount"], ["", "Opening", "10.00"], ["5 May", "Rent", "66.29"], ["", "Fee", "6.88"]]
    body += [["9 May", "Gas", "48.16"], ["19 May", "Water", "45.74"]]
    assert spanning(across(88, 104, 186) + rows(body)) == {}


def test_a_label_that_is_written_in_one_piece_spans_its_rows():
    drawing = across(88, 104, 136, 170, right=400) + rows([["Data", "Method", "Score", "Rank"]])
    for top, label in ((116, ["Wafers", "(Internal)"]), (148, ["Screws", "(Public)"])):
        drawing += lines(70, top, label, 10, 16) + rows([["", "Old", "68.2", "2"], ["", "New", "91.1", "1"]], top=top)
    assert spanning(drawing) == {"Wafers (Internal)": (2, 1), "Screws (Public)": (2, 1)}


def test_crosses_in_columns_are_no_sentence():
    sites = ("Ostmere", "Norholt", "Ravton", "Gilmere", "Wexdale")
    body = [["Site", "Noise", "Audit", "Ladders"], *([site, "x", "x", "x"] for site in sites)]
    turned = sum(text(x + 5, 100, name, 10, angle=270) for x, name in zip((190, 270, 350), body[0][1:], strict=True))
    assert tables(text(70, 100, "Site", 10) + turned + rows(body[1:], top=116)) == [body]


def test_a_sparse_statement_under_a_shaded_header_of_two_rows_is_no_chart():
    xs, columns = (70, 190, 250, 310, 370, 430), ["", "Par", "Premium", "Hedging", "Retained", "Total"]
    body = [columns, *[["Profit", "", "", "613", "", "613"], ["Issued", "425", "", "", "", "425"]] * 4]
    shades = sum(
        box(x - 4, y, x + (116 if x == 70 else 56), y + 16, shade)
        for x in xs
        for y, shade in ((72, 0xCCDDFF), (88, 0xDDDDDD))
    )
    [table] = tables(shades + across(104, 234, right=486) + text(215, 84, "Shares", 10) + rows(body, xs))
    assert (table[0][1], table[1:]) == ("Shares", body)


def test_the_shaded_squares_of_a_turned_table_are_no_tick_boxes():
    squares = sum(box(100, y, 112, y + 12, filled=False) for y in (200, 260))
    labels = sum(text(124, y + 14, "8,557", 10, angle=270) for y in (200, 260))
    page = read(pdf(squares + labels + lines(70, 60, ["The assets are listed on the side of this page."] * 3, 10)))
    assert "checkbox" not in [block.label for block in lay_out(page).blocks]


def test_tidy_figures_are_not_cut_from_their_untidy_labels(monkeypatch):
    monkeypatch.setattr(finding, "aligned_boxes", lambda phrases: [Rect(530, 180, 900, 464)])  # the figures
    body = [["Pathway", "First", "Second", "Third"], *[["", "1,040", "8,149", "15"], ["", "4,131", "8,392", "9"]] * 4]
    labels = rows([["Role of the cycle in the growth of cells"]] * 5, top=116) + rows(
        [["Role", "in roots"]] * 3, top=196
    )
    [table] = tables(across(88, 104, 234, right=460) + rows(body, (70, 270, 340, 410)) + labels)
    assert table[1][0].startswith("Role") and table[1][-3:] == body[1][1:]
