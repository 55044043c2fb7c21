"""What a tagged PDF says its text is. Tags are often wrong, so they count as evidence beside the type."""

import re
from collections.abc import Sequence

from pagerush.layout.text.lines import Line

_HEADING = re.compile(r"H[1-6]?|Title")
_BLOCK = re.compile(r"H[1-6]?|Title|P|LI|Caption|TOCI|Note|FENote|TD|TH")


def element_of(line: Line) -> int | None:
    """The number of the innermost paragraph, heading or item that the line ends in."""
    return next((number for kind, number in reversed(line.words[-1].tags) if _BLOCK.fullmatch(kind)), None)


def tagged_level(lines: Sequence[Line]) -> int | None:
    """Of a heading. H1 is as often the title as a section, so both it and H2 are the outermost."""
    kinds = [next((kind for kind, _ in line.words[-1].tags if _HEADING.fullmatch(kind)), "") for line in lines]
    return max(1, int(kinds[0][1]) - 1 if kinds[0][-1:].isdigit() else 1) if all(kinds) else None


def is_tagged(lines: Sequence[Line], kind: str) -> bool:
    return all(kind in dict(word.tags) for line in lines for word in line.words)
