"""Checks of a chosen table by evidence that played no part in choosing it.

The search takes the grid that the measure likes best, so the errors that remain are mostly those it cannot see.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from pagerush.layout.tables.candidate import Candidate
from pagerush.layout.tables.outskirts import lines_above, lines_below
from pagerush.layout.tables.phrases import Phrase

_CLOSE = 1.0  # of worth, which is that of one figure
_SLIGHT = 8.0  # of worth. Among many ways to read a page's prose, one can reach as much by chance.
_RESHAPED = 15.0  # the same, for a place that was also cut out of another


def doubts_of(table: Candidate, free: Sequence[Phrase], larger: Sequence[Candidate]) -> Iterator[str]:
    """`free` are the phrases in no table. The `larger` proposals lost, with some of those and all of its own."""
    if lines_above(table, free) or lines_below(table, free):
        yield "lines outside it keep to its grid"
    if any(other.fit.worth > table.fit.worth - _CLOSE for other in larger):
        yield "a larger one is nearly as good"
    if table.is_closed:
        return
    if table.grid.reading.changes and table.fit.worth < (_RESHAPED if table.cuts else _SLIGHT):
        yield "only an unusual reading makes it a table"
    elif table.proposal.changes and table.fit.worth < _SLIGHT and not _is_written_along_rows(table):
        yield "the file does not write it along its rows"
    if _repeats_its_header(table):
        yield "another header stands in its body"


def _is_written_along_rows(table: Candidate) -> bool:
    pairs = [pair for row in table.parted_rows for pair in pairwise(row)]
    in_turn = sum(0 < b.first.position - a.last.position <= 2 for a, b in pairs)  # a sign may come between them
    return 2 * in_turn >= len(pairs) or table.words[0].visibility == "ocr"


def _repeats_its_header(table: Candidate) -> bool:
    """Whether the first column's heading comes again beside other headings, which the rows below then lack."""
    header = {cell.text for row in table.rows[: table.header_rows] for cell in row}
    stub = next((cell.text for cell in table.columns[0] if cell.top < table.header_rows), None)
    again = (row for row in table.parted_rows if row[0].top >= table.header_rows and row[0].text == stub)
    return any(cell.text not in header for row in again for cell in row)
