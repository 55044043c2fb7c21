"""The straight lines that a reader sees on a page: rules, and the edges of shaded rectangles."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pagerush.layout.geometry import union
from pagerush.pages.layer import Rect
from pagerush.pages.source import DEFAULT_DPI, Page

# In points.
_SAME_LINE = 1.2  # borders of two weights that meet end to end are centred this far apart
_BREAK = 1.6  # where a line is drawn cell by cell, it stops for the rule that crosses it
TOUCH = 3.5  # the white gutters between shaded cells are narrower
_SHORTEST = 5.0

_FAINTEST = 4  # levels of 255 between the two sides of an edge that can be seen
_MOST_SEGMENTS = 1500  # in each direction. A spreadsheet has a few hundred; more is a map or a drawing.
_MOST_SHADES = 5000


class Segment(NamedTuple):
    """A line at `at` on one axis, which runs from `start` to `end` on the other."""

    at: float
    start: float
    end: float
    drawn: bool = True  # a rule, and not only the edge of a shade


class Rulings(NamedTuple):
    """Each list is sorted by `at`."""

    horizontal: Sequence[Segment] = ()
    vertical: Sequence[Segment] = ()

    @property
    def box(self) -> Rect:
        across = [(line.start, line.at, line.end, line.at) for line in self.horizontal]
        return union(across + [(line.at, line.start, line.at, line.end) for line in self.vertical])


def point(page: Page) -> float:
    """Pixels to the point."""
    return (page.dpi or DEFAULT_DPI) / 72


def rulings_of(page: Page, more: Iterable[Rect] = ()) -> Rulings:
    """`more` are rules that the page's graphics lack."""
    horizontal, vertical, unit = [], [], point(page)
    for left, top, right, bottom in filter(is_finite, (*page.graphics.rules, *more)):
        if right - left >= bottom - top:
            horizontal.append(Segment((top + bottom) / 2, left, right))
        else:
            vertical.append(Segment((left + right) / 2, top, bottom))
    shades = [shape.box for shape in page.graphics.shapes if shape.rectangular and shape.filled]
    for left, top, right, bottom in filter(is_finite, shades[:_MOST_SHADES]):
        if min(right - left, bottom - top) >= _SHORTEST * unit:
            edges = Segment(top, left, right, False), Segment(bottom, left, right, False)
            horizontal += [edge for edge in edges if _shows(page, edge, across=True)]
            edges = Segment(left, top, bottom, False), Segment(right, top, bottom, False)
            vertical += [edge for edge in edges if _shows(page, edge, across=False)]
    return Rulings(_merged(horizontal, unit), _merged(vertical, unit))


def is_finite(rect: Rect) -> bool:
    return math.isfinite(sum(rect))


def between(segments: Sequence[Segment], low: float, high: float) -> Sequence[Segment]:
    """Those of the sorted segments whose `at` is in the range."""
    return segments[bisect_left(segments, (low,)) : bisect_right(segments, (high, math.inf))]


def covered(segments: Iterable[Segment], start: float, end: float) -> float:
    """The share of a stretch along which some segment runs."""
    length, reached = 0.0, start
    for first, last in sorted((segment.start, min(segment.end, end)) for segment in segments):
        if last > max(first, reached):
            length, reached = length + last - max(first, reached), last
    return length / (end - start) if end > start else 0


def lattices(rulings: Rulings, unit: float) -> list[Rulings]:
    """Groups of lines that touch each other. A horizontal line that touches nothing is a group by itself."""
    horizontal, vertical = rulings
    if not horizontal or not vertical:
        return [Rulings([line]) for line in horizontal]
    rows, columns, reach = np.array(horizontal)[:, None], np.array(vertical)[None], TOUCH * unit
    touch = (rows[..., 1] - reach <= columns[..., 0]) & (columns[..., 0] <= rows[..., 2] + reach)
    touch &= (columns[..., 1] - reach <= rows[..., 0]) & (rows[..., 0] <= columns[..., 2] + reach)
    groups, free = [], np.ones(len(horizontal), np.bool_)
    for first in range(len(horizontal)):
        if not free[first]:
            continue
        members, crossing, latest = [], np.zeros(len(vertical), np.bool_), np.array([first])
        while len(latest):
            members += latest.tolist()
            free[latest] = False
            reached = touch[latest].any(0) & ~crossing
            crossing |= reached
            latest = np.flatnonzero(touch[:, reached].any(1) & free)
        groups.append(Rulings([horizontal[n] for n in sorted(members)], [vertical[n] for n in crossing.nonzero()[0]]))
    return groups


def _shows(page: Page, edge: Segment, across: bool) -> bool:
    """Word shades a cell and then each line within it, in one colour, so most edges of shades cannot be seen."""
    pixels, (width, height) = page.image.load(), page.image.size
    reach, seen = max(1, round(point(page))), 0
    assert pixels is not None
    for share in (0.03, 0.25, 0.5, 0.75, 0.97):
        along = int(edge.start + share * (edge.end - edge.start))
        steps = (int(edge.at) + step for step in (-reach, -1, 0, 1, reach))
        places = ((along, step) if across else (step, along) for step in steps)
        colours = {pixels[x, y] for x, y in places if 0 <= x < width and 0 <= y < height}
        seen += len(colours) > 1 and np.ptp(list(colours), axis=0).max() >= _FAINTEST
        if share == 0.25 and not seen:
            break
    return seen >= 4


def _merged(segments: list[Segment], unit: float) -> list[Segment]:
    whole = [line for group in collinear(segments, _SAME_LINE * unit) for line in joined(group, _BREAK * unit)]
    whole = [line for line in whole if line.end - line.start >= _SHORTEST * unit]
    return sorted(sorted(whole, key=lambda line: line.start - line.end)[:_MOST_SEGMENTS])


def collinear(segments: Iterable[Segment], tolerance: float) -> list[list[Segment]]:
    groups: list[list[Segment]] = []
    for segment in sorted(segments):
        if not groups or segment.at - groups[-1][0].at > tolerance:
            groups.append([])
        groups[-1].append(segment)
    return groups


def joined(segments: Iterable[Segment], gap: float) -> Iterator[Segment]:
    """Collinear segments, joined over gaps up to `gap`."""
    line, *rest = sorted(segments, key=lambda segment: segment.start)
    for segment in rest:
        if segment.start - line.end > gap:
            yield line
            line = segment
        else:
            line = Segment(line.at, line.start, max(line.end, segment.end), line.drawn or segment.drawn)
    yield line
