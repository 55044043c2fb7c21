"""Weights on the device, and matmuls with them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import mlx.core as mx
import numpy as np

from pagerush.backends.affine import Affine
from pagerush.backends.base import SHORTLIST, Activation, Floats, Precision, Weights
from pagerush.backends.mlx.fusion import epilogue, fused

_BITS, _GROUP = 8, 64


def upload(weights: Weights) -> mx.array:
    values = mx.array(weights)
    return values.view(mx.bfloat16) if weights.dtype == np.uint16 else values


@dataclass(frozen=True)
class Norm:
    weight: mx.array
    bias: mx.array | None  # None for RMSNorm
    epsilon: float

    def __call__(self, x: mx.array) -> mx.array:
        x = x.astype(mx.float32)
        if self.bias is None:
            return mx.fast.rms_norm(x, self.weight, self.epsilon)
        return mx.fast.layer_norm(x, self.weight, self.bias, self.epsilon)


@dataclass(frozen=True)
class Matrix:
    """[outputs, inputs] weights, or a stack of them. `arrays` are the weights, or their values, scales and biases."""

    arrays: Sequence[mx.array]
    dtype: mx.Dtype  # of the matmul
    bits: int = _BITS
    group: int = _GROUP
    padding: int = 0  # inputs added to fill the last group

    @property
    def quantised(self) -> bool:
        return len(self.arrays) > 1

    def __call__(self, x: mx.array, members: mx.array | None = None) -> mx.array:
        """`members`, which are sorted, name the matrix in a stack that each row meets."""
        x = _padded(x.astype(self.dtype), self.padding)
        if self.quantised:
            values, scales, biases = self.arrays
            if members is None:
                return mx.quantized_matmul(x, values, scales, biases, group_size=self.group, bits=self.bits)
            return mx.gather_qmm(
                x[:, None], values, scales, biases, None, members, True, self.group, self.bits, sorted_indices=True
            )[:, 0]
        weights = self.arrays[0].swapaxes(-1, -2)
        if members is None:
            return x @ weights.astype(self.dtype)
        if mx.default_device().type == mx.cpu:  # which gathers only in float32
            x, weights = x.astype(mx.float32), weights.astype(mx.float32)
        return mx.gather_mm(x[:, None], weights, None, members, sorted_indices=True)[:, 0]


def _padded(x: mx.array, padding: int) -> mx.array:
    return mx.pad(x, [(0, 0), (0, padding)]) if padding else x


def pack(weights: mx.array | Affine, precision: Precision, bfloat16: bool) -> Matrix:
    if isinstance(weights, Affine):
        lines = (upload(x).astype(mx.float32) for x in (weights.scales, weights.biases))
        return Matrix([mx.array(weights.qvalues).view(mx.uint32), *lines], mx.float32, weights.bits, weights.group)
    if precision is Precision.FLOAT32:
        return Matrix([weights], mx.float32)  # widened at each use, which costs little beside an encoder's many rows
    if precision.keeps_weights:
        dtype = weights.dtype if bfloat16 else mx.float32
        return Matrix([weights.astype(dtype)], dtype)
    # Plain INT8 is for decoding, which waits on the weights: narrower activations would only add casts.
    dtype = mx.bfloat16 if bfloat16 and precision in (Precision.INT8_FAST, Precision.SPARSE) else mx.float32
    padding = -weights.shape[1] % _GROUP
    return Matrix(list(mx.quantize(_padded(weights.astype(dtype), padding), _GROUP, _BITS)), dtype, padding=padding)


def stack(matrices: Sequence[Matrix]) -> Matrix:
    if len({(m.arrays[0].shape, m.arrays[0].dtype, m.bits, m.group) for m in matrices}) != 1:
        raise ValueError("the experts differ in shape or type")
    return replace(
        matrices[0], arrays=[mx.stack(list(same)) for same in zip(*(m.arrays for m in matrices), strict=True)]
    )


class Linear:
    """A matrix with its bias and activation. The result is float32 if it joins a residual, else the matrix's type."""

    def __init__(self, matrix: Matrix, bias: Floats | None, activation: Activation, fuse: bool) -> None:
        self._matrix = matrix
        self._parts = 2 if activation is Activation.SWIGLU else 1
        self._biases = [] if bias is None else [mx.array(part) for part in np.split(bias, self._parts)]
        self._bare = bias is None and activation is Activation.NONE
        self._epilogue = fused(epilogue(activation), fuse)

    def __call__(self, x: mx.array, residual: mx.array | None) -> mx.array:
        y = self._matrix(x)
        if self._bare and residual is None:
            return y
        return self._epilogue(list(mx.split(y, 2, axis=1)) if self._parts == 2 else [y], self._biases, residual)


@dataclass(frozen=True)
class Experts:
    gate_up: Matrix
    down: Matrix
    top_k: int
    fuse: bool

    def __call__(self, x: mx.array, router_logits: mx.array, residual: mx.array) -> mx.array:
        router_logits = router_logits.astype(mx.float32)
        choices = mx.argsort(-router_logits, axis=1)[:, : self.top_k]
        order = mx.argsort(choices.flatten())  # so that an expert's rows are neighbours, and it is read once
        members = choices.flatten()[order]
        halves = mx.split(self.gate_up(x[order // self.top_k], members), 2, axis=1)
        hidden = fused(epilogue(Activation.SWIGLU), self.fuse)(list(halves), [], None)
        results = self.down(hidden, members)[mx.argsort(order)].reshape(*choices.shape, -1)
        weights = mx.take_along_axis(mx.softmax(router_logits, axis=1), choices, axis=1)
        return residual + (results * weights[:, :, None]).sum(axis=1)


@dataclass(frozen=True)
class LmHead:
    matrix: Matrix
    table: mx.array

    def __call__(self, x: mx.array) -> mx.array:
        logits = self.matrix(x).astype(mx.float32)
        if not self.matrix.quantised and self.matrix.dtype == mx.float32:
            return logits
        count = min(SHORTLIST, logits.shape[1])
        tokens = mx.argpartition(logits, -count, axis=1)[:, -count:]
        # Not a matmul, which MLX may run at less than float32's precision on a GPU.
        exact = (self.table[tokens].astype(mx.float32) * x[:, None]).sum(axis=2)
        return mx.put_along_axis(logits, tokens, exact, axis=1)
