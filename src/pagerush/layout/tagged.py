"""What a tagged PDF says its text is. Tags are often wrong, so they count as evidence beside the type."""

import re
from collections.abc import Sequence

from pagerush.layout.lines import Line

_HEADING = re.compile(r"H[1-6]?|Title")
_BLOCK = re.compile(r"H[1-6]?|Title|P|LI|Caption|TOCI|Note|FENote|TD|TH")


def element_of(line: Line) -> int | None:
    """The number of the innermost paragraph, heading or item that the line ends in."""
    return next((number for kind, number in reversed(line.words[-1].tags) if _BLOCK.fullmatch(kind)), None)


def is_tagged_heading(lines: Sequence[Line]) -> bool:
    return all(any(_HEADING.fullmatch(kind) for kind, _ in line.words[-1].tags) for line in lines)


def is_tagged(lines: Sequence[Line], kind: str) -> bool:
    return all(kind in dict(word.tags) for line in lines for word in line.words)
