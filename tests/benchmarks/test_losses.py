"""What the review measure counts as a loss."""

import json

import pytest

import accuracy
from measures.losses import lost
from measures.sets import SETS
from readers import Reader, Reading

FIRST, SECOND = "Seven wizards pack their boxes with liquor jugs", "while a quick brown fox jumps over a lazy dog"
TABLE = "<table><tr><td>Orchard</td><td>Hives</td></tr><tr><td>Kirkbride Meadow</td><td>1,850</td></tr></table>"


@pytest.mark.parametrize(
    ("markdown", "truth"),
    [
        (f"{SECOND}\n\n# **{FIRST.upper()}**", f"{FIRST}\n{SECOND}"),
        (FIRST.replace("wizards", "wízards").replace("liquor", "liqnor"), FIRST.replace("boxes", "box-\nes")),
        ("| Orchard | Kirkbride Meadow |\n|---|---|\n| Hives | 1 850 |", TABLE),
        (r"In 2019.$^{5}$ $\alpha \beta \gamma = x ^ { 1 2 } + \delta \lambda y$", "In 2019.5 αβγ = x¹² + δλy"),
        (r"$$\underset{0}{\overset{n}{\int}} abc + def + ghi + jkl$$", r"\int_0^n abc+def+ghi+jkl"),
    ],
)
def test_order_markup_latex_and_a_misread_letter_are_no_loss(markdown, truth):
    assert lost(markdown, truth) == []


@pytest.mark.parametrize(
    ("markdown", "truth", "kinds"),
    [
        (FIRST, f"{FIRST}\n{SECOND}", ["line"]),
        (FIRST * 4, f"{FIRST * 2} {SECOND} {FIRST * 2}", ["line"]),
        (f"{FIRST} <!-- {SECOND} -->", f"{FIRST}\n{SECOND}", ["line"]),
        ("Orchard Hives", TABLE, ["row", "number"]),
        ("Orchard Hives Kirkbride Meadow 1,350", TABLE, ["number"]),
        ("35 and 7", "3.5 and 7 and 7", ["number", "number"]),
    ],
)
def test_a_line_a_row_or_a_number_is_a_loss(markdown, truth, kinds):
    assert [each.split()[0] for each in lost(markdown, truth)] == kinds


def test_the_table_counts_marked_documents_with_and_without_a_loss(tmp_path, monkeypatch, capsys):
    readings = {"a": ("", ["scan"]), "b": ("", []), "c": ("", ["scan"]), "d": (FIRST, [])}

    class Scripted(Reader):
        def __init__(self, *settings):
            pass

        def timed(self, item):
            return Reading(readings[item.name][0], review=readings[item.name][1])

    monkeypatch.setattr(accuracy, "Pagerush", Scripted)
    (folder := tmp_path / "truth/dp-bench").mkdir(parents=True)
    for name in readings:
        (folder / f"{name}.pdf").touch()
        (folder / f"{name}.truth.md").write_text(FIRST)
    accuracy.main(["--data", str(tmp_path)])
    out = capsys.readouterr().out
    assert "| auto | dp-bench | 2/3 (67%) | 0/1 (0%) |" in out and "- auto, b: not marked; loses line 'seven" in out


def test_pubtabnets_annotation_is_a_table(tmp_path):
    structure = ["<tr>", "<td", ' colspan="2"', ">", "</td>", "</tr>", "<tr>", *["<td>", "</td>"] * 2, "</tr>"]
    cells = [{"tokens": tokens} for tokens in (["<b>", "p", "</b>"], ["<", "5"], [])]
    (folder := tmp_path / "truth/pubtabnet").mkdir(parents=True)
    record = {"filename": "a.png", "html": {"structure": {"tokens": structure}, "cells": cells}}
    (folder / "PubTabNet_Examples.jsonl").write_text(json.dumps(record))
    [item] = SETS["pubtabnet"](tmp_path)
    same = '<table><tr><th colspan="2">p</th></tr><tr><td>&lt;5</td><td></td></tr></table>'
    assert [item.score(each).figures["teds"] for each in (same, "| **p** | |\n|-|-|\n| \\<5 | |", "p")] == [
        1,
        pytest.approx(2 / 3),
        0,
    ]
