"""Finding the glyphs that a line is drawn through."""

from collections.abc import Sequence
from itertools import chain

import numpy as np

from pagerush.document.arrays import Mask
from pagerush.document.geometry import Rect
from pagerush.pdf.codes import has_category
from pagerush.pdf.glyphs import Glyphs, turned

# In ems.
_HEIGHTS = (0.14, 0.48)  # above the baseline; underlines are below it, and overlines clear the x-height
_THICKEST = 0.2
_OVERRUN = 0.8  # past the text at either end: a space or two. Rules of tables and charts go further.

_LEAST_COVERED = 0.5  # of the line's length, by glyphs
_MOST_PAIRS = 5_000_000  # of a rule and a glyph near its height; a page with more is a drawing


def struck(glyphs: Glyphs, rules: Sequence[Rect]) -> Mask:
    found = np.zeros(len(glyphs), bool)
    if not rules:
        return found
    boxes = np.fromiter(chain.from_iterable(rules), np.float64).reshape(-1, 4)
    middles, letters = (glyphs.start + glyphs.end) / 2, has_category(glyphs.code, "L", "N")
    for angle in (0, 90, 180, 270):
        if not len(own := np.flatnonzero(glyphs.angle == angle)):
            continue
        own = own[(glyphs.level - _HEIGHTS[1] * glyphs.size)[own].argsort()]
        highest, lowest = (glyphs.level[own] - height * glyphs.size[own] for height in _HEIGHTS[::-1])
        lines = turned(boxes, np.full(len(rules), -float(angle)))
        lines = lines[lines[:, 2] - lines[:, 0] > lines[:, 3] - lines[:, 1]]
        ys = (lines[:, 1] + lines[:, 3]) / 2
        firsts, lasts = np.maximum.accumulate(lowest).searchsorted(ys), highest.searchsorted(ys)
        affordable = (lasts - firsts).clip(0).cumsum() <= _MOST_PAIRS
        for place in np.flatnonzero((firsts < lasts) & affordable).tolist():
            (left, top, right, bottom), near = lines[place], slice(firsts[place], lasts[place])
            crossed = own[near][lowest[near] >= ys[place]]
            crossed = crossed[(left < middles[crossed]) & (middles[crossed] < right)]
            if not len(crossed):
                continue
            size, starts, ends = glyphs.size[crossed].max(), glyphs.start[crossed], glyphs.end[crossed]
            fits = max(starts.min() - left, right - ends.max()) <= _OVERRUN * size and bottom - top <= _THICKEST * size
            if fits and (ends - starts).sum() >= _LEAST_COVERED * (right - left) and letters[crossed].any():
                found[crossed] = True
    return found
