"""Where a table's columns part: at vertical rules, and in the gutters of white space. Distances are in ems."""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from pagerush.document.geometry import Rect
from pagerush.layout.tables.phrases import OVERLAP, Line, Phrase, em_of, lines_of
from pagerush.layout.tables.rulings import Segment, collinear, covered

_DOUBLE_RULE = 0.6  # two rules this close are one, as no text fits between them
_NARROWEST_GUTTER = 0.3
_LONE_GAP = 0.8  # a gap that only one line has is a gutter if it is wider than justified text leaves
_OVERHANG = 0.15  # a phrase may reach this far over a divider without spanning it
_WORD_SPACE = 0.15, 0.37  # the narrowest and the widest that fonts have
_SPACER = 1.1  # not even a tick fits a narrower column
_SHADED_SIDES = 0.35  # of the table's height: where every other row is shaded, they make about half
_PARTED = 0.55  # of the lines in a ruled column
MOST_COLUMNS = 100  # that only white space parts

Span = tuple[int, int]
"""The first and the last of some columns or rows."""


class Divider(NamedTuple):
    """What parts two columns or two rows: the `rules` along it, or white space if there are none."""

    at: float
    rules: Sequence[Segment] = ()

    def passes(self, place: float) -> bool:
        return any(rule.start <= place <= rule.end for rule in self.rules)


class _Gutter(NamedTuple):
    left: float
    right: float
    crossings: int

    @property
    def at(self) -> float:
        return (self.left + self.right) / 2


def ruled_dividers(rules: Sequence[Segment], low: float, high: float, em: float) -> list[Divider]:
    """Those that lie inside the range, and not along its ends."""
    inner = [rule for rule in rules if low + _DOUBLE_RULE * em < rule.at < high - _DOUBLE_RULE * em]
    return [Divider((group[0].at + group[-1].at) / 2, group) for group in collinear(inner, _DOUBLE_RULE * em)]


def find_columns(box: Rect, phrases: Sequence[Phrase], verticals: Sequence[Segment]) -> list[Divider]:
    em = em_of(phrases)
    walls = [wall for wall in ruled_dividers(verticals, box.left, box.right, em) if _is_wall(wall, box, em)]
    ruled = without_spacers(walls, box.left, box.right, [p.x for p in phrases], _SPACER * em)
    lines = lines_of(phrases)
    places = [divider.at for divider in ruled]
    gaps = [gap for gap in _gaps(lines, em) if not _holds(places, *gap)]
    found = [Divider(gutter.at) for gutter in _needed(_gutters(phrases, em), gaps, em)]
    if ruled:
        found = [divider for divider in found if _parts_a_ruled_column(divider.at, places, lines)]
    return sorted(ruled + found, key=lambda divider: divider.at)


def without_spacers(
    dividers: Sequence[Divider], low: float, high: float, texts: Sequence[float], least: float
) -> list[Divider]:
    """An empty column or row that is narrower than `least` only sets its neighbours apart."""
    places, kept = sorted(texts), [Divider(low)]
    for divider in dividers:
        last = kept[-1]
        if divider.at - last.at < least and not _holds(places, last.at, divider.at):
            kept[-1] = Divider((last.at + divider.at) / 2, [*last.rules, *divider.rules])
        else:
            kept.append(divider)
    return kept[1:-1] if high - kept[-1].at < least and not _holds(places, kept[-1].at, high) else kept[1:]


def span_of(phrase: Phrase, dividers: Sequence[Divider]) -> Span:
    """Text that overflows a ruled cell stays in that cell."""
    margin = min(_OVERHANG * phrase.size, (phrase.right - phrase.left) / 2)
    first = bisect_left(dividers, phrase.left + margin, key=_at)
    last = max(first, bisect_left(dividers, phrase.right - margin, key=_at))
    if first < last and any(divider.passes(phrase.y) for divider in dividers[first:last]):
        first = last = bisect_left(dividers, min(phrase.x, phrase.left + 2 * phrase.size), key=_at)
    return first, last


