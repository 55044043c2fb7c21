"""Unlimited-OCR's output grammar, as blocks and token by token."""

import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pagerush.checkpoints import Tokenizer
from pagerush.document import Usage
from pagerush.document.blocks import Cell, Run
from pagerush.export.results import PageResult
from pagerush.models.unlimited_ocr.grounding import parse, split_pages
from pagerush.models.unlimited_ocr.syntax import GroundingSyntax


def block(label, text="", box=(0, 0, 999, 999)):
    return f"<|det|>{label} {list(box)}<|/det|>{text}\n"


def markdown(raw):
    return PageResult(1, 999, 999, "ok", raw, parse(raw, 999, 999), Usage()).markdown


@pytest.mark.parametrize(
    ("raw", "expected"),
    [
        (block("title", "Bees") + block("title", "2.1 Wings"), "## Bees\n\n### 2.1 Wings"),
        (block("header", "Hives") + block("page_number", "3") + block("text", "Hum"), "Hum"),
        (
            block("text", r"So  \( E = mc^{2} \) , and ( \(total\) ) costs $5."),
            r"So $E = mc^{2}$, and ($total$) costs \$5.",
        ),
        (block("equation", "\\[\na \\\\[2pt] b\n\\]"), "$$\na \\\\[2pt] b\n$$"),
        (block("equation", "\\[ a \\] (1)"), "$$\na\n$$\n\n(1)"),
        (block("equation", "x^2"), "$$\nx^2\n$$"),
        (block("text", "Thus\n\\[\na\n\\]\nholds"), "Thus\n\n$$\na\n$$\n\nholds"),
        (block("text", "- one\n- two"), "- one\n- two"),
        (
            block("list", "", (0, 0, 500, 500))
            + block("text", "1. One", (9, 9, 99, 99))
            + block("text", "2. Out", (9, 600, 99, 700)),
            "1. One\n\n2\\. Out",
        ),
        (block("code", "if a:\n    b()"), "```\nif a:\n    b()\n```"),
        (block("code", "```python\nb()\n```"), "```python\nb()\n```"),
        (block("chart"), "<!-- figure: chart -->"),
        (block("seal", "<script>*a*"), r"\<script>\*a\*"),
        ("<|ref|>title<|/ref|><|det|>[[1, 2, 3, 4], [5, 6, 7, 8]]<|/det|>\n# Old", "## Old"),
        (block("text", "Cut") + "<|det|>text [1, 2", "Cut"),
        (
            "# Free\n\n**Plain** text\n\n| a | b |\n|---|---|\n| 1 | 2 |",
            "# Free\n\n**Plain** text\n\n| a | b |\n| --- | --- |\n| 1 | 2 |",
        ),
    ],
)
def test_markdown(raw, expected):
    assert markdown(raw) == expected


def test_boxes_are_in_999ths_of_the_page():
    [one, two, bad] = parse(
        block("text", "a", (100, 0, 999, 500)) + block("text", "b", (-5, 9, 2000, 3)) + block("text", "c", (1, 2)),
        2000,
        1000,
    )
    assert (one.box, two.box, bad.box) == ((200, 0, 2000, 500), (0, 3, 2000, 9), None)


def test_table_cells_span_and_keep_their_text():
    table = (
        '<table><tr><td rowspan="2">a<b &amp; c</td><td colspan=2>\\(x\\)</td></tr><tr><td>1<br>2</td><td>m<sup>2</sup>'
    )
    [parsed] = parse(block("table", table), 9, 9)
    assert parsed.cells == (
        Cell("a<b & c", 0, 0, rowspan=2),
        Cell("$x$", 0, 1, colspan=2, runs=(Run("formula", "x"),)),
        Cell("1\n2", 1, 1),
        Cell("m$^{2}$", 1, 2),
    )


def test_a_huge_span_stays_small():
    [parsed] = parse(block("table", '<table><tr><td rowspan="999999" colspan="999999">a</td></tr></table>'), 9, 9)
    assert parsed.cells == (Cell("a", 0, 0, rowspan=1, colspan=200),)


PIECES = [
    "<|det|>",
    "<|/det|>",
    "<|ref|>",
    "<|/ref|>",
    "<PAGE>",
    "text ",
    "table ",
    "[1, 2, 3, 4]",
    "\n",
    "\n\n",
    "- ",
    "# ",
]
PIECES += [
    "<table>",
    "<tr>",
    "<td>",
    "</td>",
    "</table>",
    "\\(",
    "\\)",
    "\\[",
    "\\]",
    "$$",
    "```",
    "|",
    "---",
    "[",
    "1",
]


@given(st.lists(st.sampled_from(PIECES), max_size=12))
def test_any_reply_parses_and_keeps_a_following_block(pieces):
    assert markdown("".join(pieces) + "\n" + block("text", "kept")).endswith("kept")


def test_pages_are_split_only_if_the_markers_fit():
    assert split_pages("<PAGE>a\n<PAGE>b", 2) == ["<PAGE>a\n", "<PAGE>b"]
    assert split_pages("a<PAGE>b", 2) == ["a", "<PAGE>b"]
    assert split_pages("<PAGE>a", 2) is split_pages("<PAGE>a<PAGE>b<PAGE>", 2) is None


@pytest.fixture
def transcripts(shared):
    return {path.stem: path.read_text() for path in (shared / "specs/unlimited-ocr/transcripts").iterdir()}


def test_real_transcripts_keep_every_word_and_no_marker(transcripts):
    assert len(transcripts) == 8
    for raw in transcripts.values():
        blocks = parse(raw, 1700, 2200)
        content = re.sub(r"<\|det\|>.*?<\|/det\|>|</?t[a-z]+>|<PAGE>", " ", raw)
        assert re.findall(r"\w+", " ".join(block.text for block in blocks)) == re.findall(r"\w+", content)
        assert all(block.box for block in blocks)
        assert not re.search(r"<\||<PAGE>|<td>|\\\(", markdown(raw))


def test_real_transcripts_have_their_structure(transcripts):
    text = markdown(transcripts["two_pages"])
    assert "| Mode | base_size | image_size | crop |\n| --- | --- | --- | --- |\n| gundam | 1024 | 640 | true |" in text
    assert "follows $E = mc^{2}$ style" in text
    assert "parsing.\n- Second bullet item about page markers.\n- Third" in text
    assert len(split_pages(transcripts["two_pages"], 2)) == 2
    assert {block.label for block in parse(transcripts["plain_text"], 9, 9)} == {"list_item", "page_footer"}


def test_the_syntax_tells_text_from_markup_and_foresees_a_box(tiny_unlimited):
    tokenizer = Tokenizer(tiny_unlimited)
    raw = block("text", "Hum", (104, 116, 456, 150)) + block(
        "table", '<table><tr><td>a</td><td colspan="2">1</td></tr></table>', (104, 2, 3, 4)
    )
    syntax, text, coordinates, guessed = GroundingSyntax.start(tokenizer), b"", [], ""
    for token in tokenizer.encode(raw):
        spelling, guess = tokenizer.decode([token]), syntax.guess()
        coordinates += [spelling] * syntax.at_coordinate
        guessed += spelling * bool(guess and guess.token == token)
        syntax = syntax.after(token)
        text += syntax.text
    assert (text, coordinates) == (b"Hum\na1", ["104", "116", "456", "150", "104", "2", "3", "4"])
    assert guessed == ", , , ]<|/det|><|det|>104, , , ]<|/det|>"
    assert syntax.repeats_freely
