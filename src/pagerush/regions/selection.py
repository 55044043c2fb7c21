"""Regions, and which of a detector's to keep."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

from PIL.Image import Image

from pagerush.document.geometry import Box, Rect, area, common, overlap

_PICTURES = ("image", "chart", "header_image", "footer_image")
_KEPT_INSIDE_OTHERS = ("image", "seal", "chart")
_FORMULAS = ("display_formula", "inline_formula")
_OVERLAP_WITHIN_CLASS, _OVERLAP_ACROSS, _INSIDE = 0.6, 0.98, 0.8


@dataclass(frozen=True)
class Region:
    label: str  # one of PP-DocLayoutV3's, or "page" for a whole one. Any other counts as text.
    box: Box
    score: float = 1.0

    def __post_init__(self) -> None:
        object.__setattr__(self, "box", Rect(*self.box))  # a user's detector gives plain tuples

    @property
    def task(self) -> str | None:
        """What the model is asked to read it as, or None for a picture."""
        if self.label in _PICTURES:
            return None
        return "formula" if self.label in _FORMULAS else self.label if self.label in ("table", "page") else "text"


# Finds a page's regions, in reading order. They may overlap.
Detector: TypeAlias = Callable[[Image], Sequence[Region]]


def select(regions: Sequence[Region], width: int, height: int) -> list[Region]:
    """Without duplicates, regions that lie within others, or a picture that is only the page's background."""
    page = Rect(0, 0, width, height)
    regions = [replace(region, box=box) for region in regions if area(box := common(region.box, page))]
    best: list[Region] = []
    for region in sorted(regions, key=lambda region: -region.score):
        if not any(_repeats(region, other) for other in best):
            best.append(region)
    regions = sorted(best, key=regions.index)
    background = (0.82 if width > height else 0.93) * area(page)
    regions = [r for r in regions if r.label != "image" or area(r.box) <= background] or regions
    # A reference is only the frame around its entries, unless none was found.
    regions = [r for r in regions if r.label != "reference" or not any(_within(other, r) for other in regions)]
    return [r for r in regions if r.label in _KEPT_INSIDE_OTHERS or not any(_within(r, other) for other in regions)]


def _repeats(a: Region, b: Region) -> bool:
    return overlap(a.box, b.box) >= (_OVERLAP_WITHIN_CLASS if a.label == b.label else _OVERLAP_ACROSS)


def _within(inner: Region, outer: Region) -> bool:
    """Only the smaller counts as within, or two near twins would drop each other."""
    is_smaller = (area(inner.box), inner.score) < (area(outer.box), outer.score)
    return is_smaller and area(common(inner.box, outer.box)) >= _INSIDE * area(inner.box)
