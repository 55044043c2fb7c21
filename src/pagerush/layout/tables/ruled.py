"""Places where rules or shading suggest a table. Distances are in ems."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pagerush.layout.geometry import area, union
from pagerush.layout.tables.columns import Divider, find_columns, span_of
from pagerush.layout.tables.phrases import Line, Phrase, em_of, extent, lines_of, within
from pagerush.layout.tables.rulings import Rulings, Segment, between, collinear, joined, lattices
from pagerush.pages.layer import Rect

CAPTION = re.compile(
    r"(?:Table|Tab\.|Tabl[ao]|Tableau|Tabel+[ae]?|Figure|Fig\.|Exhibit|Algorithm|Listing|Таблица|表|표|图)"
    r" ?(?:[A-Z]?[-.]?\d|[IVX]+\b|:)|(?:Sources?|Notes?) ?:",
    re.IGNORECASE,
)
_SAME_WIDTH = 1.0  # by which the ends of one table's rules may differ
_NARROWEST = 6.0
_RULE_GAP = 2.0  # between the pieces of a rule that is drawn under each column by itself
_BLANK = 3.0  # white space of this height parts a table from what follows
_MOST_BARS = 600


class Region(NamedTuple):
    box: Rect
    rulings: Rulings


class _Bar(NamedTuple):
    """A horizontal rule, a shaded band, or a whole lattice."""

    box: Rect
    walls: Sequence[Segment] = ()


def ruled_regions(rulings: Rulings, phrases: Sequence[Phrase], unit: float) -> Iterator[Region]:
    """The likelier first. They may overlap."""
    em = em_of(phrases)
    bars, loose = [], []
    for lattice in lattices(rulings, unit):
        left, _, right, _ = box = lattice.box
        if any(left + em < wall.at < right - em for wall in lattice.vertical):
            bars.append(_Bar(box, lattice.vertical))
        loose += lattice.horizontal if not bars or bars[-1].box is not box else []
    lines = [line for group in collinear(loose, unit) for line in {*group, *joined(group, _RULE_GAP * em)}]
    bars += [_Bar((line.start, line.at, line.end, line.at)) for line in lines]
    bars = sorted((bar for bar in bars if bar.box[2] - bar.box[0] > _NARROWEST * em), key=lambda bar: -area(bar.box))
    stacks = [run for stack in _stacks(bars[:_MOST_BARS], em) for run in _runs(stack, phrases, em)]
    found = [_Bar(union(bar.box for bar in run), sorted(wall for bar in run for wall in bar.walls)) for run in stacks]
    for box, walls in sorted(found, key=lambda bar: (not bar.walls, bar.box[0] - bar.box[2], -area(bar.box))):
        yield region_at(_extended(box, walls, phrases, em), rulings, walls)


def region_at(box: Rect, rulings: Rulings, walls: Sequence[Segment] = ()) -> Region:
    """With the lines in it. Upright ones that touch nothing count if they are long."""
    left, top, right, bottom = box
    floors = [
        line for line in between(rulings.horizontal, top - 1, bottom + 1) if line.start < right and line.end > left
    ]
    upright = [line for line in between(rulings.vertical, left, right) if line.drawn]
    for group in collinear(upright, 1):
        if sum(max(0, min(line.end, bottom) - max(line.start, top)) for line in group) > (bottom - top) / 2:
            walls = [*walls, *group]
    return Region(box, Rulings(floors, sorted(set(walls))))


def _stacks(bars: Sequence[_Bar], em: float) -> list[list[_Bar]]:
    """Bars of one width, from the top."""
    stacks: list[list[_Bar]] = []
    for bar in sorted(bars, key=lambda bar: bar.box[1]):
        for stack in stacks:
            if max(abs(stack[0].box[side] - bar.box[side]) for side in (0, 2)) < _SAME_WIDTH * em:
                stack.append(bar)
                break
        else:
            stacks.append([bar])
    return stacks


def _runs(stack: Sequence[_Bar], phrases: Sequence[Phrase], em: float) -> Iterator[list[_Bar]]:
    """Parts a stack wherever something other than a table's rows lies between two bars."""
    run = [stack[0]]
    for above, below in pairwise(stack):
        band = above.box[0], above.box[3], above.box[2], below.box[1]
        if _is_tabular(band, phrases, em, run, below):
            run.append(below)
        else:
            yield run
            run = [below]
    yield run


