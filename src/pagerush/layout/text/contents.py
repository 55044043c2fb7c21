"""A table of contents: one block with a line for each entry, whose numbers and bold type make no lists or headings."""

import re
from collections.abc import Iterable, Sequence

from pagerush.document.page_numbers import is_page_number
from pagerush.layout.parts import Part
from pagerush.layout.text import markers
from pagerush.layout.text.lines import Line
from pagerush.layout.text.typography import WIDE_GAP

_LEADER = re.compile(rf"(?:{markers.LEADER.pattern}) ?\S{{1,6}}$")
_LEAST_ENTRIES = 3
_MOST_BETWEEN = 3  # lines without a page number between two entries: a long title, or the name of a part


def merge_contents(parts: Iterable[Part]) -> list[Part]:
    """The parts are in reading order."""
    merged: list[Part] = []
    entries: list[Part] = []
    between: list[Part] = []
    for part in [*parts, None]:
        is_text = part is not None and part.label in ("text", "caption") and part.flows and not part.parent
        if part and is_text and any(map(_is_entry, part.lines)):
            entries += [*between, part]
            between = []
        elif part and is_text and entries and sum(len(other.lines) for other in [*between, part]) <= _MOST_BETWEEN:
            between.append(part)
        else:
            enough = sum(_is_entry(line) for entry in entries for line in entry.lines) >= _LEAST_ENTRIES
            merged += [*([_as_one(entries)] if enough else entries), *between, *([part] if part else [])]
            entries, between = [], []
    return merged


def _as_one(entries: Sequence[Part]) -> Part:
    lines: list[Line] = []
    breaks = []
    for entry in entries:
        for index, line in enumerate(entry.lines):
            if index == 0 or _is_entry(lines[-1]):
                breaks.append(len(lines))
            lines.append(line)
    contents = Part.of(lines, breaks=breaks)
    contents.flows = False
    return contents


def _is_entry(line: Line) -> bool:
    """Whether the line ends in a page number, after a leader or a wide gap."""
    text, last = line.text, line.words[-1]
    if not (text[-1:].isdigit() or text[-1:] in "ivxl"):
        return False
    apart = len(line.words) > 1 and last.box.left - line.words[-2].box.right > WIDE_GAP * line.size
    return bool((apart and is_page_number(last.text)) or _LEADER.search(text[-24:])) and any(map(str.isalpha, text))
