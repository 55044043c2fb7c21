"""Checks of a chosen table by evidence that played no part in choosing it.

The search takes the grid that the measure likes best, so the errors that remain are mostly those it cannot see.
"""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise

from pagerush.layout.tables.candidate import Candidate
from pagerush.layout.tables.cells import Area
from pagerush.layout.tables.extending import running_out
from pagerush.layout.tables.outskirts import lines_above, lines_below
from pagerush.layout.tables.phrases import Phrase
from pagerush.layout.tables.thresholds import CLEAN, LEADING, LEVEL, PROSE_WORDS
from pagerush.layout.text import markers

_CLOSE = 1.0  # of worth, which is that of one figure
_SLIGHT = 8.0  # of worth. Among many ways to read a page's prose, one can reach as much by chance.
_RESHAPED = 15.0  # the same, for a place that was also cut out of another
_FLUSH = 0.1  # ems
_LAST_GROUP, _REST = re.compile(r"\d[ ,.'’](\d{0,2})$"), re.compile(r"(\d{1,3})[)-]?")


def doubts_of(table: Candidate, free: Sequence[Phrase], losers: Sequence[Candidate]) -> Iterator[str]:
    """`free` are the phrases in no table, and `losers` the other grids that overlap it and are worth more than none."""
    if table.is_scanned:
        return  # these checks need exact places. They would mark half of the tables on receipts and forms.
    if lines_above(table, free) or lines_below(table, free):
        yield "lines outside it keep to its grid"
    if running_out(table.grid.box, free):
        yield "a text begins in it and is left out"
    spare = {id(word) for phrase in free for word in phrase.words} if losers else set()
    if any(_takes_more(other, table, spare) for other in losers):
        yield "another sound grid takes text that it leaves"
    if any(_is_a_sentence(table, row[0]) for row in table.written_rows):
        yield "a sentence stands alone in it"
    if any(_holds_two_headings(table, cell) for row in table.rows[: table.header_rows] for cell in row):
        yield "a heading may be two"
    if any(_runs_into_a_column(table, cell) for cell in table.cells if cell.top >= table.header_rows):
        yield "a text may be two cells"
    if any(_is_broken(*pair) for column in table.columns for pair in pairwise(p for c in column for p in c.phrases)):
        yield "a figure is broken across lines"
    if table.is_closed:
        return
    if table.grid.reading.changes and table.fit.worth < (_RESHAPED if table.cuts else _SLIGHT):
        yield "only an unusual reading makes it a table"
    elif table.proposal.changes and table.fit.worth < _SLIGHT and not _is_written_along_rows(table):
        yield "the file does not write it along its rows"
    if _repeats_its_header(table):
        yield "another header stands in its body"


def _takes_more(other: Candidate, table: Candidate, spare: set[int]) -> bool:
    """Whether it has a whole row of `spare` words, or is larger and worth nearly as much."""
    has_a_row = any(all(id(cell.first.words[0]) in spare for cell in row) for row in other.parted_rows)
    own, theirs = set(map(id, table.words)), set(map(id, other.words))
    is_close = own < theirs <= own | spare and other.fit.worth > table.fit.worth - _CLOSE
    return is_close or (has_a_row and other.fit.score > CLEAN)


def _is_a_sentence(table: Candidate, cell: Area) -> bool:
    """Whether it is alone in its row, or further left than the header. It has then come between two tables."""
    is_loose = (
        table.is_alone(cell)
        or cell.box.left < min(other.box.left for other in table.written_rows[0]) - LEVEL * table.em
    )
    is_sentence = len(cell.words) > PROSE_WORDS and markers.ends_sentence(cell.text) and not cell.text.endswith(":")
    return is_sentence and is_loose and not cell.left and not table.is_boxed(cell)


def _holds_two_headings(table: Candidate, cell: Area) -> bool:
    """Whether it has several words over several columns, with no headings under it, or a wide space in it."""
    if table.is_boxed(cell):
        return False
    spans = 0 < cell.left < cell.right and cell.bottom == table.header_rows - 1 and len(cell.words) > 1
    gaps = ((a, b) for line in cell.lines for a, b in pairwise(line))
    return (spans and not table.is_alone(cell)) or any(b.left - a.right > LEVEL * table.em for a, b in gaps)


def _runs_into_a_column(table: Candidate, cell: Area) -> bool:
    """Whether a capital in it is flush with the cells of a later column."""
    if cell.left == cell.right:
        return False
    starts = [word.box.left for word in cell.words[1:] if word.text[0].isupper()]
    bodies = (body for body in table.bodies[cell.left + 1 : cell.right + 1] if len(body) > 1)
    return any(all(abs(other.box.left - x) < _FLUSH * table.em for other in body) for body in bodies for x in starts)


def _is_broken(above: Phrase, below: Phrase) -> bool:
    """Whether a cell was too narrow for a figure, so that its last digits stand under it."""
    if below.position != above.position + 1 or not above.is_value or not (rest := _REST.fullmatch(below.text)):
        return False
    group = _LAST_GROUP.search(above.text)
    return group is not None and len(group[1] + rest[1]) == 3 and below.y - above.y < LEADING * above.size


def _is_written_along_rows(table: Candidate) -> bool:
    pairs = [pair for row in table.parted_rows for pair in pairwise(row)]
    in_turn = sum(0 < b.first.position - a.last.position <= 2 for a, b in pairs)  # a sign may come between them
    return 2 * in_turn >= len(pairs)


def _repeats_its_header(table: Candidate) -> bool:
    """Whether the first column's heading comes again beside other headings, which the rows below then lack."""
    header = {cell.text for row in table.rows[: table.header_rows] for cell in row}
    stub = next((cell.text for cell in table.columns[0] if cell.top < table.header_rows), None)
    again = (row for row in table.parted_rows if row[0].top >= table.header_rows and row[0].text == stub)
    return any(cell.text not in header for row in again for cell in row)
