"""Telling lines of text from other ink, without reading them.

The picture is cut into narrow upright strips, so that columns and a skewed scan do not matter. In a strip, a line of
text is a low band of ink that many strokes cross. A curve has too few strokes, a bar none, and a photo is too tall.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL import ImageStat
from PIL.Image import Image

from pagerush.document.arrays import Mask, runs
from pagerush.document.geometry import Box, Rect
from pagerush.ink.filters import ink

# In points.
_STRIP = 45  # about nine letters, over which a skew of 2 degrees does not close the gap between lines
_LOWEST_LINE, _TALLEST_LINE = 2.5, 36
_SHORTEST_RULE, _THICKEST_RULE = 20, 3
_NARROWEST_COLUMN = 16
# The strokes that a row of pixels crosses in a stretch as long as the band is tall. Print has 1 to 2.5.
_FEWEST_STROKES, _MOST_STROKES = 0.7, 5
_FEWEST_FALLS = 1.1  # the strokes that a column of pixels crosses: three in an "e", and one in a row of bars
_PALEST_INK = 50  # grey levels from the paper: blurred type and a chart's colours are ink, a shaded cell is not
_ALONE = 0.85  # of the ink, in lines. The rest is specks and what is left of rules.
_DENSEST = 0.65  # the share of a band that bold capitals ink


class Writing(NamedTuple):
    length: float  # of all the lines, in multiples of their height: about one for every two letters
    share: float  # of the area that has ink, the part in lines
    box: Box  # around the lines

    @property
    def is_alone(self) -> bool:
        """Whether the picture is nothing but text, and so can give way to it."""
        return self.share >= _ALONE


def writing_in(image: Image, box: Box, known: Iterable[Box], dpi: float) -> Writing:
    """The lines of text within a box of the image, apart from the ink in the `known` boxes."""
    point = dpi / 72
    grey = image.crop(box).convert("L")
    mask = ink(grey) | (np.abs(np.asarray(grey, np.int16) - ImageStat.Stat(grey).median[0]) > _PALEST_INK)
    for left, top, right, bottom in known:
        if right > box.left and bottom > box.top:
            mask[max(top - box.top, 0) : bottom - box.top, max(left - box.left, 0) : right - box.left] = False
    mask &= ~_rules(mask, point)
    starts, falls = mask & ~np.roll(mask, 1, axis=1), mask & ~np.roll(mask, 1, axis=0)
    length = written = inked = 0.0
    corners = []
    for x in range(0, mask.shape[1], step := max(round(_STRIP * point), 8)):
        strip = mask[:, x : x + step]
        if not len(bands := runs(np.count_nonzero(strip, axis=1) > 1)):
            continue
        tops, heights = bands[:, 0], bands[:, 1] - bands[:, 0]
        columns = np.logical_or.reduceat(strip, tops)
        lefts, rights = columns.argmax(1), strip.shape[1] - columns[:, ::-1].argmax(1)
        areas = (rights - lefts) * heights
        strokes = np.add.reduceat(np.count_nonzero(starts[:, x : x + step], axis=1), tops) / (rights - lefts)
        density = np.add.reduceat(np.count_nonzero(strip, axis=1), tops) / areas
        lines = (_LOWEST_LINE * point <= heights) & (heights <= _TALLEST_LINE * point) & (density <= _DENSEST)
        lines &= np.add.reduceat(np.count_nonzero(falls[:, x : x + step], axis=1), tops) >= _FEWEST_FALLS * columns.sum(
            1
        )
        lines &= (strokes >= _FEWEST_STROKES) & (strokes <= _MOST_STROKES)
        length += ((rights - lefts) / heights)[lines].sum()
        written, inked = written + areas[lines].sum(), inked + areas.sum()
        if lines.any():
            corners.append((x + lefts[lines].min(), tops[lines][0], x + rights[lines].max(), bands[lines][-1, 1]))
    if not corners:
        return Writing(0, 0, box)
    (left, top), (right, bottom) = np.min(corners, 0)[:2] + box[:2], np.max(corners, 0)[2:] + box[:2]
    return Writing(float(length), float(written / inked), Rect(int(left), int(top), int(right), int(bottom)))


def _rules(mask: Mask, point: float) -> Mask:
    """The long thin strokes, such as a table's, with the grey pixel on either side of them."""
    long, thick = round(_SHORTEST_RULE * point), round(_THICKEST_RULE * point) + 1
    found = np.zeros_like(mask)
    for along in (0, 1):
        straight = _in_runs(mask, long, along)
        thin = straight & ~_in_runs(straight, thick, 1 - along)
        side_by_side = np.count_nonzero(thin & ~np.roll(thin, 1, 1), axis=1).max(initial=0) if along == 0 else 0
        if side_by_side > 2 + mask.shape[1] / (_NARROWEST_COLUMN * point):  # the bars of a chart
            continue
        found |= thin | np.roll(thin, 1, 1 - along) | np.roll(thin, -1, 1 - along)
    return found


def _in_runs(mask: Mask, length: int, axis: int) -> Mask:
    """The pixels in runs of at least this length: a morphological opening, in steps that double."""
    opened = np.moveaxis(mask.copy(), axis, 0)
    steps = [min(2**power, length - 2**power) for power in range(max(length - 1, 0).bit_length())]
    for step in steps:
        opened[:-step] &= opened[step:]
        opened[-step:] = False
    for step in steps:
        opened[step:] |= opened[:-step]
    return np.moveaxis(opened, 0, axis)
