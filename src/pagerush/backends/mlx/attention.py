"""Attention over one image, and over a ragged batch with caches. MLX's kernel keeps its softmax in float32."""

from collections.abc import Iterator, Sequence

import mlx.core as mx
import numpy as np

from pagerush.backends.base import Floats, Heads, Span
from pagerush.backends.chunked_delta import ChunkedDelta
from pagerush.backends.mlx.device import start
from pagerush.backends.mlx.fusion import fused, rotation


def _by_head(x: mx.array, size: int) -> mx.array:
    """[rows, ...] to [1, heads, rows, size]"""
    return x.reshape(1, x.shape[0], -1, size).swapaxes(1, 2)


def _attend(queries: mx.array, keys: mx.array, values: mx.array, mask: mx.array | str | None) -> mx.array:
    """Returns [rows, width]. MLX's causal mask lines the last query up with the last key."""
    tiles, _, rows, size = queries.shape
    if mx.default_device().type == mx.cpu:  # with no fused kernel, MLX would round the scores to the inputs' type
        queries, keys, values = (x.astype(mx.float32) for x in (queries, keys, values))
    attended = mx.fast.scaled_dot_product_attention(queries, keys, values, scale=size**-0.5, mask=mask)
    return attended.swapaxes(1, 2).reshape(tiles * rows, -1)


class _Rotation:
    """`mx.fast.rope` works out its own angles from one position per row, so it cannot take several position axes.

    The formula used here takes any angles, and turns queries and keys and rounds them to `dtype` in one kernel.
    """

    def __init__(self, angles: Floats, dtype: mx.Dtype, fuse: bool) -> None:
        cos, sin = np.cos(angles), np.sin(angles)
        self._turns = [mx.array(np.stack(column, axis=1)[:, None]) for column in ((cos, sin), (-sin, cos))]
        self._dtype, self._rotate = dtype, fused(rotation(dtype), fuse)

    def __call__(self, qkv: mx.array, heads: Heads) -> tuple[mx.array, mx.array]:
        """The turned queries and keys, and the values."""
        halves = qkv.reshape(qkv.shape[0], -1, 2, heads.size // 2)
        turning, values = mx.split(halves, [heads.queries + heads.keys], axis=1)
        return self._rotate(turning[:, :, :1], turning[:, :, 1:], *self._turns), values.astype(self._dtype)


def full_attention(qkv: mx.array, heads: Heads, angles: Floats | None, dtype: mx.Dtype, fuse: bool) -> mx.array:
    qkv = (
        qkv.astype(dtype)
        if angles is None
        else mx.concatenate(list(_Rotation(angles, dtype, fuse)(qkv, heads)), axis=1)
    )
    return tiled_attention(qkv, heads, 1)


def tiled_attention(qkv: mx.array, heads: Heads, tiles: int) -> mx.array:
    by_head = qkv.reshape(tiles, qkv.shape[0] // tiles, -1, heads.size).swapaxes(1, 2)
    queries, keys, values = mx.split(by_head, [heads.queries, heads.queries + heads.keys], axis=1)
    return _attend(queries, keys, values, None)


def grid_attention(qkv: mx.array, heads: Heads, vertical: mx.array, horizontal: mx.array) -> Iterator[mx.array]:
    """A head at a time, since all heads' biases together are 0.8 GB for a page of 64 x 64 places."""
    side = (vertical.shape[0] + 1) // 2
    places = mx.arange(side)
    above, left = (table[places[:, None] - places + side - 1] for table in (vertical, horizontal))
    squares = qkv.astype(mx.float32).reshape(-1, 1, side * side, 3, heads.queries, heads.size)
    for head in range(heads.queries):
        queries, keys, values = (squares[:, :, :, part, head] for part in range(3))
        grid = queries.reshape(-1, side, side, heads.size)
        down, across = mx.einsum("syxd,ykd->syxk", grid, above), mx.einsum("syxd,xkd->syxk", grid, left)
        bias = (down[..., None] + across[..., None, :]).reshape(-1, 1, side * side, side * side)
        attended = mx.fast.scaled_dot_product_attention(queries, keys, values, scale=heads.size**-0.5, mask=bias)
        yield attended.reshape(-1, heads.size)


def _mask(span: Span) -> mx.array | str | None:
    if window := span.cache.window:
        window.check(span.cached, span.rows)
        if span.cached + span.rows > window.prefix + window.size:
            return mx.array(window.visible(span.cached, span.rows))
    return "causal" if span.rows > 1 else None


class Batch:
    """One step's spans and rotations, which all layers share."""

    def __init__(self, spans: Sequence[Span], angles: Floats, fuse: bool) -> None:
        self._spans = spans
        self._masks = [_mask(span) for span in spans]
        self._heads: Heads = spans[0].cache.heads
        self._rotation = _Rotation(angles, spans[0].cache.dtype, fuse)
        self._moves = [span.cache.slots.move(span.cached, span.rows) for span in spans if span.cache.slots]

    def recur(self, x: mx.array, net: ChunkedDelta, layer: int) -> mx.array:
        parts, first = [], 0
        for span, move in zip(self._spans, self._moves, strict=True):
            slots = span.cache.recurrent
            part, saved = net(x[first : first + span.rows].astype(mx.float32), slots[move.source][layer], move)
            start(part, saved)
            slots[move.target][layer] = saved
            parts.append(part)
            first += span.rows
        return mx.concatenate(parts)

    def attend(self, qkv: mx.array, layer: int) -> mx.array:
        heads = self._heads
        turned, values = self._rotation(qkv, heads)
        # The device runs this layer while Python builds the next. It also means that a refused allocation is raised
        # before the caches refer to this work: they never wait on a graph that has failed, and can be stepped again.
        start(turned, values)

        queries, keys = mx.split(_by_head(turned, heads.size), [heads.queries], axis=1)
        values = _by_head(values, heads.size)
        parts, first = [], 0
        for span, mask in zip(self._spans, self._masks, strict=True):
            rows = slice(first, first + span.rows)
            seen_keys, seen_values = span.cache.store(layer, span.cached, keys[:, :, rows], values[:, :, rows])
            parts.append(_attend(queries[:, :, rows], seen_keys, seen_values, mask))
            first = rows.stop
        return mx.concatenate(parts)
