"""activation(rms_norm(x) @ weights.T + bias) + residual, in one launch.

Sums are float32. What is multiplied depends on the weights:
- int8 levels are exact in bfloat16, so they meet the activations as they are, and each group's sum is then scaled;
- exact bfloat16 weights meet three bfloat16 pieces that add up to the float32 activations, on the tensor cores;
- float32 weights take float32 products, and never TF32.
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from pagerush.backends.base import Activation
from pagerush.backends.torch.kernels.norm import normalize
from pagerush.backends.torch.weights import GROUP, Matrix, Norm

# Up to here the time goes into waiting for weights, so narrow tiles spread them over many multiprocessors.
_FEW_ROWS = 64


def pack(matrix: Matrix) -> Matrix:
    return matrix


def linear(x: Tensor, matrix: Matrix, norm: Norm | None, residual: Tensor | None) -> Tensor:
    if norm is not None and norm.bias is not None:
        x, norm = normalize(x, norm), None  # unlike a scale, a mean cannot be applied after the product
    (rows, inputs), gated = x.shape, matrix.activation is Activation.SWIGLU
    outputs = len(matrix.weights) // (2 if gated else 1)
    split = matrix.weights.dtype == torch.bfloat16
    tensor_cores = split or matrix.operand == torch.bfloat16
    if rows <= _FEW_ROWS or not tensor_cores:
        # One 16 x 8 tensor-core tile for each of four warps, with loads far ahead to hide their latency.
        tile_rows, tile_columns, stages = 16, 32, 4 if tensor_cores else 2
    else:
        # Two stages fit AMD's 64 KiB of shared memory. A gate, or three pieces, take registers from the columns.
        tile_rows, tile_columns, stages = 64, 64 if gated or split else 128, 2
    out = x.new_empty((rows, outputs))
    _linear[(triton.cdiv(rows, tile_rows), triton.cdiv(outputs, tile_columns))](
        x,
        None if norm is None else norm.weight,
        matrix.weights,
        matrix.scales,
        matrix.bias,
        residual,
        out,
        rows,
        0.0 if norm is None else norm.epsilon,
        INPUTS=inputs,
        OUTPUTS=outputs,
        GATED=gated,
        GELU=matrix.activation is Activation.GELU_TANH,
        OPERAND=tl.bfloat16 if tensor_cores else tl.float32,
        SPLIT=split,
        ROWS=tile_rows,
        COLUMNS=tile_columns,
        GROUP=GROUP,
        num_warps=4,
        num_stages=stages,
    )
    return out


@triton.jit(do_not_specialize=["row_count"])
def _linear(
    x,
    gain,
    weights,
    scales,
    bias,
    residual,
    out,
    row_count,
    epsilon,
    INPUTS: tl.constexpr,
    OUTPUTS: tl.constexpr,
    GATED: tl.constexpr,
    GELU: tl.constexpr,
    OPERAND: tl.constexpr,
    SPLIT: tl.constexpr,
    ROWS: tl.constexpr,
    COLUMNS: tl.constexpr,
    GROUP: tl.constexpr,
):
    STACKED: tl.constexpr = 2 * OUTPUTS if GATED else OUTPUTS
    rows = tl.program_id(0).to(tl.int64) * ROWS + tl.arange(0, ROWS)
    columns = tl.program_id(1).to(tl.int64) * COLUMNS + tl.arange(0, COLUMNS)
    has_row, has_column = rows < row_count, columns < OUTPUTS
    y = tl.zeros((ROWS, COLUMNS), tl.float32)
    up = tl.zeros((ROWS, COLUMNS), tl.float32)
    squares = tl.zeros((ROWS, GROUP), tl.float32)
    for group in range((INPUTS + GROUP - 1) // GROUP):
        inputs = group * GROUP + tl.arange(0, GROUP)
        has_input = inputs < INPUTS
        values = tl.load(x + rows[:, None] * INPUTS + inputs[None, :], has_row[:, None] & has_input[None, :], 0.0)
        if gain is not None:
            squares += values * values
            values *= tl.load(gain + inputs, has_input, 0.0)[None, :]
        tile = weights + columns[None, :] * INPUTS + inputs[:, None]
        has_weight = has_input[:, None] & has_column[None, :]
        product = _multiply(values, tl.load(tile, has_weight, 0.0), OPERAND, SPLIT)
        if scales is not None:
            product *= tl.load(scales + group * STACKED + columns, has_column, 0.0)[None, :]
        y += product
        if GATED:
            product = _multiply(values, tl.load(tile + OUTPUTS * INPUTS, has_weight, 0.0), OPERAND, SPLIT)
            if scales is not None:
                product *= tl.load(scales + group * STACKED + OUTPUTS + columns, has_column, 0.0)[None, :]
            up += product

    if gain is not None:
        # In float64, the order of this sum, which depends on the tile's shape, does not reach the result.
        shrink = tl.rsqrt(tl.sum(squares.to(tl.float64), 1).to(tl.float32) / INPUTS + epsilon)[:, None]
        y *= shrink
        up *= shrink
    if bias is not None:
        y += tl.load(bias + columns, has_column, 0.0)[None, :]
        if GATED:
            up += tl.load(bias + OUTPUTS + columns, has_column, 0.0)[None, :]
    if GATED:
        y *= tl.sigmoid(y) * up
    if GELU:
        y *= tl.sigmoid(1.5957691216057308 * (y + 0.044715 * y * y * y))  # (1 + tanh z) / 2 is sigmoid 2z
    places, inside = rows[:, None] * OUTPUTS + columns[None, :], has_row[:, None] & has_column[None, :]
    if residual is not None:
        y += tl.load(residual + places, inside, 0.0)
    tl.store(out + places, y, inside)


@triton.jit
def _multiply(values, tile, OPERAND: tl.constexpr, SPLIT: tl.constexpr):
    tile = tile.to(OPERAND)
    high = values.to(OPERAND)
    if SPLIT:
        rest = values - high.to(tl.float32)
        middle = rest.to(OPERAND)
        low = (rest - middle.to(tl.float32)).to(OPERAND)
        product = tl.dot(high, tile, tl.dot(middle, tile, tl.dot(low, tile)))
    else:
        product = tl.dot(high, tile, input_precision="ieee")
    return product
