"""Places where text stands in columns, with no rules to show it. Distances are in ems."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import pairwise
from operator import attrgetter
from statistics import median, median_high

from pagerush.document.geometry import Rect, grown, shared_width, union
from pagerush.layout.tables.extending import are_headings, extended, is_caption
from pagerush.layout.tables.phrases import Phrase, TextLine, em_of, extent, tag
from pagerush.layout.tables.rows import is_heading
from pagerush.layout.tables.thresholds import (
    BLANK,
    BLANK_LINE,
    FLUSH,
    GUTTER,
    LEADING,
    LEVEL,
    NEARLY_ALL,
    PROSE_LENGTH,
    ROW_STEP,
)
from pagerush.layout.text.lines import rows_of
from pagerush.layout.text.typography import DISPLAY

_LONE_LINES = 6  # in a row, that have text in one column only
_PROSE_LINES = 5  # so many long lines are a paragraph
_LANE = 0.25, 0.6  # of the text's width: a page has two or three columns
_COLUMN_HEIGHT = 20  # a column of the page is taller, and a cell seldom is
_LEAST_CELLS = 6
_MOST_GUTTERS = 12  # that are compared, which bounds the time
_BLOCK_LINES = 3, 20  # of the addresses and references over a table; fewer may be headings over groups of columns
_ALIGNED = 0.5  # a heading that misses a column's edges and middle by more heads another
_STANDS_OFF = 1.4  # times a block's leading: the step down to a table's header
_HEADER_GAP = 1.2  # a repeated header is at most so far above the next line

_Gap = tuple[float, float]


def tagged_boxes(phrases: Sequence[Phrase]) -> list[Rect]:
    """A table that runs on in the page's next column has a box in each."""
    tables: dict[int, dict[int, list[Phrase]]] = {}
    for phrase in phrases:
        if (table := tag(phrase.words[0], "Table")) is not None and (row := tag(phrase.words[0], "TR")) is not None:
            tables.setdefault(table, {}).setdefault(row, []).append(phrase)
    parts = (part for rows in tables.values() for part in _by_column([rows[number] for number in sorted(rows)]))
    artifacts = rows_of([phrase for phrase in phrases if tag(phrase.words[0], "Artifact") is not None])
    return [grown(extent([*_repeated_header(part, artifacts), *part]), LEVEL * em_of(part)) for part in parts]


def _repeated_header(part: Sequence[Phrase], artifacts: Sequence[Sequence[Phrase]]) -> list[Phrase]:
    """Writers mark a header that they repeat as an artifact. Unlike a running header, it stands on the columns."""
    box, reach, header = extent(part), _HEADER_GAP * em_of(part), list[Phrase]()
    top = box.top
    for line in reversed(artifacts):
        own = [phrase for phrase in line if shared_width(extent([phrase]), grown(box, reach)) > 0]
        if own and 0 <= top - extent(own).bottom < reach:
            header, top = header + own, extent(own).top
    widest = max(map(len, rows_of(part)))
    return header if header and 2 * max(map(len, rows_of(header))) > widest > 1 else []


def _by_column(rows: Sequence[list[Phrase]]) -> list[list[Phrase]]:
    """A row that lies higher than the one before it, and beside all before it, begins another column."""
    parts, box = [list(rows[0])], extent(rows[0])
    for before, row in pairwise(rows):
        own = extent(row)
        if own.top <= extent(before).top and shared_width(own, box) <= 0:
            parts.append([])
            box = own
        parts[-1] += row
        box = union((box, own))
    return parts


def written_boxes(phrases: Sequence[Phrase]) -> Iterator[Rect]:
    """Those within each stretch that the file writes down the page, if others lie beside it."""
    stretches: list[list[Phrase]] = []
    for phrase in sorted(phrases, key=attrgetter("position")):
        if not stretches or _begins_a_column(stretches[-1][-1], phrase):
            stretches.append([])
        stretches[-1].append(phrase)
    for stretch in stretches if len(stretches) > 1 else ():
        if len(stretch) >= _LEAST_CELLS:
            yield from _boxes_in(sorted(stretch, key=attrgetter("y")))


def _begins_a_column(last: Phrase, phrase: Phrase) -> bool:
    """The next cell of a row begins at most a few lines higher."""
    return last.y - phrase.y > _COLUMN_HEIGHT * phrase.size


def aligned_boxes(phrases: Sequence[Phrase]) -> Iterator[Rect]:
    lanes = _lanes(phrases) if phrases else []
    for lane in lanes:
        yield from _boxes_in(lane)
    if len(lanes) > 1:  # wrapped cells can pass for the paragraphs of a page's columns
        yield from _boxes_in(phrases, needs_header=True)


def _boxes_in(lane: Sequence[Phrase], needs_header: bool = False) -> Iterator[Rect]:
    lines, start = rows_of(lane), 0
    while start < len(lines):
        may_begin = _is_a_bold_header(lines[start]) if needs_header else len(lines[start]) > 1
        count = max(_run(lines, start), _worksheet(lines, start)) if may_begin else 0
        found = count >= 3 or (count == 2 and len(lines[start]) > 2)
        if found:
            run = [phrase for line in lines[start : start + count] for phrase in line]
            yield extended(grown(extent(run), FLUSH * em_of(run)), (), lane, downward=False)
        start += count if found else 1


