"""Captions, and the figures and tables that they belong to."""

import math
from collections.abc import Sequence

from pagerush.document.geometry import Rect, shared_height, shared_width, union
from pagerush.layout.parts import Part
from pagerush.layout.text import markers
from pagerush.layout.text.tagged import is_tagged
from pagerush.layout.text.typography import MOST_COMPARED

CAPTION_REACH = 4.0  # ems from a caption to its figure, and between the panels of one figure


def with_whole_captions(parts: Sequence[Part]) -> list[Part]:
    """A caption's number that stands apart joins the text beside it or under it."""
    texts = [part for part in parts if part.label == "text" and part.flows][:MOST_COMPARED]
    merged: dict[Part, Part | None] = {}
    for number in [part for part in texts if markers.CAPTION.fullmatch(part.text.rstrip(".:"))][:MOST_COMPARED]:
        near = (part for part in texts if part not in merged and _follows(number, part))
        if text := next(near, None):
            merged[number], merged[text] = Part.of(number.lines + text.lines), None
    return [whole for part in parts if (whole := merged.get(part, part))]


def _follows(number: Part, text: Part) -> bool:
    em, first, second = number.style.size, number.rect, text.rect
    is_beside = shared_height(first, second) > 0 and 0 < second.left - first.right < CAPTION_REACH * em
    is_under = shared_width(first, second) > 0 and 0 < second.top - first.bottom < 0.7 * em
    return (is_beside or is_under) and text.style.size < 1.2 * em and not markers.CAPTION.match(text.text)


def mark_captions(parts: Sequence[Part]) -> None:
    floats = [part for part in parts if part.label in ("picture", "table", "code")][:MOST_COMPARED]
    texts = [part for part in parts if part.label == "text"]
    for part in [part for part in texts if _is_caption(part)][:MOST_COMPARED]:
        number = markers.CAPTION.match(part.text)
        kind = number and (number.lastgroup or "picture")
        em = part.style.size
        nearest = min(floats, key=lambda other: _distance(part, other) + 2 * em * (other.label != kind), default=None)
        if nearest and _distance(part, nearest) <= (CAPTION_REACH if number else CAPTION_REACH / 2) * em:
            span = union([part.rect, nearest.rect])
            if not any(_inside(other, span) for other in texts[:MOST_COMPARED] if other is not part and other.is_prose):
                part.parent = nearest
        if number or part.parent:
            part.label = "caption"


def _is_caption(part: Part) -> bool:
    return markers.is_caption(part.text) or bool(markers.CREDIT.match(part.text)) or is_tagged(part.lines, "Caption")


def _inside(part: Part, span: Rect) -> bool:
    return min(shared_width(part.rect, span), shared_height(part.rect, span)) > part.style.size / 2


def _distance(caption: Part, other: Part) -> float:
    across, down = shared_width(caption.rect, other.rect), shared_height(caption.rect, other.rect)
    if across > 0:
        return max(0, -down)
    return -across + caption.style.size if down > 0 else math.inf
