"""The one measure of a grid, which chooses among proposals and is a table's confidence.

Each cell gives some evidence that it stands in a table, and may have a fault. The score is the share of the text that
has none. The worth is the evidence of the sound cells, less the faults and less what any table must show. Leaving the
text as it is, "no table", is worth 0.
"""

from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pagerush.layout.tables.cells import Area, Cells
from pagerush.layout.tables.faults import FOREIGN, TESTS
from pagerush.layout.tables.faults.shared import LIKELY, SURE
from pagerush.layout.tables.phrases import tag
from pagerush.layout.tables.thresholds import PROSE_LENGTH

# Evidence. Its unit is a figure that stands beside another cell, which seldom happens outside a table.
_NEEDED = 4.0  # three labels with their figures are a table, and three rows of three names are not
_FAULT = 2.0  # what a line of text with a fault takes away
_LUCK = 0.75  # more, for each change to a proposal. Of many ways to cut up any text, some look tidy.
_POOR = 0.01  # a poor grid of what is surely a table is worth more than no table, and less than any good one
_EVIDENT = 10.0  # promise that shows a table without rules around it: a header over some seven rows with figures
_VALUE = 1.0
_WORDS, _LONG_WORDS = 0.4, 0.25  # lines of prose stand side by side too
_UNRELATED = 0.1  # words that the file does not write next to their neighbours, or that have none
_BOXED = 1.1  # more, for a cell between vertical rulings or tagged as one
_RULED = 0.4  # more, for a cell over a ruling
_HEADING = 0.6  # more, for a cell of a header that is bold or stands over figures
_EDGE, _CAPTION = 0.75, 2.5  # for a rule along the top or the foot, and for "Table 3" nearby
_LINE = 0.02  # for a cell's further lines, so that of two equal proposals the fuller wins
_BOX_LINES = 3  # in a cell of a table of one column

_FLAWED = 0.9  # the most confidence with a cell that is likely wrong or a failed check, however many cells are right


class Fit(NamedTuple):
    score: float  # from 0 to 1
    worth: float
    promise: float  # what it would be worth if its rows and columns were mended
    faults: dict[str, float]  # the share of the text that has each, the commonest first
    blame: dict[Area, float]  # how surely each faulty cell is so

    def confidence(self, is_scanned: bool, is_doubted: bool = False) -> float:
        """A scan's boxes are rough, so there only a sure fault is a flaw."""
        is_flawed = is_doubted or max(self.blame.values(), default=0) >= (SURE if is_scanned else LIKELY)
        return round(min(self.score, _FLAWED) if is_flawed else self.score, 3)

    def __str__(self) -> str:
        faults = ", ".join(f"{name} ({share:.0%})" for name, share in self.faults.items())
        return f"score {self.score:.2f}, worth {self.worth:.1f}" + f": {faults}" * bool(faults)


def measure(table: Cells, changes: int = 0, left_out: int = 0) -> Fit:
    """`changes` counts the steps by which the search came to this grid from one that the page suggested.

    `left_out` counts the texts that begin in its place and are not in it.
    """
    blame: dict[Area, float] = {}
    foreign: dict[Area, float] = {}  # the lines of text that no grid would mend
    shares, total = {}, len(table.phrases)
    for name, test in TESTS.items():
        found = {cell: weight for cell, weight in sorted(test(table), key=lambda fault: fault[1]) if weight}
        if found:
            shares[name] = sum(weight * len(cell.phrases) for cell, weight in found.items()) / total
            blame.update({cell: weight for cell, weight in found.items() if weight > blame.get(cell, 0)})
            foreign.update({cell: weight * len(cell.phrases) for cell, weight in found.items() if name in FOREIGN})
    faulty = sum(weight * len(cell.phrases) for cell, weight in blame.items())
    shown, around = list(_evidence(table)), _surroundings(table, blame)
    evidence = around + sum(own * (1 - blame.get(cell, 0)) for cell, own in shown)
    evidence += _LINE * sum(
        len(cell.lines) - 1 for cell in table.cells if cell not in blame and len(cell.lines) <= _BOX_LINES
    )
    faults = dict(sorted(shares.items(), key=lambda each: -each[1]))
    score = 1 - faulty / total
    # Where nothing is drawn, only the grid shows a table, so its evidence is as good as its score.
    trust = 1 - sum(foreign.values()) / total if table.rulings.horizontal else score
    worth = trust * evidence - _FAULT * (faulty + left_out) - _NEEDED - _LUCK * changes
    promise = sum(own for cell, own in shown if cell not in foreign) + around - _FAULT * sum(foreign.values()) - _NEEDED
    is_evident = promise > _EVIDENT and table.header_rows > 0 and any(table.figures) and not foreign
    if is_evident or (table.is_closed and promise > 0):
        worth = max(worth, _POOR * score)
    return Fit(score, worth, promise, faults, blame)


def _surroundings(table: Cells, blame: dict[Area, float]) -> float:
    """A rule over a text that does not belong to the table is not its edge."""
    if len(table.written_rows) < 2:
        return 0
    first, last = (all(blame.get(cell) == SURE for cell in table.written_rows[n]) for n in (0, -1))
    edges = (table.has_top_rule and not first) + (table.has_foot_rule and not last)
    return _EDGE * (edges + (edges == 2 and table.has_header_rule)) + _CAPTION * table.captioned


def _evidence(table: Cells) -> Iterator[tuple[Area, float]]:
    keys, is_bold, is_closed = table.key_columns, _has_bold_header(table), table.is_closed
    # Rows that wait for their tallest cell are no lines of text that happen to be level.
    heights = [{len(cell.lines) for cell in row} for row in table.parted_rows]
    is_ragged = sum(len(own) > 1 for own in heights) > max(1, len(heights) / 4)
    for row in table.written_rows:
        boxed = table.is_boxed(row[0]) or (len(row) > 1 and tag(row[0].first.words[0], "TD", "TH") is not None)
        across = len(row) > 1 and any(abs(a.first.position - b.last.position) <= 1 for b, a in pairwise(row))
        for cell in row:
            if table.width == 1:
                yield cell, _BOXED * (len(cell.lines) <= _BOX_LINES and table.is_ruled_under(cell) and len(row) == 1)
                continue
            if table.is_alone(cell):
                yield cell, _UNRELATED + (_BOXED / 2 if boxed else _RULED * (cell.top < table.header_rows or is_closed))
                continue
            if len(cell.text) == 1 and not (cell.text.isalnum() or table.figures[cell.left]):
                own = 0.0  # a sign or a bracket
            elif len(table.columns[cell.left]) == 1 and not boxed:
                own = _UNRELATED
            elif cell.is_value or cell.left in keys:
                own = _VALUE
            elif across or is_ragged or is_bold or table.has_header_rule or any(table.figures):
                own = _WORDS if len(cell.first.text) < PROSE_LENGTH or keys or any(table.figures) else _LONG_WORDS
            else:
                own = _UNRELATED
            is_heading = cell.top < table.header_rows and (is_bold or table.figures[cell.left]) and not cell.is_value
            yield cell, own + (_BOXED if boxed else _RULED * table.is_ruled_under(cell)) + _HEADING * is_heading


def _has_bold_header(table: Cells) -> bool:
    return all(cell.bold for cell in table.rows[0]) and not all(cell.bold for cell in table.written_rows[-1])
