"""Gives a page's blocks the links and the emphasis of the text layer's words, whoever read the blocks."""

import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby, pairwise
from typing import NamedTuple, TypeVar

from pagerush.document.blocks import Block, Cell
from pagerush.document.geometry import Box
from pagerush.document.layer import Word
from pagerush.document.spans import Span, Style, runs_of, spans_of
from pagerush.reading.inline.emphasis import Emphasis, worth_marking
from pagerush.reading.inline.matching import bare, places, without_maths

_Holder = TypeVar("_Holder", Block, Cell)

_VERBATIM = ("code", "formula")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})
_LINE_END_HYPHEN = re.compile(r"(?<=\w)(?:\u00ad|-\n)$")
_LONGEST_GAP = 3  # characters that the layer lacks, such as a hyphen, over which a style goes on
_FONT_STYLES: tuple[Style, ...] = ("bold", "italic", "code")


class _Piece(NamedTuple):
    """A word, or the part of one that is within or outside a link."""

    text: str
    styles: frozenset[Style]
    link: str | None


def with_inline(blocks: Sequence[Block], words: Sequence[Word]) -> list[Block]:
    """Blocks keep their text and the styles that they had. One without a box is looked for all over the page."""
    words = [word for word in words if word.visibility != "hidden"]
    if not any(word.bold or word.italic or word.monospace or word.links for word in words):
        return list(blocks)
    finder, sharing = _Finder(words), defaultdict[Box | None, list[int]](list)
    for index, block in enumerate(blocks):
        if block.label not in _VERBATIM and block.text:
            sharing[block.box].append(index)
    listings = {id(word) for b in blocks if b.label == "code" and b.box for word in finder.within(b.box)}
    emphasis = Emphasis([word for word in words if id(word) not in listings])

    styled = list(blocks)
    for box, indices in sharing.items():
        own = finder.within(box) if box else words
        if any(word.links or emphasis.of(word) for word in own):
            group = [blocks[index] for index in indices]
            texts = [list[Block | Cell](block.cells or [block]) for block in group]
            found = iter(_spans([text for each in texts for text in each], own, emphasis))
            for index, block, each in zip(indices, group, texts, strict=True):
                styled[index] = _styled(block, worth_marking(block, [next(found) for _ in each]))
    return styled


class _Finder:
    def __init__(self, words: Sequence[Word]) -> None:
        self._words = words
        self._rows = sorted(((word.box.top + word.box.bottom) / 2, index) for index, word in enumerate(words))

    def within(self, box: Box) -> list[Word]:
        """By their middles, and in content order."""
        band = self._rows[bisect_left(self._rows, (box.top, 0)) : bisect_left(self._rows, (box.bottom + 1, 0))]
        level = (self._words[index] for index in sorted(index for _, index in band))
        return [word for word in level if box.left <= (word.box.left + word.box.right) / 2 <= box.right]


def _spans(holders: Sequence[Block | Cell], words: Sequence[Word], emphasis: Emphasis) -> list[list[Span]]:
    """Those of each text. Together, the texts say what the words do."""
    texts, prose = [holder.text for holder in holders], "\n".join(map(without_maths, holders))
    pieces = [piece for word in _in_likely_order(words, prose) for piece in _pieces(word, emphasis)]
    starts = [0, *accumulate(len(text) + 1 for text in texts)]
    placed = defaultdict[int, list[tuple[int, int, _Piece]]](list)
    for piece, place in zip(pieces, places([piece.text for piece in pieces], prose), strict=True):
        if place:
            index = bisect_right(starts, place[0]) - 1
            placed[index].append((place[0] - starts[index], min(place[1] - starts[index], len(texts[index])), piece))
    return [
        list(_joined(sorted(placed[index], key=lambda each: each[0]), text, prose[start : start + len(text)]))
        for index, (text, start) in enumerate(zip(texts, starts, strict=False))
    ]


def _in_likely_order(words: Sequence[Word], text: str) -> Sequence[Word]:
    """Some programs draw a table by columns, or all of one font first. Equal words would then change places."""
    by_lines = sorted(words, key=lambda word: (round(word.baseline), word.box.left))
    if by_lines == words:
        return words
    key = bare(text)

    def neighbours(order: Sequence[Word]) -> int:
        return sum(bare(first.text + second.text) in key for first, second in pairwise(order))

    return max(words, by_lines, key=neighbours)


def _pieces(word: Word, emphasis: Emphasis) -> Iterator[_Piece]:
    text, styles, end = _LINE_END_HYPHEN.sub("", word.text), emphasis.of(word), 0
    for link in word.links:
        yield _Piece(bare(text[end : link.start]).translate(_LIGATURES), styles, None)
        yield _Piece(bare(text[link.start : link.end]).translate(_LIGATURES), styles, link.target)
        end = link.end
    yield _Piece(bare(text[end:]).translate(_LIGATURES), styles, None)


def _joined(placed: Sequence[tuple[int, int, _Piece]], text: str, prose: str) -> Iterator[Span]:
    """One span for each stretch of pieces that have a style. Only a link goes on in a new line."""
    for style in (*_FONT_STYLES, "link"):
        keys = [piece.link if style == "link" else style in piece.styles for _, _, piece in placed]
        for key, group in groupby(zip(keys, placed, strict=True), lambda each: each[0]):
            if not key:
                continue
            (start, end, piece), *rest = (each for _, each in group)
            link = piece.link if style == "link" else None
            for first, last, _ in rest:
                has_maths = text[end:first] != prose[end:first]
                interrupted = (style == "code" and has_maths) or (style != "link" and "\n" in text[end:first])
                if interrupted or len(bare(prose[end:first])) > _LONGEST_GAP:
                    yield Span(start, end, style, link)
                    start = first
                end = max(end, last)
            yield Span(start, end, style, link)


def _styled(block: Block, spans: Sequence[list[Span]]) -> Block:
    if block.cells:
        return replace(block, cells=tuple(map(_with_spans, block.cells, spans)))
    return _with_spans(block, spans[0])


def _with_spans(holder: _Holder, spans: list[Span]) -> _Holder:
    if not spans:
        return holder
    had: list[Span] = spans_of(holder.text, holder.runs)
    formulas = [span for span in had if span.style == "formula"]
    whole: list[Span] = [
        s for s in spans if not any(f.start < edge < f.end for f in formulas for edge in (s.start, s.end))
    ]
    return replace(holder, runs=runs_of(holder.text, [*had, *whole]))
