"""Footnotes: small type at the foot of a column, which begins with a mark or lies under a short rule."""

from collections.abc import Sequence

from pagerush.layout import markers
from pagerush.layout.geometry import shared_width
from pagerush.layout.parts import Part
from pagerush.pages.layer import Rect

_SMALLER = 0.94  # than the body: 10 points under 11
_RULE_REACH = 2.0  # ems
_MOST = 200  # parts from the foot of the page, and rules


def mark_footnotes(parts: Sequence[Part], rules: Sequence[Rect], em: float, height: float) -> None:
    lowest = sorted(parts, key=lambda part: -part.rect[3])[:_MOST]
    small = [part for part in lowest if part.label == "text" and part.style.size < _SMALLER * em]
    others = [part for part in lowest if part not in small and part.label != "page_footer"]
    others = [part for part in others if part.rect[1] < 0.9 * height]  # a footer that is printed only once
    notes: list[Part] = []
    for part in reversed(small):
        if part.rect[3] < height / 2 or any(_lies_over(part, other) for other in others):
            continue
        marked = markers.NOTE_MARK.match(part.text) and any(map(str.isalpha, part.text))
        continues = any(_lies_over(note, part) and part.rect[1] - note.rect[3] < part.style.size for note in notes)
        if (marked and part.rect[1] < 0.95 * height) or continues or (part.is_prose and _under_rule(part, rules)):
            notes.append(part)
            part.label = "footnote"


def _lies_over(upper: Part, lower: Part) -> bool:
    return lower.rect[1] > upper.rect[1] and shared_width(upper.rect, lower.rect) > 0


def _under_rule(part: Part, rules: Sequence[Rect]) -> bool:
    left, top, right, _ = part.rect
    reach = _RULE_REACH * part.style.size
    return any(
        0 < top - rule[3] < reach and abs(rule[0] - left) < 2 * reach and reach < rule[2] - rule[0] < (right - left) / 2
        for rule in rules[: 10 * _MOST]
    )
