"""The sets of documents with ground truth, and how each is scored."""

import html
import json
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import business.documents
import business.elements
import business.truth
from manuals import documents as manuals
from manuals import measures as manual_measures
from measures import cases, dp_bench, olmocr, relations, scans, tabular
from measures.markup import unstyled, without_figures
from measures.maths import exact_formulas
from measures.scanning import scanned
from measures.words import unbroken, word_errors
from round_trip.measures import tallies
from round_trip.typesetting import typeset_all

UNORDERED_SETS = ("forms", "receipts")
FORMULA_KINDS = ("display", "inline")
_INPUT_SUFFIXES = (".pdf", ".png", ".jpg", ".tif", ".tiff")
_QUOTING_KEYS = ("text", "before", "after", "cell")  # of an olmOCR-bench check


@dataclass(frozen=True)
class Score:
    figures: dict[str, float]
    faults: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Item:
    """A document to read, and the way to score its Markdown."""

    name: str
    path: Path
    score: Callable[[str], Score]
    pages: str | None = None
    headers: bool = False  # whether its truth has running headers and footers
    truth: str = ""  # as Markdown, all that it is known to say
    format: str = "md"  # of the output that is scored
    marks: bool = False  # whether its numbers are set against the places that `review` marks
    tables: tuple[relations.TrueTable, ...] = field(default=(), compare=False)


def _dp_bench(data: Path) -> Iterator[Item]:
    def score(truth: str, markdown: str) -> Score:
        return Score(dp_bench.scores(without_figures(markdown), truth) | word_errors(markdown, truth))

    for name, file in _named(data / "truth/dp-bench", ".truth.md"):
        truth = file.read_text("utf-8")
        yield Item(name, _input(file, name), partial(score, truth), headers=True, truth=truth)


def _old_books(data: Path) -> Iterator[Item]:
    def score(truth: str, markdown: str) -> Score:
        return Score(word_errors(unbroken(markdown), unbroken(truth)))

    for name, file in _named(data / "truth/old-books", ".truth.txt"):
        truth = file.read_text("utf-8")
        yield Item(name, _input(file, name), partial(score, truth), headers=True, truth=truth)


def _unordered(data: Path, folder: str) -> Iterator[Item]:
    def score(truth: str, markdown: str) -> Score:
        return Score(scans.scores(markdown, truth))

    for name, file in _named(data / "truth" / folder, ".truth.txt"):
        truth = file.read_text("utf-8")
        yield Item(name, _input(file, name), partial(score, truth), headers=True, truth=truth, marks=True)


def _pubtabnet(data: Path) -> Iterator[Item]:
    def score(truth: str, markdown: str) -> Score:
        return Score({"teds": dp_bench.teds(unstyled(markdown), truth) or 0.0} | word_errors(markdown, truth))

    file = data / "truth/pubtabnet/PubTabNet_Examples.jsonl"
    records = [json.loads(line) for line in file.read_text("utf-8").split("\n") if line.strip()]
    for record in sorted(records, key=lambda each: each["filename"]):
        path, truth = file.with_name(record["filename"]), _annotated_table(record["html"])
        yield Item(path.stem, path, partial(score, truth), headers=True, truth=truth)


def _annotated_table(annotation: dict[str, Any]) -> str:
    """A cell's tokens are its characters, and the tags of its styles."""
    texts = ("".join(html.escape(t) if len(t) == 1 else t for t in cell["tokens"]) for cell in annotation["cells"])
    rows = re.sub("</td>", lambda end: next(texts) + end[0], "".join(annotation["structure"]["tokens"]))
    return f"<table>{rows}</table>"


def _icdar_2013(data: Path) -> Iterator[Item]:
    for name, file in _named(data / "truth/icdar-2013", ".truth.xml"):
        yield _with_tables(name, file, relations.icdar_tables(file))


def _as_scans(items: Callable[[Path], Iterator[Item]], data: Path) -> Iterator[Item]:
    return (replace(item, path=scanned(item.path)) for item in items(data))


def _latex_tables(data: Path) -> Iterator[Item]:
    for name, file in _named(data / "truth/latex-tables", ".truth.json"):
        truth = [relations.relations(tabular.cells(latex)) for latex in _latex(file, "table")]
        yield _with_tables(name, file, truth)


def _with_tables(name: str, file: Path, truth: list[relations.Relations]) -> Item:
    def score(markdown: str) -> Score:
        return Score(relations.scores(markdown, truth))

    return Item(name, _input(file, name), score, tables=tuple([[table]] for table in truth))


