"""Weights that a checkpoint holds quantised, as scale * q + bias: MLX's affine quantisation."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.floats import Floats, Weights, to_float32

BITS = (2, 3, 4, 5, 6, 8)
GROUPS = (32, 64, 128)


@dataclass(frozen=True)
class Affine:
    """`qvalues` are the quantised values. Each row is one little-endian stream, with value k at bit k * bits."""

    qvalues: NDArray[np.uint8]  # [outputs, inputs * bits / 8]
    scales: Weights  # [outputs, inputs / group]
    biases: Weights
    bits: int
    group: int

    @property
    def shape(self) -> tuple[int, ...]:
        return *self.scales.shape[:-1], self.scales.shape[-1] * self.group

    @property
    def nbytes(self) -> int:
        return self.qvalues.nbytes + self.scales.nbytes + self.biases.nbytes

    def __len__(self) -> int:
        return len(self.qvalues)

    def __getitem__(self, rows: Any) -> Self:
        return replace(self, qvalues=self.qvalues[rows], scales=self.scales[rows], biases=self.biases[rows])

    def unpacked(self) -> NDArray[np.uint8]:
        """The quantised values, a byte for each."""
        if self.bits == 8:
            return self.qvalues
        eights = self.qvalues.reshape(-1, self.bits)  # eight values are always a whole number of bytes
        qvalues = np.empty((len(eights), 8), np.uint8)
        for index in range(8):
            byte, shift = divmod(index * self.bits, 8)
            q = eights[:, byte] >> shift
            if shift + self.bits > 8:
                q |= eights[:, byte + 1] << (8 - shift)
            qvalues[:, index] = q & (2**self.bits - 1)
        return qvalues.reshape(self.shape)

    def dequantize(self) -> Floats:
        groups = self.unpacked().reshape(*self.scales.shape, self.group)
        values: Floats = groups * to_float32(self.scales)[..., None] + to_float32(self.biases)[..., None]
        return values.reshape(self.shape)

    def widen(self, bits: int, group: int) -> "Affine":
        """The same weights with as many bits or more, and in groups as small or smaller."""
        scales, biases = (to_float32(x).repeat(self.group // group, axis=-1) for x in (self.scales, self.biases))
        return Affine(
            self.qvalues if bits == self.bits else pack_qvalues(self.unpacked(), bits), scales, biases, bits, group
        )


Stored: TypeAlias = Weights | Affine


def pack_qvalues(qvalues: NDArray[np.uint8], bits: int) -> NDArray[np.uint8]:
    digits = np.unpackbits(qvalues[..., None], axis=-1, count=bits, bitorder="little")
    return np.packbits(digits.reshape(*qvalues.shape[:-1], -1), axis=-1, bitorder="little")


def as_weights(stored: Stored) -> Weights:
    return stored.dequantize() if isinstance(stored, Affine) else stored


def join(parts: Sequence[Stored]) -> Affine | list[Weights]:
    """The parts of one matrix as one Affine if all are quantised, and otherwise as floats. No value changes."""
    affine = [part for part in parts if isinstance(part, Affine)]
    if len(affine) < len(parts):
        return [as_weights(part) for part in parts]
    bits, group = max(part.bits for part in affine), min(part.group for part in affine)
    affine = [part.widen(bits, group) for part in affine]
    if len(affine) == 1:
        return affine[0]
    qvalues, scales, biases = (
        np.concatenate([getattr(part, field) for part in affine]) for field in ("qvalues", "scales", "biases")
    )
    return Affine(qvalues, scales, biases, bits, group)
