"""Running text that a grid has cut up. Distances are in ems."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from pagerush.layout.tables.cells import Area, Cells
from pagerush.layout.tables.faults.shared import ALIGNED, LIKELY, PADDING, SURE, TALLEST_CELL, Faults
from pagerush.layout.tables.rows import OPEN_ENDING, would_wrap
from pagerush.layout.tables.thresholds import (
    BLANK_LINE,
    MOST,
    NEARLY_ALL,
    PROSE_WORDS,
    SOME,
    WIDEST_LEADING,
)
from pagerush.layout.text import markers

_SPACE = 0.35  # between words


def cut_sentences(table: Cells) -> Faults:
    """A sentence runs on from one cell into the cell under it, or a cell is as tall as a page's column."""
    rows = len(table.parted_rows if table.width > 1 else table.written_rows)
    for column in table.columns:
        words = [
            cell for cell in column if not cell.is_value and (cell.top >= table.header_rows or len(cell.lines) > 2)
        ]
        if not words:
            continue
        flows, width = is_running_text(words), max(cell.box.width for cell in words)
        capitals = sum(cell.text[0].islower() for cell in words) <= len(words) / 2
        steps = [b[0].y - a[0].y for cell in words for a, b in pairwise(cell.lines)]
        leading = min(median(steps) + PADDING * table.em, BLANK_LINE * table.em) if steps else None
        for above, below in pairwise(words):
            end, start = above.last, below.first
            if start.y - end.y > (leading or (BLANK_LINE if flows else WIDEST_LEADING) * table.em):
                continue
            if table.is_ruled_under(above) or end.bold != start.bold or end.leader or start.words[0].monospace:
                continue
            if flows and _has_a_key(table, below):
                continue
            is_full = len(end.words) >= PROSE_WORDS and would_wrap(end, start, width)
            lower = start.text[0].islower() and not markers.ends_sentence(end.text)
            if flows and (is_full or lower):
                yield from ((above, SURE), (below, SURE))
            elif lower and capitals and (is_full or OPEN_ENDING.search(end.text)):
                yield from ((above, LIKELY), (below, LIKELY))
        for cell in words:
            if len(cell.lines) > TALLEST_CELL * min(rows, 2 + table.is_boxed(cell)):
                yield cell, SURE
            elif flows and cell.top < cell.bottom and len(cell.lines) > 2 and not table.rulings.horizontal:
                yield cell, LIKELY


def _has_a_key(table: Cells, cell: Area) -> bool:
    """Whether it describes a term on its left: one that the file writes just before it, or that shares its header."""
    row = table.rows[cell.top]
    if not (index := row.index(cell)) or not table.bodies[(key := row[index - 1]).left]:
        return False
    is_term = len(key.first.words) < PROSE_WORDS and abs(key.first.y - cell.first.y) < ALIGNED * table.em
    is_term = is_term and not is_running_text(table.bodies[key.left])
    return is_term and (table.has_header_rule or cell.first.position - key.last.position == 1)


def cut_lines(table: Cells) -> Faults:
    """A sentence runs on along a row: over a mere space, or as a justified line with wide spaces does."""
    pairs = [pair for row in table.parted_rows for pair in pairwise(row)]
    for a, b in pairs:
        runs_on = b.first.left - a.last.right < _SPACE * table.em and b.text[0].islower() and a.text[-1].isalpha()
        if runs_on and not table.is_boxed(a) and abs(a.last.y - b.first.y) < ALIGNED * table.em:
            yield from ((a, LIKELY), (b, LIKELY))
    are_words = sum(cell.text.islower() for cell in table.cells) > MOST * len(table.cells)
    if (table.header_rows or any(table.figures)) and (table.rulings.horizontal or not are_words):
        return
    cut = [
        (a, b)
        for a, b in pairs
        if b.text[0].islower() and a.text[-1].isalnum() and a.first.looks.keys() == b.first.looks.keys()
        if not b.is_value  # an x that ticks a cell
    ]
    is_short = sum(len(cell.words) for cell in table.cells) < PROSE_WORDS * len(table.cells) / 2
    is_justified = sum(table.box.right - row[-1].box.right < ALIGNED * table.em for row in table.parted_rows)
    if is_short and len(cut) > len(pairs) / 2 and is_justified > MOST * len(table.parted_rows):
        yield from ((cell, LIKELY) for pair in cut for cell in pair if not table.is_boxed(cell))


def is_running_text(cells: Sequence[Area]) -> bool:
    """Whether the lines of a column's cells read as paragraphs: most are full, and many begin in mid-sentence."""
    lines = [line for cell in cells for line in cell.lines]
    lower = sum(line[0].text[0].islower() for line in lines)
    if len(lines) < 3 or not lower:
        return False
    widths = [line[-1].right - line[0].left for line in lines if sum(len(phrase.words) for phrase in line) > 2]
    widest = max(line[-1].right - line[0].left for line in lines)
    justified = sum(width > widest - ALIGNED * lines[0][0].size for width in widths) > max(1, SOME * len(lines))
    is_full = sum(width > NEARLY_ALL * widest for width in widths) > len(lines) / 2
    return is_full and (justified or lower >= max(2, SOME * len(lines)))