def _latex_formulas(data: Path) -> Iterator[Item]:
    def score(truth: dict[str, list[str]], markdown: str) -> Score:
        return Score(exact_formulas(markdown, truth))

    for name, file in _named(data / "truth/latex-formulas", ".truth.json"):
        truth = {kind: _latex(file, f"{kind}-formula") for kind in FORMULA_KINDS}
        yield Item(name, _input(file, name), partial(score, truth))


def _latex(file: Path, kind: str) -> list[str]:
    return [block["data"] for block in json.loads(file.read_bytes()) if block["type"] == kind]


def _olmocr(data: Path) -> Iterator[Item]:
    def score(checks: list[olmocr.Check], markdown: str) -> Score:
        figures, faults = Counter[str](), []
        for check in checks:
            passed = olmocr.passes(markdown, check)
            figures.update({f"{check['type']}_checks": 1, f"{check['type']}_passed": int(passed)})
            faults += [] if passed else [olmocr.described(check)]
        return Score(dict(figures), faults)

    for name, file in _named(data / "corpus/pages", ".truth.jsonl"):
        checks = [json.loads(line) for line in file.read_text("utf-8").split("\n") if line.strip()]
        said = (check.get(key) for check in checks if check["type"] != "absent" for key in _QUOTING_KEYS)
        yield Item(name, _input(file, name), partial(score, checks), truth=_passages(filter(None, said)))


def _cases(data: Path, folder: str = "") -> Iterator[Item]:
    def score(expected: dict[str, object], markdown: str) -> Score:
        faults = cases.faults(markdown, expected)
        return Score({"passed": int(not faults)}, faults)

    for name, file in _named(data / "cases" / folder, ".expect.json"):
        expected = json.loads(file.read_text("utf-8"))
        path = data / expected["file"] if "file" in expected else _input(file, name)
        truth = _passages([*expected.get("present", ()), *expected.get("order", ())])
        yield Item(
            name, path, partial(score, expected), expected.get("pages"), False, truth, expected.get("format", "md")
        )


def _round_trip(data: Path) -> Iterator[Item]:
    def score(source: str, markdown: str) -> Score:
        figures: dict[str, float] = {}
        for name, tally in tallies(markdown, source).items():
            figures |= {f"{name}_right": tally.right, f"{name}_total": tally.total}
        return Score(figures)

    for name, pdf, source in typeset_all():
        yield Item(name, pdf, partial(score, source))


def business_items(name: str, data: Path, seed: int = 0) -> Iterator[Item]:
    def score(document: business.documents.Document, markdown: str) -> Score:
        return Score(*business.truth.scores(markdown, document.elements))

    documents = sorted(business.documents.documents(name, seed), key=lambda each: each.name)
    for document, pdf in zip(documents, business.documents.typeset(documents), strict=True):
        tables = tuple(map(business.truth.readings, business.elements.tables(document.elements)))
        yield Item(document.name, pdf, partial(score, document), tables=tables)


def _manuals(data: Path, kind: str) -> Iterator[Item]:
    def score(source: str, markdown: str) -> Score:
        return Score(manual_measures.figures(markdown, source))

    for name, pdf, pages, source in manuals.documents(kind):
        yield Item(name, pdf, partial(score, source), pages)


def _passages(quotes: Iterable[str]) -> str:
    """Several checks can quote the same words, which the page need not have twice."""
    distinct = list(dict.fromkeys(quotes))
    return "\n\n".join(each for each in distinct if sum(each in other for other in distinct) == 1)


SETS = {
    "dp-bench": _dp_bench,
    "dp-scans": partial(_as_scans, _dp_bench),
    "old-books": _old_books,
    **{name: partial(_unordered, folder=name) for name in UNORDERED_SETS},
    "pubtabnet": _pubtabnet,
    "icdar-2013": _icdar_2013,
    "icdar-scans": partial(_as_scans, _icdar_2013),
    "latex-tables": _latex_tables,
    "latex-formulas": _latex_formulas,
    "olmocr": _olmocr,
    "cases": _cases,
    **{f"cases-{kind}": partial(_cases, folder=kind) for kind in ("kept", "tables", "text", "scans")},
    "round-trip": _round_trip,
    **{name: partial(business_items, name) for name in business.documents.SETS},
    **{kind: partial(_manuals, kind=kind) for kind in manuals.KINDS},
}
"""Each takes the data's folder, and yields its items in order of name."""


def _named(folder: Path, suffix: str) -> list[tuple[str, Path]]:
    if not (files := sorted(folder.glob(f"*{suffix}"))):
        raise FileNotFoundError(f"{folder} holds no NAME{suffix}")
    return [(file.name.removesuffix(suffix), file) for file in files]


def _input(truth: Path, name: str) -> Path:
    for suffix in _INPUT_SUFFIXES:
        if (path := truth.with_name(name + suffix)).exists():
            return path
    raise FileNotFoundError(f"{truth} has no PDF or image beside it")
