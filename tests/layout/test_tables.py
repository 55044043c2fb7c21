"""Tables are drawn in each of the usual styles, and must come back cell for cell."""

import pytest
from PIL import Image, ImageDraw

from pagerush.layout.tables import find_tables
from support.pdfs import WHITE, box, image, lines, pdf, read, rule, text, within

ROWS = [
    ["Roof", "Area", "Volume"],
    ["Workshop", "48", "25,920"],
    ["Greenhouse", "30", "15,300"],
    ["Tool shed", "12", "5,400"],
    ["Porch", "6", "2,700"],
]
XS, TOP, STEP = (70, 170, 250, 330), 100, 18
YS = [TOP + STEP * n for n in range(len(ROWS) + 1)]
PROSE = [
    "The garden collects rain from three roofs and stores it in two",
    "covered tanks, which were full by the end of the winter and",
    "supplied most of the water that the vegetable beds needed in",
    "the summer, when there was no rain at all for five weeks and",
]


def cells(rows, xs=XS, top=TOP, step=STEP, **style):
    """A newline in a cell wraps it."""
    return sum(
        lines(x + 4, top + step * n + 13, cell.split("\n"), 10, **style)
        for n, row in enumerate(rows)
        for x, cell in zip(xs, row, strict=False)
        if cell
    )


def across(ys, left=XS[0], right=XS[-1]):
    return sum(rule(left, y, right, y) for y in ys)


def down(xs, top=YS[0], bottom=YS[-1]):
    return sum(rule(x, top, x, bottom) for x in xs)


def slots(draw):
    return sum(draw(XS[x], YS[y], XS[x + 1], YS[y + 1]) for x in range(len(XS) - 1) for y in range(len(ROWS)))


def pictured_grid():
    picture = Image.new("RGB", (1224, 600), "white")
    for x in XS:
        ImageDraw.Draw(picture).line((2 * x, 2 * YS[0], 2 * x, 2 * YS[-1]), "black", 2)
    for y in YS:
        ImageDraw.Draw(picture).line((2 * XS[0], 2 * y, 2 * XS[-1], 2 * y), "black", 2)
    return image(0, 0, 612, 300, picture)


def found(drawing, dpi=144):
    page = read(pdf(drawing), dpi=dpi)
    return find_tables(page, [word for word in page.words if word.angle == 0])


def rows_of(table):
    """A cell that spans is (text, rows, columns)."""
    rows = [[] for _ in range(table.cells[-1].row + 1)]
    for cell in table.cells:
        rows[cell.row].append(
            cell.text if cell.rowspan == cell.colspan == 1 else (cell.text, cell.rowspan, cell.colspan)
        )
    return rows


def tables(drawing, dpi=144):
    return [rows_of(table) for table, _ in found(drawing, dpi)]


STYLES = {
    "grid": across(YS) + down(XS),
    "cell frames": slots(lambda *slot: box(*slot, filled=False)),
    "thin bars": sum(box(XS[0], y, XS[-1], y + 0.5) for y in YS) + sum(box(x, YS[0], x + 0.5, YS[-1]) for x in XS),
    "shaded cells": slots(lambda left, top, right, bottom: box(left + 1, top + 1, right - 1, bottom - 1, 0xFDE5D8)),
    "booktabs": across([YS[0], YS[1], YS[-1]]),
    "header rule": across([YS[1]]),
    "row rules": across(YS[1:]),
    "column rules": down(XS[1:-1]),
    "one column rule": across([YS[0], YS[1], YS[-1]]) + down([XS[1]]),
    "framed columns": across([YS[0], YS[1], YS[-1]]) + down(XS),
    "bands": sum(box(XS[0], YS[n], XS[-1], YS[n + 1], 0xDDE5EE) for n in (1, 3)),
    "bare": text(0, 0, ""),
}


@pytest.mark.parametrize("style", STYLES)
def test_every_style_gives_the_same_cells_and_leaves_what_is_around(style):
    around = text(70, 90, "Table 1: Rain collected", 10) + text(70, 205, "Source: the gauge", 8) + lines(70, 230, PROSE)
    [(table, words)] = found(STYLES[style] + cells(ROWS) + around)
    assert rows_of(table) == ROWS
    assert sorted(word.text.strip() for word in words) == sorted(" ".join(map(" ".join, ROWS)).split())
    assert (table.label, table.source, table.reason) == ("table", "text_layer", None)


