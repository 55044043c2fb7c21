"""Grouping things that lie near each other."""

from collections.abc import Callable, Iterable
from typing import TypeVar

from pagerush.layout.geometry import shared_height, shared_width, union
from pagerush.pages.layer import Rect

_Item = TypeVar("_Item")
_MOST_OPEN = 64  # groups side by side. No page has that many columns, and the limit keeps the work linear.


def clusters(
    items: Iterable[_Item], rect_of: Callable[[_Item], Rect], across: float, down: float
) -> list[tuple[Rect, list[_Item]]]:
    """Each group with the rectangle around it. An item joins those whose rectangle is within both distances."""
    done: list[tuple[Rect, list[_Item]]] = []
    growing: list[tuple[Rect, list[_Item]]] = []
    for item in sorted(items, key=lambda item: rect_of(item)[1]):
        rect, members, apart = rect_of(item), [item], []
        for group in growing:
            if shared_height(group[0], rect) < -down:
                done.append(group)
            elif shared_width(group[0], rect) < -across:
                apart.append(group)
            else:
                fewer, members = sorted((members, group[1]), key=len)
                members += fewer
                rect = union((rect, group[0]))
        done += apart[:-_MOST_OPEN]
        growing = [*apart[-_MOST_OPEN:], (rect, members)]
    return sorted(done + growing, key=lambda group: group[0][1])
