"""A place that is proposed as a table, and the cells that it would have."""

from typing import Literal, NamedTuple

from pagerush.document.geometry import Rect
from pagerush.layout.tables.cells import Cells
from pagerush.layout.tables.grid import Grid
from pagerush.layout.tables.measure import measure
from pagerush.layout.tables.rulings import Rulings, covered
from pagerush.layout.tables.spans import areas_of
from pagerush.layout.tables.thresholds import NEARLY_ALL

CUTS = ACROSS, DOWN = "cut between rows", "cut between columns"
# What these add lies in one place, so they leave nothing to chance.
_CERTAIN = HEADED, CONTINUED = "with the headings above", "with the lines that keep to its grid"


class Proposal(NamedTuple):
    source: Literal["rules", "shading", "tags", "white space"]
    box: Rect
    rulings: Rulings
    changes: tuple[str, ...] = ()  # by which it was made from one that the page suggested


class Candidate(Cells):
    """A proposal's grid and its cells, with their measure."""

    def __init__(self, proposal: Proposal, grid: Grid, captioned: bool, left_out: int = 0) -> None:
        super().__init__(areas_of(grid), grid.header_rows, proposal.rulings, captioned)
        self.proposal, self.grid = proposal, grid
        self.words = [word for phrase in grid.spans for word in phrase.words]
        self.column_rulings = sum(bool(divider.rules) for divider in grid.columns)
        self.row_rulings = sum(bool(divider.rules) for divider in grid.rows)
        self.is_lattice = bool(self.column_rulings and (self.row_rulings or grid.framed))
        crossed = [covered(divider.rules, grid.box.left, grid.box.right) for divider in grid.rows]
        self.widest_ruling = max(crossed, default=0)  # between two rows, as a share of the width
        self.has_header_rule |= 0 < grid.header_rows <= len(crossed) and crossed[grid.header_rows - 1] > NEARLY_ALL
        first, last = (all(cell.bold for cell in row) for row in (self.rows[0], self.rows[-1]))
        self.has_bold_header = len(self.rows[0]) >= max(2, self.width - 1) and first and not last
        self.cuts = sum(change in CUTS for change in proposal.changes)
        changes = sum(change not in _CERTAIN for change in proposal.changes) + grid.reading.changes
        self.fit = measure(self, self.cuts if self.rulings.horizontal else changes, left_out)
