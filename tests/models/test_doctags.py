import itertools
import json
import re
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pagerush.document.blocks import Block, Cell, Run
from pagerush.models.granite_docling import otsl
from pagerush.models.granite_docling.doctags import parse

AT = "<loc_10><loc_20><loc_30><loc_40>"
BOX = (20, 80, 60, 160)


def blocks(raw):
    """Parse a page of 1000 by 2000 pixels. `@` stands for four locations."""
    return parse(raw.replace("@", AT), 1000, 2000)


def outline(raw):
    return [(block.label, block.text) for block in blocks(raw)]


def test_a_page():
    assert blocks(
        "<doctag><page_header>@Annual</page_header>\n<title>@Bees</title>\n"
        "<section_header_level_2>@Hives</section_header_level_2>\n<text>@One <br> two</text>\n"
        "<formula>@a < b</formula><footnote>@See.</footnote><page_footer>@7</page_footer>\n"
        "</doctag><|end_of_text|>"
    ) == [
        Block("page_header", BOX, "Annual"),
        Block("title", BOX, "Bees"),
        Block("section_header", BOX, "Hives", level=2),
        Block("text", BOX, "One\ntwo"),
        Block("formula", BOX, "a < b"),
        Block("footnote", BOX, "See."),
        Block("page_footer", BOX, "7"),
    ]


@pytest.mark.parametrize(
    ("locations", "box"),
    [
        ("<loc_0><loc_0><loc_500><loc_500>", (0, 0, 1000, 2000)),
        ("<loc_30><loc_40><loc_10><loc_20>", BOX),
        ("<loc_0><loc_0><loc_999><loc_999>", (0, 0, 1000, 2000)),
        ("@<loc_1>", BOX),
        ("<loc_1><loc_2>", None),
        ("", None),
    ],
)
def test_boxes_lie_on_the_page(locations, box):
    assert blocks(f"<text>{locations}a</text>") == [Block("text", box, "a")]


@pytest.mark.parametrize(
    "text",
    [
        "the tag is <bean-name> or <b>",
        "p < 0.05 and q > 1",
        "put <title> first",
        "wrap it in <text> and </text> tags",
        "end with </text> or </title> or </doctag> here",
        "<title>Hi</title>",
        "cells start with <fcel> and rows end with <nl>",
        "a <_Python_> marker, a <logo>, <loc_> and <link_1>",
        "an <ordered_list> holds items",
    ],
)
def test_text_that_looks_like_a_tag(text):
    assert outline(f"<doctag><text>@{text}</text>\n<text>@next</text></doctag>") == [
        ("text", text),
        ("text", "next"),
    ]


@pytest.mark.parametrize(
    "code",
    [
        "<svg>\n  <title>Hi</title>\n  <text>a</text>\n</svg>",
        "<table><caption>Cap</caption></table><br>",
        "<p><code>x</code></p>",
        "<code>x</code>",
        "<form><picture></picture></form>",
        "    indented\n\n\tmore",
    ],
)
@pytest.mark.parametrize("caption", ["", "<caption>@Listing 1</caption>"])
def test_code_is_kept_exactly(code, caption):
    assert blocks(f"<code>@<_XML_>{code}{caption}</code><text>@next</text>") == [
        Block("code", BOX, code, language="XML"),
        *([Block("caption", BOX, "Listing 1", parent=0)] if caption else []),
        Block("text", BOX, "next"),
    ]


