"""Routed experts, in five launches whose shapes depend only on the row count.

_route     each row's experts and their weights
_enlist    each expert's rows
_linear    twice: every expert's gate and up, and then its down
_combine   a row's results, in order of rank
"""

import torch
import triton
import triton.language as tl
from torch import Tensor

from pagerush.backends.torch.kernels.matmul import Routes, routed_linear
from pagerush.backends.torch.weights import Experts

_BLOCK = 256


def mixture(x: Tensor, scores: Tensor, experts: Experts, residual: Tensor) -> Tensor:
    (rows, width), count, chosen = x.shape, experts.count, experts.chosen
    choices, weights = x.new_empty((rows, chosen), dtype=torch.int32), x.new_empty((rows, chosen))
    routes = Routes(choices.new_empty((count, rows)), choices.new_empty(count), chosen)
    _route[(rows,)](scores, choices, weights, count, triton.next_power_of_2(count), chosen, num_warps=1)
    _enlist[(count,)](choices, routes.members, routes.counts, rows, chosen, _BLOCK)
    results = routed_linear(routed_linear(x, experts.gate_up, routes), experts.down, routes)
    out = torch.empty_like(x)
    _combine[(rows, triton.cdiv(width, _BLOCK))](results, weights, residual, out, width, chosen, _BLOCK)
    return out


@triton.jit
def _route(scores, choices, weights, EXPERTS: tl.constexpr, PADDED: tl.constexpr, CHOSEN: tl.constexpr):
    row, experts = tl.program_id(0).to(tl.int64), tl.arange(0, PADDED)
    left = experts < EXPERTS
    values = tl.load(scores + row * EXPERTS + experts, left, -float("inf"))
    shares = tl.exp(values - tl.max(values, 0))
    shares /= tl.sum(shares, 0)
    # A NaN has spoilt the shares. The choices must still be distinct experts, as they become addresses.
    values = tl.where(values == values, values, -float("inf"))
    for rank in tl.static_range(CHOSEN):
        best = tl.max(tl.where(left, values, -float("inf")), 0)
        expert = tl.min(tl.where(left & (values == best), experts, PADDED), 0)
        tl.store(choices + row * CHOSEN + rank, expert)
        tl.store(weights + row * CHOSEN + rank, tl.sum(tl.where(experts == expert, shares, 0.0), 0))
        left &= experts != expert


@triton.jit(do_not_specialize=["row_count"])
def _enlist(choices, members, counts, row_count, CHOSEN: tl.constexpr, BLOCK: tl.constexpr):
    expert, count = tl.program_id(0), 0
    for start in range(0, row_count * CHOSEN, BLOCK):
        numbers = start + tl.arange(0, BLOCK)
        mine = tl.load(choices + numbers, numbers < row_count * CHOSEN, -1) == expert
        tl.store(members + expert * row_count + count + tl.cumsum(mine.to(tl.int32), 0) - 1, numbers, mine)
        count += tl.sum(mine.to(tl.int32), 0)
    tl.store(counts + expert, count)


@triton.jit
def _combine(results, weights, residual, out, WIDTH: tl.constexpr, CHOSEN: tl.constexpr, BLOCK: tl.constexpr):
    row, columns = tl.program_id(0).to(tl.int64), tl.program_id(1) * BLOCK + tl.arange(0, BLOCK)
    inside = columns < WIDTH
    total = tl.load(residual + row * WIDTH + columns, inside, 0.0)
    for rank in tl.static_range(CHOSEN):
        choice = row * CHOSEN + rank
        total += tl.load(weights + choice) * tl.load(results + choice * WIDTH + columns, inside, 0.0)
    tl.store(out + row * WIDTH + columns, total, inside)
