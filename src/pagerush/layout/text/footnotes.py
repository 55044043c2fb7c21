"""Footnotes: small type at the foot of a column, which begins with a mark or lies under a short rule."""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from operator import itemgetter

from pagerush.document.geometry import Rect, shared_width, union
from pagerush.layout.parts import Part
from pagerush.layout.text import markers
from pagerush.layout.text.typography import SMALLER

_RULE_REACH = 2.0  # ems
_MOST_PARTS = 1000  # from the foot of the page, each of which is compared with the others


def mark_footnotes(
    parts: Sequence[Part], rules: Sequence[Rect], em: float, height: float, over_limit: Callable[[Rect], object]
) -> None:
    """`over_limit` is told where notes may have been left as text."""

    def is_small(part: Part) -> bool:
        return part.label == "text" and part.style.size < SMALLER * em and part.rect.bottom >= height / 2

    upwards, rules = sorted(parts, key=lambda part: -part.rect.bottom), sorted(rules, key=itemgetter(3))
    if rest := [part.rect for part in upwards[_MOST_PARTS:] if is_small(part) and _is_marked(part)]:
        over_limit(union(rest))
    lowest = upwards[:_MOST_PARTS]
    # Under 0.9 of the height, larger type is a footer that is printed only once.
    others = [part for part in lowest if not is_small(part) and part.rect.top < 0.9 * height]
    notes: list[Part] = []
    for part in filter(is_small, reversed(lowest)):
        if any(_lies_over(part, other) for other in others):
            continue
        marked = _is_marked(part) and part.rect.top < 0.95 * height
        continues = any(_lies_over(note, part) and part.rect.top - note.rect.bottom < part.style.size for note in notes)
        if marked or continues or (part.is_prose and _under_rule(part, rules)):
            notes.append(part)
            part.label = "footnote"


def _is_marked(part: Part) -> bool:
    return bool(markers.NOTE_MARK.match(part.text)) and any(map(str.isalpha, part.text))


def _lies_over(upper: Part, lower: Part) -> bool:
    return lower.rect.top > upper.rect.top and shared_width(upper.rect, lower.rect) > 0


def _under_rule(part: Part, rules: Sequence[Rect]) -> bool:
    """Whether a short rule lies just over its start. The rules are sorted by their bottoms."""
    left, top, right, _ = part.rect
    reach = _RULE_REACH * part.style.size
    above = rules[bisect_right(rules, top - reach, key=itemgetter(3)) : bisect_left(rules, top, key=itemgetter(3))]
    return any(abs(rule.left - left) < 2 * reach and reach < rule.width < (right - left) / 2 for rule in above)
