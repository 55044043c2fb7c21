"""Telling lines of text from other ink, without reading them.

The picture is cut into narrow upright strips, so that columns and a skewed scan do not matter. In a strip, a line of
text is a low band of ink that many strokes cross. A curve has too few strokes, a bar none, and a photo is too tall.
"""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from PIL.Image import Image

from pagerush.document.arrays import Indices, Mask, runs
from pagerush.document.geometry import Box, Rect
from pagerush.ink.filters import dilated, erase, in_runs, ink
from pagerush.ink.lettering import LOWEST_LINE, LOWEST_MARK

# In points.
_STRIP = 45  # about nine letters, over which a skew of 2 degrees does not close the gap between lines
_LOWEST_BAND, TALLEST_BAND = 2.5, 36
_SHORTEST_RULE, _THICKEST_RULE = 20, 3
_NARROWEST_COLUMN = 16

_STRIPS = 12  # to a page's longer side, where its resolution is unknown
_LEAST_ASPECT = 2.5  # of a piece of a line
# The strokes that a row of pixels crosses in a stretch as long as the band is tall. Print has 1 to 2.5.
_FEWEST_STROKES, _MOST_STROKES = 0.7, 5
_FEWEST_CROSSINGS = 1.1  # the strokes that a column of pixels crosses: three in an "e", and one in a row of bars
_PALEST_INK = 50  # grey levels from the paper: blurred type and a chart's colours are ink, a shaded cell is not
_ALONE = 0.85  # of the ink, in lines. The rest is specks and what is left of rules.
_DENSEST = 0.65  # the share of a band that bold capitals ink


class Writing(NamedTuple):
    length: float  # of all the lines, in multiples of their height: about one for every two letters
    share: float  # of the area that has ink, the part in lines
    box: Box  # around the lines

    @property
    def is_alone(self) -> bool:
        """Whether the picture is nothing but text, so that its reading can replace it."""
        return self.share >= _ALONE


def writing_in(image: Image, box: Box, known: Iterable[Box], dpi: float) -> Writing:
    """The lines of text within a box of the image, apart from the ink in the `known` boxes."""
    point, mask = dpi / 72, ink(image.crop(box), _PALEST_INK)
    erase(mask, box, known)
    mask &= ~_rules(mask, point)
    rows = _strips(mask, width := max(round(_STRIP * point), 8))
    if not len(bands := runs((profile := _counts(rows)) > 1)):
        return Writing(0, 0, box)
    (strips, tops), heights = np.divmod(bands[:, 0], len(mask) + 1), bands[:, 1] - bands[:, 0]
    # A band's ink is counted down to the next band, so that it includes the tips of descenders.
    ends = np.minimum(np.append(bands[1:, 0], len(rows)), bands[:, 0] - tops + len(mask))
    limits = np.stack([bands[:, 0], ends], 1).ravel()
    starts, upper_edges = _strips(mask > np.roll(mask, 1, 1), width), rows > np.roll(rows, 1, 0)
    pixels, strokes, crossings = np.add.reduceat([profile, _counts(starts), _counts(upper_edges)], limits, 1)[:, ::2]
    columns = np.logical_or.reduceat(rows, limits)[::2]
    lefts, rights = columns.argmax(1), width - columns[:, ::-1].argmax(1)
    areas, strokes = (rights - lefts) * heights, strokes / (rights - lefts)
    lines = (_LOWEST_BAND * point <= heights) & (heights <= TALLEST_BAND * point)
    lines &= (strokes >= _FEWEST_STROKES) & (strokes <= _MOST_STROKES) & (pixels <= _DENSEST * areas)
    lines &= crossings >= _FEWEST_CROSSINGS * columns.sum(1)
    if not lines.any():
        return Writing(0, 0, box)
    boxes = np.stack([strips * width + lefts, tops, strips * width + rights, tops + heights], 1)[lines] + box[:2] * 2
    around = Rect(*boxes[:, :2].min(0).tolist(), *boxes[:, 2:].max(0).tolist())
    return Writing(float(((rights - lefts) / heights)[lines].sum()), float(areas[lines].sum() / areas.sum()), around)


def line_heights(mask: Mask) -> Indices:
    """Of the bands that many strokes cross, in a picture of unknown resolution."""
    rows = _strips(mask, width := max(1, round(max(mask.shape) / _STRIPS)))
    _, bands = _bands(rows, len(mask))
    heights, strokes = bands[:, 1] - bands[:, 0], _strokes(rows[bands.sum(1) // 2])
    return heights[(heights >= LOWEST_MARK) & (heights <= width) & (strokes >= np.maximum(3, width / heights / 2))]


def line_profiles(mask: Mask) -> list[Indices]:
    """The ink in each row of each long, low band that fills half its strip, as a slice of sideways text does not."""
    width = max(1, max(mask.shape) // _STRIPS)
    rows = _strips(mask[:, : mask.shape[1] // width * width], width)
    profile, bands = _bands(rows, len(mask))
    heights, middles = bands[:, 1] - bands[:, 0], rows[bands.sum(1) // 2]
    lines = (heights >= LOWEST_LINE) & (heights <= width / _LEAST_ASPECT)
    lines &= _counts(np.diff(middles)) >= 8  # the edges of four strokes
    return [profile[top:end] for top, end in bands[lines] if 2 * np.count_nonzero(rows[top:end].any(0)) >= width]


def _strips(mask: Mask, width: int) -> Mask:
    """Upright strips, one under the other, with an empty row after each."""
    strips = np.zeros((-(-mask.shape[1] // width), len(mask) + 1, width), np.bool_)
    for strip, left in zip(strips, range(0, mask.shape[1], width), strict=True):
        strip[:-1, : mask.shape[1] - left] = mask[:, left : left + width]
    return strips.reshape(-1, width)


def _bands(rows: Mask, height: int) -> tuple[Indices, Indices]:
    """The ink in each row of the strips, and the runs of rows that have 2% more than their strip's emptiest."""
    profile = _counts(rows).reshape(-1, height + 1)
    floor = profile[:, :-1].min(1, keepdims=True) + rows.shape[1] // 50
    return profile.ravel(), runs((profile > floor).ravel())


def _counts(mask: Mask) -> Indices:
    """Of the ink in each row. This is several times faster than `count_nonzero` along an axis."""
    return np.asarray(np.einsum("...i->...", np.bitwise_count(np.packbits(mask, -1)), dtype=np.intp))


def _strokes(rows: Mask) -> Indices:
    """How many each row crosses."""
    return _counts(rows[:, 1:] > rows[:, :-1]) + _counts(rows[:, :1])


def _rules(mask: Mask, point: float) -> Mask:
    """The long thin strokes, such as a table's, with the grey pixel on either side of them."""
    long, thick = max(round(_SHORTEST_RULE * point), 1), round(_THICKEST_RULE * point) + 1
    level, upright = in_runs(mask.T, long).T, in_runs(mask, long)
    level, upright = level > in_runs(level, thick), upright > in_runs(upright.T, thick).T
    are_bars = _strokes(upright).max(initial=0) > 2 + mask.shape[1] / (_NARROWEST_COLUMN * point)  # of a chart
    return dilated(level, 1, 0) if are_bars else dilated(level, 1, 0) | dilated(upright, 0, 1)
