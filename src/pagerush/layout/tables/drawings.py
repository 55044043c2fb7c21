"""Charts and diagrams, whose grid lines, bars and boxes look like a table's rules. Distances are in ems."""

import re
from itertools import pairwise
from statistics import median

from pagerush.document.geometry import area, holds_centre
from pagerush.layout.tables.candidate import Candidate
from pagerush.layout.tables.grid import Grid
from pagerush.layout.tables.phrases import Phrase
from pagerush.layout.tables.rulings import covered
from pagerush.pages.source import Page

_TICK = re.compile(r"[$€£]?\d[\d,]{0,12}(?:\.\d{1,6})?%?")
_MOST = 0.7  # of the rows, columns or cells: a table has text in more, or a header that explains why not
_FEWEST_FILLED = 0.25
_ICON = 2.5, 6.0  # a drawing in a cell is as tall as its row, which is within this range
_STRUCK = 0.15  # of the phrases. In a table only text that overflows its cell has a rule through it.
_HALF_WAY, _WHOLE_WAY = 0.45, 0.9  # along the side of a table
_FEW_CELLS = 6
_MOST_BARS = 200


def is_chart(page: Page, table: Candidate) -> bool:
    """Grid lines and bars make slots that are mostly empty, and curves cross them."""
    grid, filled = table.grid, len(table.cells) / len(table.areas)
    if _has_an_axis(table) or sum(_is_struck(grid, phrase) for phrase in grid.spans) > _STRUCK * len(grid.spans):
        return True
    if (filled < _MOST or not table.is_lattice) and not table.has_bold_header and _has_curves(page, table):
        return True
    if len(table.rows[0]) >= max(2, 2 / 3 * sum(cell.top == 0 for cell in table.areas)):
        return False
    columns = {column for cell in table.cells for column in range(cell.left, cell.right + 1)}
    sparse = sum(map(bool, table.rows)) < _MOST * table.height or len(columns) < _MOST * table.width
    return sparse or filled < _FEWEST_FILLED or (filled < _MOST and _has_bars(page, grid))


def is_diagram(table: Candidate) -> bool:
    """Whether its rules stop short, as the sides of boxes do."""
    left, top, right, bottom = table.grid.box
    walls = [covered(wall.rules, top, bottom) for wall in table.grid.columns if wall.rules]
    floors = [covered(floor.rules, left, right) for floor in table.grid.rows if floor.rules]
    if not walls:
        return False
    if len(table.cells) < _FEW_CELLS and table.height > 2 and min(walls + floors) < _WHOLE_WAY:
        return True
    return (median(walls) < _HALF_WAY and median(floors or [0]) < _WHOLE_WAY) or max(floors, default=1) < _MOST


def _has_an_axis(table: Candidate) -> bool:
    """Whether the first column counts down in equal steps, at times with nothing beside it."""
    ticks = [row for row in table.rows if row and row[0].left == 0 and _TICK.fullmatch(row[0].text)]
    numbers = [float(re.sub(r"[^\d.]", "", row[0].text)) for row in ticks]
    steps = [above - below for above, below in pairwise(numbers)]
    if len(steps) < 3 or (usual := median(steps)) <= 0:
        return False
    even = sum(abs(step / usual - 1) < 0.01 for step in steps)
    return even > _MOST * len(steps) and sum(len(row) == 1 for row in ticks) >= len(ticks) / 5


def _has_curves(page: Page, table: Candidate) -> bool:
    """Taller than an icon, or far more than its cells. A rounded frame around the table is not one."""
    grid = table.grid
    boxes = (shape.box for shape in page.graphics.shapes if not shape.rectangular)
    curves = [box for box in boxes if holds_centre(grid.box, box) and area(box) < _WHOLE_WAY * area(grid.box)]
    tallest = max(bottom - top for top, bottom in pairwise(grid.ys))
    icon = min(max(tallest, _ICON[0] * grid.em), _ICON[1] * grid.em)
    return any(box.height > icon for box in curves) or len(curves) > 4 * len(table.areas)


def _has_bars(page: Page, grid: Grid) -> bool:
    """Shaded rectangles with no text on them."""
    boxes = (shape.box for shape in page.graphics.shapes if shape.rectangular and shape.filled)
    shades = [box for box in boxes if holds_centre(grid.box, box) and area(box) > grid.em**2][:_MOST_BARS]
    bare = sum(not any(holds_centre(shade, phrase.rect) for phrase in grid.spans) for shade in shades)
    return bare > max(2, (1 - _MOST) * len(shades))


def _is_struck(grid: Grid, phrase: Phrase) -> bool:
    row, margin = grid.row_of(phrase), phrase.size / 4
    floors = grid.rows[max(0, row - 1) : row + 1]
    return any(abs(floor.at - phrase.y) < margin and floor.passes(phrase.x) for floor in floors) or any(
        phrase.left + margin < wall.at < phrase.right - margin and wall.passes(phrase.y) for wall in grid.columns
    )
