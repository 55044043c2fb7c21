"""Cells that hold what should be several: values, columns or rows. Distances are in ems."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from functools import cache
from itertools import pairwise, starmap
from statistics import median

from pagerush.layout.tables.cells import Area, Cells
from pagerush.layout.tables.faults.shared import (
    ALIGNED,
    LIKELY,
    PADDING,
    POSSIBLE,
    SURE,
    TALLEST_CELL,
    Faults,
    gap_between,
)
from pagerush.layout.tables.phrases import Phrase, Seam, TextLine, tag
from pagerush.layout.tables.rows import OPEN_ENDING, is_figure, is_stacked, would_wrap
from pagerush.layout.tables.rulings import between
from pagerush.layout.tables.thresholds import (
    BLANK_LINE,
    MOST,
    PROSE_WORDS,
)
from pagerush.layout.text import markers
from pagerush.layout.text.typography import WIDE_GAP

_RUN_TOGETHER = re.compile(r"\d[.,]\d{4,6}[.,]\d")  # two figures, where a line reader left out the space
_LISTED_LINES = 4  # so many short lines in a cell are seldom one text


def stacked_values(table: Cells) -> Faults:
    for row in table.rows[table.header_rows :]:
        tall = [cell for cell in row if len(cell.lines) > 1]
        for cell in tall:
            if stacked := sum(is_stacked(a[-1], b[0]) for a, b in pairwise(cell.lines)):
                yield cell, SURE if stacked > 1 or len(tall) > 1 or cell.top < cell.bottom else POSSIBLE
            elif any(b[0].bold and not a[-1].bold and b[0].text[0].isupper() for a, b in pairwise(cell.lines)):
                yield cell, POSSIBLE if table.is_boxed(cell) else LIKELY  # a heading has joined the text above it


def fused_columns(table: Cells) -> Faults:
    """Texts that stand far apart in a cell, or a gap that runs down a column's cells."""
    for cell in table.cells:
        if len(cell.phrases) > len(cell.lines) and any(map(_stands_apart, cell.lines)):
            yield cell, LIKELY if table.is_boxed(cell) else SURE
        elif cell.left < cell.right and cell.top >= table.header_rows and _RUN_TOGETHER.search(cell.text):
            yield cell, SURE
    for column, (body, after) in zip(table.columns, pairwise(table.bodies), strict=False):
        is_bare = column and column[0].top < table.header_rows and all(len(table.rows[c.top]) <= 2 for c in body)
        if is_bare and len(table.rows[0]) > 2 and all(map(_seams, after)):  # its cells have joined those beside them
            yield from ((cell, SURE) for cell in after)
    for column, body in zip(table.columns, table.bodies, strict=True):
        for heading in (cell for cell in column if cell.top < table.header_rows and cell.left == cell.right):
            yield from ((cell, SURE) for seam in _seams(heading) for cell in _parted_under(seam, body, table.em))
        if len(seamed := [seams for cell in body if (seams := _seams(cell))]) <= MOST * len(body):
            continue
        middle = median([seams[-1].right for seams in seamed]) - PADDING * table.em
        lined = {c: s for c in column if c.left == c.right for s in _seams(c) if s.left <= middle <= s.right}
        is_headed = any(cell.top < table.header_rows and not cell.is_value for cell in lined)
        shown = [cell for cell, seam in lined.items() if is_headed or seam.by_a_figure]
        yield from ((cell, SURE) for cell in shown if len(shown) > max(1, MOST * len(body)))


def _parted_under(seam: Seam, body: Sequence[Area], em: float) -> list[Area]:
    """The cells that have a seam under that of their heading, if no word lies across it."""
    low, high = seam.left - PADDING * em, seam.right + PADDING * em
    across = [cell for cell in body if cell.box.left < low and cell.box.right > high]
    spaces = ([(a.box.right, b.box.left) for a, b in pairwise(cell.words)] for cell in across)
    if not all(any(left < high and right > low for left, right in own) for own in spaces):
        return []
    return [cell for cell in across if any(own.left < high and own.right > low for own in _seams(cell))]


def _seams(cell: Area) -> list[Seam]:
    if len(line := cell.lines[0]) == 1:
        return line[0].seams
    return [Seam(a.right, b.left, False) for a, b in pairwise(line) if _are_two(a, b)]


def _are_two(a: Phrase, b: Phrase) -> bool:
    """Whether neighbours are two texts, and not one with its scripts or the parts of a formula."""
    return b.left - a.right > ALIGNED * a.size and abs(a.baseline - b.baseline) < ALIGNED * min(a.size, b.size)


def _stands_apart(line: TextLine) -> bool:
    return any(
        (b.left - a.right > WIDE_GAP * a.size and not markers.is_marker(a.text)) or (is_figure(a) and is_figure(b))
        for a, b in pairwise(line)
        if _are_two(a, b)
    )


