"""A place that is proposed as a table, and the cells that it would have."""

from typing import Literal, NamedTuple

from pagerush.document.geometry import Rect
from pagerush.layout.tables.grid import Grid
from pagerush.layout.tables.rulings import Rulings, covered
from pagerush.layout.tables.spans import Area, areas_of
from pagerush.layout.tables.thresholds import NEARLY_ALL


class Proposal(NamedTuple):
    source: Literal["rules", "shading", "tags", "white space"]
    box: Rect
    rulings: Rulings
    captioned: bool = False  # only looked for where white space is the source


class Candidate:
    """What the judge sees: a proposal's grid, its cells, and the facts that several rules use."""

    def __init__(self, proposal: Proposal, grid: Grid) -> None:
        self.proposal, self.grid = proposal, grid
        self.width, self.height = len(grid.columns) + 1, len(grid.rows) + 1
        self.areas = areas_of(grid)
        self.cells = [area for area in self.areas if area.phrases]
        self.phrases = sorted(grid.spans, key=lambda phrase: phrase.y)
        self.words = [word for phrase in grid.spans for word in phrase.words]
        self.rows: list[list[Area]] = [[] for _ in range(self.height)]  # the cells that begin in each
        self.columns: list[list[Area]] = [[] for _ in range(self.width)]
        for cell in self.cells:
            self.rows[cell.top].append(cell)
            self.columns[cell.left].append(cell)
        self.parted_rows = [row for row in self.rows if len(row) > 1]
        self.column_rulings = sum(bool(divider.rules) for divider in grid.columns)
        self.row_rulings = sum(bool(divider.rules) for divider in grid.rows)
        self.is_lattice = bool(self.column_rulings and (self.row_rulings or grid.framed))
        crossed = [covered(divider.rules, grid.box.left, grid.box.right) for divider in grid.rows]
        self.widest_ruling = max(crossed, default=0)  # between two rows, as a share of the width
        self.has_header_rule = grid.header_rows > 0 and crossed[grid.header_rows - 1] > NEARLY_ALL
        first, last = (all(cell.phrases[0].bold for cell in row) for row in (self.rows[0], self.rows[-1]))
        self.has_bold_header = len(self.rows[0]) >= max(2, self.width - 1) and first and not last
