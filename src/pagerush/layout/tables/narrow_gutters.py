"""Columns that only a word's space parts. Distances are in ems."""

import math
from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise, takewhile

from pagerush.layout.tables.columns import AT, MOST_COLUMNS, THINNEST_SPACE, Divider, holds, pieces_at, totals_of
from pagerush.layout.tables.phrases import Phrase, Seam, TextLine, is_grouped
from pagerush.layout.tables.thresholds import GUTTER

_NEAR = 2.0  # from a narrow gutter to a shorter cell beside it
_CROSSED = 0.15  # of the lines: headings over several columns cross a gutter
_HEADER_LINES = 3  # that are searched for headings

_Gap = tuple[float, float]


def narrow_gutters(
    lines: Sequence[TextLine], columns: Sequence[Divider], em: float
) -> tuple[list[TextLine], list[Divider]]:
    """With the gutters that are only a word space wide, and the phrases cut at them.

    Such a gutter runs between the words of nearly every line, and in some line it is too wide to be a space,
    with a cell that begins or ends near it.
    """
    parted = [line for line in lines[: len(lines) - len(totals_of(lines))] if len(line) > 1 or line[0].seams]
    places = [divider.at for divider in columns]
    found = _headed(list(_gutters(parted, places, em))[:MOST_COLUMNS], places, parted)
    cut_lines = [
        [piece for phrase in line for piece in _cut_at(found, phrase)] if line in parted else line for line in lines
    ]
    dividers = sorted([*columns, *map(Divider, found)], key=AT)
    return cut_lines, _without_false_dividers(dividers, cut_lines) if found else dividers


def _without_false_dividers(dividers: Sequence[Divider], lines: Sequence[TextLine]) -> list[Divider]:
    """The gap between two headings may have been taken for the gutter, though it parts one of them from its cells."""
    rows: list[set[int]] = [set() for _ in range(len(dividers) + 1)]
    for row, line in enumerate(lines[: len(lines) - len(totals_of(lines))]):
        for phrase in line:
            rows[bisect_left(dividers, phrase.x, key=AT)].add(row)
    are_false = (
        (a == {0} and min(b, default=0) > 0) or (b == {0} and min(a, default=0) > 0) for a, b in pairwise(rows)
    )
    return [divider for divider, is_false in zip(dividers, are_false, strict=True) if divider.rules or not is_false]


def _gutters(lines: Sequence[TextLine], known: Sequence[float], em: float) -> Iterator[float]:
    gaps = [[(a.right, b.left) for a, b in pairwise(line)] for line in lines]
    spaces = [
        [(a.box.right, b.box.left) for p in line for a, b in pairwise(p.words) if not is_grouped(a, b)]
        + [(left, right) for left, right in own if right - left < GUTTER * em]
        for line, own in zip(lines, gaps, strict=True)
    ]
    wide = [seam[:2] for line in lines for p in line for seam in p.seams] + [gap for own in gaps for gap in own]
    edges = sorted(
        (x, step) for line in lines for p in line for w in p.words for x, step in ((w.box.left, 1), (w.box.right, -1))
    )
    depths = accumulate(step for _, step in edges)
    for ((left, before), (right, after)), depth in zip(pairwise(edges), depths, strict=False):
        at = (left + right) / 2
        is_clear = before < 0 < after and right - left > THINNEST_SPACE * em and depth <= _CROSSED * len(lines)
        if not is_clear or holds(known, left, right):
            continue
        cut = sum(any(start <= at <= end for start, end in own) for own in spaces)
        is_edge = any(a <= at <= b and min(at - a, b - at) < _NEAR * em for a, b in wide)
        if is_edge and (cut > max(1, depth) or (cut and not depth and _is_borne_out(at, lines, gaps, em))):
            yield at


def _is_borne_out(at: float, lines: Sequence[TextLine], gaps: Sequence[Sequence[_Gap]], em: float) -> bool:
    """Whether one cut is enough: between two headings over parted cells, or two cells under parted headings."""
    if any(not seam.by_a_figure for phrase in lines[0] for seam in _seams_at(at, phrase)):
        return any(a <= at <= b and b - a < _NEAR * em for own in gaps for a, b in own)
    parted = [phrase for line in lines for phrase in line if _seams_at(at, phrase)]
    are_figures = any(not any(map(str.isalpha, phrase.text)) for phrase in parted)
    return bool(parted) and any(a <= at <= b and (are_figures or b - a < _NEAR * em) for a, b in gaps[0])


def _seams_at(at: float, phrase: Phrase) -> list[Seam]:
    return [seam for seam in phrase.seams if seam.left <= at <= seam.right]


def _headed(found: Sequence[float], known: Sequence[float], lines: Sequence[TextLine]) -> list[float]:
    """Without those that leave a column with no heading, unless they run through a seam.

    Like texts, such as dates, have their spaces alike. A seam before a bracket may set off a figure's note.
    """
    header = takewhile(lambda line: not any(phrase.is_value for phrase in line), lines[:_HEADER_LINES])
    headings = sorted((w.box.left + w.box.right) / 2 for line in header for phrase in line for w in phrase.words)
    phrases = [phrase for line in lines for phrase in line if phrase.seams]
    brackets = {word.box.left for phrase in phrases for word in phrase.words if word.text[0] in "(["}
    kept: list[float] = []
    for index, at in enumerate(found):
        left = max((x for x in (*known, *kept) if x < at), default=-math.inf)
        right = min((x for x in (*known, *found[index + 1 :]) if x > at), default=math.inf)
        is_headed = not headings or (holds(headings, left, at) and holds(headings, at, right))
        if is_headed or any(seam.right not in brackets for phrase in phrases for seam in _seams_at(at, phrase)):
            kept.append(at)
    return kept


def _cut_at(places: Sequence[float], phrase: Phrase) -> list[Phrase]:
    spaces = ((n, a, b) for n, (a, b) in enumerate(pairwise(phrase.words), 1) if not is_grouped(a, b))
    cuts = [n for n, a, b in spaces if any(a.box.right <= at <= b.box.left for at in places)]
    return pieces_at(phrase, cuts) if cuts and not phrase.leader else [phrase]
