"""Rules that are only pixels of a picture behind the text, as on a scan with an OCR layer or a flattened slide."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pagerush.layout.geometry import area, union, whole_pixels
from pagerush.layout.tables.rulings import is_finite, point
from pagerush.pages.layer import Rect, Word
from pagerush.pages.source import Page

_LEAST_WORDS = 6
_MOST_PICTURES = 200
_CONTRAST = 12  # of 255, across an edge: above JPEG's noise, and below the step to a pale shade
_LENGTH = 24  # points: longer than any stroke of a letter in a table
_MOST_EDGES = 1500  # more is a photograph


def pictured_rules(page: Page, words: Sequence[Word]) -> list[Rect]:
    pictures = sorted(filter(is_finite, page.graphics.images), key=area)[-_MOST_PICTURES:]
    if not pictures:
        return []
    boxes, frames = np.array([word.box for word in words])[:, None], np.array(pictures)[None]
    centres = (boxes[..., :2] + boxes[..., 2:]) / 2
    holds = ((frames[..., :2] <= centres) & (centres <= frames[..., 2:])).all(2)
    if holds.any(1).sum() < _LEAST_WORDS:
        return []
    left, top, right, bottom = whole_pixels(union(pictures[index] for index in holds.any(0).nonzero()[0]))
    left, top = max(0, left - 2), max(0, top - 2)
    grey = np.asarray(
        page.image.crop((left, top, min(right + 2, page.image.width), min(bottom + 2, page.image.height))).convert("L"),
        np.int16,
    )
    length = round(_LENGTH * point(page))
    if min(grey.shape) < length:
        return []
    rules = [(left + a, top + at, left + b, top + at) for at, a, b in _edges(grey, length)]
    rules += [(left + at, top + a, left + at, top + b) for at, a, b in _edges(grey.T, length)]
    return rules if len(rules) < _MOST_EDGES else []


def _edges(grey: NDArray[np.int16], length: int) -> Iterator[tuple[float, int, int]]:
    """The row, start and end of each long horizontal stretch along which the pixels get lighter, or darker."""
    steps = grey[2:] - grey[:-2]
    for edge in (steps > _CONTRAST, steps < -_CONTRAST):
        rows = np.flatnonzero(edge.sum(1) >= length)
        row, place = np.diff(edge[rows], axis=1, prepend=False, append=False).nonzero()
        long = place[1::2] - place[::2] >= length
        found = rows[row[::2][long]] + 1.5, place[::2][long], place[1::2][long]
        yield from zip(*(values[:_MOST_EDGES].tolist() for values in found), strict=True)
