"""The measures of ICDAR 2013 and of the LaTeX sets."""

import pytest

from measures import relations, tabular
from measures.maths import exact_formulas
from measures.totals import totals

SPANNED = (
    '<table><tr><th rowspan="2">Set</th><th colspan="2">Loss, α</th></tr><tr><td>a<sub>1</sub></td><td>b</td></tr>'
    "<tr><td>R&amp;D</td><td></td><td>0.5</td></tr></table>"
)
RELATIONS = {
    "right": [("Set", "Lossα"), ("Set", "a1"), ("a1", "b"), ("RD", "05")],
    "below": [("Set", "RD"), ("Lossα", "a1"), ("Lossα", "b"), ("b", "05")],
}
TRUTH = relations.Relations((a.lower(), b.lower(), way) for way, pairs in RELATIONS.items() for a, b in pairs)


def test_relations_follow_spans_and_pass_over_empty_cells():
    assert relations.scores(SPANNED, [TRUTH]) == {"precision": 1, "recall": 1, "exact": 1, "tables": 1}


def test_a_wrong_cell_costs_its_relations_and_an_invented_table_costs_precision():
    assert relations.scores(SPANNED.replace("0.5", "0.6"), [TRUTH])["recall"] == 6 / 8
    assert relations.scores(SPANNED.replace("0.5", "0.6"), [TRUTH])["exact"] == 0
    scores = relations.scores(f"{SPANNED}\n\n| x | y | z |\n|---|---|---|", [TRUTH])
    assert scores == {"precision": 0.8, "recall": 1, "exact": 1, "tables": 1}


def test_a_tabular_gives_what_it_prints():
    latex = r"""\begin{tabular}{@{}l|p{2cm}c@{}} \toprule % a & b
        \multirow{2}{*}{\textbf{Set}} & \multicolumn{2}{c}{\begin{tabular}{c}Loss,\\ $\alpha$\end{tabular}} \\[2pt]
        \cmidrule(lr){2-3} & $a_1$ & \cellcolor{gray!20}b \\ \hline
        R\&D & & 0.5 \\ \bottomrule \end{tabular}"""
    assert relations.relations(tabular.cells(latex)) == TRUTH


def test_icdar_cells_end_where_they_start_unless_they_say(tmp_path):
    (file := tmp_path / "a.xml").write_text(
        '<document><table><region><cell start-row="0" start-col="0" end-col="1"><content>a</content></cell>'
        '<cell start-row="1" start-col="1"><content>b</content></cell></region></table></document>'
    )
    assert relations.icdar_tables(file) == [{("a", "b", "below"): 1}]


def test_f1_is_that_of_the_mean_precision_and_recall():
    figures = [{"precision": 1, "recall": 0.5}, {"precision": 0.5, "recall": 1}]
    assert totals("icdar-2013", figures)["F1"].value == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("markdown", "right"),
    [
        (r"So $$x ^ 2 \le \mathrm{y}$$.", 1),
        ("So *x*<sup>2</sup> ≤ **y**.", 1),
        (r"$x_2 \le y$", 0),
        ("x2 ≤ y", 0),
        (r"$x^2 \le y_1$", 0),
    ],
)
def test_a_formula_is_exact_by_its_symbols_and_scripts_and_counts_once(markdown, right):
    scores = exact_formulas(markdown, {"inline": [r"$x^{2}\leq \mathbf {y}$"] * 2})
    assert scores == {"inline_right": right, "inline_total": 2}