@pytest.mark.parametrize(("tag", "language"), [("<_C++_>", "C++"), ("<_unknown_>", None), ("", None)])
def test_code_language(tag, language):
    assert blocks(f"<code>@{tag}x</code>") == [Block("code", BOX, "x", language=language)]


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        ("", []),
        ("<doctag>\n</doctag>", []),
        ("<text>@cut of", [("text", "cut of")]),
        ("<text>@a</text><text><loc_1><loc_", [("text", "a")]),
        ("<text>@a<text>@b</text>", [("text", "a"), ("text", "b")]),
        ("<text>a<text>b</text>", [("text", "a"), ("text", "b")]),
        ("<text>@a</title>\n<text>@b</text></text></otsl>", [("text", "a"), ("text", "b")]),
        ("before<text>@a</text>after", [("text", "before"), ("text", "a"), ("text", "after")]),
        ("<text>@a@b</text>", [("text", "a b")]),
        ("<text>@a</doctag>", [("text", "a")]),
        ("<code>@<_XML_><text>a</text>", [("code", "<text>a</text>")]),
        ("<otsl>@<fcel>a<fcel>b<nl><fcel>c", [("table", "a\tb\nc")]),
        ("<otsl>@<fcel>a<text>@b</text>", [("table", "a"), ("text", "b")]),
        ("<picture>@<text>@b</text>", [("picture", ""), ("text", "b")]),
        ("<text>@a</text><page_break><text>@b</text>", [("text", "a"), ("text", "b")]),
        ("It has a <title> tag.", [("text", "It has a <title> tag.")]),
        ("@one@two", [("text", "one"), ("text", "two")]),
        ("@x ^ 2</formula>", [("formula", "x ^ 2")]),
        ("@<_Go_>x := 1</code>", [("code", "x := 1")]),
        ("<fcel>a<fcel>b<nl>", [("table", "a\tb")]),
        ("@<fcel>a<nl></otsl>", [("table", "a")]),
        ("<page_footer>@</page_footer>", [("page_footer", "")]),
    ],
)
def test_broken_output_and_other_replies(raw, expected):
    assert outline(raw) == expected


@pytest.mark.parametrize(
    "nested",
    [
        "<list_item>@a</list_item>\n<list_item>{}</list_item>",
        "<list_item>@a{}</list_item>",
        "<list_item>@a</list_item>\n{}",
    ],
)
def test_nested_lists(nested):
    inner = "<unordered_list><list_item>@b</list_item>\n<list_item>@c</list_item>\n</unordered_list>"
    raw = f"<ordered_list>{nested.format(inner)}\n<list_item>@d</list_item></ordered_list><list_item>@e"
    assert [(block.text, block.depth, block.number) for block in blocks(raw)] == [
        ("a", 0, 1),
        ("b", 1, None),
        ("c", 1, None),
        ("d", 0, 2),
        ("e", 0, None),
    ]


def test_an_unclosed_list_does_not_swallow_the_next():
    raw = "<ordered_list><list_item>@a</list_item><text>@b</text><ordered_list><list_item>@c</list_item>"
    assert [(block.depth, block.number) for block in blocks(raw)] == [(0, 1), (None, None), (0, 1)]


def test_inline_groups():
    group = "<inline>@<text>Call</text>\n<code><_unknown_>f()</code>\n<formula>x^2</formula>\n</inline>"
    runs = (Run("text", "Call"), Run("code", "f()"), Run("formula", "x^2"))
    assert blocks(group) == [Block("text", BOX, "Call f() $x^2$", runs=runs)]
    assert blocks(f"<unordered_list><list_item>{group}</list_item></unordered_list>") == [
        Block("list_item", BOX, "Call f() $x^2$", depth=0, runs=runs)
    ]


def test_table_with_spans_headers_and_notes():
    table, caption, footnote = blocks(
        "<otsl>@<ched>A<lcel><ched>B<nl><ucel><xcel><ecel><nl><srow>S<lcel><lcel><nl>"
        "<rhed>R<fcel>1<br>2<nl><caption>@Table 1</caption><footnote>@Note</footnote></otsl>"
    )
    assert table.box == BOX
    assert table.cells == (
        Cell("A", 0, 0, 2, 2, "column"),
        Cell("B", 0, 2, header="column"),
        Cell("", 1, 2),
        Cell("S", 2, 0, 1, 3, "section"),
        Cell("R", 3, 0, header="row"),
        Cell("1\n2", 3, 1),
    )
    assert caption == Block("caption", BOX, "Table 1", parent=0)
    assert footnote == Block("footnote", BOX, "Note", parent=0)


def test_cells_may_hold_elements_and_tag_like_text():
    raw = "<otsl>@<fcel><text>@a</text><text>@b</text><fcel><title>x</title><fcel>@c<nl></otsl>"
    assert [cell.text for cell in blocks(raw)[0].cells] == ["a\nb", "<title>x</title>", "c"]


