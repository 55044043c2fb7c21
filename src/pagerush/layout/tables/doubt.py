"""Whether the model is likelier to see a table's grid rightly than the rules here.

It seldom is. Where wrapped lines, headings or spans were a matter of judgement, it did no better on printed tables
of known structure. So it is asked only when the cells themselves show that rows or columns were missed.
"""

from itertools import pairwise

from pagerush.layout.tables.candidate import Candidate
from pagerush.layout.tables.spans import Area
from pagerush.layout.text.lines import rows_of
from pagerush.layout.text.typography import WIDE_GAP

_FAULTY_ROWS = 0.25
_MOST_CELLS = 200  # beyond that the model loses count, and takes longer than for a page


def doubt_about(table: Candidate) -> str | None:
    """Why the model should read it, if it should."""
    if len(table.areas) > _MOST_CELLS or table.row_rulings + table.column_rulings == table.height + table.width - 2:
        return None
    body = [row for row in table.rows[max(1, table.grid.header_rows) :] if row]
    merged = [any(map(_holds_several, row)) for row in body]
    crossed = [any(_straddles(table, cell, len(row)) for cell in row) for row in body]
    if sum(map(max, merged, crossed)) <= _FAULTY_ROWS * len(body):
        return None
    return "cells hold several values" if sum(merged) >= sum(crossed) else "text runs over the gutters"


def _holds_several(cell: Area) -> bool:
    """Whether it has texts far apart on one line, or a stack of numbers."""
    if len(cell.phrases) == 1:
        return False
    lines = rows_of(cell.phrases)
    apart = any(b.left - a.right > WIDE_GAP * a.size and len(a.text) > 2 for line in lines for a, b in pairwise(line))
    return apart or sum(line[0].is_value for line in lines) > 2


def _straddles(table: Candidate, cell: Area, neighbours: int) -> bool:
    """Whether its text runs over a gutter, in a row that is not a section's name."""
    return neighbours > 1 and cell.left < cell.right and not table.grid.columns[cell.left].rules
