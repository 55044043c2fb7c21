"""Resizes position tables for a view of another size, as torch's `interpolate` does without aligned corners."""

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.base import Floats


def resize_grid(table: Floats, side: int) -> Floats:
    """[old side ** 2, width] to [side ** 2, width], bicubic with antialiasing."""
    old = round(len(table) ** 0.5)
    if old == side:
        return table
    weights = _bicubic(old, side)
    rows = (weights @ table.reshape(old, -1)).reshape(side, old, -1)
    resized: Floats = (weights @ rows).reshape(side**2, -1).astype(np.float32)
    return resized


def resize_line(table: Floats, length: int) -> Floats:
    """[old length, width] to [length, width], linear without antialiasing."""
    centres = np.clip((np.arange(length) + 0.5) * len(table) / length - 0.5, 0, len(table) - 1)
    resized: Floats = (np.maximum(0, 1 - np.abs(centres[:, None] - np.arange(len(table)))) @ table).astype(np.float32)
    return resized


def _bicubic(old: int, new: int) -> NDArray[np.float64]:
    """Keys' kernel with a = -0.5, widened when shrinking, and cut off at the edges."""
    scale = old / new
    x = np.abs((np.arange(new)[:, None] + 0.5) * scale - (np.arange(old) + 0.5)) / max(1, scale)
    weights = np.where(x < 1, (1.5 * x - 2.5) * x * x + 1, np.where(x < 2, ((2.5 - 0.5 * x) * x - 4) * x + 2, 0))
    normalised: NDArray[np.float64] = weights / weights.sum(axis=1, keepdims=True)
    return normalised
