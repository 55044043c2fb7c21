"""Gives a page's blocks the links and the emphasis of the text layer's words, whoever read the blocks."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate
from typing import TypeVar

from pagerush.document import maths
from pagerush.document.blocks import Block, Cell
from pagerush.document.geometry import Box, holds_centre
from pagerush.document.layer import Word
from pagerush.document.spans import Span, Style, runs_of, spans_of
from pagerush.reading.inline.emphasis import emphasis_of, needless_in, worth_marking
from pagerush.reading.inline.matching import spans_in

_Holder = TypeVar("_Holder", Block, Cell)

_VERBATIM = ("code", "formula")


def with_inline(blocks: Sequence[Block], words: Sequence[Word]) -> list[Block]:
    """Blocks keep their text and the styles that they had. One without a box is looked for all over the page."""
    words, styled = [word for word in words if word.visibility != "hidden"], list(blocks)
    listings = [block.box for block in blocks if block.label == "code" and block.box]
    prose = [word for word in words if not any(holds_centre(box, word.box) for box in listings)] if listings else words
    if not (styles := {id(word): frozenset[Style]() for word in words if word.links} | emphasis_of(prose)):
        return styled
    sharing = defaultdict[Box | None, list[int]](list)
    for index, block in enumerate(blocks):
        if block.label not in _VERBATIM and block.text:
            sharing[block.box].append(index)
    marked, everything = _Finder([word for word in words if id(word) in styles]), None
    for box, indices in sharing.items():
        needless = frozenset.intersection(*(needless_in(blocks[index]) for index in indices))
        if all(styles[id(word)] <= needless and not word.links for word in marked.within(box)):
            continue
        everything = everything or _Finder(words)
        holders = [holder for index in indices for holder in blocks[index].cells or [blocks[index]]]
        text, bare = "\n".join([holder.text for holder in holders]), "\n".join(map(_without_maths, holders))
        found = iter(_dealt(spans_in(text, bare, everything.within(box), styles), holders))
        for index in indices:
            block = blocks[index]
            if any(spans := worth_marking(block, [next(found) for _ in block.cells or [block]])):
                cells = tuple(map(_with_spans, block.cells, spans))
                styled[index] = replace(block, cells=cells) if cells else _with_spans(block, spans[0])
    return styled


class _Finder:
    def __init__(self, words: Sequence[Word]) -> None:
        middles = [(word.box.top + word.box.bottom) / 2 for word in words]
        self._words, self._middles = words, sorted(middles)
        self._downwards = sorted(range(len(words)), key=middles.__getitem__)

    def within(self, box: Box | None) -> Sequence[Word]:
        """The words whose middles lie in it, in content order."""
        if box is None:
            return self._words
        start, end = bisect_left(self._middles, box.top), bisect_left(self._middles, box.bottom + 1)
        level = map(self._words.__getitem__, sorted(self._downwards[start:end]))
        return [word for word in level if box.left <= (word.box.left + word.box.right) / 2 <= box.right]


def _without_maths(holder: Block | Cell) -> str:
    """The text with each formula blanked out, so that its other characters keep their places."""
    text = holder.text
    for start, end, _ in maths.find(maths.masked(holder)) if "$" in text else ():
        text = text[:start] + " " * (end - start) + text[end:]
    return text


def _dealt(spans: Sequence[Span], holders: Sequence[Block | Cell]) -> list[list[Span]]:
    """The spans of the holders' joined texts, as those of each text."""
    starts = [0, *accumulate([len(holder.text) + 1 for holder in holders])]
    dealt: list[list[Span]] = [[] for _ in holders]
    for start, end, style, link in spans:
        for index in range(bisect_right(starts, start) - 1, bisect_left(starts, end)):
            first, last = starts[index], starts[index + 1] - 1
            dealt[index].append(Span(max(start - first, 0), min(end, last) - first, style, link))
    return dealt


def _with_spans(holder: _Holder, spans: list[Span]) -> _Holder:
    """A span that would cut a formula is passed over."""
    if not spans:
        return holder
    had: list[Span] = spans_of(holder.text, holder.runs)
    formulas = [span for span in had if span.style == "formula"]
    whole: list[Span] = [s for s in spans if not any(f.start < edge < f.end for f in formulas for edge in s[:2])]
    return replace(holder, runs=runs_of(holder.text, [*had, *whole]))
