"""Where the styled words of the text layer stand in a text, which may spell and order them a little differently."""

import re
from collections.abc import Container, Iterator, Mapping, Sequence
from itertools import chain, compress, count, groupby
from typing import NamedTuple

from pagerush.document.layer import Word
from pagerush.document.spans import Span, Style

_ALIKE = dict(zip("‘’“”‐‑–—−\u00ad", "''\"\"------", strict=True))
_VARIANT = re.compile(f"[{''.join(_ALIKE)}]")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl", "ﬅ": "st", "ﬆ": "st"})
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
    written, (printed, pieces) = _bare(prose), _pieces(words, styles)
    offsets = list(compress(count(), map(str.strip, prose)))  # the place in the text of each written character
    if printed == written:  # as in most blocks that the layout made
        return list(_joined(pieces, range(len(written)), offsets, text, prose))
    from rapidfuzz.fuzz import ratio  # a plain page need not load it

    from pagerush.document.alignment import Matching

    # Some programs draw a table by columns, or all of one font first. Equal words would then change places.
    by_lines = sorted(words, key=lambda word: (round(word.baseline), word.box.left))
    if by_lines != words and ratio(_bare("".join([word.text for word in by_lines])), written) > ratio(printed, written):
        printed, pieces = _pieces(by_lines, styles)
    match = Matching(printed, written)
    match.match_the_ends()
    placed = sorted(filter(None, (_placed(piece, match.partners, offsets) for piece in pieces)), key=lambda p: p.start)
    return list(_joined(placed, match.taken, offsets, text, prose))


def _bare(text: str) -> str:
    """The text without white space, and with one kind of quote and of dash."""
    text = "".join(text.split())
    return text if text.isascii() else _VARIANT.sub(lambda sign: _ALIKE[sign[0]], text)


def _pieces(words: Sequence[Word], styles: Mapping[int, frozenset[Style]]) -> tuple[str, list[_Piece]]:
    """The characters of all the words, and the styled pieces among them."""
    printed, pieces = "", []
    for own, group in groupby(words, lambda word: styles.get(id(word))):
        if own is None:
            printed += _bare("".join([word.text for word in group]))
            continue
        marks = frozenset[_Mark]((style, None) for style in own)
        for part, target in chain.from_iterable(map(_parts, group)):
            if part := _bare(part):
                start, printed = len(printed), printed + (part if part.isascii() else part.translate(_LIGATURES))
                pieces.append(_Piece(start, len(printed), marks | {("link", target)} if target else marks))
    return printed, pieces


def _parts(word: Word) -> Iterator[tuple[str, str | None]]:
    """A word's text, cut at the ends of its links, with their targets. A hyphen at a line's end is left out."""
    text, end = word.text.removesuffix("\u00ad").removesuffix("-\n") or word.text, 0
    for link in word.links:
        yield text[end : link.start], None
        yield text[link.start : link.end], link.target
        end = link.end
    yield text[end:], None


def _placed(piece: _Piece, partners: Sequence[int | None], offsets: Sequence[int]) -> _Piece | None:
    """The piece at its place in the written characters. None unless most of it is found there, and close together."""
    own = partners[piece.start : piece.end]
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


def _joined(
    placed: Sequence[_Piece], taken: Container[int], offsets: Sequence[int], text: str, prose: str
) -> Iterator[Span]:
    """One span for each stretch of pieces in a style. A line break ends all but links, and maths ends code."""
    stretches: dict[_Mark, list[list[int]]] = {}
    for start, end, marks in placed:
        for style, link in marks:
            own = stretches.setdefault((style, link), [])
            if own and start - (last := own[-1][1]) <= _LONGEST_GAP and not any(n in taken for n in range(last, start)):
                gap = slice(offsets[last - 1] + 1, offsets[start])
                if not ((style != "link" and "\n" in text[gap]) or (style == "code" and text[gap] != prose[gap])):
                    own[-1][1] = max(last, end)
                    continue
            own.append([start, end])
    for mark in sorted(stretches, key=str):
        yield from (Span(offsets[start], offsets[end - 1] + 1, *mark) for start, end in stretches[mark])
