"""The rows and columns of a table whose place is known."""

import re
from bisect import bisect_left
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pagerush.document.geometry import Rect, grown
from pagerush.layout.tables.columns import (
    Divider,
    Span,
    find_columns,
    ruled_dividers,
    span_of,
    split_at,
    without_spacers,
)
from pagerush.layout.tables.phrases import Line, Phrase, em_of, extent, lines_of, within
from pagerush.layout.tables.rows import Row, RowFinder
from pagerush.layout.tables.rulings import Rulings, Segment, between, covered

_FULL_RULE = 0.9  # of the table's width
_HEADER_LINES = 5
_MOST_SLOTS = 20_000
_SHORTEST_RULE = 1.5  # ems
_REACH = 0.4  # ems by which a rule may stop short of the one that it meets
_GROUPED = 0.3  # of the bands: if so many hold several rows, the rules part groups
_EVEN = 0.85, 0.65  # of a band's rows that must be filled alike: with two columns, which agree by chance, and with more
_FIGURES = 0.6  # of a band's rows
_RUNS_ON = 0.3  # of the cells: if more begin in lower case, the lines are wrapped
_AMOUNT = re.compile(r"[$€£]|\d,\d{3}\b")


@dataclass(slots=True)
class Grid:
    box: Rect
    columns: list[Divider]  # between them, so one fewer than there are
    rows: list[Divider]
    spans: dict[Phrase, Span]  # the columns of each phrase
    header_rows: int  # as far as rules show; 0 if they do not
    em: float
    framed: bool  # rules run down both its sides

    @property
    def xs(self) -> list[float]:
        return [self.box.left, *(divider.at for divider in self.columns), self.box.right]

    @property
    def ys(self) -> list[float]:
        return [self.box.top, *(divider.at for divider in self.rows), self.box.bottom]

    @property
    def walled(self) -> bool:
        return _are_walls(self.columns)

    def row_of(self, phrase: Phrase) -> int:
        return bisect_left(self.rows, phrase.y, key=lambda divider: divider.at)


def read_grid(box: Rect, phrases: Sequence[Phrase], rulings: Rulings) -> Grid | None:
    """None if it is over the limit."""
    em = em_of(phrases)
    columns = find_columns(box, phrases, rulings.vertical)
    spans = _spans(phrases, columns)
    ruled = _row_rules(box, rulings.horizontal, columns, phrases, em)
    ruled = sorted(ruled + _under_bold_header(phrases, ruled), key=lambda divider: divider.at)
    groups: list[list[Phrase]] = [[] for _ in range(len(ruled) + 1)]
    for phrase in spans:
        groups[bisect_left(ruled, phrase.y, key=lambda divider: divider.at)].append(phrase)
    bands = [lines_of(group) for group in groups]
    header = _header_bands(box, ruled, bands)
    finder = RowFinder(bands[header:], spans, em)
    heads = [finder.split_header(band, _are_walls(columns)) for band in bands[:header]]
    body = _split_body(finder, bands[header:], columns)
    unruled = [_cut(above, below) for rows in heads + body for above, below in pairwise(rows)]
    rows = sorted(ruled + unruled, key=lambda divider: divider.at)
    if (len(rows) + 1) * (len(columns) + 1) > _MOST_SLOTS:
        return None
    sides = (between(rulings.vertical, x - em / 2, x + em / 2) for x in box[::2])
    framed = all(covered([rule for rule in side if rule.drawn], box.top, box.bottom) > _FULL_RULE for side in sides)
    return Grid(box, columns, rows, spans, sum(max(1, len(rows)) for rows in heads), em, framed)


def _are_walls(columns: Sequence[Divider]) -> bool:
    """Whether rules part most columns."""
    return sum(bool(divider.rules) for divider in columns) > len(columns) / 2


def _spans(phrases: Sequence[Phrase], columns: Sequence[Divider]) -> dict[Phrase, Span]:
    """A phrase that reaches into a column which its neighbour has keeps to its own."""
    spans = {}
    for line in lines_of(phrases):
        pieces = [piece for phrase in line for piece in split_at(columns, phrase, len(line) < 3)]
        homes = [bisect_left(columns, piece.x, key=lambda divider: divider.at) for piece in pieces]
        for piece, before, home, after in zip(
            pieces, [-1, *homes], homes, [*homes[1:], len(columns) + 1], strict=False
        ):
            first, last = span_of(piece, columns)
            spans[piece] = (
                (max(first, before + 1), min(last, after - 1))
                if before < home < after and first < last
                else (first, last)
            )
    return spans


def _row_rules(
    box: Rect, rules: Sequence[Segment], columns: Sequence[Divider], phrases: Sequence[Phrase], em: float
) -> list[Divider]:
    """Between ruled columns, a line parts rows only if it reaches from one to the next."""
    walls = [Divider(box.left), *(divider for divider in columns if divider.rules), Divider(box.right)]

    by_height = sorted(phrases, key=lambda phrase: phrase.y)

    def reaches(rule: Segment) -> bool:
        if not _are_walls(columns):
            near = within(by_height, Rect(box.left, rule.at - em, box.right, rule.at + em))
            return rule.end - rule.start > _SHORTEST_RULE * em and not any(_is_part_of(phrase, rule) for phrase in near)
        return sum(rule.start - _REACH * em <= wall.at <= rule.end + _REACH * em for wall in walls) >= 2

    dividers = ruled_dividers([rule for rule in rules if reaches(rule)], box.top, box.bottom, em)
    return without_spacers(dividers, box.top, box.bottom, [phrase.y for phrase in phrases], em)


