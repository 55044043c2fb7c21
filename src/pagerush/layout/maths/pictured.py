"""Formulas that are pictures, as in pages printed from the web and from old word processors. Distances are in ems."""

import numpy as np

from pagerush.document.arrays import Mask, runs
from pagerush.document.geometry import Box
from pagerush.ink.filters import ink
from pagerush.layout.maths.atoms import SLACK
from pagerush.layout.shown import usual_size
from pagerush.pages.source import Page

_TALLEST = 5  # a fraction of sums
_NARROWEST = 2  # times its height
_FARTHEST_PROSE = 3
_MOST_COLOUR = 8  # the mean spread of a pixel's channels, out of 255
_DENSEST = 0.25  # the share of it that is ink
_LONGEST_NUMBER = 8  # characters beside it, as in "(A.12b)"
_WIDEST_EQUALS = 1.3


def is_pictured_formula(page: Page, box: Box) -> bool:
    """Whether a picture is low, grey and alone between two lines of text, and has an equals sign."""
    left, top, right, bottom = box
    if box.width < _NARROWEST * box.height:
        return False
    words = [word for word in page.words if word.visibility == "visible" and word.size > 0]
    above = [word for word in words if 0 <= top - word.baseline < _FARTHEST_PROSE * word.size]
    below = [word for word in words if 0 <= word.baseline - bottom < (_FARTHEST_PROSE + 1) * word.size]
    if not above or not below:
        return False
    em = usual_size(above)
    beside = (w for w in words if top < w.y < bottom and left - em < w.box.right and w.box.left < right + em)
    if box.height > _TALLEST * em or sum(len(w.text.strip()) for w in beside) > _LONGEST_NUMBER:
        return False
    crop = page.image.crop(box).convert("RGB")
    mask = ink(crop)
    return np.ptp(np.asarray(crop), axis=2).mean() < _MOST_COLOUR and mask.mean() < _DENSEST and _has_equals(mask, em)


def _has_equals(mask: Mask, em: float) -> bool:
    """Two level strokes of one length, with nothing else above, between or below them."""
    for start, end in runs(mask.max(0)):
        strokes = runs((glyph := mask[:, start:end]).max(1))
        is_sized = len(strokes) == 2 and np.ptp(strokes) <= em / 2 and SLACK * em <= end - start <= _WIDEST_EQUALS * em
        if is_sized and all(glyph[top:bottom, 1:-1].all(axis=1).any() for top, bottom in strokes):
            return True
    return False
