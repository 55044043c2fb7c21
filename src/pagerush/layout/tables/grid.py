"""The rows and columns of a table whose place is known."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from pagerush.document.geometry import Rect
from pagerush.document.words import CURRENCY_SIGNS
from pagerush.layout.tables.columns import (
    AT,
    Divider,
    Span,
    find_columns,
    ruled_dividers,
    span_of,
    split_at,
    without_spacers,
)
from pagerush.layout.tables.phrases import Phrase, TextLine, em_of, extent, within
from pagerush.layout.tables.rows import Row, RowFinder
from pagerush.layout.tables.rulings import Rulings, Segment, between, covered
from pagerush.layout.tables.thresholds import FLUSH, LEADING, MOST, SOME, WHOLE
from pagerush.layout.text.lines import rows_of

_HEADER_LINES = 5  # at most, in one band
_MOST_SLOTS = 20_000  # rows times columns
_REACH = 0.4  # ems by which a rule may stop short of the one that it meets
_EVEN = 0.85, 0.65  # of a band's rows that must be filled alike: with two columns, which agree by chance, and with more
_AMOUNT = re.compile(rf"[{CURRENCY_SIGNS}]|\d,\d{{3}}\b")


@dataclass(slots=True)
class Grid:
    box: Rect
    columns: list[Divider]  # between them, so one fewer than there are
    rows: list[Divider]
    spans: dict[Phrase, Span]  # the columns of each phrase
    header_rows: int  # as far as rules show; 0 if they do not
    em: float
    framed: bool  # rules run down both its sides
    has_ruled_columns: bool  # most of them


def read_grid(box: Rect, phrases: Sequence[Phrase], rulings: Rulings) -> Grid | None:
    """None if it is over the limit."""
    em, lines = em_of(phrases), rows_of(phrases)
    columns = find_columns(box, lines, rulings.vertical)
    spans = _spans(lines, columns)
    ruled_columns = sum(bool(divider.rules) for divider in columns) > len(columns) / 2
    ruled = _row_rules(box, rulings.horizontal, columns if ruled_columns else [], phrases, em)
    ruled = sorted(ruled + _under_bold_header(lines, ruled), key=AT)
    groups: list[list[Phrase]] = [[] for _ in range(len(ruled) + 1)]
    for phrase in spans:
        groups[bisect_left(ruled, phrase.y, key=AT)].append(phrase)
    bands = [rows_of(group) for group in groups]
    header = _header_bands(box, ruled, bands)
    finder = RowFinder(bands[header:], spans, em)
    heads = [finder.split_header(band, ruled_columns) for band in bands[:header]]
    body = _split_body(finder, bands[header:], len(columns) + 1, ruled_columns)
    unruled = [_cut(above[-1], below[0]) for rows in heads + body for above, below in pairwise(rows)]
    rows = sorted(ruled + unruled, key=AT)
    if (len(rows) + 1) * (len(columns) + 1) > _MOST_SLOTS:
        return None
    sides = (between(rulings.vertical, x - em / 2, x + em / 2) for x in box[::2])
    framed = all(covered([rule for rule in side if rule.drawn], box.top, box.bottom) > WHOLE for side in sides)
    return Grid(box, columns, rows, spans, sum(max(1, len(rows)) for rows in heads), em, framed, ruled_columns)


def _spans(lines: Sequence[TextLine], columns: Sequence[Divider]) -> dict[Phrase, Span]:
    """A phrase that reaches into its neighbour's column keeps to its own."""
    spans = {}
    for line in lines:
        own = {phrase: span_of(phrase, columns) for phrase in line}
        if any(first < last for first, last in own.values()):
            pieces = [piece for phrase in line for piece in split_at(columns, phrase, len(line) < 3)]
            homes = [-1, *(bisect_left(columns, piece.x, key=AT) for piece in pieces), len(columns) + 1]
            own = {piece: span_of(piece, columns) for piece in pieces}
            for piece, before, home, after in zip(pieces, homes, homes[1:], homes[2:], strict=False):
                if before < home < after:
                    own[piece] = max(own[piece][0], before + 1), min(own[piece][1], after - 1)
        spans.update(own)
    return spans


def _row_rules(
    box: Rect, rules: Sequence[Segment], columns: Sequence[Divider], phrases: Sequence[Phrase], em: float
) -> list[Divider]:
    """The rulings that part rows. Given ruled `columns`, they must reach from one ruling to the next."""
    if columns:
        sides = [box.left, *(divider.at for divider in columns if divider.rules), box.right]
        rules = [
            r for r in rules if bisect_right(sides, r.end + _REACH * em) - bisect_left(sides, r.start - _REACH * em) > 1
        ]
    else:
        by_height = sorted(phrases, key=lambda phrase: phrase.y)
        rules = [rule for rule in rules if rule.end - rule.start > em and not _is_underline(rule, by_height, em)]
    dividers = ruled_dividers(rules, box.top, box.bottom, em)
    return without_spacers(dividers, box.top, box.bottom, [phrase.y for phrase in phrases], em)


