"""Places where rules or shading suggest a table. Distances are in ems."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

from pagerush.document.geometry import Rect, area, union
from pagerush.layout.tables.columns import find_columns
from pagerush.layout.tables.extending import extended, is_caption
from pagerush.layout.tables.phrases import Line, Phrase, em_of, extent, lines_of, within
from pagerush.layout.tables.rulings import Rulings, Segment, Skip, between, collinear, joined, lattices

_SAME_WIDTH = 1.0  # by which the ends of one table's rules may differ
_NARROWEST = 6.0  # shorter rules are underlines, or the bars of fractions
_RULE_GAP = 2.0  # between the pieces of a rule that is drawn under each column by itself
_RULE_BREAK = 0.7  # no two tables are so close
_WIDEST_PIECE = 10.0  # of a rule under a column of figures
_BLANK = 4.0  # white space of this height ends a table, or twice that once its rows are known to be ruled
_HEADER_HEIGHT = 4.5
_LONE_STEP = 2.6  # a lone line further below the others is not part of their row
_PROSE_START, _PROSE_WIDTH = 0.08, 0.75  # of the rules' width
_SECTION_ROW = 2.8, 2.3  # its height at most, and between two closed grids; a heading has more room around it
_HEADING = 1.25  # text so much larger is a heading
_PAGE_HEIGHT = 50  # two lone rules so far apart are those of the running header and footer
_MOST_BARS, _MOST_STACKS = 600, 30  # more is a drawing


class Region(NamedTuple):
    box: Rect
    rulings: Rulings


class _Bar(NamedTuple):
    """A horizontal rule, a shaded band, or a whole lattice."""

    box: Rect
    walls: Sequence[Segment] = ()


def ruled_regions(rulings: Rulings, phrases: Sequence[Phrase], unit: float, skip: Skip) -> Iterator[Region]:
    """The likelier first. They may overlap."""
    em = em_of(phrases)
    bars, frames = [], []
    loose: list[Segment] = []
    for lattice in lattices(rulings, unit):
        left, _, right, _ = box = lattice.box
        if any(left + em < wall.at < right - em for wall in lattice.vertical):
            bars.append(_Bar(box, lattice.vertical))
        else:
            loose += lattice.horizontal
        if len(lattice.vertical) > 1 and len(lattice.horizontal) > 2:
            frames.append(lattice)
    lines = [line for group in collinear(loose, unit) for line in _whole_rules(group, em)]
    bars += [_Bar(Rect(line.start, line.at, line.end, line.at)) for line in lines]
    bars = sorted((bar for bar in bars if bar.box.width > _NARROWEST * em), key=lambda bar: -area(bar.box))
    if rest := bars[_MOST_BARS:]:
        skip(union(bar.box for bar in rest))
    bars = sorted(bars[:_MOST_BARS], key=lambda bar: bar.box.top)
    fullest = sorted(_stacks(bars, em), key=lambda stack: (not any(bar.walls for bar in stack), -len(stack)))
    # A lattice by itself costs nothing to search.
    searched = fullest[:_MOST_STACKS] + [
        stack for stack in fullest[_MOST_STACKS:] if len(stack) == 1 and stack[0].walls
    ]
    for stack in fullest[_MOST_STACKS:]:
        if len(stack) > 1:
            skip(union(bar.box for bar in stack))
    stacks = [run for stack in searched for run in _runs(stack, bars, phrases, em)]
    found = [_Bar(union(bar.box for bar in run), sorted(wall for bar in run for wall in bar.walls)) for run in stacks]
    for box, walls in sorted(found, key=lambda bar: (not bar.walls, bar.box.left - bar.box.right, -area(bar.box))):
        yield region_at(extended(box, walls, phrases), rulings, walls)
    yield from (Region(frame.box, frame) for frame in frames)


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


def _whole_rules(pieces: Sequence[Segment], em: float) -> list[Segment]:
    """A rule may be drawn under each column by itself, but two long ones belong to two tables."""
    lines: list[Segment] = []
    last = None
    for piece in joined(pieces, _RULE_BREAK * em):
        short = last and min(last.end - last.start, piece.end - piece.start) < _WIDEST_PIECE * em
        if last and short and piece.start - last.end < _RULE_GAP * em:
            lines.append(lines.pop()._replace(end=piece.end))
        else:
            lines.append(piece)
        last = piece
    return lines


def _stacks(bars: Sequence[_Bar], em: float) -> list[list[_Bar]]:
    """Bars of one width, from the top."""
    stacks: list[list[_Bar]] = []
    for bar in bars:
        for stack in stacks:
            if max(abs(stack[0].box[side] - bar.box[side]) for side in (0, 2)) < _SAME_WIDTH * em:
                stack.append(bar)
                break
        else:
            stacks.append([bar])
    return stacks


def _runs(stack: Sequence[_Bar], bars: Sequence[_Bar], phrases: Sequence[Phrase], em: float) -> Iterator[list[_Bar]]:
    """Parts a stack wherever something other than a table's rows lies between two bars."""
    run = [stack[0]]
    for above, below in pairwise(stack):
        band = Rect(above.box.left, above.box.bottom, above.box.right, below.box.top)
        margins = len(stack) == 2 and band[3] - band[1] > _PAGE_HEIGHT * em
        if not margins and _is_tabular(band, phrases, em, run, below) and not _holds_a_table(band, bars, phrases, em):
            run.append(below)
        else:
            yield run
            run = [below]
    yield run


