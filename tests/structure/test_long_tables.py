"""Tables over pages and columns."""

import random
from collections import Counter

import pytest

from pagerush import Converter
from pagerush.layout.text.hyphens import Vocabulary
from pagerush.structure import elements, joining
from pagerush.structure.pieces import pieces_of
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


def test_a_cell_may_be_cut_in_a_column_of_lower_case():
    first = table(HEAD, "B-1|hinge|12", "B-2|garden|21")
    assert tables([first], [table(HEAD, "|gate|", "B-3|hook|39")])[0][2:] == ["B-2|garden gate|21", "B-3|hook|39"]


def test_a_cell_of_prose_may_be_cut_between_two_sentences():
    begun, rest = "It fits all our gates.", "Order two for a door."
    assert tables([table(HEAD, *FIRST, f"B-9|{begun}|7")], [table(HEAD, f"|{rest}|")])[0][3:] == [
        f"B-9|{begun} {rest}|7"
    ]
    assert tables([table(HEAD, *FIRST, f"B-9|{begun}|7")], [table(HEAD, f"|{rest}|8")])[0][4:] == [f"|{rest}|8"]


def joined(*pages):
    """The elements' texts, and what was left out."""
    joiner = joining.Joiner(Vocabulary())
    for each in document(*pages).pages:
        joiner.begin_page(each.number)
        for piece in pieces_of(each):
            joiner.add(piece)
    joiner.end()
    texts = [part.block.text.replace("\t", "|") for part in joiner.finished() if hasattr(part, "block")]
    return texts, [(each.page, each.what.reason, each.what.text.replace("\t", "|")) for each in joiner.omitted]


def caption(content):
    return text(content, label="caption")


def test_what_a_join_leaves_out_is_listed_with_its_page():
    first = [caption("Table 1: Stock"), table(HEAD, *FIRST, "||Continued on next page"), text("(continued)")]
    second = [caption("Table 1: Stock"), table("Table 1 (cont.)||", "Part (continued)|Name|Stock", *REST)]
    assert joined(first, second) == (
        ["Table 1: Stock", "\n".join(WHOLE)],
        [
            (1, "continued", "(continued)"),
            (2, "repeated_header", "Table 1: Stock"),
            (1, "continued", "Continued on next page"),
            (2, "continued", "Table 1 (cont.)"),
            (2, "repeated_header", "Part (continued)|Name|Stock"),
        ],
    )


@pytest.mark.parametrize("row", ["B-9|Pin|Continued", "B-9|Sale, continued|", "|Continued|", "Concluded||", "|Suite|"])
def test_a_cell_that_says_continued_is_data(row):
    expected = ["\n".join([HEAD, *FIRST, row, *REST])], [(2, "repeated_header", HEAD)]
    assert joined([table(HEAD, *FIRST, row)], [table(HEAD, *REST)]) == expected
    assert joined([table(HEAD, *FIRST)], [table(HEAD, row, *REST)]) == expected
    assert row in "\n".join(joined([table(HEAD, *FIRST)], [table(row, *REST)])[0]).split("\n")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (["Port of call|Number of ships|Value of imports"], ["Port of call|Number of ships|Value of exports"]),
        (["Part|Name|Power (mW)"], ["Part|Name|Power (MW)"]),
        (["Part|Name|Price in $"], ["Part|Name|Price in €"]),
        (["Part|Name|Change +"], ["Part|Name|Change -"]),
        (["Part|Bought|Sold"], ["Part|Sold|Bought"]),
        (["|2021|2022"], ["|2023|2024"]),
        (["Part|Sold|Sold", "|2021|2022"], ["Part|Sold|Sold", "|2023|2024"]),
        (["Part|Net|Gross", "|kg|kg"], ["Part|Net|Gross", "|lb|lb"]),
        (["North store||", "Part|Net|Gross"], ["South store||", "Part|Net|Gross"]),
    ],
)
@pytest.mark.parametrize("notice", [[], ["(continued)"]])
def test_another_header_makes_another_table(one, other, notice):
    first, second = [*one, "Hinge|1|12", "Latch|2|21"], [*other, "Hook|3|39", "Pin|4|48"]
    found = joined([table(*first)], [*map(text, notice), table(*second)])
    assert found == (["\n".join(first), *notice, "\n".join(second)], [])


@pytest.mark.parametrize(
    "title",
    [
        "Table 1: Stock in 2024",
        "Table 1: Stock",
        "Table 2 (continued)",
        "Table 1 (continued): Stock in 2024",
        "Table 1: Stock in 2023, in % (continued)",
        "Carried forward 33, continued",
        "Continued on 4 May",
        "Suite",
    ],
)
@pytest.mark.parametrize("label", ["caption", "text", "section_header"])
def test_a_title_with_words_of_its_own_makes_another_table(title, label):
    first = [caption("Table 1: Stock in 2023"), table(HEAD, *FIRST)]
    texts, omitted = joined(first, [text(title, label=label), table(HEAD, *REST)])
    assert texts[2:] == [title, "\n".join([HEAD, *REST])] and not omitted


