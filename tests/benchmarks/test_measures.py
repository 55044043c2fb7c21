import json
from statistics import fmean

import pytest

from measures.cases import faults
from measures.dp_bench import mhs, nid, scores, teds
from measures.markup import Cell, tables, with_html_tables, without_figures
from measures.maths import has_formula
from measures.olmocr import passes
from measures.sets import SETS
from measures.words import word_errors

PIPES = "| Part | Stock |\n| --- | ---: |\n| Hinge | 12 |"
SPANS = """<table>
<tr><th rowspan="2">Port</th><th colspan="2">Tonnes</th></tr>
<tr><th>In</th><th>Out</th></tr>
<tr><td>Hull</td><td>31</td><td>47</td></tr>
<tr><td>Leith</td><td>58</td><td>64</td></tr>
</table>"""


def test_a_pipe_table_becomes_a_line_of_html():
    table = "<table><tr><th>Part</th><th>Stock</th></tr><tr><td>Hinge</td><td>12</td></tr></table>"
    assert with_html_tables(f"a | b\n\n{PIPES}\n\nafter") == f"a | b\n\n{table}\n\nafter"


def test_cells_keep_their_places_and_text():
    [table] = tables("| | a\\|b | c<br>d |\n|-|-|-|\n| x < y | R&amp;D |")
    assert [[cell.text for cell in row] for row in table] == [["", "a\\|b", "c d"], ["x < y", "R&D", ""]]
    assert tables(SPANS)[0][0] == [Cell("Port", rowspan=2, header=True), Cell("Tonnes", colspan=2, header=True)]


def test_only_figures_are_removed():
    kept = "[a link](x) <!-- page 1 is incomplete -->"
    assert without_figures(f"![logo](a/b.png)<!-- figure -->{kept}<!-- figure: bar chart -->") == kept


def test_nid_counts_insertions_and_deletions():
    assert nid("abcd", "abxd") == 1 - 2 / 8
    assert nid("a\n\n b ", "a b") == 1
    assert nid("", "a") == 0


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("<table><tr><td>Part</td><td>Stock</td></tr><tr><td> Hinge\n</td><td>12</td></tr></table>", 1),
        (PIPES.replace("12", "13"), 1 - 0.5 / 6),
        (PIPES + "\n| Latch | 3 |", 1 - 3 / 9),
        (with_html_tables(PIPES).replace("<td>12", '<td colspan="2">12'), 1 - 1 / 6),
        (f"{PIPES}\n\n{SPANS}", 1),
        ("Part Stock Hinge 12", 0),
    ],
)
def test_teds(markdown, expected):
    assert teds(markdown, PIPES) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("markdown", "expected"),
    [
        ("### Soil\n\nloam\n\n## Rain\n\nwet", 1),
        ("# Soil\nloaf\n# Rain\nwet", 1 - 0.25 / 5),
        ("# Soil\nloam", 1 - 2 / 5),
        ("12\n# Soil\nloam\n# Rain\nwet", 1 - 1 / 6),
        ("Soil\nloam\nRain\nwet", 0),
    ],
)
def test_mhs(markdown, expected):
    assert mhs(markdown, "# Soil\nloam\n# Rain\nwet") == pytest.approx(expected)


def test_overall_is_the_mean_of_the_measures_that_apply():
    assert scores(f"# a\n{PIPES}", "b").keys() == {"overall", "nid"}
    assert scores("ab", "# ab") == pytest.approx({"overall": 1 / 3, "nid": 2 / 3, "mhs": 0})


def test_word_errors_ignore_case_punctuation_and_markup():
    markdown = f"## The **ﬁrst** [list](https://example.org/a),\n\n![figure](b.png) &amp;\n\n{with_html_tables(PIPES)}"
    assert word_errors(markdown, "the first list: part stock hinge 12") == {"word_edits": 0, "true_words": 7}
    assert word_errors("one too four five", "one two three four")["word_edits"] == 3


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ({"type": "present", "text": 'The "tide" turned - at last'}, True),
        ({"type": "present", "text": "the ferry sailed"}, False),
        ({"type": "present", "text": "the ferry sailed", "case_sensitive": False}, True),
        ({"type": "present", "text": "The ferry railed", "max_diffs": 1}, True),
        ({"type": "present", "text": "The merry railed", "max_diffs": 1}, False),
        ({"type": "absent", "text": "7"}, False),
        ({"type": "absent", "text": "7", "last_n": 10}, True),
        ({"type": "absent", "text": "7", "first_n": 3, "last_n": 10}, False),
        ({"type": "order", "before": "tide", "after": "ferry"}, True),
        ({"type": "order", "before": "ferry", "after": "tide"}, False),
        ({"type": "order", "before": "turnned", "after": "fery sailed"}, False),
        ({"type": "order", "before": "turnned", "after": "fery sailed", "max_diffs": 1}, True),
        ({"type": "order", "before": "fery sailed", "after": "turnned", "max_diffs": 1}, False),
    ],
)
def test_checks_of_text(check, expected):
    assert passes("7\n\nThe “tide” **turned**\n— at last. The ferry sailed.", check) is expected


