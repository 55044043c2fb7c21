"""Thresholding, morphology and whitening."""

from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from pagerush.document.arrays import Mask

_Value = TypeVar("_Value", np.bool_, np.uint8)

_LEAST_CONTRAST = 24  # of 255
_GRAIN = 0.12  # of the depth of the ink: what is paler is paper


def ink(image: Image.Image) -> Mask:
    """The lesser side of Otsu's threshold, so that light writing on a dark ground counts too."""
    grey = image.convert("L")
    counts = np.array(grey.histogram(), np.float64)
    below, weighted = counts.cumsum(), (counts * np.arange(256)).cumsum()
    above = below[-1] - below
    apart = (weighted[-1] - weighted) / np.maximum(above, 1) - weighted / np.maximum(below, 1)
    level = int((below * above * apart**2).argmax())
    if not above[level] * below[level] or apart[level] < _LEAST_CONTRAST:
        return np.zeros((grey.height, grey.width), np.bool_)
    dark = np.asarray(grey) <= level
    return dark if below[level] <= above[level] else ~dark


def dilated(plane: NDArray[_Value], down: int, across: int) -> NDArray[_Value]:
    """The largest value within these distances of each pixel, in steps that double."""
    for axis, reach in enumerate((down, across)):
        plane, covered = np.moveaxis(plane, axis, 0), 0
        while covered < reach:
            step, before = min(covered + 1, reach - covered), plane
            plane = before.copy("K")
            np.maximum(plane[step:], before[:-step], out=plane[step:])
            np.maximum(plane[:-step], before[step:], out=plane[:-step])
            covered += step
        plane = np.moveaxis(plane, 0, axis)
    return plane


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
