"""The rows and columns of a table whose place is known."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from pagerush.layout.tables.columns import Divider, Span, find_columns, ruled_dividers, span_of, split_at
from pagerush.layout.tables.phrases import Line, Phrase, em_of, extent, lines_of
from pagerush.layout.tables.rows import Row, RowFinder
from pagerush.layout.tables.rulings import Rulings, Segment, covered
from pagerush.pages.layer import Rect

_FULL_RULE = 0.9  # of the table's width
_HEADER_LINES = 5
_MOST_SLOTS = 20_000


@dataclass(slots=True)
class Grid:
    box: Rect
    columns: list[Divider]  # between them, so one fewer than there are
    rows: list[Divider]
    spans: dict[Phrase, Span]  # the columns of each phrase
    header_rows: int  # as far as rules show; 0 if they do not
    em: float
    guesses: int

    @property
    def xs(self) -> list[float]:
        return [self.box[0], *(divider.at for divider in self.columns), self.box[2]]

    @property
    def ys(self) -> list[float]:
        return [self.box[1], *(divider.at for divider in self.rows), self.box[3]]

    def row_of(self, phrase: Phrase) -> int:
        return bisect_left(self.rows, phrase.y, key=lambda divider: divider.at)


def read_grid(box: Rect, phrases: Sequence[Phrase], rulings: Rulings) -> Grid | None:
    em = em_of(phrases)
    columns = find_columns(box, phrases, rulings.vertical)
    spans = {piece: span_of(piece, columns) for phrase in phrases for piece in split_at(columns, phrase)}
    ruled = _row_rules(box, rulings.horizontal, columns, em)
    groups: list[list[Phrase]] = [[] for _ in range(len(ruled) + 1)]
    for phrase in spans:
        groups[bisect_left(ruled, phrase.y, key=lambda divider: divider.at)].append(phrase)
    bands = [lines_of(group) for group in groups]
    header = _header_bands(box, ruled, bands)
    finder = RowFinder(bands[header:], spans, em)
    heads = [_split_header(finder, band, columns) for band in bands[:header]]
    body = _split_body(finder, bands[header:], columns, spans)
    unruled = [_cut(above, below) for rows in heads + body for above, below in pairwise(rows)]
    rows = sorted(ruled + unruled, key=lambda divider: divider.at)
    if (len(rows) + 1) * (len(columns) + 1) > _MOST_SLOTS:
        return None
    guesses = finder.guesses if unruled else 0
    return Grid(box, columns, rows, spans, sum(max(1, len(rows)) for rows in heads), em, guesses)


def _row_rules(box: Rect, rules: Sequence[Segment], columns: Sequence[Divider], em: float) -> list[Divider]:
    """Between ruled columns, a line parts rows only if it reaches from one to the next."""
    walls = [Divider(box[0]), *(divider for divider in columns if divider.rules), Divider(box[2])]

    def reaches(rule: Segment) -> bool:
        if len(walls) == 2:
            return rule.end - rule.start > 1.5 * em
        return sum(rule.start - 0.4 * em <= wall.at <= rule.end + 0.4 * em for wall in walls) >= 2

    return ruled_dividers([rule for rule in rules if reaches(rule)], box[1], box[3], em)


def _header_bands(box: Rect, ruled: Sequence[Divider], bands: Sequence[Sequence[Line]]) -> int:
    """How many bands lie above the header's rule: the first that crosses the table below several headings."""
    lines: list[Line] = []
    for count, (divider, band) in enumerate(zip(ruled, bands, strict=False), 1):
        lines += band
        if len(lines) > 2 * _HEADER_LINES or len(band) > _HEADER_LINES + 2 or _holds_data(band):
            return 0 if count == 1 or len(band) > 2 else count - 1
        if covered(divider.rules, box[0], box[2]) > _FULL_RULE and sum(map(len, lines)) > 1:
            return count
    return 0


def _holds_data(band: Sequence[Line]) -> bool:
    return sum(len(line) > 1 and any(p.is_value and p.text[0] != "(" for p in line[1:]) for line in band) > 1


def _split_header(finder: RowFinder, band: Sequence[Line], columns: Sequence[Divider]) -> list[Row]:
    return finder.split_header(band)


def _split_body(
    finder: RowFinder, bands: Sequence[Sequence[Line]], columns: Sequence[Divider], spans: Mapping[Phrase, Span]
) -> list[list[Row]]:
    """The rows of each band. Where rules part the rows, a band is split only on strong evidence."""
    split = [finder.split(band) for band in bands]
    walled = any(divider.rules for divider in columns)
    written = [rows for rows in split if rows]
    if len(written) <= 1 and not walled:
        return split
    several = [_are_rows(finder, rows, len(columns) + 1) for rows in split]
    tall = sum(len(rows) > 1 for rows in split)
    grouped = sum(several) >= max(0.3 * len(written), 0.5 * tall)
    if grouped and (not walled or len(written) <= 2 or any(_are_figures(rows, 2) for rows in split)):
        return split
    return [rows if _are_figures(rows, 3) else [list(band)] for rows, band in zip(split, bands, strict=True)]


def _are_rows(finder: RowFinder, rows: Sequence[Row], width: int) -> bool:
    """Whether the lines of a band are evenly filled, as those of cells that wrap each by itself are not."""
    counts = [len(finder.filled(row)) for row in rows]
    even = sum(count >= max(2, max(counts) - 1) for count in counts)
    return _are_figures(rows, 2) or even >= max(2, (0.85 if width == 2 else 0.65) * len(rows))


def _are_figures(rows: Sequence[Row], least: int) -> bool:
    """Whether at least so many rows, and most, have a number and something beside it."""
    cells = [[phrase for line in row for phrase in line] for row in rows]
    figures = sum(len(row) > 1 and any(phrase.is_value for phrase in row) for row in cells)
    return figures >= max(least, 0.6 * len(rows))


def _cut(above: Row, below: Row) -> Divider:
    upper, lower = above[-1], below[0]
    last, first = max(phrase.y for phrase in upper), min(phrase.y for phrase in lower)
    return Divider(min(max((extent(upper)[3] + extent(lower)[1]) / 2, last + 0.01), first - 0.01))