@pytest.mark.parametrize("markdown", ["", "ferry"])
def test_a_page_with_less_than_the_text_does_not_hold_it(markdown):
    assert not passes(markdown, {"type": "present", "text": "The ferry sailed"})
    assert not passes(markdown, {"type": "order", "before": "The", "after": "ferry"})


@pytest.mark.parametrize(
    ("check", "expected"),
    [
        ({"cell": "47", "left": "31", "up": "Out", "down": "64"}, True),
        ({"cell": "47", "left": "Hull"}, False),
        ({"cell": "47", "right": "31"}, False),
        ({"cell": "64", "top_heading": "Tonnes", "left_heading": "Leith"}, True),
        ({"cell": "64", "top_heading": "In"}, False),
        ({"cell": "64", "top_heading": "47"}, False),
        ({"cell": "12", "top_heading": "Stock", "left_heading": "Hinge"}, True),
        ({"cell": "Dover"}, False),
    ],
)
def test_checks_of_tables(check, expected):
    assert passes(f"Dover\n\n{SPANS}\n\n{PIPES}", {"type": "table", **check}) is expected


@pytest.mark.parametrize(
    ("written", "wanted"),
    [
        ("x _ { i } ^ { 2 }", "x^2_i"),
        (r"\left( a + b \right) ^ { 2 }", "(a+b)^2"),
        (r"\Big[ a \, b \Big] \quad c", "[{a}{b}]c"),
        (r"a \leq b \to c \ne d", r"a\le b\rightarrow c\neq d"),
        (r"\mathrm { A n n } _ { R }", r"\operatorname{Ann}_R"),
        (r"\mathcal { I } \mathbb { R } \mathfrak g \mathbf { v }", r"\mathcal{I}\mathbb{R}\mathfrak{g}\mathbf v"),
        (r"g _ { h ^ { \prime } } \cdots \hat { u } \mid \{ 1 0 \}", r"g_{h'}\dots\hat u|\left\{10\right\}"),
        (r"a \text { if } b", r"a\ \mathrm{if}~b"),
        ("f'", r"f^{\prime}"),
        (r"\sum \limits _ { i } \dfrac 1 2", r"\sum_i\frac{1}{2}"),
        (r"\begin{aligned} a & = b \\ & = c \end{aligned}", "a=b=c"),
        (r"y = a ^ { 2 } + 1 .", "a^2+1"),
    ],
)
def test_formulas_that_look_alike_match(written, wanted):
    assert has_formula(f"$$\n{written}\n$$", wanted)
    assert passes(rf"It costs \$5, and ${written}$ holds.", {"type": "math", "math": wanted})


@pytest.mark.parametrize(
    ("markdown", "wanted"),
    [
        ("$x_2$", "x^2"),
        ("$x2$", "x^2"),
        ("$x^{ab}$", "x^a b"),
        (r"$\frac{b}{a}$", r"\frac{a}{b}"),
        (r"$\sqrt{a}+b$", r"\sqrt{a+b}"),
        ("$I$", r"\mathcal{I}"),
        (r"$a \leftarrow b$", r"a \rightarrow b"),
        ("x^2", "x^2"),
        (r"$x^$", "x^2"),
    ],
)
def test_other_formulas_do_not(markdown, wanted):
    assert not has_formula(markdown, wanted)


def test_a_case_names_its_faults():
    markdown = f"a\\_b **c**\nd ![0](0.png)\n\n{PIPES}"
    assert faults(markdown, {"present": [" a_b c d ", "| 12 | "], "absent": ["0"], "order": ["c", "12"]}) == []
    expected = {"present": ["z"], "absent": ["Hinge"], "order": ["Stock", "Part"], "tables": 0}
    assert faults(markdown, expected) == ["lacks 'z'", "has 'Hinge'", "has 'Part' too early", "tables: 1, not 0"]


def test_the_leader_gets_its_published_scores(shared):
    written = json.loads((shared / "truth/dp-bench-leader.json").read_bytes())
    pages = [item.score(written[item.name]).figures for item in SETS["dp-bench"](shared)]
    published = {"overall": 0.909, "nid": 0.941, "teds": 0.956, "mhs": 0.802}
    means = {name: fmean(page[name] for page in pages if name in page) for name in published}
    assert means == pytest.approx(published, abs=0.005)
