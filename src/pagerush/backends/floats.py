"""Floating-point values on the host."""

from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float32]
# A checkpoint's values: float32, or bfloat16 held as uint16 because numpy has no such type.
Weights: TypeAlias = NDArray[np.float32] | NDArray[np.uint16]


def to_float32(weights: Weights) -> Floats:
    if weights.dtype == np.uint16:
        return (weights.astype(np.uint32) << 16).view(np.float32)
    return np.array(weights, dtype=np.float32)
