"""What the tests for faults share. Distances are in ems."""

from collections.abc import Iterator, Sequence

from pagerush.layout.tables.cells import Area

Faults = Iterator[tuple[Area, float]]

SURE, LIKELY, POSSIBLE = 1.0, 0.6, 0.25
ALIGNED = 0.3  # edges or baselines that differ by less are in line, also on a scan
TALLEST_CELL = 15  # lines. More is a column of the page.
PADDING = 0.2  # by which rows are further apart than the lines of a paragraph, if that is to be seen


def gap_between(above: Sequence[Area], below: Sequence[Area]) -> float:
    return min([cell.first.y for cell in below]) - max([cell.last.y for cell in above])
