"""The lines just outside a measured table that keep to its grid, and so may belong to it. Distances are in ems."""

import math
from collections.abc import Sequence
from itertools import pairwise, starmap
from statistics import median

from pagerush.document.geometry import Rect
from pagerush.document.scripts import is_right_to_left
from pagerush.layout.tables.candidate import Candidate
from pagerush.layout.tables.columns import span_of
from pagerush.layout.tables.extending import are_headings, is_caption, is_item, is_units
from pagerush.layout.tables.faults.shared import ALIGNED, PADDING, gap_between
from pagerush.layout.tables.phrases import Phrase, TextLine, within
from pagerush.layout.tables.thresholds import BLANK_LINE, LEADING
from pagerush.layout.text import markers
from pagerush.layout.text.lines import rows_of
from pagerush.layout.text.typography import LARGER

_OVERHANG = 2.0  # by which a heading may stand out at a table's side
_HEADER_STEP = 1.5  # times the step between rows: a header stands further off
_FARTHEST = 40  # that one proposal grows. The next may grow again.


def lines_below(table: Candidate, phrases: Sequence[Phrase]) -> list[TextLine]:
    """Further rows, and the rest of the last row's cells."""
    last, step = table.phrases[-1].y, _row_step(table) + PADDING * table.em
    lines = _lines(table, phrases, table.grid.box.bottom, last + _FARTHEST * table.em)
    leading, count = _leading(table), 0
    ends = {cell.left: cell.last for cell in table.written_rows[-1]}
    for index, line in enumerate(lines):
        columns = [column_of(table, phrase) for phrase in line]
        if line[0].y - last > step or 2 * columns.count(None) >= len(line) or not _may_be_cells(table, line):
            break
        is_close = line[0].y - last < leading and count == index and (index > 0 or not table.has_foot_rule)
        goes_on = is_close and columns[0] is not None and columns[0] in ends and line[0].bold == ends[columns[0]].bold
        first, end = span_of(line[0], table.grid.columns)
        if len(set(columns)) > 1 or (goes_on and first == end):
            count = index + 1
        elif count < index:
            break  # one lone line may name a section
        last = line[0].y
        ends = {column: phrase for column, phrase in zip(columns, line, strict=True) if column is not None}
    return lines[:count]


def lines_above(table: Candidate, phrases: Sequence[Phrase]) -> list[TextLine]:
    """Earlier rows or headings, from the nearest."""
    first, step = table.phrases[0].y, _HEADER_STEP * _row_step(table)
    lines = _lines(table, phrases, first - _FARTHEST * table.em, table.grid.box.top)[::-1]
    count, under, is_headed = 0, [cell.first for cell in table.written_rows[0]], table.header_rows > 0
    for index, line in enumerate(lines):
        spans = [span_of(phrase, table.grid.columns) for phrase in line]
        if first - line[0].y > step or not _may_be_cells(table, line):
            break
        is_parted = len(line) > 1 and all(a[0] < b[1] for a, b in pairwise(spans))
        is_parted = is_parted and 2 * sum(b - a + 1 for a, b in spans) > table.width
        is_close = first - line[0].y < LEADING * table.em and (index > 0 or not table.has_top_rule)
        beyond_stub = spans[-1][1] < table.width - 1 if is_right_to_left(line[-1].text) else spans[0][0] > 0
        begins_headings = is_close and beyond_stub and all(_stands_on(phrase, under) for phrase in line)
        if not (begins_headings or (is_parted and (not is_headed or _heads_its_columns(table, line)))):
            break
        count, first, under = index + 1, line[0].y, line
        is_headed = is_headed or (is_parted and are_headings(line, table.phrases))
    return lines[:count]


def _lines(table: Candidate, phrases: Sequence[Phrase], top: float, bottom: float) -> list[TextLine]:
    """The last column may run on to the right. A frame ends a table."""
    if table.grid.framed:
        return []
    box, level = table.grid.box, within(phrases, Rect(-math.inf, top, math.inf, bottom))
    return rows_of([phrase for phrase in level if phrase.right > box.left and phrase.left < box.right])


def _may_be_cells(table: Candidate, line: TextLine) -> bool:
    is_inside = line[0].left > table.grid.box.left - _OVERHANG * table.em
    is_other = is_caption(line) or is_units(line[0].text) or is_item(line) or line[0].is_bulleted
    return is_inside and not is_other and all(phrase.size < LARGER * table.em for phrase in line)


def _row_step(table: Candidate) -> float:
    gaps = list(starmap(gap_between, pairwise(table.written_rows)))
    if not gaps:
        return BLANK_LINE * table.em
    usual = max(median(gaps), LEADING * table.em)
    return max(gap for gap in (usual, *gaps) if gap <= _HEADER_STEP * usual)  # a total's rule takes room


def _leading(table: Candidate) -> float:
    """Between two lines of a cell, at most."""
    steps = [b[0].y - a[0].y for cell in table.cells for a, b in pairwise(cell.lines)]
    return median(steps) + PADDING * table.em if steps else LEADING * table.em


def column_of(table: Candidate, phrase: Phrase) -> int | None:
    """The one that it begins in, if it is flush or centred with a cell there."""
    first, _ = span_of(phrase, table.grid.columns)
    boxes = [cell.box for cell in table.columns[first]]
    misses = (
        min(abs(b.left - phrase.left), abs(b.right - phrase.right), abs(b.left + b.right - 2 * phrase.x)) for b in boxes
    )
    return first if any(miss < ALIGNED * table.em for miss in misses) else None


def _heads_its_columns(table: Candidate, line: TextLine) -> bool:
    """Whether each text is in line with a column or heads several, and they reach the last, as no address does."""
    spans = [span_of(phrase, table.grid.columns) for phrase in line]
    placed = all(0 < a < b or column_of(table, p) is not None for p, (a, b) in zip(line, spans, strict=True))
    return placed and spans[-1][1] == table.width - 1 and not any(markers.ends_sentence(p.text) for p in line)


def _stands_on(phrase: Phrase, under: Sequence[Phrase]) -> bool:
    """Whether it is set like a heading under it, as that one's first line would be."""
    misses = (
        min(abs(p.left - phrase.left), abs(p.right - phrase.right), abs(p.x - phrase.x))
        for p in under
        if p.bold == phrase.bold and not p.is_value
    )
    return any(miss < ALIGNED * phrase.size for miss in misses)
