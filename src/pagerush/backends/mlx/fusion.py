"""The elementwise formulas. They compute in float32, whatever types they read and write."""

import math
from collections.abc import Callable
from functools import cache
from typing import TypeVar, cast

import mlx.core as mx

from pagerush.backends.base import Activation

_Formula = TypeVar("_Formula", bound=Callable[..., mx.array])


@cache
def _compiled(formula: Callable[..., mx.array]) -> Callable[..., mx.array]:
    return mx.compile(formula, shapeless=True)


def fused(formula: _Formula, wanted: bool) -> _Formula:
    """The formula as one kernel, traced once for all shapes."""
    return cast(_Formula, _compiled(formula)) if wanted else formula


@cache
def epilogue(activation: Activation) -> Callable[[list[mx.array], list[mx.array], mx.array | None], mx.array]:
    """The bias, activation and residual after a matmul. For SwiGLU, its result and bias each come as two halves."""

    def formula(products: list[mx.array], biases: list[mx.array], residual: mx.array | None) -> mx.array:
        parts = [product.astype(mx.float32) for product in products]
        if biases:
            parts = [part + bias for part, bias in zip(parts, biases, strict=True)]
        y = parts[0]
        if activation is Activation.GELU:
            y = 0.5 * y * (1 + mx.erf(y / math.sqrt(2)))
        elif activation is Activation.QUICK_GELU:
            y = y * mx.sigmoid(1.702 * y)
        elif activation is Activation.GELU_TANH:
            y = 0.5 * y * (1 + mx.tanh(math.sqrt(2 / math.pi) * (y + 0.044715 * y * y * y)))
        elif activation is Activation.SWIGLU:
            y = y * mx.sigmoid(y) * parts[1]
        return y.astype(products[0].dtype) if residual is None else y + residual

    return formula


@cache
def rotation(dtype: mx.Dtype) -> Callable[[mx.array, mx.array, mx.array, mx.array], mx.array]:
    """Turns pairs (x, y) by a matrix whose columns are `x_to` and `y_to`, and rounds the result to `dtype`."""

    def formula(x: mx.array, y: mx.array, x_to: mx.array, y_to: mx.array) -> mx.array:
        return (x * x_to + y * y_to).astype(dtype)

    return formula
