"""Weights as the kernels and their plain twins take them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import torch
from torch import Tensor
from torch.nn.functional import pad

from pagerush.backends.affine import Affine
from pagerush.backends.base import Activation, to_float32

GROUP = 64  # inputs that share a scale, which is also how many the matmul kernel takes at a time
_CHUNK = 4096  # outputs quantised at once, so that an lm_head needs no float32 copy


@dataclass(frozen=True)
class Matrix:
    """Quantised values of fewer than 8 bits come in two planes of bytes, whose loads are contiguous on a GPU.

    Within a group, byte i of `weights` holds the low four bits of values i and i + group / 2. At 6 bits, byte i
    of `high` holds the top two of values i, i + group / 4 and so on. The middle of the range is the zero point.
    """

    weights: Tensor  # [outputs, inputs], or half as wide
    scales: Tensor | None  # [groups, outputs] in float32, if the weights are quantised
    bias: Tensor | None
    activation: Activation
    operand: torch.dtype  # what activations may be rounded to before they are multiplied
    qbiases: Tensor | None = None  # one for each scale, in a checkpoint's own affine quantisation
    high: Tensor | None = None
    bits: int = 8
    group: int = GROUP

    @property
    def inputs(self) -> int:
        return self.weights.shape[1] * (1 if self.bits == 8 else 2)

    @property
    def outputs(self) -> int:
        return len(self.weights) // (2 if self.activation is Activation.SWIGLU else 1)

    def part(self, index: int, count: int) -> "Matrix":
        """One of `count` matrices that were stacked."""
        rows = slice(index * len(self.weights) // count, (index + 1) * len(self.weights) // count)
        scales, qbiases = (None if x is None else x[:, rows] for x in (self.scales, self.qbiases))
        high = None if self.high is None else self.high[rows]
        return replace(self, weights=self.weights[rows], scales=scales, qbiases=qbiases, high=high)

    def values(self) -> Tensor:
        """[outputs, inputs], in the type of the operands."""
        if self.scales is None:
            return self.weights.to(self.operand)
        qvalues = self.weights
        if self.bits < 8:
            qvalues = _spread(qvalues, 4, self.group)
            if self.high is not None:
                qvalues |= _spread(self.high, 2, self.group) << 4
            qvalues = qvalues.to(torch.int8) - 2 ** (self.bits - 1)
        values = qvalues * self.scales.T.repeat_interleave(self.group, dim=1)[:, : self.inputs]
        if self.qbiases is not None:
            values += self.qbiases.T.repeat_interleave(self.group, dim=1)
        return values.to(self.operand)


@dataclass(frozen=True)
class Experts:
    gate_up: Matrix  # every expert's, stacked
    down: Matrix
    count: int
    top_k: int


@dataclass(frozen=True)
class Norm:
    weight: Tensor
    bias: Tensor | None  # a layer norm has one, and an RMS norm has none
    epsilon: float


@dataclass(frozen=True)
class LmHead:
    matrix: Matrix
    exact: Tensor | None  # the unquantised weights, if the matrix is quantised


def quantize(weights: Tensor) -> tuple[Tensor, Tensor]:
    """Symmetric int8 values and their scales. A NaN or infinite weight spreads to its scale, so it is not hidden."""
    inputs = weights.shape[1]
    qvalues, scales = [], []
    for chunk in torch.split(weights, _CHUNK):
        groups = pad(chunk.float(), (0, -inputs % GROUP)).reshape(len(chunk), -1, GROUP)
        scale = (groups.abs().amax(2, keepdim=True) / 127).clamp(min=torch.finfo(torch.float32).tiny)
        qvalues.append((groups / scale).round().flatten(1)[:, :inputs].to(torch.int8))
        scales.append(scale[:, :, 0])
    return torch.cat(qvalues).contiguous(), torch.cat(scales).T.contiguous()


def from_affine(
    affine: Affine, place: torch.device, bias: Tensor | None, activation: Activation, operand: torch.dtype
) -> Matrix:
    bits, group = max(4, affine.bits + affine.bits % 2), min(GROUP, affine.group)
    affine = affine.widen(affine.bits, group)
    middle = 2 ** (affine.bits - 1)  # rounding the activations costs least with the values centred on zero
    qvalues = torch.tensor(affine.unpacked()).to(place) + (2 ** (bits - 1) - middle)
    scales, qbiases = (torch.tensor(to_float32(x)).to(place).T.contiguous() for x in (affine.scales, affine.biases))
    qbiases = (qbiases.double() + scales.double() * middle).float()
    low = (qvalues ^ 0x80).view(torch.int8) if bits == 8 else _gather(qvalues & 15, 4, group)
    high = _gather(qvalues >> 4, 2, group) if bits == 6 else None
    return Matrix(low, scales, bias, activation, operand, qbiases, high, bits, group)


def stack(matrices: Sequence[Matrix]) -> Matrix:
    if len({(m.weights.shape, m.weights.dtype, m.bits, m.group, m.qbiases is None) for m in matrices}) != 1:
        raise ValueError("the experts differ in shape or type")

    def joined(field: str, axis: int) -> Tensor | None:
        parts = [getattr(matrix, field) for matrix in matrices]
        return None if parts[0] is None else torch.cat(parts, axis)

    weights = torch.cat([matrix.weights for matrix in matrices])
    return replace(
        matrices[0], weights=weights, high=joined("high", 0), scales=joined("scales", 1), qbiases=joined("qbiases", 1)
    )


def _shifts(bits: int, like: Tensor) -> Tensor:
    return torch.arange(0, 8, bits, dtype=torch.uint8, device=like.device)[:, None]


def _gather(fields: Tensor, bits: int, group: int) -> Tensor:
    shifted = fields.reshape(len(fields), -1, 8 // bits, group * bits // 8) << _shifts(bits, fields)
    return shifted.sum(2, dtype=torch.uint8).flatten(1)


def _spread(plane: Tensor, bits: int, group: int) -> Tensor:
    shifted = plane.reshape(len(plane), -1, 1, group * bits // 8) >> _shifts(bits, plane)
    return (shifted & ((1 << bits) - 1)).flatten(1)
