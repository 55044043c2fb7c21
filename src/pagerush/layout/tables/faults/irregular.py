"""Cells that do not keep to their row or their column. Distances are in ems."""

from bisect import bisect_left, bisect_right
from itertools import pairwise
from statistics import median

from pagerush.layout.tables.cells import Area, Cells
from pagerush.layout.tables.faults.shared import (
    ALIGNED,
    LIKELY,
    POSSIBLE,
    SURE,
    Faults,
)
from pagerush.layout.tables.phrases import is_sentence
from pagerush.layout.tables.thresholds import (
    MOST,
    SIDE_BY_SIDE,
)
from pagerush.layout.tables.totals import wrong_sums


def off_the_baseline(table: Cells) -> Faults:
    """The cells of a row are level at their first lines, their last or their middles, and rows do not interlock."""
    reach = ALIGNED * table.em
    for row in table.rows[table.header_rows :]:
        own = [cell for cell in row if cell.top == cell.bottom]
        if len(own) > 1 and max([c.first.y for c in own]) - min([c.first.y for c in own]) > reach:
            for cell in own:
                if not any(other is not cell and _are_level(cell, other, reach) for other in own):
                    yield cell, POSSIBLE / 2 if table.is_boxed(cell) or table.is_ruled_under(cell) else LIKELY
    rows = [[cell for cell in row if cell.top == cell.bottom] for row in table.rows[table.header_rows :]]
    for above, below in pairwise(filter(None, rows)):
        if min([c.first.y for c in below]) - max([c.last.y for c in above]) < MOST * SIDE_BY_SIDE * table.em:
            yield from ((cell, LIKELY) for cell in min(above, below, key=len))


def _are_level(a: Area, b: Area, reach: float) -> bool:
    top, bottom = a.first.y - b.first.y, a.last.y - b.last.y
    return min(abs(top), abs(bottom), abs(top + bottom) / 2) < reach


def out_of_line(table: Cells) -> Faults:
    """A cell is flush or centred with another in its column, and does not reach over a gutter."""
    reach = ALIGNED * table.em
    for number, body in enumerate(table.bodies):
        boxes = [cell.box for cell in body]
        edges = [sorted(own) for own in zip(*[(b.left, b.right, (b.left + b.right) / 2) for b in boxes], strict=True)]
        if len(body) < 2 or any(own[-1] - own[0] < reach for own in edges):
            continue
        # Figures may be aligned on their points, and one match among many cells is chance.
        axis, least = median(edges[2]), 2 + (len(body) > 8 and number > 0)
        for cell, (left, _, right, _) in zip(body, boxes, strict=True):
            if cell.is_value and left - reach < axis < right + reach:
                continue
            places = zip(edges, (left, right, (left + right) / 2), strict=True)
            if all(bisect_right(own, x + reach) - bisect_left(own, x - reach) < least for own, x in places):
                yield cell, 0 if table.is_boxed(cell) else POSSIBLE if number == 0 or cell.is_value else LIKELY
    for row in table.rows[table.header_rows :]:
        for cell in row if len(row) > 1 else ():
            if cell.left < cell.right and not table.is_boxed(cell):
                yield cell, LIKELY if cell.left else POSSIBLE
                if is_sentence(cell.text):
                    yield from ((other, SURE) for other in row)


def wrong_totals(table: Cells) -> Faults:
    """On a scan any of the terms may have been misread. In a text layer the figures are right, and may be rounded."""
    for cells in wrong_sums(table):
        yield from ((cell, SURE) for cell in (cells if cells[0].first.words[0].visibility == "ocr" else cells[-1:]))
