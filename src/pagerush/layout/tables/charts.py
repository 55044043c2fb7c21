"""Charts, whose grid lines and bars look like a table's rulings."""

import re
from collections import Counter
from itertools import pairwise

from pagerush.document.geometry import Rect, area, holds_centre, shared_area
from pagerush.document.words import CURRENCY_SIGNS
from pagerush.layout.tables.candidate import Candidate
from pagerush.layout.tables.phrases import within
from pagerush.layout.tables.thresholds import BLANK, FLUSH, MOST, SOME, WHOLE
from pagerush.layout.text.typography import MOST_COMPARED
from pagerush.pages.source import Page

_TICK = re.compile(rf"[{CURRENCY_SIGNS}]?\d[\d,]{{0,12}}(?:\.\d{{1,6}})?%?")
_FILLED = 0.7  # of the rows, columns or cells: a table has text in more, or a header that explains why not
_LEAST_TICKS = 5  # on an axis along the foot
_STRUCK = 0.15  # of the phrases. In a table only text that overflows its cell has a ruling through it.


def is_chart(page: Page, table: Candidate) -> bool:
    """A chart's grid lines strike through its labels or make mostly empty slots, and it has an axis or curves."""
    grid, filled = table.grid, len(table.cells) / len(table.areas)
    if _has_an_axis(table) or _has_a_scale(table) or _struck_phrases(table) > _STRUCK * len(grid.spans):
        return True
    if (filled < _FILLED or not table.is_lattice) and not table.has_bold_header and _has_curves(page, table):
        return True
    if filled < WHOLE and not table.has_bold_header and (_has_columns(page, table) or _lies_on_a_drawing(page, table)):
        return True
    slots = Counter(area.top for area in table.areas)
    headed = any(len(table.rows[row]) >= max(2, MOST * slots[row]) for row in range(max(1, table.header_rows)))
    columns = {column for cell in table.cells for column in range(cell.left, cell.right + 1)}
    sparse = sum(map(bool, table.rows)) < _FILLED * table.height or len(columns) < _FILLED * table.width
    return not headed and (sparse or filled < SOME or (filled < _FILLED and _has_bars(page, table)))


def _has_an_axis(table: Candidate) -> bool:
    """Whether the first column counts down in equal steps, at times with nothing beside it."""
    ticks = [cell for cell in table.columns[0] if _TICK.fullmatch(cell.text)]
    steps = Counter(round(a - b, 6) for a, b in pairwise(_number(cell.text) for cell in ticks))
    even = any(step > 0 and count > max(2, _FILLED * steps.total()) for step, count in steps.items())
    return even and sum(len(table.rows[cell.top]) == 1 for cell in ticks) >= len(ticks) / 5


def _has_a_scale(table: Candidate) -> bool:
    """Whether a row under the others counts up from 0 in equal steps, and has more cells than any of them."""
    for row in table.written_rows[1:][-2:]:
        ticks = [_number(cell.text) for cell in row if _TICK.fullmatch(cell.text)]
        if len(ticks) == len(row) >= _LEAST_TICKS and ticks[0] == 0 < ticks[1]:
            is_even = len({round(b - a, 6) for a, b in pairwise(ticks)}) == 1
            return is_even and all(len(other) < len(row) for other in table.written_rows if other is not row)
    return False


def _number(tick: str) -> float:
    return float(re.sub(r"[^\d.]", "", tick))


def _has_columns(page: Page, table: Candidate) -> bool:
    """Whether shaded bars of unlike heights stand apart on one line, each taller than any row of text."""
    em, feet = table.em, dict[int, list[Rect]]()
    for box in (shape.box for shape in page.graphics.shapes[:MOST_COMPARED] if shape.rectangular and shape.filled):
        if shared_area(box, table.grid.box) > SOME * area(box) and box.width < SOME * table.grid.box.width:
            feet.setdefault(round(box.bottom / em), []).append(box)
    return any(
        b.left - a.right > em and abs(a.height - b.height) > em / 2 and max(a.height, b.height) > BLANK * em
        for bars in feet.values()
        for a, b in pairwise(sorted(bars))
    )


def _lies_on_a_drawing(page: Page, table: Candidate) -> bool:
    """Whether much of it is a picture: ink of a scan that is neither text nor rules."""
    box = table.grid.box
    pictures = page.graphics.images[:MOST_COMPARED] if table.is_scanned else ()
    return any(SOME * area(box) < shared_area(each, box) < WHOLE * area(box) for each in pictures)


def _has_curves(page: Page, table: Candidate) -> bool:
    """Whether a curve is taller than an icon in a row, or there are far more than cells. A rounded frame is none."""
    grid = table.grid
    boxes = (shape.box for shape in page.graphics.shapes if not shape.rectangular)
    curves = [box for box in boxes if holds_centre(grid.box, box) and area(box) < WHOLE * area(grid.box)]
    return any(box.height > BLANK * grid.em for box in curves) or len(curves) > 4 * len(table.areas)


def _has_bars(page: Page, table: Candidate) -> bool:
    """Whether many shaded rectangles in it have no text on them."""
    grid, boxes = table.grid, (shape.box for shape in page.graphics.shapes if shape.rectangular and shape.filled)
    shades = [box for box in boxes if holds_centre(grid.box, box) and area(box) > grid.em**2][:MOST_COMPARED]
    return sum(not within(table.phrases, shade) for shade in shades) > max(2, SOME * len(shades))


def _struck_phrases(table: Candidate) -> int:
    grid, phrases, margin = table.grid, table.phrases, FLUSH * table.grid.em
    bands = (
        (row, Rect(grid.box.left, row.at - margin, grid.box.right, row.at + margin)) for row in grid.rows if row.rules
    )
    struck = {phrase for row, band in bands for phrase in within(phrases, band) if row.passes(phrase.x)}
    for column in (column for column in grid.columns if column.rules):
        struck.update(p for p in phrases if p.left + margin < column.at < p.right - margin and column.passes(p.y))
    return len(struck)
