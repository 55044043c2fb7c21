"""Code that goes on in another column or on another page."""

import textwrap
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise

from pagerush.document.elements import Element
from pagerush.structure.continued import says_continued
from pagerush.structure.pieces import Piece, is_break, shift

_SIZE_STEP = 0.15  # of a character's width
_MOST_INDENT = 40  # characters


def goes_on(before: Piece, after: Piece, caption: str) -> bool:
    """`caption` is that of the listing's first part."""
    languages = {before.block.language, after.block.language} - {None}
    if not is_break(before, after) or (after.caption and not says_continued(after.caption, [caption])):
        return False
    if not (before.box and after.box):
        return len(languages) < 2
    # A model may guess another language for each part, and may wrap lines otherwise than the page.
    exact = before.block.source == after.block.source == "text_layer"
    alike = not exact or abs(_advance(before) - _advance(after)) < _SIZE_STEP * _advance(before)
    return alike and before.is_low


def listing(pieces: Sequence[Piece]) -> Element:
    """Each part's text begins at its own leftmost line, so the indents between them come from their boxes."""
    indents = list(accumulate((_step(before, after) for before, after in pairwise(pieces)), initial=0))
    least = min(indents)
    texts = [
        textwrap.indent(piece.block.text, " " * min(indent - least, _MOST_INDENT))
        for piece, indent in zip(pieces, indents, strict=True)
    ]
    starts = accumulate((len(text) + 1 for text in texts), initial=0)
    language = next((piece.block.language for piece in pieces if piece.block.language), None)
    block = replace(pieces[0].block, text="\n".join(texts), runs=(), scores=(), language=language)
    return Element(block, tuple(piece.place(start) for piece, start in zip(pieces, starts, strict=False)))


def _advance(piece: Piece) -> float:
    """The width of a character."""
    width = piece.box.width if piece.box else 0
    return width / max(1, *map(len, piece.block.text.split("\n"))) or 1


def _step(before: Piece, after: Piece) -> int:
    """By how many characters the later part is further in."""
    if not (before.box and after.box) or "model" in (before.block.source, after.block.source):
        return 0
    moved, between = after.box.left - before.box.left, shift(before, after)
    if between is None and abs(moved) > before.sheet.width / 4:
        return 0  # in another column, whose edge nothing shows
    return round((moved - (between or 0)) / _advance(max(before, after, key=lambda piece: len(piece.block.text))))