@pytest.mark.parametrize("dpi", [72, 300])
def test_resolution_does_not_matter(dpi):
    assert tables(STYLES["shaded cells"] + cells(ROWS), dpi) == [ROWS]


def test_rules_in_a_picture_keep_an_empty_column():
    rows = [[first, "", last] for first, _, last in ROWS]
    assert tables(pictured_grid() + cells(rows)) == [rows]


def test_the_header_is_marked():
    [(table, _)] = found(STYLES["booktabs"] + cells(ROWS))
    assert [cell.text for cell in table.cells if cell.header == "column"] == ROWS[0]


def test_missing_rules_make_spans():
    frame = across([YS[0], *YS[2:]]) + across([YS[1]], XS[1]) + down([XS[0], XS[1], XS[3]]) + down([XS[2]], YS[1])
    rows = [["Roof", "Litres"], ["", "May", "June"], *ROWS[2:]]
    assert tables(frame + cells(rows)) == [[[("Roof", 2, 1), ("Litres", 1, 2)], ["May", "June"], *ROWS[2:]]]


def test_a_statement_has_headings_over_short_rules_and_currency_signs_set_apart():
    rules = across([YS[1]], 172, 328) + across([YS[2], YS[4], YS[5]])
    head = text(225, 113, "Year ended", 10) + cells([[], ["", "2024", "2025"]], (70, 210, 290))
    signs = cells([[], [], ["Revenue", "$", "$"], ["Costs"], ["Profit", "$", "$"]])
    figures = cells([[], [], ["1,200", "1,500"], ["(700)", "(900)"], ["500", "600"]], (210, 290))
    assert tables(rules + head + signs + figures) == [
        [
            ["", ("Year ended", 1, 2)],
            ["", "2024", "2025"],
            ["Revenue", "$ 1,200", "$ 1,500"],
            ["Costs", "(700)", "(900)"],
            ["Profit", "$ 500", "$ 600"],
        ]
    ]


@pytest.mark.parametrize("ys", [(100, 130, 160, 190, 220), (100, 130, 220)])
def test_wrapped_cells_stay_whole(ys):
    rows = [["Roof", "Kind of\ncover", "Area"], ["Workshop by\nthe north gate", "Tin", "48"], *ROWS[2:4]]
    assert tables(across(ys) + cells(rows, step=30)) == [[[cell.replace("\n", " ") for cell in row] for row in rows]]


def test_evenly_spaced_lines_are_parted_by_their_words():
    rows = [ROWS[0], ["Workshop by the", "48", "25,920"], ["north gate"], *ROWS[2:]]
    wanted = [ROWS[0], ["Workshop by the north gate", "48", "25,920"], *ROWS[2:]]
    assert tables(across([103, 116, 178]) + cells(rows, step=12)) == [wanted]


def test_sideways_headings_belong_to_their_columns():
    head = text(200, 95, "Can read", 10, angle=270) + text(280, 95, "Can write", 10, angle=270)
    rows = [["Ann", "X", ""], ["Bo", "X", "X"], ["Cy", "", ""], ["Di", "X", ""], ["Ed", "", "X"]]
    assert tables(across([40, *YS]) + down(XS, 40) + head + cells(rows)) == [[["", "Can read", "Can write"], *rows]]


def test_light_headings_on_a_dark_band():
    band = box(XS[0], YS[0], XS[-1], YS[1], 0x224466) + cells(ROWS[:1], colour=WHITE)
    assert tables(band + cells([[], *ROWS[1:]])) == [ROWS]


def test_tables_beside_and_above_each_other_stay_apart():
    right = [x + 275 for x in XS]
    beside = across([YS[0], YS[1], YS[-1]], right[0], right[-1]) + cells(ROWS, right)
    below = text(70, 215, "Table 2: Again", 10) + across([225, 243, 315]) + cells(ROWS, top=225)
    assert tables(STYLES["booktabs"] + cells(ROWS) + beside + below) == [ROWS] * 3


def test_a_table_ends_before_the_text_that_lies_between_it_and_the_footers_rule():
    after = text(70, 225, "The porch was added in the autumn.", 10) + across([240])
    assert tables(across(YS[:-1]) + cells(ROWS) + after) == [ROWS]


