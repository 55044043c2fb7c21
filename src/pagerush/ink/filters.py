"""Thresholding, morphology and whitening."""

from collections.abc import Iterable
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from pagerush.document.arrays import Mask
from pagerush.document.geometry import Box

_Value = TypeVar("_Value", np.bool_, np.uint8)

LEAST_CONTRAST = 24  # grey levels, which even small grey print reaches
_LONGEST_SIDE = 2000  # pixels, which leave small print eight tall
_GRAIN = 0.12  # of the depth of the ink: what is paler is paper


def ink(image: Image.Image, palest: int = 255) -> Mask:
    """The lesser side of Otsu's threshold, so that light writing on a dark ground counts too.

    Whatever differs from the median by more than `palest` grey levels is ink as well.
    """
    grey = image.convert("L")
    counts, levels = np.array(grey.histogram(), np.float64), np.asarray(grey)
    below, weighted = counts.cumsum(), (counts * np.arange(256)).cumsum()
    above = below[-1] - below
    apart = (weighted[-1] - weighted) / np.maximum(above, 1) - weighted / np.maximum(below, 1)
    level, median = int((below * above * apart**2).argmax()), int(below.searchsorted(below[-1] // 2, "right"))
    darkest, lightest = median - palest, median + palest  # of the paper
    if above[level] * below[level] and apart[level] >= LEAST_CONTRAST:
        is_dark = below[level] <= above[level]
        darkest, lightest = (max(darkest, level + 1), lightest) if is_dark else (darkest, min(lightest, level))
    return (levels < darkest) | (levels > lightest)


def reduced(image: Image.Image) -> tuple[Image.Image, int]:
    """A page in grey, at a size that is quick to search, and the whole factor by which it is smaller."""
    factor = -(-max(image.size) // _LONGEST_SIDE)
    return image.convert("L").reduce(factor), factor


def erase(mask: Mask, box: Box, others: Iterable[Box]) -> None:
    """Clears the other boxes in a mask that shows this box of the page."""
    x, y, end, foot = box
    for left, top, right, bottom in others:
        if right > x and bottom > y and left < end and top < foot:
            mask[max(top - y, 0) : bottom - y, max(left - x, 0) : right - x] = False


def dilated(plane: NDArray[_Value], down: int, across: int) -> NDArray[_Value]:
    """The largest value within these distances of each pixel."""
    return _maxima(_maxima(plane, 2 * down + 1, down).T, 2 * across + 1, across).T


def in_runs(mask: Mask, length: int) -> Mask:
    """The pixels in upright runs of at least this length."""
    return _maxima(~_maxima(~mask, length, 0), length, length - 1) if length <= len(mask) else np.zeros_like(mask)


def _maxima(plane: NDArray[_Value], length: int, margin: int) -> NDArray[_Value]:
    """Of each window of so many rows, after adding empty rows at both ends. The window doubles at each step."""
    if length == 1:
        return plane
    rows, covered = len(plane) + 2 * margin, 1
    source, target = (np.zeros_like(plane, shape=(rows, plane.shape[1])) for _ in range(2))
    source[margin : rows - margin] = plane
    while step := min(covered, length - covered):
        rows, covered = rows - step, covered + step
        np.maximum(source[:rows], source[step : rows + step], out=target[:rows])
        source, target = target, source
    return source[:rows]


def opened(plane: NDArray[_Value], down: int, across: int) -> NDArray[_Value]:
    """Without the bright parts that cannot hold a rectangle of twice these sides: a morphological opening."""
    return dilated(~dilated(~plane, down, across), down, across)


def on_white(image: Image.Image, stroke: int) -> Image.Image:
    """Dark ink on white paper, whatever the light and the colours were. No stroke is wider than twice `stroke`."""
    grey = np.asarray(image.convert("L"))
    low, middle, high = np.percentile(grey, (2, 50, 98))
    grey = grey if high - middle <= middle - low else ~grey
    paper = Image.fromarray(~opened(~grey, stroke, stroke)).filter(ImageFilter.BoxBlur(stroke))
    depth = 1 - grey / np.maximum(np.asarray(paper, np.float32), 1)
    noise, deepest = np.percentile(depth, (60, 99.5))
    noise += _GRAIN * (deepest - noise)
    shade = (depth - noise) / max(deepest - noise, 0.02)
    return Image.fromarray((255 * (1 - shade.clip(0, 1))).astype(np.uint8)).convert("RGB")
