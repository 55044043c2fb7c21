"""Lines of ink that are to be read, gathered into the fewest and cheapest queries."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from statistics import median

import numpy as np

from pagerush.document.arrays import groups
from pagerush.document.blocks import Block
from pagerush.document.geometry import Box, grown, holds_centre, shared_height, whole_pixels
from pagerush.ink.lettering import Lettering, Line
from pagerush.pages import DEFAULT_DPI
from pagerush.reading.checks.accounting import LINE_LETTERS, box_of, ink_of
from pagerush.reading.crops import element_query, passage_query
from pagerush.reading.queries import TILE, Query, room_in

# In heights of a line's letters.
ACROSS, _DOWN = 1.5, 3  # the widest gaps within a zone. The first is wider than the spaces of justified prose.
_CELL_GAP = 2.5  # between two cells of a row
_PARAGRAPH_GAP = 1.35  # times the usual step from line to line
_RIM = 0.3  # around the lines, for their accents and stops
_SMALL_ACROSS = 4  # between scraps, such as a label and its value

_MOST_ROWS = 10  # that are read as one paragraph. More are read as a page, which gives their structure.
TABLE_ROWS = 3  # the fewest that a table has
_BAND_ROWS = 15  # of a long table, which are read at once
_MOST_ZONES = 32  # the largest, which bounds the time that merging takes
# Pixels in the height of the letters that the model sees: as in 10 points at the default resolution, and enlarged.
_USUAL_HEIGHT, _BEST_HEIGHT = 14, 19
_WIDEST = 2 * TILE - 70  # that two tiles hold with their margins
_LETTERS_IN_A_TILE = 400  # that take as long to write as a tile takes to encode


@dataclass(frozen=True)
class Zone:
    lines: list[Line]
    task: str
    block: Block | None = None  # whose reading it is to replace

    @property
    def box(self) -> Box:
        return whole_pixels(grown(box_of(self.lines), _RIM * self.height))

    @property
    def height(self) -> float:
        return median(line.height for line in self.lines)


def gathered(lines: Sequence[Line]) -> list[list[Line]]:
    """Neighbours, largest first."""
    near = _linked([[line] for line in lines], ACROSS, _DOWN)
    scraps = _linked([group for group in near if ink_of(group) < LINE_LETTERS], _SMALL_ACROSS, _DOWN)
    return sorted([group for group in near if ink_of(group) >= LINE_LETTERS] + scraps, key=ink_of, reverse=True)


def _linked(parts: Sequence[list[Line]], across: float, down: float) -> list[list[Line]]:
    if not parts:
        return []
    boxes, heights = np.array([box_of(part) for part in parts]), np.array([part[0].height for part in parts])
    gaps = np.maximum(boxes[:, None, :2], boxes[:, :2]) - np.minimum(boxes[:, None, 2:], boxes[:, 2:])
    x, y = np.moveaxis(gaps / np.minimum.outer(heights, heights)[..., None], 2, 0)
    labels = groups(len(parts), *np.nonzero(((x < 0) & (y <= down)) | ((y < 0) & (x <= across))))
    found: list[list[Line]] = [[] for _ in range(labels.max() + 1)]
    for part, label in zip(parts, labels, strict=True):
        found[label] += part
    return found


def zones_of(gatherings: Sequence[list[Line]], whole: Query, allowance: float) -> list[Zone]:
    """Makes a zone of each gathering, and merges those that are a table's columns or are cheaper to read as one."""
    zones = [Zone(lines, task_for(lines)) for lines in gatherings[:_MOST_ZONES]]
    while len(zones) > 1:
        costs = [cost(zone, whole) for zone in zones]
        savings = {
            (i, j): costs[i] + costs[j] - cost(Zone(zones[i].lines + zones[j].lines, "page"), whole)
            for i, j in combinations(range(len(zones)), 2)
            if sum(costs) > allowance or "page" in (zones[i].task, zones[j].task) or _are_columns(zones[i], zones[j])
        }
        if not savings or savings[pair := max(savings, key=savings.__getitem__)] <= 0:
            break
        zones[pair[0]] = Zone(zones[pair[0]].lines + zones.pop(pair[1]).lines, "page")
    return zones