def split_at(dividers: Sequence[Divider], phrase: Phrase, alone: bool) -> list[Phrase]:
    """Parts the texts of cells that come so close that they were taken for one phrase, maybe `alone` on its line."""
    first, last = span_of(phrase, dividers)
    if first == last or len(phrase.words) == 1 or phrase.leader:
        return [phrase]
    words, em = phrase.words, phrase.size
    spaces = [(before.box.right, after.box.left) for before, after in pairwise(words)]
    cuts = {}
    for at, _ in dividers[first:last]:
        near = [(end - start, n) for n, (start, end) in enumerate(spaces, 1) if start - em < at < end + em]
        width, index = max(near, default=(0, 0))
        if width > _WORD_SPACE[0] * em:
            cuts[index] = width / em
    if not (phrase.is_value or (len(cuts) == last - first > 1 and not alone)):
        cuts = {index: width for index, width in cuts.items() if width > _WORD_SPACE[1] and not words[0].monospace}
    pieces = [Phrase.of(words[start:end]) for start, end in pairwise([0, *sorted(cuts), len(words)])]
    columns = {bisect_left(dividers, piece.x, key=_at) for piece in pieces}
    return pieces if len(columns) == len(pieces) else [phrase]


def _is_wall(divider: Divider, box: Rect, em: float) -> bool:
    """The sides of a few highlighted cells are not."""
    share = covered(divider.rules, box.top, box.bottom)
    return share * box.height > em if any(rule.drawn for rule in divider.rules) else share > _SHADED_SIDES


def _at(divider: Divider) -> float:
    return divider.at


def _holds(places: Sequence[float], left: float, right: float) -> int:
    return bisect_right(places, right + 1) - bisect_left(places, left - 1)


def _gaps(lines: Sequence[Line], em: float) -> list[tuple[float, float]]:
    """The spaces between neighbours. Cells that are centred in their row are neighbours half a line apart."""
    gaps = []
    for index, line in enumerate(lines):
        near = [other for other in lines[index + 1 : index + 2] if other[0].y - line[0].y < OVERLAP * em]
        level = sorted([*line, *(near[0] if near else ())], key=lambda phrase: phrase.left)
        rights = accumulate((phrase.right for phrase in level), max)
        gaps += [(right, after.left) for right, after in zip(rights, level[1:], strict=False) if after.left > right]
    return gaps


def _gutters(phrases: Sequence[Phrase], em: float) -> list[_Gutter]:
    """The local minima of the number of phrases that a vertical line would cross."""
    margin = _NARROWEST_GUTTER * em / 2
    events = sorted([(p.left - margin, 1) for p in phrases] + [(p.right + margin, -1) for p in phrases])
    depths = accumulate(step for _, step in events)
    found = [
        _Gutter(left, right, depth)
        for ((left, before), (right, after)), depth in zip(pairwise(events), depths, strict=False)
        if before < 0 < after
    ]
    return sorted(found, key=lambda gutter: (gutter.crossings, gutter.left))[: 2 * MOST_COLUMNS]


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
            needed = len(alone) > 2 or max(alone, default=0) >= _LONE_GAP * em
        if not needed:
            kept.remove(gutter)
            for index in through[gutter]:
                counts[index] -= 1
    return kept


def _parts_a_ruled_column(at: float, ruled: Sequence[float], lines: Sequence[Line]) -> bool:
    """Where some columns are ruled, a gutter must have text on both sides in most lines, and not a list's numbers."""
    index = bisect_left(ruled, at)
    left, right = [-float("inf"), *ruled, float("inf")][index : index + 2]
    cells = [inside for line in lines if (inside := [phrase for phrase in line if left < phrase.x < right])]
    parted = [cell for cell in cells if cell[0].right < at < cell[-1].left]
    markers = sum(len(cell[0].text) <= 3 and cell[0].text[-1] in ".)-–*o" and not cell[-1].is_value for cell in parted)
    figures = len(parted) > 1 and all(phrase.is_value for cell in parted for phrase in cell)
    return (figures or len(parted) >= max(3, _PARTED * len(cells))) and markers < len(parted) / 2
