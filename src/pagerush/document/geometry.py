"""Rectangles, and arithmetic on them."""

import math
from collections.abc import Iterable
from typing import TYPE_CHECKING, Generic, NamedTuple

if TYPE_CHECKING:
    from typing_extensions import TypeVar

    N = TypeVar("N", bound=float, default=float, covariant=True)
else:
    from typing import TypeVar

    N = TypeVar("N")


class Rect(NamedTuple, Generic[N]):
    """In pixels of the rendered page. To the API and the JSON it is a plain tuple."""

    left: N
    top: N
    right: N
    bottom: N

    def __repr__(self) -> str:
        return tuple.__repr__(self)

    @property
    def width(self) -> N:
        return self.right - self.left  # type: ignore[return-value]

    @property
    def height(self) -> N:
        return self.bottom - self.top  # type: ignore[return-value]


Box = Rect[int]
"""In whole pixels."""


def union(rects: Iterable[Rect[N]]) -> Rect[N]:
    lefts, tops, rights, bottoms = zip(*rects, strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))


def common(a: Rect[N], b: Rect[N]) -> Rect[N]:
    return Rect(max(a.left, b.left), max(a.top, b.top), min(a.right, b.right), min(a.bottom, b.bottom))


def whole_pixels(rect: Rect) -> Box:
    return Rect(math.floor(rect.left), math.floor(rect.top), math.ceil(rect.right), math.ceil(rect.bottom))


def grown(rect: Rect, margin: float) -> Rect:
    return Rect(rect.left - margin, rect.top - margin, rect.right + margin, rect.bottom + margin)


def area(rect: Rect[N]) -> N:
    return max(0, rect.right - rect.left) * max(0, rect.bottom - rect.top)  # type: ignore[return-value]


def shared_width(a: Rect, b: Rect) -> float:
    """Negative where there is a gap between them."""
    return min(a.right, b.right) - max(a.left, b.left)


def shared_height(a: Rect, b: Rect) -> float:
    """Negative where there is a gap between them."""
    return min(a.bottom, b.bottom) - max(a.top, b.top)


def shared_area(a: Rect, b: Rect) -> float:
    return max(0, shared_width(a, b)) * max(0, shared_height(a, b))


def overlap(a: Rect, b: Rect) -> float:
    """Of two boxes' union, the part that they share."""
    shared = shared_area(a, b)
    return shared and shared / (area(a) + area(b) - shared)


def holds_centre(outer: Rect, inner: Rect) -> bool:
    left, top, right, bottom = inner
    return outer.left <= (left + right) / 2 <= outer.right and outer.top <= (top + bottom) / 2 <= outer.bottom
