"""Weights on the device, and products with them."""

from dataclasses import dataclass

import mlx.core as mx
import numpy as np

from pagerush.backends.base import Activation, Floats, Precision, Weights
from pagerush.backends.mlx.fusion import epilogue, fused

_BITS, _GROUP = 8, 64
_RESCORED = 16  # far more tokens than rounding can move past the best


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


class Matrix:
    """[outputs, inputs] weights. MLX multiplies in the type of the weights, or of their scales, which is `dtype`."""

    def __init__(self, weights: mx.array, precision: Precision, bfloat16: bool) -> None:
        self.quantised = precision is not Precision.EXACT
        # Plain INT8 is for decoding, which waits on the weights: narrower activations would only add casts.
        narrow = precision is Precision.INT8_FAST if self.quantised else weights.dtype == mx.bfloat16
        self.dtype = mx.bfloat16 if bfloat16 and narrow else mx.float32
        self._padding = -weights.shape[1] % _GROUP if self.quantised else 0
        weights = self._prepared(weights)
        self.arrays = list(mx.quantize(weights, _GROUP, _BITS)) if self.quantised else [weights]

    def _prepared(self, x: mx.array) -> mx.array:
        x = x.astype(self.dtype)
        return mx.pad(x, [(0, 0), (0, self._padding)]) if self._padding else x

    def __call__(self, x: mx.array) -> mx.array:
        if not self.quantised:
            return self._prepared(x) @ self.arrays[0].T
        values, scales, offsets = self.arrays
        return mx.quantized_matmul(self._prepared(x), values, scales, offsets, group_size=_GROUP, bits=_BITS)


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
class Head:
    matrix: Matrix
    table: mx.array

    def __call__(self, x: mx.array) -> mx.array:
        logits = self.matrix(x).astype(mx.float32)
        if not self.matrix.quantised and self.matrix.dtype == mx.float32:
            return logits
        count = min(_RESCORED, logits.shape[1])
        tokens = mx.argpartition(logits, -count, axis=1)[:, -count:]
        # Not a matrix product, which MLX may run at less than float32's precision on a GPU.
        exact = (self.table[tokens].astype(mx.float32) * x[:, None]).sum(axis=2)
        return mx.put_along_axis(logits, tokens, exact, axis=1)
