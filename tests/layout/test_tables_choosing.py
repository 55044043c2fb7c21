"""Pages on which the first proposal is wrong, and the measure must choose another."""

from dataclasses import replace

import pytest

import pagerush
from layout.drawn_tables import BOLD, ROOFS, across, found, rows, spanning, tables
from pagerush.document.review import reviewed
from pagerush.layout.tables import choosing
from support.pdfs import box, lines, pdf, rule, text


@pytest.mark.parametrize("leading", [12, 14, 16])
def test_an_address_beside_a_panel_stays_out_of_it(leading):
    panel = [["Invoice", "2024-118"], ["Date", "02.03.2024"], ["Customer", "454406"], ["Order", "77120"]]
    panel.append(["Due date", "01.04.2024"])
    address = lines(70, 100, ["Holt Optics Ltd", "Otto Dunby", "Mill House", "Quen Street", "Kelstead"], 10, leading)
    assert tables(address + rows(panel, (350, 430))) == [panel]


def test_a_minus_after_an_amount_does_not_join_it_to_the_next_row():
    ledger = [["Movement", "Land", "Plant", "Total"], ["Additions", "40,841", "12", "57,773"]]
    ledger += [["Impairment", "2,834-", "501-", "7,835-"], ["Exchange gains", "18,956", "", "54,476"]]
    ledger += [["At the year's end", "1,200", "310", "3,100"]]
    assert tables(rows(ledger, step=12)) == [ledger]


def test_a_heading_with_a_header_under_it_begins_another_table():
    parts = [["Part", "Material"], ["Housing", "Steel"], ["Lid", "Cast iron"], ["Seal", "Rubber"], ["Pipe", "Copper"]]
    first = rows(ROOFS[:1], top=52, font=BOLD) + rows(ROOFS[1:] * 2, top=68)
    second = text(70, 172, "Parts", 11, BOLD) + rows(parts[:1], top=190, font=BOLD) + rows(parts[1:], top=206)
    assert tables(first + second) == [ROOFS + ROOFS[1:], parts]


def test_the_first_sections_name_is_not_part_of_a_bold_header():
    bold = rows([ROOFS[0], ["Garden"], [], [], [], ["Yard"]], step=12, font=BOLD)
    [table] = tables(bold + rows([[], [], *ROOFS[1:], [], *ROOFS[1:]], step=12))
    assert [row[0] for row in table[:3]] == ["Roof", "Garden", "Barn"]


KEYS = [
    ("Hide all of the buffer except its headings", "C-c @ C-t"),
    ("Show all of the text in the buffer", "C-c @ C-a"),
    ("next visible heading", "C-c @ C-n"),
    ("previous visible heading", "C-c @ C-p"),
    ("up one heading level", "C-c @ C-u"),
    ("forward to the next subheading", "C-c @ C-f"),
]


def key_table(keys, top):
    placed = ((top + 11 * n, *row) for n, row in enumerate(keys))
    return sum(text(70, y, action, 9) + text(260, y, key, 9, "Courier") for y, action, key in placed)


@pytest.mark.parametrize("count", [3, 6])
def test_keys_beside_what_they_do_are_a_table_without_rules(count):
    keys = KEYS[:2] + KEYS[:1] if count == 3 else KEYS
    assert tables(key_table(keys, 100)) == [list(map(list, keys))]


def test_the_headings_of_a_reference_card_stay_out_of_its_tables():
    card = sum(text(70, top - 18, "Moving about in outlines", 13, BOLD) + key_table(KEYS, top) for top in (100, 195))
    assert tables(card) == [list(map(list, KEYS))] * 2


def test_a_label_between_two_rows_spans_them():
    body = [["Dates", "Hours"], ["2022-07-25", "14"], ["2022-10-01", "13"], ["2023-04-24", "39"], ["2023-10-12", "34"]]
    notes = text(270, 100, "Triggers", 10) + text(270, 124, "306", 10) + text(270, 156, "726", 10)
    assert spanning(across(88, 104, 170) + rows(body) + notes) == {"306": (2, 1), "726": (2, 1)}


def test_headings_that_form_no_columns_are_found_under_the_top_rule():
    head = text(200, 74, "Rain that is collected", 10) + rule(186, 82, 326, 82) + text(72, 86, "Building", 10)
    body = rows([["", "Area", "Volume"], *ROOFS[1:]], (72, 190, 270), step=20)
    assert spanning(across(60, 107, 168) + head + body) == {"Building": (2, 1), "Rain that is collected": (1, 2)}


