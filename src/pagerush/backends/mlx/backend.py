"""Maps the back-end interface onto MLX.

Operations only build a graph. It is started after every decoder layer, and waited for at the end of a step, after
every encoder layer, and where an encoder hands over its result. So a pause leaves less than a layer undone.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import cast

import mlx.core as mx
import numpy as np

from pagerush.backends.affine import Affine, Stored, join
from pagerush.backends.base import Activation, Backend, Floats, Heads, Indices, Precision, Span, Weights, Window
from pagerush.backends.choice import Choice
from pagerush.backends.chunked_delta import ChunkedDelta
from pagerush.backends.context import operations_within
from pagerush.backends.mlx import sampling
from pagerush.backends.mlx.attention import Batch, full_attention, grid_attention, tiled_attention
from pagerush.backends.mlx.device import forbid_tf32, open_device
from pagerush.backends.mlx.kv_cache import KVCache, cache_bytes
from pagerush.backends.mlx.matrices import Experts, Linear, LmHead, Matrix, Norm, pack, stack, upload
from pagerush.backends.picking import Picked, Picks, Wanted
from pagerush.backends.recurrence import DeltaWeights, Recurrence
from pagerush.backends.schedule import GPU_SCHEDULE
from pagerush.errors import UsageError


@operations_within(lambda backend: backend._device.use())
class MlxBackend(Backend):
    """Norms, rotation, softmax, activations and the residual stream are always float32.

    `bfloat16` lets matmuls and KV caches use that type, and `fuse` compiles the elementwise formulas. Both are on for
    a GPU and off for the CPU, where bfloat16 is emulated and fusing runs a C++ compiler.
    """

    name = "mlx"
    schedule = GPU_SCHEDULE  # it does not run ahead, for the reason that `Device.finish` gives

    def __init__(self, gpu: bool, *, bfloat16: bool | None = None, fuse: bool | None = None) -> None:
        if gpu and not mx.is_available(mx.Device(mx.gpu)):
            raise UsageError("MLX finds no GPU on this machine; use --devices cpu")
        forbid_tf32()
        self._device, self._gpu = open_device(gpu), gpu
        self._bfloat16 = gpu if bfloat16 is None else bfloat16
        self._fuse = gpu if fuse is None else fuse
        self._stepping = False
        self.description = f"mlx{' in bfloat16' * (self._bfloat16 and not gpu)} on {self._device.name}"

    def free_bytes(self) -> int | None:
        return self._device.free_bytes() if self._gpu else None

    def array(self, values: Floats) -> mx.array:
        return mx.array(values, mx.float32)

    def to_numpy(self, x: mx.array) -> Floats:
        x = x.astype(mx.float32)
        self._device.finish(x)
        return np.array(x)

    def take(self, x: mx.array, rows: Indices) -> mx.array:
        indices = np.asarray(rows, np.int32)
        if indices.size and not 0 <= indices.min() <= indices.max() < x.shape[0]:
            raise IndexError(f"there are only {x.shape[0]} rows")  # MLX would read whatever lies there
        return x[mx.array(indices)]

    def concatenate(self, parts: Sequence[mx.array]) -> mx.array:
        return mx.concatenate(list(parts))

    def matrix(
        self,
        parts: Sequence[Stored],
        precision: Precision,
        *,
        bias: Floats | None = None,
        activation: Activation = Activation.NONE,
    ) -> Linear:
        return Linear(self._upload(parts, precision), bias, activation, self._fuse)

    def _upload(self, parts: Sequence[Stored], precision: Precision) -> Matrix:
        self._device.require(sum(part.nbytes for part in parts))
        joined = join(parts)
        weights = joined if isinstance(joined, Affine) else mx.concatenate([upload(part) for part in joined])
        return self._keep(pack(weights, precision, self._bfloat16))

    def _keep(self, matrix: Matrix) -> Matrix:
        self._device.require(sum(array.nbytes for array in matrix.arrays))
        self._device.finish(*matrix.arrays)
        return matrix

    def linear(
        self, x: mx.array, matrix: Linear, *, norm: Norm | None = None, residual: mx.array | None = None
    ) -> mx.array:
        y = matrix(norm(x) if norm else x, residual)
        if norm is None and residual is None and not self._stepping:
            self._device.finish(y)  # not part of a block, so this may be a result that the model keeps
        return y

    def experts(self, networks: Iterable[Sequence[Stored]], precision: Precision, top_k: int) -> Experts:
        pairs = [(self._upload([gate, up], precision), self._upload([down], precision)) for gate, up, down in networks]
        if not 0 < top_k <= len(pairs):
            raise ValueError("a row must choose from one expert to all")
        gate_up, down = (self._keep(stack(same)) for same in zip(*pairs, strict=True))
        return Experts(gate_up, down, top_k, self._fuse)

    def moe(self, x: mx.array, router_logits: mx.array, experts: Experts, residual: mx.array) -> mx.array:
        return experts(x, router_logits, residual)

    def layer_norm(self, weight: Floats, bias: Floats, epsilon: float) -> Norm:
        return Norm(mx.array(weight), mx.array(bias), epsilon)

    def rms_norm(self, weight: Floats, epsilon: float) -> Norm:
        return Norm(mx.array(weight), None, epsilon)

    def normalize(self, x: mx.array, norm: Norm) -> mx.array:
        return norm(x)

    def normalize_heads(self, qkv: mx.array, heads: Heads, queries: Norm, keys: Norm) -> mx.array:
        parts = mx.split(qkv.reshape(qkv.shape[0], -1, heads.size), [heads.queries, heads.queries + heads.keys], axis=1)
        return mx.concatenate([queries(parts[0]), keys(parts[1]), parts[2]], axis=1).reshape(qkv.shape)

    def gate(self, x: mx.array, gates: mx.array) -> mx.array:
        return x * mx.sigmoid(gates.astype(mx.float32))

    def table(self, weights: Weights) -> mx.array:
        self._device.require(weights.nbytes)
        table = upload(weights)
        self._device.finish(table)
        return table

    def embed(self, table: mx.array, tokens: Indices) -> mx.array:
        return self.take(table, tokens).astype(mx.float32)

    def lm_head(self, table: mx.array, precision: Precision) -> LmHead:
        return LmHead(self._keep(pack(table, precision, self._bfloat16)), table)

    def logits(self, x: mx.array, lm_head: LmHead) -> mx.array:
        return lm_head(x)

    def argmax(self, logits: mx.array) -> list[int | None]:
        tokens = sampling.argmax(logits)
        self._device.finish(tokens)
        return [token if token >= 0 else None for token in cast(list[int], tokens.tolist())]

    def choose(self, logits: mx.array, row: int, choice: Choice) -> int:
        token = sampling.choose(logits[row], choice)
        self._device.finish(token)
        return int(token)

    def probabilities(self, logits: mx.array, first_row: int, tokens: Sequence[int]) -> list[float]:
        rows = mx.softmax(logits[first_row : first_row + len(tokens)].astype(mx.float32), axis=1)
        chosen = mx.take_along_axis(rows, mx.array(list(tokens))[:, None], axis=1)[:, 0]
        self._device.finish(chosen)
        return cast(list[float], chosen.tolist())

    def pick(self, logits: mx.array, wanted: Wanted) -> Picks:
        argmax = tokens = sampling.argmax(logits)
        if choices := wanted.choices:
            tokens = argmax[:]
            chosen = [sampling.choose(logits[row], choice).astype(mx.int32) for row, choice in choices.items()]
            tokens[mx.array(list(choices))] = mx.stack(chosen)
            tokens = mx.where(argmax < 0, argmax, tokens)
        logits = logits.astype(mx.float32)
        chances = mx.take_along_axis(mx.softmax(logits, axis=1), mx.maximum(tokens, 0)[:, None], axis=1)[:, 0]
        whole_rows = {row: logits[row] for row in wanted.whole_rows}
        self._device.finish(tokens, chances, *whole_rows.values())
        picked = Picked(
            [token if token >= 0 else None for token in cast(list[int], tokens.tolist())],
            cast(list[float], chances.tolist()),
            {row: np.array(values) for row, values in whole_rows.items()},
        )
        return Picks(lambda: picked)

    def _attention_type(self, heads: Heads) -> mx.Dtype:
        return mx.bfloat16 if self._bfloat16 and not heads.exact else mx.float32

    def attention(self, qkv: mx.array, heads: Heads, angles: Floats | None = None) -> mx.array:
        attended = full_attention(qkv, heads, angles, self._attention_type(heads), self._fuse)
        self._device.finish(attended)  # once a layer, so that the engine's clock sees the encoder's real progress
        return attended

    def tiled_attention(self, qkv: mx.array, heads: Heads, tiles: int) -> mx.array:
        attended = tiled_attention(qkv.astype(self._attention_type(heads)), heads, tiles)
        self._device.finish(attended)
        return attended

    def grid_attention(self, qkv: mx.array, heads: Heads, vertical: mx.array, horizontal: mx.array) -> mx.array:
        attended = []
        for head in grid_attention(qkv, heads, vertical, horizontal):
            self._device.finish(head)  # which frees its bias
            attended.append(head)
        return mx.concatenate(attended, axis=1)

    def kv_cache(
        self,
        heads: Heads,
        layers: int,
        capacity: int,
        window: Window | None = None,
        recurrence: Recurrence | None = None,
    ) -> KVCache:
        return KVCache(heads, layers, capacity, self._attention_type(heads), window, recurrence)

    def cache_bytes(self, heads: Heads, layers: int, capacity: int, window: Window | None = None) -> int:
        return cache_bytes(heads, layers, capacity, self._attention_type(heads), window)

    def batch(self, spans: Sequence[Span], angles: Floats) -> Batch:
        for span in spans:
            span.cache.reserve(span.cached + span.rows, self._device)
        return Batch(spans, angles, self._fuse)

    def step(
        self, layers: Callable[[mx.array, Batch], mx.array], x: mx.array, spans: Sequence[Span], angles: Floats
    ) -> mx.array:
        """Waits for the result even if nobody will read it: the engine must hear of a failure before it moves on."""
        batch = self.batch(spans, angles)
        self._stepping = True
        try:
            x = layers(x.astype(mx.float32), batch)
            self._device.finish(x)
        except BaseException as error:
            if not self._device.settle(error):
                for span in spans:
                    span.cache.lost = True
            raise
        finally:
            self._stepping = False
        return x

    def cached_attention(self, qkv: mx.array, batch: Batch, layer: int) -> mx.array:
        return batch.attend(qkv, layer)

    def delta_net(self, weights: DeltaWeights) -> ChunkedDelta:
        return ChunkedDelta(mx, mx.array, weights)

    def delta_rule(self, x: mx.array, net: ChunkedDelta, batch: Batch, layer: int) -> mx.array:
        return batch.recur(x, net, layer)