def fused_rows(table: Cells) -> Faults:
    """Several cells of a row begin a new line at the same height, though the line before had room."""
    widths = cache(lambda column: _room(table, column))
    for row in table.rows[table.header_rows :]:
        tall = [cell for cell in row if len(cell.lines) > 1]
        for cell in tall:
            if max(b[0].y - a[0].y for a, b in pairwise(cell.lines)) > BLANK_LINE * table.em and not table.is_boxed(
                cell
            ):
                yield cell, POSSIBLE if table.is_ruled_under(cell) else LIKELY
        if len(tall) < 2:
            continue
        if _are_lists(table, tall) or (len(tall) == len(row) and _are_spaced_as_rows(table, tall)):
            yield from ((cell, LIKELY) for cell in tall)
        breaks = {cell: _early_breaks(cell, widths(cell.left)) for cell in tall}
        for cell, own in breaks.items():
            others = [y for other in tall if other is not cell for y in breaks[other]]
            level = sum(any(abs(y - other) < ALIGNED * table.em for other in others) for y in own)
            if level:
                is_ruled = table.is_ruled_under(cell) or (row is table.written_rows[-1] and table.has_foot_rule)
                weight = (
                    (LIKELY if level > 2 and not cell.is_value else POSSIBLE * (level > 1))
                    if table.is_boxed(cell)
                    else LIKELY
                    if level > is_ruled
                    else 0
                )
                yield cell, weight * (level + 1) / len(cell.lines)


def _are_lists(table: Cells, cells: Sequence[Area]) -> bool:
    """Whether they have many lines, all level, and one's are too short to have been wrapped.

    In a row among others, they must have as many lines each, and no rulings between them.
    """
    counts, ys = [len(cell.lines) for cell in cells], [line[0].y for line in max(cells, key=_height).lines]
    is_the_body = table.header_rows > 0 and table.height == table.header_rows + 1
    is_even = min(counts) >= max(_LISTED_LINES, len(ys) - 1) and not any(map(table.is_boxed, cells))
    if not (is_even or (is_the_body and _LISTED_LINES <= len(ys) == len(cells[0].lines) and not cells[0].left)):
        return False
    reach = ALIGNED * table.em
    lines = (line[0].y for cell in cells for line in cell.lines)
    are_level = all(bisect_left(ys, y - reach) < bisect_right(ys, y + reach) for y in lines)
    is_listed = any(
        all(sum(len(phrase.words) for phrase in line) < PROSE_WORDS for line in cell.lines)
        and (cell.first.words[0].monospace or not any(line[0].text[0].islower() for line in cell.lines))
        for cell in cells
    )
    return are_level and is_listed


def _height(cell: Area) -> int:
    return len(cell.lines)


def _are_spaced_as_rows(table: Cells, cells: Sequence[Area]) -> bool:
    """Whether their lines are level, and as far apart as the rows are, and none ends in mid-sentence."""
    if len({len(cell.lines) for cell in cells}) > 1 or table.is_ruled_under(cells[0]) or table.is_boxed(cells[0]):
        return False
    if tag(cells[0].first.words[0], "TR") or not (gaps := list(starmap(gap_between, pairwise(table.written_rows)))):
        return False
    pairs = [(above[-1], below[0]) for cell in cells for above, below in pairwise(cell.lines)]
    least = median(gaps) - PADDING * table.em / 2
    return all(b.y - a.y > least and not OPEN_ENDING.search(a.text) for a, b in pairs)


def _room(table: Cells, column: int) -> float:
    """The width that the lines of a column may take: that of the widest, or what its rulings leave."""
    if not (body := table.bodies[column]):
        return 0
    widest = max(body, key=lambda cell: cell.box.width).box
    sides = [line.at for line in table.rulings.vertical]
    left, right = (
        max((x for x in sides if x < widest.left), default=None),
        min((x for x in sides if x > widest.right), default=None),
    )
    is_between = left is not None and right is not None and len(sides) > table.width
    return max(widest.width, right - left - table.em) if is_between and left and right else widest.width


def _early_breaks(cell: Area, width: float) -> list[float]:
    lines = pairwise(cell.lines[:TALLEST_CELL])
    return [
        b[0].y for a, b in lines if not (would_wrap(a[-1], b[0], width) or b[0].is_bulleted or b[0].text[0] in "([")
    ]


def ruled_through(table: Cells) -> Faults:
    """No drawn ruling runs between the lines of a cell."""
    for cell in table.cells:
        if len(cell.lines) > 1:
            rules = between(table.rulings.horizontal, cell.first.y, cell.last.y)
            left, right = cell.box.left - ALIGNED * table.em, cell.box.right + table.em
            if any(rule.drawn and rule.start < left and right < rule.end for rule in rules):
                yield cell, LIKELY
