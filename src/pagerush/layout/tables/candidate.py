"""A grid with its cells, which may or may not be a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

from pagerush.document.layer import Word
from pagerush.layout.tables.grid import Grid
from pagerush.layout.tables.rulings import covered
from pagerush.layout.tables.spans import Area, areas_of

Evidence = Literal["rules", "tags", "caption", "space"]
"""What suggested the place. A `caption` is beside text that only white space sets in columns."""

_HEADER_RULE = 0.8  # of the table's width


@dataclass(frozen=True)
class Candidate:
    grid: Grid
    evidence: Evidence

    @property
    def width(self) -> int:
        return len(self.grid.columns) + 1

    @property
    def height(self) -> int:
        return len(self.grid.rows) + 1

    @cached_property
    def areas(self) -> Sequence[Area]:
        return areas_of(self.grid)

    @cached_property
    def cells(self) -> Sequence[Area]:
        """Those that have text."""
        return [area for area in self.areas if area.phrases]

    @cached_property
    def rows(self) -> Sequence[Sequence[Area]]:
        """The cells with text that begin in each row."""
        rows: list[list[Area]] = [[] for _ in range(self.height)]
        for cell in self.cells:
            rows[cell.top].append(cell)
        return rows

    @cached_property
    def parted_rows(self) -> Sequence[Sequence[Area]]:
        """The rows that have text in several cells."""
        return [row for row in self.rows if len(row) > 1]

    @cached_property
    def words(self) -> Sequence[Word]:
        return [word for phrase in self.grid.spans for word in phrase.words]

    @property
    def has_walls(self) -> bool:
        """Rules between columns."""
        return any(divider.rules for divider in self.grid.columns)

    @property
    def has_floors(self) -> bool:
        """Rules between rows."""
        return any(divider.rules for divider in self.grid.rows)

    @property
    def is_lattice(self) -> bool:
        return self.has_walls and (self.has_floors or self.grid.framed)

    @property
    def has_header_rule(self) -> bool:
        count, (left, _, right, _) = self.grid.header_rows, self.grid.box
        return count > 0 and covered(self.grid.rows[count - 1].rules, left, right) > _HEADER_RULE

    @property
    def has_bold_header(self) -> bool:
        """The first column may lack a heading."""
        first, last = (all(cell.phrases[0].bold for cell in row) for row in (self.rows[0], self.rows[-1]))
        return len(self.rows[0]) >= max(2, self.width - 1) and first and not last
