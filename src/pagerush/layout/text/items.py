"""The items of lists, and how deeply each is nested."""

import re
from collections.abc import Sequence

from pagerush.document.geometry import shared_width
from pagerush.document.scripts import is_right_to_left
from pagerush.layout.parts import Part
from pagerush.layout.text import markers
from pagerush.layout.text.typography import INDENT

_INITIAL = re.compile(r"[A-Z]\. ")


def mark_items(parts: Sequence[Part]) -> None:
    """The parts are in reading order."""
    indents: list[float] = []
    previous: Part | None = None
    initials = {part.text[0] for part in parts if _INITIAL.match(part.text)}
    for part in parts:
        if part.label == "text" and part.flows and _is_item(part, initials):
            part.label = "list_item"
        if part.label not in ("list_item", "checkbox"):
            indents.clear()
            continue
        first = part.lines[0]
        indent = -first.right if is_right_to_left(part.text) else first.left
        if indents and previous and abs(first.baseline - previous.lines[0].baseline) < first.size / 2:
            part.depth = previous.depth  # tick boxes in a row
            continue
        if (
            previous
            and indents
            and (
                part.rect.top < previous.rect.bottom - first.size
                or shared_width(part.rect, previous.rect) < -4 * first.size
            )
        ):
            indents = [indent]  # in a new column
        while indents and indent < indents[-1] - INDENT * first.size:
            indents.pop()
        if not indents or indent > indents[-1] + INDENT * first.size:
            indents.append(indent)
        part.depth, previous = len(indents) - 1, part


def _is_item(part: Part, initials: set[str]) -> bool:
    if _INITIAL.match(part.text):  # "W. Smith" is an item only beside "V." or "X."
        return not initials.isdisjoint(chr(ord(part.text[0]) + step) for step in (-1, 1))
    text = part.lines[0].words[-1].text + part.text if is_right_to_left(part.text) else part.text
    if bullet := markers.BULLET.match(text):
        return len(text) > bullet.end()
    number = markers.ENUMERATOR.match(text)
    return number is not None and len(text) > number.end()
