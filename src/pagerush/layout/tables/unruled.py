"""Places where text stands in columns, with no rules to show it. Distances are in ems."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from pagerush.layout.geometry import grown
from pagerush.layout.tables.extending import extended, is_caption
from pagerush.layout.tables.phrases import Line, Phrase, em_of, extent, lines_of, tag
from pagerush.pages.layer import Rect

_GUTTER = 0.7  # the least white space that must run down between two columns
_ROW_STEP = 3.2  # from one line of a table to the next, at most
_LONE_LINES = 6  # in a row, that have text in one column only
_PROSE_WORDS, _PROSE_LINES = 5, 6  # so many lines of so many words, flush left, are a column of the page

_Gap = tuple[float, float]


def tagged_boxes(phrases: Sequence[Phrase]) -> list[Rect]:
    tables: dict[int, list[Phrase]] = {}
    for phrase in phrases:
        if (number := tag(phrase.words[0], "Table")) is not None and tag(phrase.words[0], "TR") is not None:
            tables.setdefault(number, []).append(phrase)
    return [grown(extent(table), 0.3 * em_of(table)) for table in tables.values()]


def aligned_boxes(phrases: Sequence[Phrase]) -> Iterator[Rect]:
    for lane in _lanes(phrases):
        lines, start = lines_of(lane), 0
        while start < len(lines):
            count = _run(lines, start) if len(lines[start]) > 1 else 0
            if count >= 3:
                run = [phrase for line in lines[start : start + count] for phrase in line]
                yield extended(grown(extent(run), 0.2 * em_of(run)), (), lane, downward=False)
            start += count if count >= 3 else 1


def _lanes(phrases: Sequence[Phrase]) -> list[list[Phrase]]:
    """The phrases of each column of the page, as its prose shows them."""
    left, _, right, _ = extent(phrases)
    em, width = em_of(phrases), right - left
    flush: dict[int, list[Phrase]] = {}
    for phrase in phrases:
        if 0.22 * width < phrase.right - phrase.left < 0.55 * width and len(phrase.text) > 5 * _PROSE_WORDS:
            flush.setdefault(round(phrase.left / em), []).append(phrase)
    keys: dict[Phrase, list[tuple[float, float, bool]]] = {phrase: [] for phrase in phrases}
    for prose in sorted(flush.values(), key=len)[-4:]:
        if len(prose) < _PROSE_LINES or not _flows([p for p in phrases if abs(p.left - prose[0].left) < em / 2]):
            continue
        start, end = min(p.left for p in prose), sorted(p.right for p in prose)[int(0.9 * len(prose))]
        for gutter in (start - 0.5 * em, end + 0.5 * em):
            stops = [-float("inf"), *(p.y for p in phrases if p.left < gutter < p.right), float("inf")]
            for top, bottom in pairwise(stops):
                if bottom - top > _PROSE_LINES * em and sum(top < p.y < bottom for p in prose) >= _PROSE_LINES / 2:
                    for phrase in phrases:
                        if top < phrase.y < bottom and left + 4 * em < gutter < right - 4 * em:
                            keys[phrase].append((gutter, top, phrase.x < gutter))
    lanes: dict[tuple[tuple[float, float, bool], ...], list[Phrase]] = {}
    for phrase, key in keys.items():
        lanes.setdefault(tuple(key), []).append(phrase)
    return list(lanes.values())


def _flows(prose: Sequence[Phrase]) -> bool:
    """Whether most lines follow straight on from a full one, as those of a column of descriptions do not."""
    steps = [below.y - above.y < 2.1 * above.size and not below.text[0].isupper() for above, below in pairwise(prose)]
    return sum(steps) > 0.55 * len(steps)


def _run(lines: Sequence[Line], start: int) -> int:
    """How many lines from `start` on share their gutters."""
    gutters, count = _gaps(lines[start]), 1
    if not gutters or is_caption(lines[start]):
        return 0
    left, _, right, _ = extent(lines[start])
    for index in range(start + 1, len(lines)):
        above, line = lines[index - 1], lines[index]
        em, step = line[0].size, line[0].y - above[0].y
        if step > _ROW_STEP * em or em > 1.15 * max(phrase.size for phrase in lines[start]) or is_caption(line):
            break
        narrowed = [_narrowed(gutter, line) for gutter in gutters]
        if sum(map(bool, narrowed)) <= len(gutters) / 2 or (not narrowed[0] and len(line) == 1 and step > 2 * em):
            break
        gutters = [part for gutter, parts in zip(gutters, narrowed, strict=True) for part in parts or [gutter]]
        gutters = sorted(gutters + [gap for gap in _gaps(line) if gap[0] >= right or gap[1] <= left + em])
        left, right = min(left, line[0].left), max(right, line[-1].right)
        wrapped = step < 1.45 * em and (line[0].left > gutters[0][0] or line[0].text[0].islower())
        if len(line) > 1 or (wrapped and count == index - start):
            count = index - start + 1
        elif index - start - count >= _LONE_LINES:
            break
    return count


def _gaps(line: Line) -> list[_Gap]:
    return [(a.right, b.left) for a, b in pairwise(line) if b.left - a.right >= _GUTTER * a.size]


def _narrowed(gutter: _Gap, line: Line) -> list[_Gap]:
    """What a line leaves of a gutter."""
    start, end = gutter
    edges = [start, *(x for p in line if p.left < end and p.right > start for x in (p.left, p.right)), end]
    return [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if b - a >= _GUTTER * line[0].size]
