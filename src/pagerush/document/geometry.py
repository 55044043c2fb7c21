"""Arithmetic on rectangles."""

import math
from collections.abc import Iterable

from pagerush.document.blocks import Box
from pagerush.document.layer import Rect


def union(rects: Iterable[Rect]) -> Rect:
    lefts, tops, rights, bottoms = zip(*rects, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def whole_pixels(rect: Rect) -> Box:
    return math.floor(rect[0]), math.floor(rect[1]), math.ceil(rect[2]), math.ceil(rect[3])


def grown(rect: Rect, margin: float) -> Rect:
    return rect[0] - margin, rect[1] - margin, rect[2] + margin, rect[3] + margin


def area(rect: Rect) -> float:
    return max(0, rect[2] - rect[0]) * max(0, rect[3] - rect[1])


def shared_width(a: Rect, b: Rect) -> float:
    """Negative where there is a gap between them."""
    return min(a[2], b[2]) - max(a[0], b[0])


def shared_height(a: Rect, b: Rect) -> float:
    """Negative where there is a gap between them."""
    return min(a[3], b[3]) - max(a[1], b[1])


def shared_area(a: Rect, b: Rect) -> float:
    return max(0, shared_width(a, b)) * max(0, shared_height(a, b))


def holds_centre(outer: Rect, inner: Rect) -> bool:
    return outer[0] <= (inner[0] + inner[2]) / 2 <= outer[2] and outer[1] <= (inner[1] + inner[3]) / 2 <= outer[3]
