"""Telling an empty page from one with anything on it, so that a model is not asked to read paper.

Writing differs sharply from its surroundings, over several adjoining pixels. Yellowing, shadows and
show-through change slowly; sensor noise and dust do not adjoin. Holes, edges and specks are known by their shapes.
A false "blank" loses text, so every doubt means "not blank".
"""

from functools import reduce
from itertools import chain

import numpy as np
from PIL import Image, ImageChops, ImageFilter

from pagerush.document.arrays import Mask
from pagerush.ink.blemishes import blemishes
from pagerush.ink.filters import dilated

# Contrast is a pixel's distance in grey levels from the mean within this radius, a few stroke widths.
_RADIUS = 5
# Marks are counted in overlapping squares of twice this side, which hold a character of small print.
_CELL = 8
# Wide or blurred strokes show at coarser scales. Below this size, shading starts to look like an edge.
_COARSEST_SIDE = 400

# Ink at half of full contrast is writing as soon as it is larger than a speck.
_STRONG_CONTRAST, _STRONG_PIXELS = 128, 4
# Pencil starts at about 5% contrast. It must cover as much as a small digit, which a fibre does not.
_FAINT_CONTRAST, _FAINT_PIXELS = 12, 20
# Where nearly every pixel equals its surroundings, the page has no paper texture and any visible mark counts.
_CLEAN_SHARE, _CLEAN_CONTRAST = 0.98, 6
# Four times the median is 2.7 standard deviations, which noise passes in under 1% of pixels.
_NOISE_MULTIPLE = 4
# A page rougher than any scanner's noise is a picture, or so poor that it could hide writing.
_MAX_NOISE = 10
# Grey levels from the paper: at the first a blemish's shape is clear, and show-through stays below the second.
_BLEMISH, _PRINT = 32, 64


def is_blank(image: Image.Image) -> bool:
    """Whether the page shows nothing but paper, of any colour, with its holes, edges and specks."""
    return _is_bare(image) or ((flaws := blemishes(image, _BLEMISH)) is not None and _is_bare(image, flaws))


def is_nearly_blank(image: Image.Image) -> bool:
    """Whether all else on it is as faint as show-through."""
    return blemishes(image, _PRINT) is not None


def _is_bare(image: Image.Image, ignored: Image.Image | None = None) -> bool:
    scales = [image if image.mode == "RGB" else image.convert("RGB")]
    if scales[0].getcolors(1):  # one colour, as on an empty page of a PDF
        return True
    while max(scales[-1].size) >= 2 * _COARSEST_SIDE:
        scales.append(scales[-1].reduce(2))
    # Coarse scales settle most pages cheaply. A look at each channel finds ink as bright as its paper.
    planes = (scale.convert("L") for scale in reversed(scales))
    channels = (scales[min(1, len(scales) - 1)].getchannel(name) for name in "RGB")
    return not any(_has_marks(plane, ignored) for plane in chain(planes, channels))


def _has_marks(plane: Image.Image, ignored: Image.Image | None) -> bool:
    difference = ImageChops.difference(plane, plane.filter(ImageFilter.BoxBlur(_RADIUS)))
    share_up_to = np.cumsum(difference.histogram()) / max(1, plane.width * plane.height)
    noise = int(np.searchsorted(share_up_to, 0.5))
    if noise > _MAX_NOISE:
        return True
    contrast = np.asarray(difference)
    if ignored:
        near = np.asarray(ignored.resize(plane.size, Image.Resampling.BOX)) > 0
        contrast = contrast * ~dilated(near, _RADIUS + 1, _RADIUS + 1)
    if share_up_to[0] >= _CLEAN_SHARE:
        return _has_cluster(contrast > _CLEAN_CONTRAST, _STRONG_PIXELS)
    faint = max(_FAINT_CONTRAST, _NOISE_MULTIPLE * noise)
    return _has_cluster(contrast > faint, _FAINT_PIXELS) or _has_cluster(contrast > _STRONG_CONTRAST, _STRONG_PIXELS)


def _has_cluster(marked: Mask, pixels: int) -> bool:
    """Whether some character-sized square holds that many marked pixels, not counting lone ones."""
    if np.count_nonzero(marked) < pixels:
        return False
    height, width = marked.shape
    padded = np.pad(marked, 1)
    around = [padded[y : y + height, x : x + width] for y, x in np.ndindex(3, 3) if (y, x) != (1, 1)]
    grid = np.pad(marked & reduce(np.logical_or, around), ((0, _CELL + -height % _CELL), (0, _CELL + -width % _CELL)))
    rows = grid.reshape(-1, _CELL, grid.shape[1]).sum(axis=1, dtype=np.uint16)
    cells = rows.reshape(len(rows), -1, _CELL).sum(axis=2)
    squares = cells[:-1, :-1] + cells[1:, :-1] + cells[:-1, 1:] + cells[1:, 1:]
    return bool(squares.max() >= pixels)