def test_the_end_of_a_paragraph_is_no_header():
    prose = rows([["say the people of the town.", "Discuss it", "and then"], ["go down."]], (66, 195, 270), 62, 12)
    head = text(215, 98, "Rain", 10) + rule(186, 102, 326, 102)
    [table] = tables(prose + across(86, 118, 170) + head + rows([["", *ROOFS[0][1:]], *ROOFS[1:]], top=114))
    assert not any("down" in cell for row in table for cell in row)


def test_a_column_of_boxes_is_a_table():
    names = [[f"a{n}.wp"] for n in range(6)]
    assert tables(rows(names) + sum(box(66, 88 + 16 * n, 130, 104 + 16 * n, filled=False) for n in range(6))) == [names]


def test_headings_that_the_file_writes_apart_are_two_however_close():
    head = text(70, 100, "What was sold", 10, "Courier") + text(200, 100, "Quantity", 10, "Courier")
    head += text(254, 100, "Unit price", 10, "Courier")
    body = [["Oak shelf, 900 x 250", "12", "135.11"], ["Hex bolts in a box", "40", "625.53"]] * 2
    [table] = tables(across(88, 104, 170) + head + rows(body, (70, 230, 272), 116, font="Courier"))
    assert table[0] == ["What was sold", "Quantity", "Unit price"]


def converted(drawing):
    [page] = pagerush.convert(pdf(drawing), read="text", ocr="none").pages
    return page


def test_a_sound_table_is_sure_and_needs_no_model():
    page = converted(across(88, 104, 154) + rows(ROOFS))
    assert [(block.fit, block.reason) for block in page.blocks] == [(1, None)] and not page.review


def test_a_poor_best_is_marked_and_would_go_to_the_model(monkeypatch):
    monkeypatch.setattr(choosing, "_COLUMNS", {})  # so that no better reading is proposed
    body = [["Roof", "Area", "Cost Tax"], *([["Barn", "48", "25.92 14.10"], ["Shed", "30", "15.30 12.25"]] * 3)]
    [table] = found(across(88, 104, 202) + rows(body))
    assert table.fit < 0.8 and table.reason == "table"


@pytest.mark.parametrize(("fit", "reasons"), [(0.95, []), (0.9, ["doubtful_table"])])
def test_a_tables_fit_scales_its_confidence_and_decides_its_review(fit, reasons):
    page = converted(across(88, 104, 154) + rows(ROOFS))
    table = replace(page.blocks[0], grid=page.blocks[0].grid._replace(fit=fit), scores=(1.0,))
    assert table.confidence == fit
    assert [each.reason for each in reviewed(replace(page, blocks=(table,))).review] == reasons


def test_a_figures_two_tolerances_are_one_formula():
    before, after = rows([ROOFS[0], ROOFS[1][:2]]), rows([["", "", "25,920"], *ROOFS[2:]], top=116)
    tolerances = text(201.5, 112, "+0.3", 7) + text(201.5, 118.5, "-0.2", 7)
    [table] = tables(across(88, 103, 154) + before + tolerances + after)
    assert table[1][1] == "48$^{+0.3}_{-0.2}$"


def test_bracketed_figures_that_are_spaced_as_a_row_are_one():
    body = [["Term", "First", "Second"], *[["Rain", "0.462", "0.390"], ["", "(0.259)", "(0.263)"]] * 3]
    assert tables(across(88, 104, 202) + rows(body)) == [body]


def test_the_first_group_of_labels_and_values_is_no_header():
    pairs = [["Case", "Bank"], ["Context", "River"], ["Concept", "Place"]] * 3
    placed = ((100 + 16 * n, *pair) for n, pair in enumerate(pairs))
    body = sum(text(70, y, label, 10, BOLD) + text(190, y, value, 10) for y, label, value in placed)
    assert tables(across(88, 137, 185, 234) + body) == [pairs]


def test_a_total_that_runs_over_a_gutter_spans_up_to_its_figure():
    items = [["No.", "Item", "Qty", "Amount"], ["1", "Rake", "2", "18.00"], ["2", "Hose", "1", "24.50"]]
    items += [["3", "Twine", "3", "6.00"]]
    total = rows([["Subtotal", "", "", "48.50"]], (70, 95, 200, 270), 164)
    assert spanning(across(88, 104, 152, 170) + rows(items, (70, 95, 200, 270)) + total) == {"Subtotal": (1, 3)}


def test_a_rota_with_only_its_columns_ruled_keeps_its_rows():
    rota = [["Name", "Mon", "Tue"], ["Edda Farn", "", "N"], ["Rui Brens", "L", ""], ["Noor Pell", "N", "L"]]
    rota += [["Otto Dun", "", "E"], ["Ines Aldby", "L", ""]]
    sides = sum(rule(x, 88, x, 186) for x in (66, 180, 260, 330))
    assert tables(across(88, 104, 186) + sides + rows(rota)) == [rota]