def test_a_bare_table_beside_a_column_of_prose():
    assert tables(cells(ROWS) + lines(340, 80, [line[:50] for line in PROSE * 4], 10)) == [ROWS]


def test_long_labels_are_no_column_of_prose():
    labels = [f"{name} of the garden and its tanks" for name in ("Rent", "Care", "Heat", "Cost", "Loss", "Gain")]
    rows = [[label, f"{n}.50", f"{9 - n}.25"] for n, label in enumerate(labels)]
    assert tables(cells(rows, (70, 330, 430))) == [rows]


def test_one_row_that_is_left_over_from_the_page_before():
    assert tables(across(YS[:2]) + down(XS, YS[0], YS[1]) + cells(ROWS[1:2])) == [ROWS[1:2]]


def chart():
    ticks = sum(text(52, y + 3, str(100 - 20 * n), 8) for n, y in enumerate(YS))
    bars = sum(
        box(x + 20, y, x + 50, YS[-1], 0x4477AA) + text(x + 28, y - 3, "61", 8)
        for x, y in zip(XS, (125, 150, 143), strict=False)
    )
    return across(YS) + ticks + bars + cells([["May", "June", "July"]], top=YS[-1])


def loose(x, strings):
    """Every third line has spaces of an em."""
    return sum(within(f"q {7 * (n % 3 == 0)} Tw", text(x, 100 + 12 * n, line, 10)) for n, line in enumerate(strings))


SHORT = [line[:45] for line in PROSE * 3]
OTHER_THINGS = {
    "two columns": lines(70, 100, SHORT, 10) + lines(320, 100, SHORT, 10),
    "two columns between rules": across([85, 245], 70, 540) + lines(70, 100, SHORT, 10) + lines(320, 100, SHORT, 10),
    "loosely justified columns": lines(70, 100, SHORT, 10) + loose(320, SHORT) + text(70, 85, "Table 3: Above", 10),
    "framed paragraph": box(60, 80, 420, 160, filled=False) + lines(70, 100, PROSE),
    "list": cells([[f"{n}.", line[:30]] for n, line in enumerate(PROSE, 1)], (70, 95)),
    "contents": cells([[str(n), line[:30], str(7 * n)] for n, line in enumerate(PROSE, 1)], (70, 95, 400)),
    "contents at three depths": sum(
        cells([[number, f"{PROSE[n % 4][:20]} . . . . . . . .", str(9 + n)]], (*xs, 400), TOP + STEP * n)
        for n, (number, xs) in enumerate([("1", (70, 95)), ("1.1", (95, 130)), ("1.1.1", (130, 170))] * 4)
    ),
    "addresses in any country": cells([["Bill to", "Ship to"]], font="Helvetica-Bold")
    + cells([[], ["Ann Lee", "Bo Park"], ["Via Roma 4", "Sejong-daero 9"], ["Milano", "Seoul"]]),
    "code": cells([["int", "count;", "// of rows"], ["char", "name;", "// short"]] * 3, font="Courier"),
    "equations": cells([[f"x{n}", "=", f"a + {n}b", f"({n})"] for n in range(1, 5)], (200, 225, 245, 500)),
    "authors": cells(
        [["Ann Lee", "Bo Park", "Cy Roe"], ["Leeds", "Seoul", "Perth"], ["a@x.org", "b@y.org", "c@z.org"]]
    ),
    "labels and values": cells([["Name:", "Ann"], ["Age:", "41"], ["Room:", "12"], ["Floor:", "3"], ["Desk:", "7"]]),
    "answers to choose from": cells([["A. red", "B. green", "C. blue"], ["A. one", "B. two", "C. ten"]] * 2),
    "narrow columns": cells(
        [[line] * 3 for line in ("the rain that falls", "on all three roofs", "runs to the tanks") * 3], step=12
    ),
    "curriculum vitae": cells([["Acme Ltd", "2019"], ["• Built the tanks"], ["Beta Inc", "2015"]] * 3, (70, 480)),
    "chart": chart(),
}


@pytest.mark.parametrize("kind", OTHER_THINGS)
def test_other_things_are_not_tables(kind):
    assert tables(OTHER_THINGS[kind]) == []
