"""Rules that are only pixels of a picture behind the text, as on a scan with an OCR layer or a flattened slide."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pagerush.document.geometry import Rect, area, common, grown, union, whole_pixels
from pagerush.document.layer import Word
from pagerush.layout.tables.rulings import Segment, collinear, is_finite, joined, point
from pagerush.pages.source import Page

_LEAST_WORDS = 6
_MOST_PICTURES = 200
_CONTRAST = 12  # of 255, across an edge: above JPEG's noise, and below the step to a pale shade
_LENGTH = 24  # points: longer than any stroke of a letter in a table
_PIECE, _CROSSING = 9, 2.5  # points: an edge is broken where a rule crosses it, a row or a column apart
_MOST_PIECES = 20_000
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
    around = grown(union(pictures[index] for index in holds.any(0).nonzero()[0]), 2)
    left, top, right, bottom = common(whole_pixels(around), Rect(0, 0, *page.image.size))
    if min(right - left, bottom - top) < _LENGTH * point(page):
        return []
    grey = np.asarray(page.image.crop((left, top, right, bottom)).convert("L"), np.int16)
    rules = [Rect(left + a, top + at, left + b, top + at) for at, a, b in _edges(grey, point(page))]
    rules += [Rect(left + at, top + a, left + at, top + b) for at, a, b in _edges(grey.T, point(page))]
    return rules if len(rules) < _MOST_EDGES else []


def _edges(grey: NDArray[np.int16], unit: float) -> Iterator[tuple[float, float, float]]:
    """The row, start and end of each long horizontal stretch along which the pixels get lighter, or darker."""
    steps = grey[2:] - grey[:-2]
    for edge in (steps > _CONTRAST, steps < -_CONTRAST):
        rows = np.flatnonzero(edge.sum(1) >= _LENGTH * unit)
        row, place = np.diff(edge[rows], axis=1, prepend=False, append=False).nonzero()
        pieces = np.stack([rows[row[::2]] + 1.5, place[::2], place[1::2]], axis=1)
        pieces = pieces[pieces[:, 2] - pieces[:, 1] >= _PIECE * unit][:_MOST_PIECES]
        for group in collinear((Segment(*piece) for piece in pieces.tolist()), 0):
            yield from (line[:3] for line in joined(group, _CROSSING * unit) if line.end - line.start >= _LENGTH * unit)
