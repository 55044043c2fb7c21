"""DP-Bench's NID, TEDS and MHS, as opendataloader-bench applies them to Markdown. Each runs from 0 to 1, the best."""

import re
from dataclasses import dataclass, field
from statistics import fmean

from apted import APTED, Config
from rapidfuzz.distance import Indel, Levenshtein

from measures.markup import Table, collapsed, tables, with_html_tables

_HEADING = re.compile(r"^#{1,6}[ \t]+(.*)$", re.MULTILINE)


def scores(markdown: str, truth: str) -> dict[str, float]:
    """The measures that apply to a page, and their mean as `overall`."""
    measured = {"nid": nid(markdown, truth), "teds": teds(markdown, truth), "mhs": mhs(markdown, truth)}
    applying = {name: score for name, score in measured.items() if score is not None}
    return {"overall": fmean(applying.values()), **applying}


def nid(markdown: str, truth: str) -> float:
    """Normalised indel similarity of the whole texts, which tests the words and their order."""
    return Indel.normalized_similarity(collapsed(with_html_tables(markdown)), collapsed(with_html_tables(truth)))


def teds(markdown: str, truth: str) -> float | None:
    """Tree edit distance similarity of the first tables. None if the truth has no table."""
    if not (true := tables(truth)):
        return None
    if not (found := tables(markdown)):
        return 0.0
    a, b = _table_tree(found[0]), _table_tree(true[0])
    return _similarity(a, b, max(a.size, b.size, 2) - 1)  # the root is not counted


def mhs(markdown: str, truth: str) -> float | None:
    """The same for headings, whatever their levels, and the text under each. None if the truth has no heading."""
    a, b = _heading_tree(markdown), _heading_tree(truth)
    if not _has_heading(b):
        return None
    return _similarity(a, b, max(a.size, b.size)) if _has_heading(a) else 0.0


@dataclass
class _Node:
    kind: str  # a cell's includes its spans
    text: str = ""
    children: list["_Node"] = field(default_factory=list)

    @property
    def size(self) -> int:
        return 1 + sum(child.size for child in self.children)


class _Costs(Config):
    def rename(self, a: _Node, b: _Node) -> float:
        return Levenshtein.normalized_distance(a.text, b.text) if a.kind == b.kind else 1.0


def _similarity(a: _Node, b: _Node, nodes: int) -> float:
    distance = 0.0 if a == b else APTED(a, b, _Costs()).compute_edit_distance()
    return max(0.0, 1 - distance / nodes)


def _table_tree(table: Table) -> _Node:
    rows = ([_Node(f"cell {cell.rowspan}x{cell.colspan}", cell.text) for cell in row] for row in table)
    return _Node("table", children=[_Node("row", children=cells) for cells in rows])


def _heading_tree(markdown: str) -> _Node:
    def body(text: str) -> list[_Node]:
        return [_Node("text", text)] if text else []

    before, *rest = map(collapsed, _HEADING.split(with_html_tables(markdown)))
    sections = [_Node("heading", heading, body(text)) for heading, text in zip(rest[::2], rest[1::2], strict=True)]
    return _Node("root", children=body(before) + sections)


def _has_heading(tree: _Node) -> bool:
    return any(child.kind == "heading" for child in tree.children)