@pytest.mark.parametrize(
    ("title", "notice"),
    [
        ("Table 1: Stock", "Table 1: Stock (cont'd)"),
        ("Table 1: Stock", "Table 1 continued: Stock"),
        ("TABLE IV. Stock", "Table IV – continued from previous page"),
        ("Stock list", "Stock list, continued"),
        ("Tableau 2 : Pièces", "Tableau 2 (suite)"),
        ("表1 库存", "表1（续）"),
    ],
)
@pytest.mark.parametrize("label", ["caption", "text", "section_header"])
def test_a_notice_may_repeat_the_tables_title(title, notice, label):
    found = joined([text(title, label=label), table(HEAD, *FIRST)], [text(notice, label=label), table(*REST)])
    assert found == ([title, "\n".join(WHOLE)], [(2, "continued", notice)])


def test_a_notice_that_names_a_page_stays():
    found = joined([table(HEAD, *FIRST), text("Continued on page 12")], [table(*REST)])
    assert found == (["\n".join(WHOLE), "Continued on page 12"], [])


@pytest.mark.parametrize(
    "rows",
    [
        ["Rent|Flat 4|950.00", "Tea|Shop 1|3.25", "Jam|Shop 2|4.25"],
        ["Rent|Flat|2000", "Tea|Shop|3", "Jam|Stall|4"],
        ["Admin|May read|Allowed", "Guest|May list|Allowed", "Staff|May write|Refused"],
        ["4 May 2024|Rent|Paid", "5 May 2024|Tea|Open", "6 May 2024|Jam|Late"],
    ],
)
def test_a_row_of_data_that_recurs_is_kept(rows):
    assert joined([table(*rows)], [table(*rows)]) == (["\n".join(rows * 2)], [])
    head = "What|Where|How"
    assert joined([table(head, *rows)], [table(head, *rows)])[0] == ["\n".join([head, *rows * 2])]


@pytest.mark.parametrize("head", [["|2023|2024"], ["Part|Sold|Sold", "|2023|2024"], ["Part|Net|Gross", "|kg|kg"]])
def test_a_header_may_have_years_and_several_rows(head):
    rows = ["Hinge|1|12", "Latch|2|21", "Hook|3|39"]
    found = joined([table(*head, *rows[:2])], [table(*head, rows[2])])
    assert found[0] == ["\n".join(head + rows)] and len(found[1]) == 1


def test_a_note_on_a_repeated_header_keeps_its_mark():
    head = f"{HEAD}$^{{a}}$"
    written = markdown([table(head, *FIRST)], [table(head, *REST), text("$^{a}$ Roughly.", label="footnote")])
    assert written.count("Stock") == 1 and "Stock[^a]" in written and written.endswith("[^a]: Roughly.")


@pytest.mark.parametrize("row", ["|Bolt|Sold out", "|Bolt|", "|spare bolt|7", "|B-7|", "||none", "Bolt|see over|"])
def test_a_blank_cell_does_not_fuse_two_rows_at_a_break(row):
    assert tables([table(HEAD, *FIRST)], [table(HEAD, row, *REST)]) == [[HEAD, *FIRST, row, *REST]]


def test_a_hyphen_at_a_cells_end_stays():
    rows = ["Name|Group", "ada|Rh-", "eva|ab-", "ida|ab"]
    assert tables([table(*rows)]) == [rows]


@pytest.mark.parametrize("seed", range(60))
def test_each_word_is_written_or_listed_once_and_no_row_of_data_is_listed(seed):
    pick = random.Random(seed)
    heads = [[], [HEAD], [HEAD], ["Part|Name|Price"], ["Stock list||", HEAD], ["(continued)||", HEAD]]
    rows = [*FIRST, "B-1|Hinge|-12", "|Continued|5", "|Hook|7", "B-4|Continued|", "|and a pin|"]
    remarks = ["Table 1: Stock", "Table 1 (continued)", "Table 2 (continued)", "Continued on next page", "Counted."]

    def remark():
        return [text(pick.choice(remarks), label=pick.choice(["text", "caption"]))] * (pick.random() < 0.3)

    pages = [[*remark(), table(*pick.choice(heads), *FIRST, *pick.choices(rows, k=3)), *remark()] for _ in range(6)]
    texts, omitted = joined(*pages)

    def count(strings):
        return Counter(word for each in strings for word in each.replace("|", " ").split())

    listed = count(content for _, _, content in omitted)
    assert count(texts) + listed == count(block.text for blocks in pages for block in blocks)
    assert not listed.keys() & {"Hinge", "Latch", "Hook", "pin", "Counted."}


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


@pytest.mark.parametrize("rest", [["B-3|Hook|39", "|Pin|48"], ["|Hook|39", "B-4|Pin|48"], ["B-3|Hook|39", "|pin|48"]])
def test_a_blank_first_cell_does_not_fuse_a_pdfs_last_rows(rest):
    first = [HEAD, *FIRST, "B-8|Bolt|7"]
    assert tables_in(read(drawn(640, first, False, bold=True), drawn(100, rest, False)).pages) == [first + rest]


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
