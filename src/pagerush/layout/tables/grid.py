"""The rows and columns of a table whose place is known."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby, pairwise
from typing import Literal, NamedTuple

from pagerush.document.geometry import Rect
from pagerush.layout.tables.columns import (
    AT,
    Divider,
    Span,
    find_columns,
    ruled_dividers,
    span_of,
    split_at,
    text_extents,
    totals_of,
    without_spacers,
)
from pagerush.layout.tables.header import header_lines, is_datum
from pagerush.layout.tables.narrow_gutters import narrow_gutters
from pagerush.layout.tables.phrases import Phrase, TextLine, em_of, extent, within
from pagerush.layout.tables.rows import Row, RowFinder
from pagerush.layout.tables.rulings import Rulings, Segment, between, covered
from pagerush.layout.tables.signs import with_signs_joined
from pagerush.layout.tables.thresholds import FLUSH, LEADING, MOST, SIDE_BY_SIDE, SOME, WHOLE
from pagerush.layout.text.lines import rows_of

_MOST_SLOTS = 20_000  # rows times columns
_REACH = 0.4  # ems by which a rule may stop short of the one that it meets
_EVEN = 0.85, 0.65  # of a band's rows that must be filled alike: with two columns, which agree by chance, and with more

Columns = Literal["rulings and gutters", "narrow gutters", "gutters alone"]
Rows = Literal["rulings and spacing", "spacing", "values", "rulings", "lines"]


class Reading(NamedTuple):
    """What parts the columns, and what parts the rows."""

    columns: Columns = "rulings and gutters"
    rows: Rows = "rulings and spacing"

    @property
    def changes(self) -> int:
        """In how many ways it differs from the usual reading."""
        return sum(way != usual for way, usual in zip(self, Reading(), strict=True))

    def __str__(self) -> str:
        changed = (f"{name} by {way}" for name, way in self._asdict().items() if way != self._field_defaults[name])
        return " and ".join(changed)


@dataclass(slots=True)
class Grid:
    box: Rect
    columns: list[Divider]  # between them, so one fewer than there are
    rows: list[Divider]
    spans: dict[Phrase, Span]  # the columns of each phrase
    header_rows: int  # 0 if nothing shows a header
    em: float
    framed: bool  # rules run down both its sides
    has_ruled_columns: bool  # most of them
    reading: Reading


def read_grid(box: Rect, phrases: Sequence[Phrase], rulings: Rulings, reading: Reading) -> Grid | None:
    """None if it is over the limit."""
    em, lines = em_of(phrases), rows_of(phrases)
    columns = find_columns(box, lines, () if reading.columns == "gutters alone" else rulings.vertical)
    if reading.columns == "narrow gutters":
        lines, columns = narrow_gutters(lines, columns, em)
    lines, columns = with_signs_joined(lines, columns)
    lines, spans = _spans(lines, columns)
    ruled_columns = sum(bool(divider.rules) for divider in columns) > len(columns) / 2
    ruled = _row_rules(box, rulings.horizontal, columns if ruled_columns else [], phrases, em)
    count, under = header_lines(box, lines, spans, ruled), box.top
    if 0 < count < len(lines):
        between_them = [each for each in ruled if lines[count - 1][0].y < each.at < lines[count][0].y]
        under = (divider := between_them[0] if between_them else _cut(lines[count - 1], lines[count])).at
        ruled = ruled if between_them else sorted([*ruled, divider], key=AT)
    elif count:  # a form's header, over empty rows
        under = next((each.at for each in ruled if each.at > lines[-1][0].y), under)
    groups: list[list[Phrase]] = [[] for _ in range(len(ruled) + 1)]
    for phrase in spans:
        groups[bisect_left(ruled, phrase.y, key=AT)].append(phrase)
    bands = [rows_of(group) for group in groups]
    header = bisect_right(ruled, under, key=AT)
    finder = RowFinder(bands[header:], spans, em)
    heads = [finder.split_header(band, ruled_columns) for band in bands[:header]]
    body = _split_body(finder, bands[header:], len(columns) + 1, ruled_columns, reading.rows)
    unruled = [cut for rows in heads + body for cut in _cuts(finder, rows, em)]
    is_boxed = any(rule.drawn for divider in columns for rule in divider.rules)
    rows = sorted((ruled if is_boxed else _without_blank_rows(ruled, bands)) + unruled, key=AT)
    if (len(rows) + 1) * (len(columns) + 1) > _MOST_SLOTS:
        return None
    sides = (between(rulings.vertical, x - em / 2, x + em / 2) for x in box[::2])
    framed = all(covered([rule for rule in side if rule.drawn], box.top, box.bottom) > WHOLE for side in sides)
    header_rows = bisect_right(rows, under, key=AT)
    return Grid(box, columns, rows, spans, header_rows, em, framed, ruled_columns, reading)


def _without_blank_rows(ruled: Sequence[Divider], bands: Sequence[Sequence[TextLine]]) -> list[Divider]:
    """A stripe or a ruled band with nothing in it only sets rows apart, where no cells are drawn in it."""
    kept: list[Divider] = []
    for divider, band in zip(ruled, bands, strict=False):
        if band:
            kept.append(divider)
        elif kept:
            kept[-1] = Divider(kept[-1].at, [*kept[-1].rules, *divider.rules])
    return kept if bands[-1] else kept[:-1]


def _spans(lines: Sequence[TextLine], columns: Sequence[Divider]) -> tuple[list[TextLine], dict[Phrase, Span]]:
    """The lines with their phrases parted among the columns. One that reaches into its neighbour's keeps to its own."""
    parted, spans = [], {}
    extents = cache(lambda: text_extents((phrase, span_of(phrase, columns)) for line in lines for phrase in line))
    totals = len(lines) - len(totals_of(lines))  # where they begin. Their labels keep to no column.
    for index, line in enumerate(lines):
        below = lines[index + 1 : index + 3]  # a heading in the first column may stand between two lines of headings
        own = {phrase: span_of(phrase, columns) for phrase in line}
        if any(first < last for first, last in own.values()):
            may_span = [_may_span(phrase, line, below) or (index >= totals and not phrase.is_value) for phrase in line]
            pieces = [
                each for p, may in zip(line, may_span, strict=True) for each in split_at(columns, p, extents(), may)
            ]
            homes = [-1, *(bisect_left(columns, piece.x, key=AT) for piece in pieces), len(columns) + 1]
            own = {piece: span_of(piece, columns) for piece in pieces}
            for piece, before, home, after in zip(pieces, homes, homes[1:], homes[2:], strict=False):
                if before < home < after:
                    own[piece] = max(own[piece][0], before + 1), min(own[piece][1], after - 1)
        parted.append(list(own))
        spans.update(own)
    return parted, spans