def _holds_a_table(band: Rect, bars: Sequence[_Bar], phrases: Sequence[Phrase], em: float) -> bool:
    """Whether the columns in a band have narrower rules of their own, so that the band's belong to something else."""
    left, top, right, bottom = band
    level = bars[bisect_right(bars, top, key=_top) : bisect_left(bars, bottom, key=_top)]
    # A rule that stops short of the first column only is this table's own, beside a label that spans rows.
    inner = [bar for bar in level if left - em < bar.box.left and bar.box.right < right + (em if bar.walls else -em)]
    if not inner or not (lines := [line for line in lines_of(within(phrases, band)) if len(line) > 1]):
        return False
    around = (
        bar
        for bar in inner
        if sum(bar.box.left - em < line[0].left and line[-1].right < bar.box.right + em for line in lines) == len(lines)
        or (bar.walls and bar.box.height > 2 * em)
    )
    return sum(1 + bool(bar.walls) for bar in around) > 1 and len(lines) > 1


def _top(bar: _Bar) -> float:
    return bar.box.top


def _runs_across(line: Line, left: float, right: float) -> bool:
    """As a line of prose does."""
    start, end = ((x - left) / (right - left) for x in (line[0].left, line[0].right))
    return len(line) == 1 and start < _PROSE_START and end - start > _PROSE_WIDTH


def _introduces(line: Line, headings: Line) -> bool:
    """Whether it is a sentence over the bold headings of another table, which need have no rule above them."""
    if len(line) > 1 or len(headings) < 2 or line[0].bold or not all(heading.bold for heading in headings):
        return False
    return line[0].text.endswith((".", ":")) and line[0].left < headings[0].right < headings[1].left < line[0].right


def _is_tabular(band: Rect, phrases: Sequence[Phrase], em: float, run: Sequence[_Bar], below: _Bar) -> bool:
    left, top, right, bottom = band
    inside, height = within(phrases, band), bottom - top
    closed = bool(run[-1].walls and below.walls)
    if not inside:
        last = run[-1].box.top - run[-2].box.bottom if len(run) > 1 else 0
        return height < 0.6 * em or (not closed and height < _BLANK * em and abs(height - last) < 0.3 * em)
    if any(phrase.left < left - em or phrase.right > right + em for phrase in inside):
        return False
    lines = lines_of(inside)
    edges = [top, *(line[0].y for line in lines), bottom]
    columns = find_columns(band, inside, ())
    blank = _BLANK * em * (2 if len(run) > 2 and columns else 1)
    if max(b - a for a, b in pairwise(edges)) > blank or any(is_caption(line) for line in lines):
        return False
    if len(lines) > 1 and len(lines[-1]) == 1 and edges[-2] - edges[-3] > _LONE_STEP * em:
        return False  # the last rows, and then whatever follows them down to another rule
    if any(_introduces(*pair) for pair in pairwise(lines[:3])) and not closed:
        return False
    wide = [_runs_across(line, left, right) for line in lines]
    if any(a and b for a, b in pairwise(wide)) or (len(lines) > 2 and (wide[0] or wide[-1]) and len(run) == 1):
        return False
    if columns:
        return not any(len(line) == 1 and line[0].size > _HEADING * em_of(inside) for line in lines)
    if len(lines) == 1:  # a section's name, or a row with one cell filled
        return height < _SECTION_ROW[closed] * lines[0][0].size and lines[0][0].size < _HEADING * em
    under_header = len(run) > 1 and run[-1].box.top - run[-2].box.bottom < _HEADER_HEIGHT * em
    narrow = extent(inside).right - extent(inside).left < 0.5 * (right - left)
    return narrow and (len(lines) <= 3 or under_header) and not closed
