"""Finding writing among pixels."""

import numpy as np
from numpy.typing import NDArray
from PIL import Image

Mask = NDArray[np.bool_]

_LEAST_CONTRAST = 24  # of 255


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