def _lanes(phrases: Sequence[Phrase]) -> list[list[Phrase]]:
    """The phrases of each column of the page, as its prose shows them."""
    left, _, right, _ = extent(phrases)
    em = em_of(phrases)
    paragraphs = [p for p in _paragraphs(phrases, em) if _LANE[0] < p.width / (right - left) < _LANE[1]]
    sides = {(round(x / em), side): x for p in paragraphs for side, x in enumerate((p.left - em / 2, p.right + em / 2))}
    keys: dict[Phrase, list[tuple[float, float, bool]]] = {phrase: [] for phrase in phrases}
    for gutter in [x for x in sides.values() if left + BLANK * em < x < right - BLANK * em][:_MOST_GUTTERS]:
        beside = [
            (p.top + p.bottom) / 2 for p in paragraphs if min(abs(p.left - gutter), abs(p.right - gutter)) < 2 * em
        ]
        stops = [-math.inf, *(phrase.y for phrase in phrases if phrase.left < gutter < phrase.right), math.inf]
        clear = {bisect_left(stops, y) for y in beside}
        for phrase in phrases:
            if (stretch := bisect_left(stops, phrase.y)) in clear and stops[stretch] != phrase.y:
                keys[phrase].append((gutter, stretch, phrase.x < gutter))
    lanes: dict[tuple[tuple[float, float, bool], ...], list[Phrase]] = {}
    for phrase, key in keys.items():
        lanes.setdefault(tuple(key), []).append(phrase)
    return list(lanes.values())


def _paragraphs(phrases: Sequence[Phrase], em: float) -> Iterator[Rect]:
    """Stretches of long lines, flush left, that follow straight on for longer than a cell's usually do."""
    flush: dict[int, list[Phrase]] = {}
    for phrase in phrases:
        if len(phrase.text) > PROSE_LENGTH and not phrase.leader:
            flush.setdefault(round(phrase.left / em), []).append(phrase)
    for lines in flush.values():
        stretches = [lines[:1]]
        for above, below in pairwise(lines):
            justified = abs(below.right - above.right) < FLUSH * em  # then a paragraph's end may lie between them
            if below.y - above.y > (BLANK if justified else BLANK_LINE) * above.size:
                stretches.append([])
            stretches[-1].append(below)
        yield from (extent(lines) for lines in stretches if len(lines) >= _PROSE_LINES and _is_running_text(lines))


def _is_running_text(lines: Sequence[Phrase]) -> bool:
    """A table's long labels are ragged, or begin with capitals."""
    widest = max(line.width for line in lines)
    full, capitals = (
        sum(line.width > NEARLY_ALL * widest for line in lines),
        sum(line.text[0].isupper() for line in lines),
    )
    return full > len(lines) / 2 and capitals < NEARLY_ALL * len(lines)


def _run(lines: Sequence[TextLine], start: int) -> int:
    """How many lines from `start` on share their gutters."""
    gutters, count = _gaps(lines[start]), 1
    if not gutters or is_caption(lines[start]):
        return 0
    size = median_high(phrase.size for phrase in lines[start])
    for index in range(start + 1, len(lines)):
        above, line = lines[index - 1], lines[index]
        em, step = line[0].size, line[0].y - above[0].y
        if step > ROW_STEP * em or em > DISPLAY * size or is_caption(line) or is_heading(line, size):
            break
        narrowed = [_narrowed(gutter, line) for gutter in gutters]
        if sum(map(bool, narrowed)) <= len(gutters) / 2 or _opens_a_table(lines, start, index):
            break
        gutters = [part for gutter, parts in zip(gutters, narrowed, strict=True) for part in parts or [gutter]]
        wrapped = step < LEADING * em and (line[0].left > gutters[0][0] or line[0].text[0].islower())
        if len(line) > 1 or (wrapped and count == index - start):
            count = index - start + 1
        elif index - start - count >= _LONE_LINES:
            break
    return count


def _opens_a_table(lines: Sequence[TextLine], start: int, index: int) -> bool:
    """Whether a line stands off from the block of lines above it, and heads columns that the block lacks."""
    if not _BLOCK_LINES[0] <= index - start <= _BLOCK_LINES[1]:
        return False
    block, line = lines[start:index], lines[index]
    leading = median(below[0].y - above[0].y for above, below in pairwise(block))
    if line[0].y - block[-1][0].y < _STANDS_OFF * leading:
        return False
    realigned = len(line) > 2 and not all(_keeps_to(block, heading) for heading in line[:_MOST_GUTTERS])
    if len(line) <= max(map(len, block)) and not realigned:
        return False
    return are_headings(line, [phrase for row in lines[index + 1 : index + 3] for phrase in row])


def _keeps_to(block: Sequence[TextLine], own: Phrase) -> bool:
    """Whether it is flush or centred with something in half of the lines."""
    offsets = (
        min(min(abs(p.left - own.left), abs(p.x - own.x), abs(p.right - own.right)) for p in row) for row in block
    )
    return sum(offset < _ALIGNED * own.size for offset in offsets) >= len(block) / 2


def _is_a_bold_header(line: TextLine) -> bool:
    return len(line) > 2 and all(phrase.bold for phrase in line)


def _worksheet(lines: Sequence[TextLine], start: int) -> int:
    """How many lines from `start` on are bold headings, and then labels under the first with nothing beside them."""
    header, end = lines[start], start + 1
    if not _is_a_bold_header(header):
        return 0
    while end < len(lines) and lines[end][-1].right < header[1].left and not is_caption(lines[end]):
        if lines[end][0].y - lines[end - 1][0].y > ROW_STEP * header[0].size:
            break
        end += 1
    return end - start


def _gaps(line: TextLine) -> list[_Gap]:
    return [(a.right, b.left) for a, b in pairwise(line) if b.left - a.right >= GUTTER * a.size]


def _narrowed(gutter: _Gap, line: TextLine) -> list[_Gap]:
    """What a line leaves of a gutter."""
    start, end = gutter
    edges = [start, *(x for p in line if p.left < end and p.right > start for x in (p.left, p.right)), end]
    return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b - a >= GUTTER * line[0].size]
