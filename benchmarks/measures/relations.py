"""ICDAR 2013's measure of tables: each filled cell with its nearest filled neighbour to the right, and below."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise, product
from pathlib import Path
from typing import NamedTuple
from xml.etree import ElementTree

from measures.markup import Table, tables, without_figures
from measures.maths import with_formulas_printed

_UNPRINTED = re.compile(r"</?(?:sup|sub|[biu])>|(?<=\])\([^()\s]*\)")  # styles' tags, and links' targets

Relations = Counter[tuple[str, str, str]]
"""The texts of two cells, and the way from the first to the second."""
Reading = list[Relations]
"""The tables that a reader may make of one: itself, its parts, or none."""
TrueTable = list[Reading]
"""Its fair readings."""


class Placed(NamedTuple):
    text: str
    rows: range
    columns: range


def scores(markdown: str, truth: Sequence[Relations]) -> dict[str, float]:
    """A document's precision and recall, with its tables pooled, and how many of its `tables` are `exact`.

    A table is exact if one of the Markdown's has its relations and no others.
    """
    found = [relations(placed(table)) for table in tables(without_figures(markdown))]
    written, true = sum(found, Relations()), sum(truth, Relations())
    right = (written & true).total()
    return {
        "precision": right / max(written.total(), 1),
        "recall": right / max(true.total(), 1),
        "exact": (_distinct(found) & _distinct(truth)).total(),
        "tables": len(truth),
    }


def relations(cells: Iterable[Placed]) -> Relations:
    """Cells are known by their letters and digits, in any case. Two neighbours count once, whatever they span."""
    filled = [cell._replace(text=text) for cell in cells if (text := letters(cell.text))]
    grid = {place: cell for cell in filled for place in product(cell.rows, cell.columns)}
    ways = {"right": grid, "below": {(column, row): cell for (row, column), cell in grid.items()}}
    pairs = {
        (cells[a], cells[b], way)
        for way, cells in ways.items()
        for a, b in pairwise(sorted(cells))
        if a[0] == b[0] and cells[a] is not cells[b]
    }
    return Relations((a.text, b.text, way) for a, b, way in pairs)


def placed(table: Table) -> list[Placed]:
    """Each cell goes in the first column of its row that no other spans."""
    cells, taken = [], set[tuple[int, int]]()
    for row, own in enumerate(table):
        column = 0
        for cell in own:
            while (row, column) in taken:
                column += 1
            text = with_formulas_printed(_UNPRINTED.sub("", cell.text))
            cells.append(Placed(text, range(row, row + cell.rowspan), range(column, column + cell.colspan)))
            taken.update(product(cells[-1].rows, cells[-1].columns))
    return cells


def icdar_tables(file: Path) -> list[Relations]:
    """A table that is printed in several regions counts as one table for each."""

    def span(cell: ElementTree.Element, axis: str) -> range:
        start = cell.attrib[f"start-{axis}"]
        return range(int(start), int(cell.get(f"end-{axis}", start)) + 1)

    return [
        relations(Placed(cell.findtext("content", ""), span(cell, "row"), span(cell, "col")) for cell in region)
        for region in ElementTree.parse(file).iter("region")
    ]


def letters(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text))).casefold()


def _distinct(found: Iterable[Relations]) -> Counter[frozenset[object]]:
    return Counter(frozenset(each.items()) for each in found)
