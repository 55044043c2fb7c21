"""olmOCR-bench's checks: that text is present, absent or in order, that a cell has its neighbours, and formulas.

Formulas are compared as normalised MathML and not by rendering them: see `measures.maths`. A cell at a table's edge
fails a check for a neighbour beyond it, and a spanning cell is in every place that it covers.
"""

import re
import unicodedata
from collections.abc import Mapping
from typing import Any

import numpy as np
from rapidfuzz import fuzz

from measures.markup import Cell, Table, tables
from measures.maths import has_formula

Check = Mapping[str, Any]
"""A line of the benchmark's JSONL."""

KINDS = ("present", "absent", "order", "table", "math")

_EMPHASIS = (r"\*\*(.*?)\*\*", r"__(.*?)__", r"</?[bi]>()", r"\*(.*?)\*", r"_(.*?)_")
_PLAIN = str.maketrans("‘’‚“”„＿–—‑‒−\u00b5", "'''\"\"\"_-----\u03bc")
_NEIGHBOURS = {"up": (-1, 0), "down": (1, 0), "left": (0, -1), "right": (0, 1)}
_LEAST_CELL_SIMILARITY = 0.5  # the benchmark's, however many differences a check allows


def passes(markdown: str, check: Check) -> bool:
    match check["type"]:
        case "present":
            return _present(markdown, check)
        case "absent":
            return not _present(markdown, check)
        case "order":
            text, allowed = normalised(markdown), check.get("max_diffs", 0)
            before, after = (_starts(normalised(check[key]), text, allowed) for key in ("before", "after"))
            return bool(before and after) and before[0] < after[-1]
        case "table":
            return any(_has_cell(_grid(table), check) for table in tables(markdown))
        case "math":
            return has_formula(markdown, check["math"])
    raise ValueError(f"a check's type must be one of {', '.join(KINDS)}, not {check['type']!r}")


def described(check: Check) -> str:
    return f"{check['type']} {next(check[key] for key in ('text', 'before', 'cell', 'math') if key in check)[:60]!r}"


def normalised(text: str) -> str:
    text = re.sub(r"(?:\s|<br/?>)+", " ", text)
    for pattern in _EMPHASIS:
        text = re.sub(pattern, r"\1", text)
    return unicodedata.normalize("NFC", text).translate(_PLAIN)


def _present(markdown: str, check: Check) -> bool:
    wanted, text = normalised(check["text"]), normalised(markdown)
    if not check.get("case_sensitive", True):
        wanted, text = wanted.lower(), text.lower()
    first, last = check.get("first_n") or 0, check.get("last_n") or 0
    if first or last:
        text = text[:first] + (text[-last:] if last else "")
    # partial_ratio seeks the shorter in the longer, and would find a page of one letter in any sentence.
    return fuzz.partial_ratio(wanted, text.ljust(len(wanted), "\0")) / 100 >= _threshold(wanted, check)


def _threshold(wanted: str, check: Check) -> float:
    return 1 - check.get("max_diffs", 0) / max(len(wanted), 1)


def _starts(wanted: str, text: str, allowed: int) -> list[int]:
    """Where `wanted` begins, with up to `allowed` edits. Sellers' algorithm, run backwards so that it gives starts."""
    codes = np.array([ord(each) for each in reversed(text)], int)
    places = np.arange(len(text) + 1)
    edits = np.zeros_like(places)
    for character in reversed(wanted):
        edits = np.append(edits[0] + 1, np.minimum(edits[1:] + 1, edits[:-1] + (codes != ord(character))))
        edits = np.minimum.accumulate(edits - places) + places
    return np.flatnonzero(edits[::-1] <= allowed).tolist()


def _grid(table: Table) -> dict[tuple[int, int], Cell]:
    grid: dict[tuple[int, int], Cell] = {}
    for row, cells in enumerate(table):
        column = 0
        for cell in cells:
            while (row, column) in grid:
                column += 1
            grid |= {(row + y, column + x): cell for y in range(cell.rowspan) for x in range(cell.colspan)}
    return grid


def _has_cell(grid: dict[tuple[int, int], Cell], check: Check) -> bool:
    def says(key: str, cell: Cell | None) -> bool:
        wanted = normalised(check[key])
        least = max(_threshold(wanted, check), _LEAST_CELL_SIMILARITY)
        return cell is not None and fuzz.ratio(wanted, normalised(cell.text)) / 100 >= least

    def fits(row: int, column: int) -> bool:
        related = {key: [grid.get((row + y, column + x))] for key, (y, x) in _NEIGHBOURS.items()}
        related["top_heading"] = _headings([grid.get((y, column)) for y in range(row)])
        related["left_heading"] = _headings([grid.get((row, x)) for x in range(column)])
        return all(any(says(key, cell) for cell in cells) for key, cells in related.items() if check.get(key))

    return any(says("cell", cell) and fits(*place) for place, cell in grid.items())


def _headings(cells: list[Cell | None]) -> list[Cell | None]:
    """Of the cells above or to the left, those marked as headers, or else every one."""
    filled = [cell for cell in cells if cell and cell.text]
    return [cell for cell in filled if cell.header] or list(filled)