@given(st.lists(st.tuples(st.sampled_from(sorted(otsl.TAGS)), st.sampled_from(["", "", "x"])), max_size=40))
def test_cells_cover_every_square_once(squares):
    cells = otsl.cells(squares)
    covered = [
        (cell.row + r, cell.column + c) for cell in cells for r in range(cell.rowspan) for c in range(cell.colspan)
    ]
    assert len(covered) == len(set(covered)) == sum(tag != "nl" for tag, _ in squares)
    assert "".join(cell.text for cell in cells) == "".join(text for tag, text in squares if tag != "nl")


def test_pictures_and_charts():
    assert blocks(
        "<picture>@<qr_code></picture><picture>@<table><caption>@Fig. 1</caption></picture>"
        "<chart>@<bar_chart><fcel>2020<fcel>5<nl></chart><picture>@<smiles>CCO</smiles></picture>"
    ) == [
        Block("picture", BOX, picture_class="qr_code"),
        Block("picture", BOX, picture_class="table"),
        Block("caption", BOX, "Fig. 1", parent=1),
        Block("picture", BOX, picture_class="bar_chart"),
        Block("table", None, "2020\t5", cells=(Cell("2020", 0, 0), Cell("5", 0, 1)), parent=3),
        Block("picture", BOX),
        Block("code", None, "CCO", language="smiles", parent=5),
    ]


def test_forms():
    assert blocks(
        "<form>@<checkbox_selected>@Yes</checkbox_selected><checkbox_unselected>@</checkbox_unselected></form>"
        "<key_value_region>@<key_0>@Name<link_1><link_9></key_0>"
        "<value_1><loc_30><loc_20><loc_50><loc_40>Ada</value_1><value_2>@Alone</value_2></key_value_region>"
    ) == [
        Block("checkbox", BOX, "Yes", checked=True),
        Block("checkbox", BOX, "", checked=False),
        Block("key_value", (20, 80, 100, 160), "Name: Ada"),
        Block("key_value", BOX, "Alone"),
    ]


NAMES = [
    *("doctag", "text", "title", "code", "formula", "caption", "list_item", "ordered_list", "inline"),
    *("otsl", "picture", "chart", "smiles", "form", "key_value_region", "key_1", "value_2", "group"),
]
PIECES = [
    *(form.format(name) for name in NAMES for form in ("<{}>", "<{}>@", "</{}>")),
    *(f"<{name}>" for name in (*sorted(otsl.TAGS), "loc_5", "link_2", "br", "_C_", "logo", "page_break")),
    *("@", "\n", "<", *["WORD"] * 25),
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), min_size=8, max_size=40))
def test_no_text_is_lost_or_doubled(pieces):
    raw = "".join(f"W{i}W" if piece == "WORD" else piece for i, piece in enumerate(pieces))
    found = blocks(raw)
    words = re.findall(r"W\d+W", " ".join(block.text for block in found))
    assert sorted(words) == sorted(re.findall(r"W\d+W", raw))
    assert all(block.parent is None or block.parent < index for index, block in enumerate(found))


@pytest.mark.parametrize(
    "unit",
    [
        "<",
        "<_a",
        "<a",
        "<group>",
        "<ordered_list><list_item>@a",
        "<inline>",
        "</text>a",
        "<fcel>a",
        "<ucel><nl>",
    ],
)
def test_work_is_linear(unit):
    def lines_run(count):
        counter, before = itertools.count(), sys.gettrace()

        def trace(*event):
            next(counter)
            return trace

        sys.settrace(trace)
        try:
            blocks("<text>@" + unit * count)
        finally:
            sys.settrace(before)
        return next(counter)

    assert lines_run(2000) < 10 * lines_run(250)


def test_reference_pages(shared):
    def words(text):
        return "".join(re.sub(r"</?[a-z0-9_]+>|<_\w+_>|<\|end_of_text\|>", "", text).split())

    pages = {path.stem: json.loads(path.read_text())["text"] for path in (shared / "reference").glob("*.json")}
    assert len(pages) == 10
    for name, raw in pages.items():
        found = parse(raw, 1224, 1584)
        assert "".join("".join(block.text.split()) for block in found) == words(raw), name
        assert len(found) == len(re.findall(r"(?:<loc_\d+>){4}", raw)), name
        assert all(block.box for block in found), name
