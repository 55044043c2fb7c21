r"""Maths between `\( \)` and `\[ \]`."""

import re
from collections.abc import Iterator

from pagerush.blocks import Block, Box, Label, Run

# A model may leave a space or two on either side.
_INLINE = re.compile(r"(?<!\\)\\\(((?:(?!\\\().)*?)\\\)", re.DOTALL)
# `\\[2pt]` is a line break. A formula that was cut off has no end.
_DISPLAY = re.compile(r"(?<!\\)\\\[(.*?)(?:(?<!\\)\\\]|\Z)", re.DOTALL)
_DISPLAY_ON_ITS_OWN = re.compile(r"^ *\\\[(.*?)(?:(?<!\\)\\\] *$|\Z)", re.DOTALL | re.MULTILINE)


def with_dollars(text: str) -> str:
    """The text with its inline maths between dollar signs, as blocks have it."""
    pieces = _INLINE.split(text)
    if len(pieces) == 1:
        return text
    pieces[1::2] = (latex.strip() and f"${latex.strip()}$" for latex in pieces[1::2])
    return re.sub(" {2,}", " ", "".join(pieces))


def prose_block(label: Label, box: Box | None, text: str) -> Block:
    pieces = _INLINE.split(text)
    runs = (
        Run("formula" if index % 2 else "text", piece.strip()) for index, piece in enumerate(pieces) if piece.strip()
    )
    return Block(label, box, with_dollars(text).strip(), runs=tuple(runs) if len(pieces) > 1 else ())


def split_display(text: str, anywhere: bool = False) -> Iterator[tuple[bool, str]]:
    """The pieces of a text, each with whether it is display maths. That has lines of its own, unless `anywhere`."""
    pieces = (_DISPLAY if anywhere else _DISPLAY_ON_ITS_OWN).split(text)
    return ((index % 2 == 1, piece.strip()) for index, piece in enumerate(pieces) if piece.strip())