def _is_underline(rule: Segment, phrases: Sequence[Phrase], em: float) -> bool:
    """Whether it lies within a phrase, as the bar of a fraction also does."""
    near = within(phrases, Rect(rule.start - em, rule.at - em, rule.end + em, rule.at + em))
    margin = FLUSH * em
    level = (phrase for phrase in near if phrase.top - margin < rule.at < phrase.bottom + margin)
    return any(phrase.left - 2 * margin < rule.start and rule.end < phrase.right + 2 * margin for phrase in level)


def _under_bold_header(lines: Sequence[TextLine], ruled: Sequence[Divider]) -> list[Divider]:
    """Where no ruling is under the header, the change from bold to regular type stands for one."""
    lines = [line for line in lines if not ruled or line[0].y < ruled[0].at]
    count = next((index for index, line in enumerate(lines) if not all(phrase.bold for phrase in line)), 0)
    while (
        count > 1
        and len(lines[count - 1]) == 1
        and lines[count - 1][0].y - lines[count - 2][0].y > LEADING * lines[0][0].size
    ):
        count -= 1  # the first section's name
    enough = len(lines) > (_HEADER_LINES if ruled else count + 1)
    headed = 0 < count <= _HEADER_LINES and max(map(len, lines[:count])) > 1
    return [_cut(lines[count - 1], lines[count])] if enough and headed else []


def _header_bands(box: Rect, ruled: Sequence[Divider], bands: Sequence[Sequence[TextLine]]) -> int:
    """How many bands lie above the header's rule: the first that crosses the table below several headings."""
    lines: list[TextLine] = []
    for count, (divider, band) in enumerate(zip(ruled, bands, strict=False), 1):
        lines += band
        if len(lines) > 2 * _HEADER_LINES or len(band) > _HEADER_LINES + 2 or _holds_data(band):
            return count - 1 if len(lines) - len(band) <= _HEADER_LINES else 0
        if not divider.rules or (covered(divider.rules, box.left, box.right) > WHOLE and sum(map(len, lines)) > 1):
            return count
    return 0


def _holds_data(band: Sequence[TextLine]) -> bool:
    """Whether two lines have figures beside a label, or one has figures that are not years or ordinals."""
    figures = [[p.text for p in line[1:] if p.is_value and p.text[0] != "("] for line in band]
    return sum(map(bool, figures)) > 1 or any(sum(bool(_AMOUNT.search(text)) for text in line) > 1 for line in figures)


def _split_body(finder: RowFinder, bands: Sequence[Sequence[TextLine]], width: int, ruled: bool) -> list[list[Row]]:
    """The rows of each band. Where rules part the rows, a band is split only on strong evidence.

    `ruled` is whether they part most columns too.
    """
    split = [finder.split(band) for band in bands]
    written, tall = [rows for rows in split if rows], [rows for rows in split if len(rows) > 1]
    if len(written) == 1 and (not ruled or finder.are_labels(written[0])):
        return split
    several = sum(_are_rows(finder, rows, width) for rows in tall)
    grouped = several >= max(SOME * len(written), len(tall) / 2)  # the rulings part groups of rows
    long = len(written) <= 2 and max(map(len, split), default=0) > 2
    if grouped and (not ruled or long or any(_are_figures(rows, 2) for rows in tall)):
        return split
    least = 3 if ruled else 2  # a cell with rules all round may well hold two lines
    return [
        rows if len(rows) < 2 or _are_figures(rows, least) else [list(band)]
        for rows, band in zip(split, bands, strict=True)
    ]


def _are_rows(finder: RowFinder, rows: Sequence[Row], width: int) -> bool:
    """Whether the lines of a band are evenly filled, as those of cells that wrap each by itself are not."""
    counts = [len(finder.filled(row)) for row in rows]
    even = sum(count >= max(2, max(counts) - 1) for count in counts)
    starts = [phrase.text[0].islower() for row in rows for phrase in row[0]]
    runs_on = not any(starts[: len(rows[0][0])]) and sum(starts) > SOME * len(starts)
    return _are_figures(rows, 2) or (not runs_on and even >= max(2, _EVEN[width > 2] * len(rows)))


def _are_figures(rows: Sequence[Row], least: int) -> bool:
    """Whether at least so many rows, and most, have a number and something beside it."""
    cells = [[phrase for line in row for phrase in line] for row in rows]
    figures = sum(len(row) > 1 and any(phrase.is_value for phrase in row) for row in cells)
    return figures >= max(least, MOST * len(rows))


def _cut(upper: TextLine, lower: TextLine) -> Divider:
    last, first = max(phrase.y for phrase in upper), min(phrase.y for phrase in lower)
    return Divider(min(max((extent(upper).bottom + extent(lower).top) / 2, last + 0.01), first - 0.01))