def led(entries, font):
    placed = ((100 + 12 * n, *entry) for n, entry in enumerate(entries))
    return sum(text(70, y, a, 9, font) + text(150, y, ". . . . . . . .", 9) + text(230, y, b, 9) for y, a, b in placed)


def test_an_index_with_leaders_is_no_table_and_a_price_list_is():
    index = [("\\edef", "50, 188"), ("\\email", "16"), ("\\endnote", "208"), ("\\env", "7"), ("\\eqref", "9")]
    prices = [("Tea", "12"), ("Coffee", "9"), ("Scone", "14"), ("Bun", "7"), ("Toast", "8")]
    assert (tables(led(index, "Courier")), tables(led(prices, "Helvetica"))) == ([], [list(map(list, prices))])


def test_a_numbered_listing_is_no_table():
    code = [("\\renewcommand*{\\author}", "[1]{#1}"), ("\\renewcommand*{\\title}", "[1]{#2}")] * 3
    placed = ((100 + 12 * n, str(45 + n), *line) for n, line in enumerate(code))
    listing = (
        text(70, y, n, 6) + text(80, y, a, 9, "Courier") + text(220, y, b, 9, "Courier") for y, n, a, b in placed
    )
    assert tables(sum(listing)) == []


def test_bars_with_their_figures_are_a_chart():
    drawing = across(250, right=400)
    for x, heights in ((100, (44, 22, 20)), (200, (36, 26, 24)), (300, (30, 20, 0))):
        foot = 250
        for height, colour in zip(heights, (0xBBBBBB, 0xEEEEAA, 0x99CCFF), strict=True):
            if height:
                label = text(x + 20, foot - height / 2 + 3, str(height), 10)
                drawing += box(x, foot - height, x + 50, foot, colour) + label
            foot -= height
    assert tables(drawing + rows([["Spring", "Summer", "Autumn"]], (110, 205, 305), 264)) == []


def test_the_edge_of_a_shade_does_not_cut_a_ruled_row():
    body = [["Item", "Meaning"], ["Fees", "What a school asks"], ["Books and", "What a course needs"]]
    body += [["supplies", "besides paper"], ["Travel", "Getting home"], ["Room", "A bed"], ["Board", "The meals"]]
    grid = across(88, 103, 115, 139, 151, 163, 176) + sum(rule(x, 88, x, 176) for x in (66, 180, 330))
    [table] = tables(box(66, 127, 330, 139, 0xDDDDDD) + grid + rows(body, step=12))
    assert table[2] == ["Books and supplies", "What a course needs besides paper"]


def test_one_cell_that_is_surely_wrong_puts_a_large_table_in_doubt():
    body = [ROOFS[0], *ROOFS[1:] * 6]
    total = rows([["All", "2,799,2502,815,544,100"]], top=100 + 16 * len(body))
    [table] = found(across(88, 104, 410) + rows(body) + total)
    assert table.fit == 0.9


def test_contents_that_begin_with_capital_roman_numerals_are_no_table():
    entries = [("Abstract", "I"), ("Figures", "IV"), ("Rain", "1"), ("Tanks", "3"), ("Beds", "7"), ("Notes", "9")]
    assert tables(led(entries, "Helvetica")) == []


def test_names_in_columns_on_a_typewritten_page_are_a_table():
    rota = [["Name", "Monday", "Tuesday"], ["Ada", "Early", "Late"], ["Noor", "Night", "Night"]]
    rota += [["Jun", "Leave", "Early"], ["Otto", "Late", "Leave"], ["Ines", "Early", "Night"]]
    assert tables(rows(rota, font="Courier")) == [rota]


def test_bold_headings_far_over_a_tall_first_row_are_its_header():
    head = rows([["", "Roof", "Held"], ["Building", "area", "volume"]], top=54, step=12, font=BOLD)
    [table] = tables(head + rows(ROOFS[1:] * 2))
    assert table[0] == ["Building", "Roof area", "Held volume"]


def test_a_line_of_units_over_an_unruled_table_is_no_row():
    head = text(150, 84, "(in thousands)", 10) + rows(ROOFS[:1], font=BOLD)
    assert tables(head + across(104, left=186) + rows(ROOFS[1:], top=116)) == [ROOFS]


def test_loosely_justified_lines_with_numbers_are_no_table():
    prose = [["all", "claims", "made", "in"], ["before", "30", "June", "as"], ["section", "12", "of", "it"]]
    ends = (text(200 - 5 * len(row[3]), 100 + 12 * n, row[3], 10) for n, row in enumerate(prose))
    assert tables(rows([row[:3] for row in prose], (70, 115, 155), step=12) + sum(ends)) == []
