"""Where a table's columns part: at vertical rules, and in the gutters of white space. Distances are in ems."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise, takewhile
from operator import attrgetter
from typing import NamedTuple

from pagerush.document.geometry import Rect
from pagerush.layout.tables.phrases import Phrase, TextLine, are_parted, em_of, is_grouped
from pagerush.layout.tables.rulings import Segment, collinear, covered
from pagerush.layout.tables.thresholds import GUTTER, MOST, SIDE_BY_SIDE, SOME

THINNEST_SPACE = 0.15
_OVERHANG = 0.15  # a phrase may reach this far over a divider without spanning it
_EXACT = 0.1  # edges that differ by less were set flush
_WIDE_TABLE = 4  # columns
MOST_COLUMNS = 100  # that only white space parts

Span = tuple[int, int]
"""The first and the last of some columns or rows."""
Extents = Mapping[int, tuple[float, float]]
"""The left and right of the text in each column that has any."""
AT = attrgetter("at")


class Divider(NamedTuple):
    """What parts two columns or two rows: the `rules` along it, or white space if there are none."""

    at: float
    rules: Sequence[Segment] = ()

    def passes(self, place: float) -> bool:
        return any(rule.start <= place <= rule.end for rule in self.rules)


class _Gutter(NamedTuple):
    at: float
    crossings: int  # phrases that run over it


def ruled_dividers(rules: Sequence[Segment], low: float, high: float, em: float) -> list[Divider]:
    """Those that lie inside the range, and not along its ends."""
    inner = [rule for rule in rules if low + GUTTER * em < rule.at < high - GUTTER * em]
    return [Divider((group[0].at + group[-1].at) / 2, group) for group in collinear(inner, GUTTER * em)]


def find_columns(box: Rect, lines: Sequence[TextLine], verticals: Sequence[Segment]) -> list[Divider]:
    phrases = [phrase for line in lines for phrase in line]
    em = em_of(phrases)
    ruled = [each for each in ruled_dividers(verticals, box.left, box.right, em) if _parts_columns(each, box, em)]
    ruled = [each for each in ruled if any(rule.drawn for rule in each.rules) or not _is_crossed(each, phrases, em)]
    ruled = without_spacers(ruled, box.left, box.right, [phrase.x for phrase in phrases], em)
    places = [divider.at for divider in ruled]
    gaps = [gap for gap in _gaps(lines, em) if not (places and holds(places, *gap))]
    found = _needed(_gutters(phrases, [line[0] for line in totals_of(lines)], em), gaps, em) if gaps else []
    unruled = [Divider(each.at) for each in found if not ruled or _parts_a_ruled_column(each.at, places, lines)]
    return sorted(ruled + unruled, key=AT)


def without_spacers(
    dividers: Sequence[Divider], low: float, high: float, texts: Sequence[float], em: float
) -> list[Divider]:
    """An empty column or row of less than an em only sets its neighbours apart. `texts` are the phrases' centres."""
    places, kept = sorted(texts), [Divider(low)]
    for divider in dividers:
        last = kept[-1]
        if divider.at - last.at < em and not holds(places, last.at, divider.at):
            kept[-1] = Divider((last.at + divider.at) / 2, [*last.rules, *divider.rules])
        else:
            kept.append(divider)
    return kept[1:-1] if high - kept[-1].at < em and not holds(places, kept[-1].at, high) else kept[1:]


def span_of(phrase: Phrase, dividers: Sequence[Divider]) -> Span:
    """Text that overflows a ruled cell stays in that cell."""
    margin = min(_OVERHANG * phrase.size, phrase.x - phrase.left)
    first = bisect_left(dividers, phrase.left + margin, key=AT)
    last = bisect_left(dividers, phrase.right - margin, first, key=AT)
    if first < last and any(divider.passes(phrase.y) for divider in dividers[first:last]):
        first = last = bisect_left(dividers, min(phrase.x, phrase.left + 2 * phrase.size), key=AT)
    return first, last


def text_extents(spans: Iterable[tuple[Phrase, Span]]) -> dict[int, tuple[float, float]]:
    """The left and right of the text in each column that has any, from the left. Spanning phrases do not count."""
    columns = defaultdict(list)
    for phrase, (first, last) in spans:
        if first == last:
            columns[first].append(phrase)
    return {n: (min([p.left for p in own]), max([p.right for p in own])) for n, own in sorted(columns.items())}


def split_at(dividers: Sequence[Divider], phrase: Phrase, extents: Extents, may_span: bool) -> list[Phrase]:
    """Parts the texts of cells that come so close that they were taken for one phrase.

    A phrase that `may_span` its columns is parted only at spaces that are too wide for words.
    """
    words, em, (first, last) = phrase.words, phrase.size, span_of(phrase, dividers)
    if first == last or phrase.leader:
        return [phrase]
    spaces = [(n, a.box.right, b.box.left) for n, (a, b) in enumerate(pairwise(words), 1) if not is_grouped(a, b)]
    cuts, own = set[int](), [extents.get(column) for column in range(first, last + 1)]
    for (at, _), (before, after) in zip(dividers[first:last], pairwise(own), strict=True):
        low, high = min(at - em, before[1] if before else at), max(at + em, after[0] if after else at)
        near = [
            (round((end - start) / em, 1), -abs(start + end - 2 * at), n)
            for n, start, end in spaces
            if start <= high and end >= low
        ]
        width, _, index = max(near, default=(0, 0, 0))
        if width > THINNEST_SPACE:
            cuts.add(index)
    pieces = pieces_at(phrase, cuts)
    are_cells = not may_span and len(cuts) == last - first and _are_flush(pieces, own)
    if not (phrase.is_value or (are_cells and not any(a.text.endswith(("&", "/")) for a in pieces[:-1]))):
        pieces = pieces_at(phrase, [index for index in cuts if are_parted(words[index - 1], words[index])])
    columns = {bisect_left(dividers, piece.x, key=AT) for piece in pieces}
    return pieces if len(columns) == len(pieces) else [phrase]


