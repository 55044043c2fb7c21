"""Array types, and two searches in arrays that glyphs and pixels both need."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Indices = NDArray[np.intp]
Floats = NDArray[np.float64]


def runs(flags: Mask) -> Indices:
    """The start and the end of each stretch of true values, as [stretches, 2]."""
    padded = np.zeros(len(flags) + 2, np.bool_)
    padded[1:-1] = flags
    return np.flatnonzero(padded[1:] != padded[:-1]).reshape(-1, 2)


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