def _may_span(phrase: Phrase, line: TextLine, below: Sequence[TextLine]) -> bool:
    """Whether it is a line's only words, or stands over several headings."""
    touched = ([other for other in own if other.left < phrase.right and other.right > phrase.left] for own in below)
    under = next(filter(None, touched), [])
    is_alone = len(line) == 1 and not any(map(str.isdigit, phrase.text[-4:]))
    return is_alone or (len(under) > 1 and not any(is_datum(other) for other in under))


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
    dividers, ys = ruled_dividers(rules, box.top, box.bottom, em), sorted(phrase.y for phrase in phrases)
    drawn = [divider for divider in dividers if any(rule.drawn for rule in divider.rules)]
    if len(drawn) > max(2, MOST * len(dividers)):
        dividers = [each for each in dividers if each in drawn or not _parts_close_lines(each.at, ys, em)]
    return without_spacers(dividers, box.top, box.bottom, ys, em)


def _parts_close_lines(at: float, ys: Sequence[float], em: float) -> bool:
    """Where rules part the rows, such an edge is that of a shade which was found only in part, as on a scan."""
    index = bisect_left(ys, at)
    return 0 < index < len(ys) and ys[index] - ys[index - 1] < LEADING * em


def _is_underline(rule: Segment, phrases: Sequence[Phrase], em: float) -> bool:
    """Whether it lies within a phrase, as the bar of a fraction also does."""
    near = within(phrases, Rect(rule.start - em, rule.at - em, rule.end + em, rule.at + em))
    margin = FLUSH * em
    level = (phrase for phrase in near if phrase.top - margin < rule.at < phrase.bottom + margin)
    return any(phrase.left - 2 * margin < rule.start and rule.end < phrase.right + 2 * margin for phrase in level)


def _split_body(
    finder: RowFinder, bands: Sequence[Sequence[TextLine]], width: int, ruled: bool, way: Rows
) -> list[list[Row]]:
    """The rows of each band. Where rules part the rows, a band is split only on strong evidence.

    `ruled` is whether they part most columns too.
    """
    if way == "values":
        return [finder.around_values(band) for band in bands]
    if way == "rulings" and len(bands) > 1:
        return [[list(band)] if band else [] for band in bands]
    if way == "lines":
        return [[[line] for line in band] for band in bands]
    split = [finder.split(band) for band in bands]
    if way == "spacing":
        return split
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


def _cuts(finder: RowFinder, rows: Sequence[Row], em: float) -> list[Divider]:
    """Between the rows. A line that lies half in each of two rows, in columns that they leave empty, is no row."""
    cuts = [_cut(above[-1], below[0]) for above, below in pairwise(rows)]
    index = 1
    while index < len(rows) - 1:
        above, row, below = rows[index - 1 : index + 2]
        steps = row[0][0].y - above[-1][0].y, below[0][0].y - row[-1][0].y
        if max(steps) < SIDE_BY_SIDE * em and finder.filled(row).isdisjoint(finder.filled(above + below)):
            cuts[index - 1] = cuts[index] = Divider(max(phrase.y for phrase in row[-1]) + 0.01)
            index += 1
        index += 1
    return [cut for cut, _ in groupby(cuts)]


def _cut(upper: TextLine, lower: TextLine) -> Divider:
    last, first = max(phrase.y for phrase in upper), min(phrase.y for phrase in lower)
    return Divider(min(max((extent(upper).bottom + extent(lower).top) / 2, last + 0.01), first - 0.01))
