"""Tables over pages and columns."""

import pytest

from pagerush import Converter
from pagerush.structure import elements, joining
from support import pdfs
from support.made_up import BOTTOM, TOP, document, markdown, page, table, text

HEAD, FIRST, REST = "Part|Name|Stock", ["B-1|Hinge|12", "B-2|Latch|21"], ["B-3|Hook|39", "B-4|Pin|48"]
WHOLE = [HEAD, *FIRST, *REST]


def tables_in(pages):
    found = (element.block for element in elements(pages) if element.block.cells)
    return [block.text.replace("\t", "|").split("\n") for block in found]


def tables(*pages):
    return tables_in(document(*pages).pages)


@pytest.mark.parametrize("repeated", [[], [HEAD]])
@pytest.mark.parametrize(("first", "second"), [(BOTTOM, TOP), (None, None)])
def test_a_table_goes_on_with_or_without_its_header(repeated, first, second):
    pages = document([table(HEAD, *FIRST, box=first)], [table(*repeated, *REST, box=second)]).pages
    assert tables_in(pages) == [WHOLE]
    [element] = elements(pages)
    assert {cell.row for cell in element.block.cells if cell.header} == {0}
    assert [(p.page, p.row, element.block.text[p.start :][:3]) for p in element.places] == [
        (1, 0, "Par"),
        (2, 3, "B-3"),
    ]


def test_a_table_goes_on_in_the_next_column():
    left, right = (100, 1200, 580, 1400), (620, 200, 1100, 400)
    assert tables([table(HEAD, *FIRST, box=left), table(HEAD, *REST, box=right)]) == [WHOLE]


@pytest.mark.parametrize(
    "second",
    [
        [table("City|Mayor|People", "Oslo|Ada|12", "Bern|Eva|21", box=TOP)],
        [table("12|13|Hook", "14|15|Pin", "16|17|Nail", box=TOP)],
        [table(*REST, box=(100, 200, 500, 300))],
        [table("B-3|39", "B-4|48", box=TOP)],
        [text("The other store has these."), table(HEAD, *REST, box=TOP)],
        [text("Table 2: Orders", label="caption"), table(HEAD, *REST, box=TOP)],
        [table(HEAD, *REST, box=TOP), text("Table 2: Orders", (100, 310, 500, 340), "caption", parent=0)],
    ],
)
def test_another_table_stays_apart(second):
    assert len(tables([text("Table 1: Stock", label="caption"), table(HEAD, *FIRST, box=BOTTOM)], second)) == 2


def test_tables_stay_apart_in_one_column_over_a_gap_and_for_another_year():
    assert len(tables([table(HEAD, *FIRST, box=TOP), table(HEAD, *REST, box=BOTTOM)])) == 2
    assert len(tables(page(table(HEAD, *FIRST)), page(table(HEAD, *REST), number=3))) == 2
    assert len(tables([table("Part|Sold in 2020", "a|1", "b|2")], [table("Part|Sold in 2021", "a|3", "b|4")])) == 2


def test_the_words_that_say_it_goes_on_belong_to_the_break():
    first = [text("Table 1: Stock", label="caption"), table(HEAD, *FIRST), text("Continued on next page")]
    second = [text("Table 1 (continued)", label="caption"), table(HEAD, *REST)]
    assert markdown(first, second) == markdown([first[0], table(*WHOLE)])
    assert "Continued on next page" in markdown(first, [text("Something else.")])


def test_a_row_that_the_break_cuts_is_one():
    first = table(HEAD, "B-1|Hinge|12", "B-2|Latch for a gar-|21")
    assert tables([first], [table(HEAD, "|den gate|", *REST)])[0][2:4] == ["B-2|Latch for a garden gate|21", REST[0]]
    assert tables([first], [table(HEAD, "|Total|33")])[0][-1] == "|Total|33"


def test_a_table_that_never_ends_begins_again_under_its_header(monkeypatch):
    monkeypatch.setattr(joining, "_MOST_CELLS", 20)
    rows = [f"B-{n}|Hinge|{n}" for n in range(20)]
    found = tables([table(HEAD, *rows[:2])], *([table(*rows[n : n + 2])] for n in range(2, 20, 2)))
    assert len(found) > 1 and {each[0] for each in found} == {HEAD}
    assert [row for each in found for row in each[1:]] == rows


def drawn(top, rows, ruled, bold=False):
    drawing = pdfs.Drawing()
    for index, row in enumerate(rows):
        font = "Helvetica-Bold" if bold and not index else "Helvetica"
        cells = zip((72, 200, 400), row.split("|"), strict=True)
        drawing += sum(
            (pdfs.text(x + 4, top + 20 * index + 14, cell, 11, font) for x, cell in cells if cell), pdfs.Drawing()
        )
    bottom = top + 20 * len(rows)
    if ruled:
        drawing += sum(pdfs.rule(72, y, 500, y) for y in range(top, bottom + 1, 20))
        drawing += sum(pdfs.rule(x, top, x, bottom) for x in (72, 200, 400, 500))
    return drawing


def read(*drawings):
    return Converter().convert(pdfs.pdf(*drawings), read="text")


@pytest.mark.parametrize("ruled", [False, True])
@pytest.mark.parametrize("rest", [REST[:1], REST, ["B-3||39", "B-4||48", "B-5||57"]])
def test_a_pdfs_last_rows_join_their_table_however_few(ruled, rest):
    first = [HEAD, *FIRST, "B-8|Bolt|7"]
    whole = read(drawn(640, first, ruled, bold=True), drawn(60, rest, ruled) + pdfs.text(72, 170, "Counted in May."))
    assert tables_in(whole.pages) == [first + rest]
    assert whole.markdown.endswith("|\n\nCounted in May.")


@pytest.mark.parametrize("headed", [False, True])
def test_in_a_table_of_words_a_bold_row_begins_another(headed):
    first, second = (
        ["Name|Town|Trade", "Ada|Oslo|Smith", "Eva|Bern|Baker"],
        ["Ship|Port|Cargo", "Ida|Kiel|Salt", "Una|Riga|Tar"],
    )
    whole = read(drawn(660, first, True, bold=True), drawn(60, second, True, bold=headed))
    assert tables_in(whole.pages) == ([first, second] if headed else [first + second])


def test_the_sentence_between_two_ruled_tables_is_in_neither():
    def booktabs(top, rows):
        return drawn(top, rows, False, bold=True) + sum(
            pdfs.rule(72, top + 20 * n, 500, top + 20 * n) for n in (1, 2, 3)
        )

    sentence = "The second shows what has been ordered since."
    whole = read(
        booktabs(100, [HEAD, *FIRST]) + pdfs.text(72, 176, sentence, 11) + booktabs(178, ["Item|Kind|Count", *REST])
    )
    assert f"\n\n{sentence}\n\n| " in whole.markdown and len(tables_in(whole.pages)) == 2
