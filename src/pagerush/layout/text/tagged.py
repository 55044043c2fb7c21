"""What a tagged PDF says its text is. Tags are often wrong, so they count as evidence beside the type."""

from collections.abc import Sequence

from pagerush.document.blocks import HEADING_TAGS
from pagerush.document.layer import Word
from pagerush.layout.text.lines import Line

_BLOCKS = frozenset({*HEADING_TAGS, "P", "LI", "Caption", "TOCI", "Note", "FENote", "TD", "TH"})


def element_of(line: Line) -> int | None:
    """The number of the innermost paragraph, heading or item that the line ends in."""
    tags = line.words[-1].tags
    return next((number for kind, number in reversed(tags) if kind in _BLOCKS), None) if tags else None


def kind_of(word: Word) -> str:
    """The tag of the heading that it lies in, or else of the innermost block. Empty if it has neither."""
    found = ""
    for kind, _ in word.tags:
        if kind in HEADING_TAGS:
            return kind
        found = kind if kind in _BLOCKS else found
    return found


def is_tagged(lines: Sequence[Line], kind: str) -> bool:
    return all(kind in dict(word.tags) for line in lines for word in line.words)