def _is_tabular(band: Rect, phrases: Sequence[Phrase], em: float, run: Sequence[_Bar], below: _Bar) -> bool:
    left, top, right, bottom = band
    inside, height = within(phrases, band), bottom - top
    closed = bool(run[-1].walls and below.walls)
    if not inside:
        last = run[-1].box[1] - run[-2].box[3] if len(run) > 1 else 0
        return height < 0.6 * em or (not closed and abs(height - last) < 0.3 * em)
    if any(phrase.left < left - em or phrase.right > right + em for phrase in inside):
        return False
    lines = lines_of(inside)
    edges = [top, *(line[0].y for line in lines), bottom]
    if max(b - a for a, b in pairwise(edges)) > (_BLANK + 1) * em or any(_is_caption(line) for line in lines):
        return False
    wide = [len(line) == 1 and line[0].right - line[0].left > 0.75 * (right - left) for line in lines]
    wide = [w and line[0].left < left + 0.08 * (right - left) for w, line in zip(wide, lines, strict=True)]
    if any(a and b for a, b in pairwise(wide)):
        return False
    if find_columns(band, inside, ()):
        return not any(len(line) == 1 and line[0].size > 1.25 * em_of(inside) for line in lines)
    if len(lines) == 1:  # a section's name, or a row with one cell filled
        return height < 2.8 * lines[0][0].size and lines[0][0].size < 1.25 * em and not closed
    return extent(inside)[2] - extent(inside)[0] < 0.5 * (right - left) and len(lines) <= 3 and not closed


def _is_caption(line: Line) -> bool:
    return len(line) <= 2 and bool(CAPTION.match(line[0].text))


def _extended(box: Rect, walls: Sequence[Segment], phrases: Sequence[Phrase], em: float) -> Rect:
    """With the lines above and below that keep to its columns: a header over the first rule, rows under the last."""
    left, top, right, bottom = box
    inside = within(phrases, box)
    if not inside:
        return box
    em, columns = em_of(inside), find_columns(box, inside, walls)
    if not columns:
        return box
    height = max(2.2 * em, min(3.5 * em, 1.2 * (bottom - top) / len(lines_of(inside))))
    framed = any(wall.drawn and wall.at < left + em and wall.end - wall.start > 0.9 * (bottom - top) for wall in walls)
    if not framed:
        above = lines_of(within(phrases, (left - em, top - 8 * em, right + em, top)))[::-1]
        if taken := _fitting(above, columns, box, top, height):
            top = extent(taken[-1])[1] - 0.2 * em
        below = lines_of(within(phrases, (left - em, bottom, right + em, float("inf"))))
        if taken := _fitting(below, columns, box, bottom, height):
            bottom = extent(taken[-1])[3] + 0.2 * em
    return left, top, right, bottom


def _fitting(lines: Sequence[Line], columns: Sequence[Divider], box: Rect, edge: float, step: float) -> list[Line]:
    taken: list[Line] = []
    count, reach = 0, 0.75 * step
    for line in lines:
        em, spans = line[0].size, [span_of(phrase, columns) for phrase in line]
        outside = line[0].left < box[0] - em or line[-1].right > box[2] + em
        if abs(line[0].y - edge) > reach or outside or _is_caption(line):
            break
        single = all(first == last for first, last in spans) and len(set(spans)) == len(spans)
        if not single and (spans[0][0] == 0 < spans[0][1] or not taken or len(set(spans)) < len(spans)):
            break
        close = bool(taken) and abs(line[0].y - edge) < 1.35 * em
        taken.append(line)
        if len(line) > 1 or (close and count == len(taken) - 1 and (spans[0][0] > 0 or line[0].text[0].islower())):
            count = len(taken)
        elif len(taken) - count > 2:
            break
        edge, reach = line[0].y, step
    return taken[:count]