def paragraphs_of(lines: Sequence[Line]) -> list[Zone]:
    """Cuts lines into zones of one paragraph each: at gaps and indents, and else where they are too many."""
    rows = rows_of(lines)
    boxes = [box_of(row) for row in rows]
    steps = [lower.bottom - upper.bottom for upper, lower in pairwise(boxes)]
    zones, start = [], 0
    while len(rows) - start > _MOST_ROWS:
        ends = range(start + _MOST_ROWS, start + 2, -1)
        breaks = (
            end
            for end in ends
            if steps[end - 1] > _PARAGRAPH_GAP * median(steps)
            or boxes[end].left - boxes[end - 1].left > lines[0].height
        )
        end = next(breaks, ends[0])
        zones.append(Zone([line for row in rows[start:end] for line in row], "text"))
        start = end
    return [*zones, Zone([line for row in rows[start:] for line in row], "text")]


def bands_of(lines: Sequence[Line]) -> list[Zone]:
    """Cuts a table that the model could not read whole into zones of a few rows."""
    rows = rows_of(lines)
    count = min(max(math.ceil(len(rows) / _BAND_ROWS), 2), len(rows) // TABLE_ROWS)
    ends = np.linspace(0, len(rows), count + 1).round().astype(int) if count > 1 else ()
    return [Zone([line for row in rows[start:end] for line in row], "table") for start, end in pairwise(ends)]


def rows_of(lines: Sequence[Line]) -> list[list[Line]]:
    rows: list[list[Line]] = []
    for line in sorted(lines, key=lambda line: line.box.top + line.box.bottom):
        if not rows or shared_height(rows[-1][-1].box, line.box) < line.height / 2:
            rows.append([])
        rows[-1].append(line)
    return [sorted(row) for row in rows]


def task_for(lines: Sequence[Line]) -> str:
    rows = rows_of(lines)
    in_cells = sum(any(b.box.left - a.box.right > _CELL_GAP * a.height for a, b in pairwise(row)) for row in rows)
    return "page" if len(rows) > _MOST_ROWS or in_cells >= TABLE_ROWS else "text"


def _are_columns(a: Zone, b: Zone) -> bool:
    rows = [len(rows_of(zone.lines)) for zone in (a, b)]
    level = shared_height(a.box, b.box) > 0.8 * max(a.box.height, b.box.height)
    return level and min(rows) >= TABLE_ROWS and min(ink_of(a.lines), ink_of(b.lines)) < min(rows) * LINE_LETTERS / 2


def cost(zone: Zone, whole: Query) -> float:
    """What reading the zone costs, in tiles."""
    return _framed(zone, whole).tiles + ink_of(zone.lines) / _LETTERS_IN_A_TILE


def _framed(zone: Zone, whole: Query) -> Query:
    box, page = zone.box, whole.page
    zoom = (_BEST_HEIGHT if zone.task == "text" else _USUAL_HEIGHT) / zone.height
    if zone.task == "text":
        zoom = max(min(zoom, _WIDEST / box.width), zoom * _USUAL_HEIGHT / _BEST_HEIGHT * 0.85)
    page = replace(page, dpi=DEFAULT_DPI / round(min(zoom, 3), 2))
    query = passage_query(page, box) if zone.task == "page" else element_query(page, box, zone.task)
    return replace(query, page=whole.page, turn=whole.turn, whitened=whole.whitened)


def query_for(zone: Zone, whole: Query, lettering: Lettering, read: Sequence[Line] = ()) -> Query:
    """The zone's query. Lines that have been `read`, and that reach into its picture, are painted out."""
    query = _framed(zone, whole)
    assert query.shown
    own = [line.box for line in zone.lines]
    others = (line.box for line in read if holds_centre(query.shown, line.box) and line.box not in own)
    hidden = tuple(box for box in others if not any(holds_centre(box, each) for each in own))
    return replace(query, hidden=hidden, room=room_in(lettering, query.shown) if whole.room else None)