def pieces_at(phrase: Phrase, cuts: Iterable[int]) -> list[Phrase]:
    ends = [0, *sorted(cuts), len(phrase.words)]
    return [Phrase.of(phrase.words[start:end], phrase.position) for start, end in pairwise(ends)]


def _are_flush(pieces: Sequence[Phrase], extents: Sequence[tuple[float, float] | None]) -> bool:
    """Whether they are all flush left, flush right or centred in their columns, as no text that spans them would be."""
    if not (known := [extent for extent in extents if extent]) or len(known) < len(pieces):
        return False
    reach = _EXACT * pieces[0].size
    misses = [
        (p.left - left, p.right - right, p.x - (left + right) / 2)
        for p, (left, right) in zip(pieces, known, strict=True)
    ]
    flush = [[abs(miss) < reach for miss in own] for own in misses]
    return all(map(any, flush)) and (any(flush[0][1:]) or flush[-1][0] or flush[-1][2])


def _parts_columns(divider: Divider, box: Rect, em: float) -> bool:
    """The sides of a few shaded cells do not. Those of every other row, which cover half the height, do."""
    share = covered(divider.rules, box.top, box.bottom)
    return share * box.height > em if any(rule.drawn for rule in divider.rules) else share > SOME


def _is_crossed(divider: Divider, phrases: Sequence[Phrase], em: float) -> bool:
    """Whether values lie across it, as "$ 120" does across the edge of the shaded cell that holds its sign."""
    margin = _OVERHANG * em
    return sum(p.is_value and p.left + margin < divider.at < p.right - margin for p in phrases) > 0


def holds(places: Sequence[float], left: float, right: float) -> int:
    return bisect_right(places, right + 1) - bisect_left(places, left - 1)


def _gaps(lines: Sequence[TextLine], em: float) -> list[tuple[float, float]]:
    """The spaces between neighbours. Cells that are centred in their row are neighbours half a line apart."""
    gaps = []
    for line, below in pairwise([*lines, []]):
        if below and below[0].y - line[0].y < SIDE_BY_SIDE * em:
            line = sorted(line + below, key=attrgetter("left"))
        rights = accumulate([phrase.right for phrase in line], max)
        gaps += [(right, after.left) for right, after in zip(rights, line[1:], strict=False) if after.left > right]
    return gaps


def totals_of(lines: Sequence[TextLine]) -> list[TextLine]:
    """The lines of a label and an amount that end a wider table. Those labels keep to no column."""
    if max(map(len, lines)) < _WIDE_TABLE:
        return []
    return list(takewhile(lambda line: len(line) == 2 and line[1].is_value and not line[0].is_value, reversed(lines)))


def _gutters(phrases: Sequence[Phrase], free: Sequence[Phrase], em: float) -> list[_Gutter]:
    """The local minima of the number of phrases that a vertical line would cross. The `free` ones may cross it."""
    margin = _OVERHANG * em
    events = sorted([(p.left - margin, 1) for p in phrases] + [(p.right + margin, -1) for p in phrases])
    depths = accumulate(step for _, step in events)
    found = [
        _Gutter(at := (left + right) / 2, depth - sum(p.left - margin < at < p.right + margin for p in free))
        for ((left, before), (right, after)), depth in zip(pairwise(events), depths, strict=False)
        if before < 0 < after
    ]
    return sorted(found, key=lambda gutter: (gutter.crossings, gutter.at))[: 2 * MOST_COLUMNS]


def _needed(gutters: Sequence[_Gutter], gaps: Sequence[tuple[float, float]], em: float) -> list[_Gutter]:
    """The fewest gutters that keep neighbours apart. The most crossed are given up first, then the rightmost.

    So a heading that is set flush left over numbers flush right does not get a column of its own.
    """
    kept = sorted(gutters)
    places = [gutter.at for gutter in kept]
    held = [(bisect_left(places, left), bisect_right(places, right), right - left) for left, right in gaps]
    counts = [last - first for first, last, _ in held]
    through: dict[_Gutter, list[int]] = {gutter: [] for gutter in kept}
    for index, (first, last, _) in enumerate(held):
        for gutter in kept[first:last]:
            through[gutter].append(index)
    for gutter in reversed(gutters):
        alone = [held[index][2] for index in through[gutter] if counts[index] == 1]
        if gutter.crossings:
            needed = len(alone) >= 2 and len(through[gutter]) > gutter.crossings and len(alone) > gutter.crossings / 2
        else:
            needed = len(alone) > 2 or max(alone, default=0) >= GUTTER * em
        if not needed:
            kept.remove(gutter)
            for index in through[gutter]:
                counts[index] -= 1
    return kept


def _parts_a_ruled_column(at: float, ruled: Sequence[float], lines: Sequence[TextLine]) -> bool:
    """Where some columns are ruled, a gutter must have text on both sides in most lines, and not a list's numbers."""
    index = bisect_left(ruled, at)
    left, right = [-float("inf"), *ruled, float("inf")][index : index + 2]
    cells = [inside for line in lines if (inside := [phrase for phrase in line if left < phrase.x < right])]
    parted = [cell for cell in cells if cell[0].right < at < cell[-1].left]
    markers = sum(len(cell[0].text) <= 3 and cell[0].text[-1] in ".)-–*o" and not cell[-1].is_value for cell in parted)
    figures = len(parted) > 1 and all(phrase.is_value for cell in parted for phrase in cell)
    return (figures or len(parted) >= max(3, MOST * len(cells))) and markers < len(parted) / 2
