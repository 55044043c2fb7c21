"""Where the styled words of the text layer stand in a text, which may spell and order them a little differently."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby
from typing import NamedTuple

from rapidfuzz import fuzz

from pagerush.document.alignment import Matching
from pagerush.document.layer import Word
from pagerush.document.spans import Span, Style

_ALIKE = dict(zip("‘’“”‐‑–—−\u00ad", "''\"\"------", strict=True))
_VARIANT = re.compile(f"[{''.join(_ALIKE)}]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})
_LINE_END_HYPHEN = re.compile(r"(?<=\w)(?:\u00ad|-\n)$")
_LEAST_MATCHED = 0.5  # of a word's characters
_LONGEST_GAP = 3  # characters that the layer lacks, such as a hyphen, over which a style goes on


_Mark = tuple[Style, str | None]  # a style, with its target if it is a link


class _Piece(NamedTuple):
    """A styled word, or the part of one that is within or outside a link, by its characters other than spaces."""

    start: int
    end: int
    marks: frozenset[_Mark]


def spans_in(text: str, prose: str, words: Sequence[Word], styles: Mapping[int, frozenset[Style]]) -> list[Span]:
    """`prose` is the text with spaces for its maths. `styles` are those of the words that have any, by their ids."""
    written = _bare(prose)
    printed, pieces = _pieces(words, styles)
    if printed != written:
        # Some programs draw a table by columns, or all of one font first. Equal words would then change places.
        by_lines = sorted(words, key=lambda word: (round(word.baseline), word.box.left))
        if by_lines != words and fuzz.ratio(_bare("".join(w.text for w in by_lines)), written) > fuzz.ratio(
            printed, written
        ):
            printed, pieces = _pieces(by_lines, styles)
    match = Matching(printed, written)
    match.match_the_ends()
    offsets = [index for index, character in enumerate(prose) if not character.isspace()]
    placed = sorted(filter(None, (_placed(piece, match, offsets) for piece in pieces)), key=lambda p: p.start)
    return list(_joined(placed, match, offsets, text, prose))


def _bare(text: str) -> str:
    """Without white space, and with one kind of quote and of dash."""
    return _VARIANT.sub(lambda sign: _ALIKE[sign[0]], "".join(text.split()))


def _pieces(words: Sequence[Word], styles: Mapping[int, frozenset[Style]]) -> tuple[str, list[_Piece]]:
    """With the characters of all the words, to which their places refer."""
    printed, pieces = "", []
    for is_styled, group in groupby(words, lambda word: id(word) in styles):
        if not is_styled:
            printed += _bare("".join([word.text for word in group]))
            continue
        for word in group:
            text, end = _LINE_END_HYPHEN.sub("", word.text), 0
            parts: list[tuple[str, str | None]] = []
            for link in word.links:
                parts += (text[end : link.start], None), (text[link.start : link.end], link.target)
                end = link.end
            for part, target in (*parts, (text[end:], None)):
                start, printed = len(printed), printed + _bare(part).translate(_LIGATURES)
                marks: list[_Mark] = [("link", target)] if target else []
                marks += [(style, None) for style in styles[id(word)]]
                pieces.append(_Piece(start, len(printed), frozenset(marks)))
    return printed, pieces


def _placed(piece: _Piece, match: Matching, offsets: Sequence[int]) -> _Piece | None:
    """The piece at its place in the written characters. None unless most of it is found there, and close together."""
    own = match.partners[piece.start : piece.end]
    found = [index for index in own if index is not None]
    found = [index for index in found if abs(index - found[len(found) // 2]) <= len(own)]
    if not found or len(found) < _LEAST_MATCHED * len(own):
        return None
    start, end = min(found), max(found) + 1
    # A misspelt beginning or end belongs to the word all the same.
    while own[0] != start and _is_within_word(start, offsets) and end - start < len(own):
        start -= 1
    while own[-1] != end - 1 and _is_within_word(end, offsets) and end - start < len(own):
        end += 1
    return _Piece(start, end, piece.marks)


def _is_within_word(place: int, offsets: Sequence[int]) -> bool:
    return 0 < place < len(offsets) and offsets[place] == offsets[place - 1] + 1


def _joined(placed: Sequence[_Piece], match: Matching, offsets: Sequence[int], text: str, prose: str) -> Iterator[Span]:
    """One span for each stretch of pieces in a style. A line break ends all but links, and maths ends code."""
    stretches: dict[_Mark, list[list[int]]] = {}
    for start, end, marks in placed:
        for style, link in marks:
            own = stretches.setdefault((style, link), [])
            if own and start - (last := own[-1][1]) <= _LONGEST_GAP and match.taken.isdisjoint(range(last, start)):
                gap = slice(offsets[last - 1] + 1, offsets[start])
                if not ((style != "link" and "\n" in text[gap]) or (style == "code" and text[gap] != prose[gap])):
                    own[-1][1] = max(last, end)
                    continue
            own.append([start, end])
    for mark in sorted(stretches, key=str):
        yield from (Span(offsets[start], offsets[end - 1] + 1, *mark) for start, end in stretches[mark])
