"""Weights as the kernels and their plain twins take them."""

from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn.functional import pad

from pagerush.backends.base import Activation

GROUP = 64  # inputs that share a scale, which is also how many the matmul kernel takes at a time
_CHUNK = 4096  # outputs quantised at once, so that a head needs no float32 copy


@dataclass(frozen=True)
class Matrix:
    weights: Tensor  # [outputs, inputs]
    scales: Tensor | None  # [groups, outputs] in float32, if the weights are int8
    bias: Tensor | None
    activation: Activation
    operand: torch.dtype  # what activations may be rounded to before they are multiplied


@dataclass(frozen=True)
class Norm:
    weight: Tensor
    bias: Tensor | None  # a layer norm has one, and an RMS norm has none
    epsilon: float


@dataclass(frozen=True)
class Head:
    matrix: Matrix
    exact: Tensor | None  # the unquantised weights, if the matrix is quantised


def quantize(weights: Tensor) -> tuple[Tensor, Tensor]:
    """Symmetric int8 levels and their scales. A weight that is not finite spoils its scale, so it still shows."""
    inputs = weights.shape[1]
    levels, scales = [], []
    for chunk in torch.split(weights, _CHUNK):
        groups = pad(chunk.float(), (0, -inputs % GROUP)).reshape(len(chunk), -1, GROUP)
        scale = (groups.abs().amax(2, keepdim=True) / 127).clamp(min=torch.finfo(torch.float32).tiny)
        levels.append((groups / scale).round().flatten(1)[:, :inputs].to(torch.int8))
        scales.append(scale[:, :, 0])
    return torch.cat(levels).contiguous(), torch.cat(scales).T.contiguous()


def dequantize(levels: Tensor, scales: Tensor) -> Tensor:
    return levels * scales.T.repeat_interleave(GROUP, dim=1)[:, : levels.shape[1]]
