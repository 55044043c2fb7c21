"""Whether the model is likelier to see a table's grid rightly than the rules here."""

from collections.abc import Sequence

from pagerush.layout.tables.grid import Grid
from pagerush.layout.tables.spans import Area


def is_in_doubt(grid: Grid, areas: Sequence[Area]) -> bool:
    return False
