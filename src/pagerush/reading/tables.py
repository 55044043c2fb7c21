"""A picture of a table, which the model is apt to read as loose text and to leave after its first column."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from statistics import median

from pagerush.document.arranging import without
from pagerush.document.blocks import Block
from pagerush.document.geometry import shared_height
from pagerush.errors import UsageError
from pagerush.export.results import PageResult
from pagerush.ink.lettering import Line
from pagerush.reading.checks.accounting import Account, box_of, ink_of, letters
from pagerush.reading.checks.unread import beyond_layer
from pagerush.reading.queries import Asking
from pagerush.reading.rereading import checked, placed
from pagerush.reading.way_up import Upright
from pagerush.reading.zones import ACROSS, TABLE_ROWS, Zone, cost, query_for, rows_of

_MOSTLY = 0.6  # of the ink that lies in rows of several cells, and of those rows that share a gutter
_PROSE_LINE = 20  # letters. Two such in a row are the columns of a page.
_PARAGRAPH = 60  # letters. A cell's block has fewer.
_MOST_TILES = 24  # what a page may cost beyond its first reading
_KEPT = 0.85  # of the first reading's letters, which the table must have to replace it
_ROW_GAP = 1.8  # heights of its letters. A line that is nearer to the rows is a spanning row, or the end of a cell.


def table_zone(upright: Upright, blocks: Sequence[Block]) -> Zone | None:
    """If the page's ink is in rows and columns, and the model has written only scraps of text for it."""
    lines = _grid_lines(beyond_layer(upright.lettering, upright.whole.page).lines) if _are_scraps(blocks) else []
    zone = Zone(lines, "table")
    return zone if lines and cost(zone, upright.whole) <= _MOST_TILES else None


def read_as_table(zone: Zone, upright: Upright, result: PageResult) -> Asking[PageResult]:
    ink = upright.lettering
    query = query_for(zone, upright.whole, ink)
    try:
        [reply] = yield [query]
    except UsageError:  # it does not fit the context
        return result
    result = replace(result, usage=result.usage + reply.usage)
    reading = checked(zone, query, reply, Account(ink, ()))
    if not (reading and reading.is_whole and any(cell.column for block in reading.blocks for cell in block.cells)):
        return result
    inside = [n for n, block in enumerate(result.blocks) if block.box and shared_height(block.box, zone.box) > 0]
    said = sum(map(letters, {result.blocks[index].text for index in inside}))
    if result.complete and sum(letters(block.text) for block in reading.blocks) < _KEPT * said:
        return result
    blocks = placed(reading.blocks, without(result.blocks, dict.fromkeys(inside)), zone, upright.whole.page)
    scraps = (replace(result.blocks[index], removal="replaced") for index in inside)
    return replace(result, blocks=blocks, removed=(*result.removed, *scraps))


def _are_scraps(blocks: Sequence[Block]) -> bool:
    if any(not block.box or block.label in ("table", "picture", "formula", "code") for block in blocks):
        return False
    lengths = [letters(block.text) for block in blocks]
    return sum(length for length in lengths if length < _PARAGRAPH) >= _MOSTLY * sum(lengths)


def _grid_lines(lines: Sequence[Line]) -> list[Line]:
    """The lines from the first row of cells to the last. Empty unless most of the ink is in such rows."""
    rows = rows_of(lines)
    parted = {index: gaps for index, row in enumerate(rows) if (gaps := _gaps(row))}
    if len(parted) < TABLE_ROWS or sum(ink_of(rows[index]) for index in parted) < _MOSTLY * ink_of(lines):
        return []
    if median(sorted(line.letters for line in rows[index])[-2] for index in parted) >= _PROSE_LINE:
        return []
    edges = {right for gaps in parted.values() for _, right in gaps}
    aligned = max(sum(any(left < x <= right for left, right in gaps) for gaps in parted.values()) for x in edges)
    if aligned < _MOSTLY * len(parted):
        return []
    start, end = min(parted), max(parted) + 1
    while start and _adjoin(rows[start - 1], rows[start]):
        start -= 1
    while end < len(rows) and _adjoin(rows[end - 1], rows[end]):
        end += 1
    return [line for row in rows[start:end] for line in row]


def _adjoin(upper: Sequence[Line], lower: Sequence[Line]) -> bool:
    return box_of(lower).top - box_of(upper).bottom < _ROW_GAP * lower[0].height


def _gaps(row: Sequence[Line]) -> list[tuple[int, int]]:
    return [(a.box.right, b.box.left) for a, b in pairwise(row) if b.box.left - a.box.right > ACROSS * a.height]
