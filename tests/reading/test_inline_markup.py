"""The marks that models write within a line."""

from random import Random

import pytest

from pagerush.document.blocks import Run, spelt
from pagerush.export.markdown import BlockWriter
from pagerush.models.markup.inline import read_inline
from pagerush.models.markup.markdown import read_markdown


def rewritten(markdown):
    writer = BlockWriter()
    return "".join(map(writer.write, read_markdown(markdown))).strip()


@pytest.mark.parametrize(
    "markdown",
    [
        "**Total:** 12, *roughly*, or ***all*** of `x*y`.",
        "**Bold with *italics* inside** and [a **link**](https://a.org/b_(c)).",
        "这是**重点**内容",
        "- **Term** means this\n- *Other* too",
        "| Name | Size |\n| --- | --- |\n| **a** | `1` |",
        "**Let $a*b$ hold** and $c*d*e$ too",
    ],
)
def test_marks_are_kept(markdown):
    assert rewritten(markdown) == markdown


@pytest.mark.parametrize(
    "text",
    [
        "2*3*4 and a * b * c",
        "0.41** and 0.52**",
        "* p < 0.05, ** p < 0.01",
        "*p<0.05, **p<0.01",
        "a_1 and _b_",
        "``quoted''",
        "[a](javascript:b)",
    ],
)
def test_a_page_s_own_signs_are_text(text):
    assert read_inline(text) == (text, ())


def test_the_text_is_plain():
    text, runs = read_inline(r"**Let \( x \) be** [big](https://a.org).")
    assert text == "Let $x$ be big."
    assert runs[1] == Run("formula", "x", bold=True) and runs[3] == Run("text", "big", link="https://a.org")


def test_headings_and_header_cells_are_not_bold():
    assert rewritten("## **One**\n\n| **a** |\n|---|\n| **b** |") == "## One\n\n| a |\n| --- |\n| **b** |"


def test_tags_in_an_html_table():
    cells = "<td><b>1</b>2</td><td><i>open</td><td>&lt;b&gt;x&lt;/b&gt;</td>"
    [table] = read_markdown(f"<table><tr><td><b>Head</b></td></tr><tr>{cells}</tr></table>")
    assert [(cell.text, [run.bold for run in cell.runs]) for cell in table.cells] == [
        ("Head", []),
        ("12", [True, False]),
        ("open", []),
        ("<b>x</b>", []),
    ]


def test_runs_spell_the_text_whatever_the_model_writes():
    random, parts = Random(0), ["*", "**", "`", " ", "a", "b c", "\\(", "\\)", "$", "[", "](https://a.org)", "\n", "字"]
    for _ in range(3000):
        markup = "".join(random.choices(parts, k=random.randint(1, 12)))
        text, runs = read_inline(markup)
        assert not runs or spelt(runs).split() == text.split(), markup
        assert text.count("c") == markup.count("c"), markup
