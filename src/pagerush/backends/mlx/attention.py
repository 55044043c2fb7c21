"""Attention over one image, and over a ragged batch with caches. MLX's kernel keeps its softmax in float32."""

from collections.abc import Sequence

import mlx.core as mx
import numpy as np

from pagerush.backends.base import Floats, Heads, Span
from pagerush.backends.mlx.device import start
from pagerush.backends.mlx.fusion import fused, rotation


def _by_head(x: mx.array, size: int) -> mx.array:
    """[rows, ...] to [1, heads, rows, size]"""
    return x.reshape(1, x.shape[0], -1, size).swapaxes(1, 2)


def _attend(queries: mx.array, keys: mx.array, values: mx.array, causal: bool) -> mx.array:
    """Returns [rows, width]. MLX's causal mask lines the last query up with the last key."""
    _, _, rows, size = queries.shape
    if mx.default_device().type == mx.cpu:  # with no fused kernel, MLX would round the scores to the inputs' type
        queries, keys, values = (x.astype(mx.float32) for x in (queries, keys, values))
    mask = "causal" if causal and rows > 1 else None
    attended = mx.fast.scaled_dot_product_attention(queries, keys, values, scale=size**-0.5, mask=mask)
    return attended.swapaxes(1, 2).reshape(rows, -1)


def full_attention(qkv: mx.array, heads: Heads) -> mx.array:
    queries, keys, values = mx.split(_by_head(qkv, heads.size), [heads.queries, heads.queries + heads.keys], axis=1)
    return _attend(queries, keys, values, causal=False)


class Batch:
    """One step's spans and rotations, which all layers share.

    `mx.fast.rope` works out its own angles from one position per row, so it cannot take several position axes.
    The formula used here takes any angles, and turns queries and keys and rounds them for the cache in one kernel.
    """

    def __init__(self, spans: Sequence[Span], angles: Floats, fuse: bool) -> None:
        self._spans = spans
        self._heads: Heads = spans[0].cache.heads
        self._dtype: mx.Dtype = spans[0].cache.dtype
        cos, sin = np.cos(angles), np.sin(angles)
        self._turns = [mx.array(np.stack(column, axis=1)[:, None]) for column in ((cos, sin), (-sin, cos))]
        self._rotate = fused(rotation(self._dtype), fuse)

    def attend(self, qkv: mx.array, layer: int) -> mx.array:
        heads = self._heads
        halves = qkv.reshape(qkv.shape[0], -1, 2, heads.size // 2)
        turning, values = mx.split(halves, [heads.queries + heads.keys], axis=1)
        turned = self._rotate(turning[:, :, :1], turning[:, :, 1:], *self._turns)
        values = values.astype(self._dtype)
        # The device runs this layer while Python builds the next. It also means that a refused allocation is raised
        # before the caches refer to this work: they never wait on a graph that has failed, and can be stepped again.
        start(turned, values)

        queries, keys = mx.split(_by_head(turned, heads.size), [heads.queries], axis=1)
        values = _by_head(values, heads.size)
        parts, first = [], 0
        for span in self._spans:
            rows = slice(first, first + span.rows)
            seen_keys, seen_values = span.cache.store(layer, span.cached, keys[:, :, rows], values[:, :, rows])
            parts.append(_attend(queries[:, :, rows], seen_keys, seen_values, causal=True))
            first = rows.stop
        return mx.concatenate(parts)
