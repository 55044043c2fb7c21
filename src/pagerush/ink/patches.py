"""Finding writing among pixels."""

from typing import NamedTuple, TypeVar

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
_Value = TypeVar("_Value", np.bool_, np.uint8)

_LEAST_CONTRAST = 24  # of 255
_GRAIN = 0.12  # of the depth of the ink: what is paler is paper


class Components(NamedTuple):
    boxes: Indices  # [components, 4]
    pixels: NDArray[np.float64]
    runs: Indices  # the horizontal runs that each is made of

    @property
    def heights(self) -> Indices:
        return self.boxes[:, 3] - self.boxes[:, 1]

    def chosen(self, which: Mask | Indices) -> "Components":
        return Components(self.boxes[which], self.pixels[which], self.runs[which])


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


def runs(flags: Mask) -> NDArray[np.intp]:
    """The start and the end of each stretch of true values, as [stretches, 2]."""
    return np.flatnonzero(np.diff(flags, prepend=False, append=False)).reshape(-1, 2)


def components(mask: Mask) -> Components:
    """Its 8-connected components, found among its horizontal runs."""
    stride = mask.shape[1] + 2
    starts, ends = runs(np.pad(mask, ((0, 0), (0, 2))).ravel()).T
    # Each run touches a range of those in the next row.
    first = np.searchsorted(ends, starts + stride)
    counts = np.searchsorted(starts, ends + stride, "right") - first
    upper = np.repeat(np.arange(len(starts)), counts)
    lower = np.arange(len(upper)) - np.repeat(counts.cumsum() - counts - first, counts)
    labels = groups(len(starts), upper, lower)
    rows, lefts = np.divmod(starts, stride)
    boxes = _bounds(np.stack([lefts, rows, lefts + ends - starts, rows + 1], 1), labels)
    return Components(boxes, np.bincount(labels, ends - starts).astype(np.float64), np.bincount(labels))


def groups(count: int, ones: Indices, others: Indices) -> Indices:
    """For each of `count` things, the number of its group, where each of `ones` is linked to one of `others`."""
    roots = np.arange(count)
    while len(ones):
        roots[np.maximum(ones, others)] = np.minimum(ones, others)
        while ((higher := roots[roots]) != roots).any():
            roots = higher
        apart = roots[ones] != roots[others]
        ones, others = roots[ones[apart]], roots[others[apart]]
    numbers: Indices = np.cumsum(roots == np.arange(count)) - 1
    return numbers[roots]


def _bounds(boxes: Indices, labels: Indices) -> Indices:
    """The box around each group of boxes."""
    order = np.argsort(labels, kind="stable")
    boxes, firsts = boxes[order], np.flatnonzero(np.diff(labels[order], prepend=-1))
    return np.hstack([np.minimum.reduceat(boxes[:, :2], firsts), np.maximum.reduceat(boxes[:, 2:], firsts)])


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