def _is_part_of(phrase: Phrase, rule: Segment) -> bool:
    """Whether the rule is an underline, or the bar of a fraction."""
    margin = 0.2 * phrase.size
    left, top, right, bottom = grown(phrase.rect, margin)
    return left - margin < rule.start and rule.end < right + margin and top < rule.at < bottom


def _under_bold_header(phrases: Sequence[Phrase], ruled: Sequence[Divider]) -> list[Divider]:
    """Where no rule is under the header, a change of weight stands for one."""
    lines = lines_of(phrase for phrase in phrases if not ruled or phrase.y < ruled[0].at)
    count = next((index for index, line in enumerate(lines) if not all(phrase.bold for phrase in line)), 0)
    while (
        count > 1
        and len(lines[count - 1]) == 1
        and lines[count - 1][0].y - lines[count - 2][0].y > 1.5 * lines[0][0].size
    ):
        count -= 1  # the first section's name
    if not 0 < count <= _HEADER_LINES or len(lines) - count < 2 or max(map(len, lines[:count])) < 2:
        return []
    if ruled and len(lines) <= _HEADER_LINES:
        return []
    return [_cut(lines[:count], lines[count:])]


def _header_bands(box: Rect, ruled: Sequence[Divider], bands: Sequence[Sequence[Line]]) -> int:
    """How many bands lie above the header's rule: the first that crosses the table below several headings."""
    lines: list[Line] = []
    for count, (divider, band) in enumerate(zip(ruled, bands, strict=False), 1):
        lines += band
        if len(lines) > 2 * _HEADER_LINES or len(band) > _HEADER_LINES + 2 or _holds_data(band):
            return count - 1 if len(lines) - len(band) <= _HEADER_LINES else 0
        if not divider.rules or (covered(divider.rules, box.left, box.right) > _FULL_RULE and sum(map(len, lines)) > 1):
            return count
    return 0


def _holds_data(band: Sequence[Line]) -> bool:
    """Whether two lines have figures beside a label, or one has figures that are not years or ordinals."""
    figures = [[p.text for p in line[1:] if p.is_value and p.text[0] != "("] for line in band]
    return sum(map(bool, figures)) > 1 or any(sum(bool(_AMOUNT.search(text)) for text in line) > 1 for line in figures)


def _split_body(finder: RowFinder, bands: Sequence[Sequence[Line]], columns: Sequence[Divider]) -> list[list[Row]]:
    """The rows of each band. Where rules part the rows, a band is split only on strong evidence."""
    split = [finder.split(band) for band in bands]
    walled = _are_walls(columns)
    written = [rows for rows in split if rows]
    if len(written) == 1 and (not walled or finder.are_labels(written[0])):
        return split
    several = [_are_rows(finder, rows, len(columns) + 1) for rows in split]
    tall = sum(len(rows) > 1 for rows in split)
    grouped = sum(several) >= max(_GROUPED * len(written), tall / 2)
    long = len(written) <= 2 and max(map(len, split), default=0) > 2
    if grouped and (not walled or long or any(_are_figures(rows, 2) for rows in split)):
        return split
    least = 3 if walled else 2  # a cell with rules all round may well hold two lines
    return [rows if _are_figures(rows, least) else [list(band)] for rows, band in zip(split, bands, strict=True)]


def _are_rows(finder: RowFinder, rows: Sequence[Row], width: int) -> bool:
    """Whether the lines of a band are evenly filled, as those of cells that wrap each by itself are not."""
    counts = [len(finder.filled(row)) for row in rows]
    even = sum(count >= max(2, max(counts) - 1) for count in counts)
    starts = [phrase.text[0].islower() for row in rows for phrase in row[0]]
    runs_on = bool(rows) and not any(starts[: len(rows[0][0])]) and sum(starts) > _RUNS_ON * len(starts)
    return _are_figures(rows, 2) or (not runs_on and even >= max(2, _EVEN[width > 2] * len(rows)))


def _are_figures(rows: Sequence[Row], least: int) -> bool:
    """Whether at least so many rows, and most, have a number and something beside it."""
    cells = [[phrase for line in row for phrase in line] for row in rows]
    figures = sum(len(row) > 1 and any(phrase.is_value for phrase in row) for row in cells)
    return figures >= max(least, _FIGURES * len(rows))


def _cut(above: Row, below: Row) -> Divider:
    upper, lower = above[-1], below[0]
    last, first = max(phrase.y for phrase in upper), min(phrase.y for phrase in lower)
    return Divider(min(max((extent(upper).bottom + extent(lower).top) / 2, last + 0.01), first - 0.01))
