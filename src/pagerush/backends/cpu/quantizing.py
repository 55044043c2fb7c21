"""Quantises weights on the host, for whichever back end or file they are meant."""

import numpy as np

from pagerush.backends.affine import Affine
from pagerush.backends.base import Weights
from pagerush.backends.cpu import _native
from pagerush.system.cores import usable_cores


class Quantizer:
    def __init__(self, bits: int, group: int, threads: int | None = None) -> None:
        self.bits, self.group = bits, group
        self._device = _native.Device(threads or usable_cores(), _native.targets()[0])

    def __call__(self, weights: Weights) -> Affine:
        """The last axis must be a whole number of groups. Scales and biases come in the type of `weights`."""
        *outer, inputs = weights.shape
        rows = weights.reshape(-1, inputs)
        qvalues = np.empty((len(rows), inputs * self.bits // 8), np.uint8)
        lines = np.empty((2, len(rows), inputs // self.group), np.float32)
        self._device.quantize(rows, self.bits, self.group, qvalues, lines[0], lines[1])
        typed = (lines.view(np.uint32) >> 16).astype(np.uint16) if weights.dtype == np.uint16 else lines
        scales, biases = typed.reshape(2, *outer, -1)
        return Affine(qvalues.reshape(*outer, -1), scales, biases, self.bits, self.group)
