"""The plain twin of every kernel, in ordinary torch operations. It runs wherever Triton does not."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pagerush.backends.base import Activation, Floats, Heads, Span
from pagerush.backends.chunked_delta import ChunkedDelta
from pagerush.backends.recurrence import Move
from pagerush.backends.torch.attending import attend
from pagerush.backends.torch.device import upload
from pagerush.backends.torch.kv_cache import CacheLayout, check_spans, turns
from pagerush.backends.torch.weights import Experts, Matrix, Norm


@dataclass(frozen=True)
class Batch:
    layout: CacheLayout
    spans: Sequence[Span]
    masks: Sequence[Tensor | None]  # the keys that each span's queries see; None is all
    slots: Sequence[Tensor | slice]  # where each span's rows go in its cache
    cosines: Tensor  # [rows, 1, head size]
    sines: Tensor  # the same, with the first half negated
    moves: Sequence[Move]

    @property
    def rows(self) -> int:
        return len(self.sines)


def pack(matrix: Matrix) -> Matrix:
    """Widens the weights once, as torch has no matmul of mixed types. A checkpoint's quantised ones stay packed."""
    return matrix if matrix.qbiases is not None else replace(matrix, weights=matrix.values(), scales=None)


def normalize(x: Tensor, norm: Norm) -> Tensor:
    if norm.bias is None:
        return functional.rms_norm(x, x.shape[1:], norm.weight, norm.epsilon)
    return functional.layer_norm(x, x.shape[1:], norm.weight, norm.bias, norm.epsilon)


def normalize_heads(
    qkv: Tensor, heads: Heads, queries: Norm, keys: Norm, kernel: Callable[[Tensor, Norm], Tensor] = normalize
) -> Tensor:
    *parts, values = qkv.split_with_sizes([n * heads.size for n in (heads.queries, heads.keys, heads.keys)], dim=1)
    normed = (
        kernel(part.reshape(-1, heads.size).contiguous(), norm).reshape(part.shape)
        for part, norm in zip(parts, (queries, keys), strict=True)
    )
    return torch.cat([*normed, values], dim=1)


def linear(x: Tensor, matrix: Matrix, norm: Norm | None, residual: Tensor | None) -> Tensor:
    if norm is not None:
        x = normalize(x, norm)
    y = functional.linear(x.to(matrix.operand), matrix.values()).float()
    if matrix.bias is not None:
        y += matrix.bias
    if matrix.activation is Activation.GELU:
        y = functional.gelu(y)
    elif matrix.activation is Activation.GELU_TANH:
        y = functional.gelu(y, approximate="tanh")
    elif matrix.activation is Activation.QUICK_GELU:
        y = y * torch.sigmoid(1.702 * y)
    elif matrix.activation is Activation.SWIGLU:
        gate, up = y.chunk(2, dim=1)
        y = functional.silu(gate) * up
    return y if residual is None else y + residual


def moe(x: Tensor, router_logits: Tensor, experts: Experts, residual: Tensor) -> Tensor:
    """Unlike its twin, this waits for the device, to learn which experts have rows."""
    chosen = router_logits.topk(experts.top_k, dim=1).indices
    results = x.new_empty((*chosen.shape, x.shape[1]))
    for expert in sorted(set(chosen.flatten().tolist())):
        rows, ranks = torch.where(chosen == expert)
        hidden = linear(x[rows], experts.gate_up.part(expert, experts.count), None, None)
        results[rows, ranks] = linear(hidden, experts.down.part(expert, experts.count), None, None)
    return residual + (results * router_logits.softmax(dim=1).gather(1, chosen)[:, :, None]).sum(dim=1)


def batch(spans: Sequence[Span], angles: Floats) -> Batch:
    layout = check_spans(spans, angles)
    place = spans[0].cache.store.device
    sharing = layout.heads.queries // layout.heads.keys

    def mask(span: Span) -> Tensor | None:
        if window := span.cache.window:
            return upload(window.visible(span.cached, span.rows), place).repeat(sharing, 1)
        if span.rows == 1:
            return None
        keys = torch.arange(span.cached + span.rows, device=place)
        return keys <= keys[span.cached :].repeat(sharing)[:, None]

    def slots(span: Span) -> Tensor | slice:
        if window := span.cache.window:
            return upload(window.slots(np.arange(span.cached, span.cached + span.rows)), place)
        return slice(span.cached, None)

    moves = [span.cache.recurrent[1].move(span.cached, span.rows) for span in spans if span.cache.recurrent]
    return Batch(layout, spans, list(map(mask, spans)), list(map(slots, spans)), *rotation(angles, place), moves)


def rotation(angles: Floats, place: torch.device) -> tuple[Tensor, Tensor]:
    cosines, sines = upload(turns(angles), place)[:, None].chunk(2, dim=2)
    return torch.cat([cosines, cosines], dim=2), torch.cat([-sines, sines], dim=2)


def rotate(qkv: Tensor, heads: Heads, cosines: Tensor, sines: Tensor) -> Tensor:
    """[rows, heads, head size], with the queries and keys rotated."""
    qkv = qkv.reshape(len(qkv), -1, heads.size)
    turning, values = qkv[:, : -heads.keys], qkv[:, -heads.keys :]
    return torch.cat([turning * cosines + turning.roll(heads.size // 2, dims=2) * sines, values], dim=1)


def delta_rule(x: Tensor, net: ChunkedDelta, batch: Batch, layer: int) -> Tensor:
    outputs = []
    for span, move, rows in zip(
        batch.spans, batch.moves, x.split_with_sizes([span.rows for span in batch.spans]), strict=True
    ):
        store = span.cache.recurrent[0][:, layer]
        output, saved = net(rows, store[move.source], move)
        store[move.target, : len(saved)] = saved
        outputs.append(output)
    return torch.cat(outputs)


def cached_attention(qkv: Tensor, batch: Batch, layer: int) -> Tensor:
    heads = batch.layout.heads
    by_head = rotate(qkv, heads, batch.cosines, batch.sines).to(batch.layout.dtype).transpose(0, 1)

    outputs = []
    parts = by_head.split_with_sizes([span.rows for span in batch.spans], dim=1)
    for span, mask, slots, part in zip(batch.spans, batch.masks, batch.slots, parts, strict=True):
        stored = span.cache.store[layer, :, :, : span.cached + span.rows]
        stored[:, :, slots] = part[heads.queries :].reshape(2, heads.keys, span.rows, heads.size)
        # The query heads that share a KV head become more rows of it, which every fused kernel can take.
        queries = part[: heads.queries].reshape(1, heads.keys, -1, heads.size)
        attended = attend(queries, stored[:1], stored[1:], mask)
        outputs.append(attended.reshape(heads.queries, span.rows, heads.size).transpose(0, 1))
    return torch.cat(outputs).flatten(1).float()
