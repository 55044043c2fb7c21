"""Maps the back-end interface onto torch. Arrays are contiguous float32 tensors; only matmuls see bfloat16."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol

import numpy as np
import torch
from torch import Tensor

from pagerush.backends.affine import Affine, Stored, join
from pagerush.backends.base import (
    SHORTLIST,
    Activation,
    Backend,
    Batch,
    Floats,
    Heads,
    Indices,
    Precision,
    Span,
    Weights,
    Window,
    slot_count,
    to_float32,
)
from pagerush.backends.choice import Choice
from pagerush.backends.chunked_delta import ChunkedDelta
from pagerush.backends.context import operations_within
from pagerush.backends.picking import FedBack, Picks, Wanted
from pagerush.backends.recurrence import DeltaWeights, Recurrence, Slots
from pagerush.backends.schedule import GPU_SCHEDULE
from pagerush.backends.torch.attending import attend
from pagerush.backends.torch.choice import choose, pick
from pagerush.backends.torch.device import Device, upload
from pagerush.backends.torch.kv_cache import KVCache
from pagerush.backends.torch.plain import normalize_heads, rotate, rotation
from pagerush.backends.torch.weights import Experts, LmHead, Matrix, Norm, from_affine, quantize, stack

if TYPE_CHECKING:
    from pagerush.backends.torch.graphs import Graphs


class Kernels(Protocol):
    """What the modules `kernels` and `plain` both offer."""

    def pack(self, matrix: Matrix) -> Matrix: ...
    def normalize(self, x: Tensor, norm: Norm) -> Tensor: ...
    def linear(self, x: Tensor, matrix: Matrix, norm: Norm | None, residual: Tensor | None) -> Tensor: ...
    def moe(self, x: Tensor, router_logits: Tensor, experts: Experts, residual: Tensor) -> Tensor: ...
    def batch(self, spans: Sequence[Span], angles: Floats) -> Batch: ...
    def cached_attention(self, qkv: Tensor, batch: Batch, layer: int) -> Tensor: ...
    def delta_rule(self, x: Tensor, net: ChunkedDelta, batch: Batch, layer: int) -> Tensor: ...


@operations_within(lambda backend: backend.device.working())
class TorchBackend(Backend):
    """`open_torch` chooses the parts. Exact matrices and exact attention get float32 accuracy on every device."""

    name = "torch"
    schedule = replace(GPU_SCHEDULE, runs_ahead=True)  # on the CPU too, which is there to check what a GPU runs

    def __init__(self, device: Device, kernels: Kernels, graphs: "Graphs | None" = None, description: str = "") -> None:
        self.device = device
        self.description = description or f"{device.name} (torch)"
        self._kernels = kernels
        self._graphs = graphs

    def free_bytes(self) -> int | None:
        return self.device.free_bytes()

    def array(self, values: Floats) -> Tensor:
        return upload(to_float32(values), self.device.place)

    def to_numpy(self, x: Tensor) -> Floats:
        return x.cpu().numpy()

    def take(self, x: Tensor, rows: Indices) -> Tensor:
        # A decoding step takes runs of rows, which need no copy of their indices.
        if len(rows) and 0 <= rows[0] <= len(x) - len(rows) and (np.diff(rows) == 1).all():
            return x.narrow(0, int(rows[0]), len(rows))
        return x.index_select(0, self.device.indices(rows, len(x)))

    def concatenate(self, parts: Sequence[Tensor]) -> Tensor:
        return parts[0] if len(parts) == 1 else torch.cat(list(parts))

    def matrix(
        self,
        parts: Sequence[Stored],
        precision: Precision,
        *,
        bias: Floats | None = None,
        activation: Activation = Activation.NONE,
    ) -> Matrix:
        return self._kernels.pack(
            self._upload(parts, precision, None if bias is None else self.device.floats(bias), activation)
        )

    def _upload(
        self, parts: Sequence[Stored], precision: Precision, bias: Tensor | None, activation: Activation
    ) -> Matrix:
        if isinstance(joined := join(parts), Affine):
            operand = torch.float32 if precision.keeps_weights else self.device.operand
            return from_affine(joined, self.device.place, bias, activation, operand)
        return self._reduce(torch.cat([self.device.weights(part) for part in joined]), precision, bias, activation)

    def _reduce(self, weights: Tensor, precision: Precision, bias: Tensor | None, activation: Activation) -> Matrix:
        if precision.keeps_weights:
            return Matrix(weights, None, bias, activation, torch.float32)
        return Matrix(*quantize(weights), bias, activation, self.device.operand)

    def linear(self, x: Tensor, matrix: Matrix, *, norm: Norm | None = None, residual: Tensor | None = None) -> Tensor:
        if x.shape[1] != matrix.inputs or (norm is not None and len(norm.weight) != matrix.inputs):
            raise ValueError("the rows or the norm do not match the matrix")
        if residual is not None and residual.shape != (len(x), matrix.outputs):
            raise ValueError("the residual does not match the result")
        return self._kernels.linear(x, matrix, norm, residual)

    def experts(self, networks: Iterable[Sequence[Stored]], precision: Precision, top_k: int) -> Experts:
        firsts, seconds = [], []
        for gate, up, down in networks:
            firsts.append(self._upload([gate, up], precision, None, Activation.SWIGLU))
            seconds.append(self._upload([down], precision, None, Activation.NONE))
        if not 0 < top_k <= len(firsts):
            raise ValueError("a row must choose from one expert to all")
        return Experts(stack(firsts), stack(seconds), len(firsts), top_k)

    def moe(self, x: Tensor, router_logits: Tensor, experts: Experts, residual: Tensor) -> Tensor:
        if (
            x.shape[1] != experts.gate_up.inputs
            or residual.shape != x.shape
            or router_logits.shape != (len(x), experts.count)
        ):
            raise ValueError("the rows, the router logits or the residual do not match the experts")
        return self._kernels.moe(x, router_logits, experts, residual)

    def layer_norm(self, weight: Floats, bias: Floats, epsilon: float) -> Norm:
        return Norm(self.device.floats(weight), self.device.floats(bias), float(epsilon))

    def rms_norm(self, weight: Floats, epsilon: float) -> Norm:
        return Norm(self.device.floats(weight), None, float(epsilon))

    def normalize(self, x: Tensor, norm: Norm) -> Tensor:
        if x.shape[1] != len(norm.weight):
            raise ValueError("the rows do not match the norm")
        return self._kernels.normalize(x, norm)

    def normalize_heads(self, qkv: Tensor, heads: Heads, queries: Norm, keys: Norm) -> Tensor:
        return normalize_heads(qkv, heads, queries, keys, self._kernels.normalize)

    def gate(self, x: Tensor, gates: Tensor) -> Tensor:
        return x * gates.sigmoid()

    def table(self, weights: Weights) -> Tensor:
        return self.device.weights(weights)

    def embed(self, table: Tensor, tokens: Indices) -> Tensor:
        if isinstance(tokens, FedBack):
            # A token is looked up in a list of the earlier step's picks followed by this step's known tokens.
            picks, entries = tokens.picks.on_device, np.array(tokens.entries)
            known = self.device.indices(entries.clip(min=0), len(table))
            places = np.where(entries < 0, ~entries, len(picks) + np.arange(len(entries)))
            indices = torch.cat([picks, known]).gather(0, self.device.indices(places, len(picks) + len(known)))
        else:
            indices = self.device.indices(tokens, len(table))
        return table.index_select(0, indices).float()

    def lm_head(self, table: Tensor, precision: Precision) -> LmHead:
        matrix = self._kernels.pack(self._reduce(table, precision, None, Activation.NONE))
        return LmHead(matrix, None if precision.keeps_weights else table)

    def logits(self, x: Tensor, lm_head: LmHead) -> Tensor:
        logits = self.linear(x, lm_head.matrix)
        if lm_head.exact is None:
            return logits
        tokens = logits.topk(min(SHORTLIST, logits.shape[1]), dim=1, sorted=False).indices
        # torch orders this sum by the number of rows. Summing in float64 keeps that order out of the float32 result.
        exact = (lm_head.exact[tokens] * x[:, None]).sum(dim=2, dtype=torch.float64)
        return logits.scatter_(1, tokens, exact.float())

    def argmax(self, logits: Tensor) -> list[int | None]:
        top, tokens = logits.max(dim=1)  # a NaN counts as the highest
        return [None if token < 0 else token for token in tokens.masked_fill(~top.isfinite(), -1).tolist()]

    def choose(self, logits: Tensor, row: int, choice: Choice) -> int:
        return int(choose(logits[row], choice, self.device))

    def probabilities(self, logits: Tensor, first_row: int, tokens: Sequence[int]) -> list[float]:
        rows = logits[first_row : first_row + len(tokens)].float().softmax(dim=1)
        return rows.gather(1, torch.tensor(tokens, device=rows.device)[:, None])[:, 0].tolist()

    def pick(self, logits: Tensor, wanted: Wanted) -> Picks:
        return pick(logits, wanted, self.device)

    def attention(self, qkv: Tensor, heads: Heads, angles: Floats | None = None) -> Tensor:
        if angles is not None:
            qkv = rotate(qkv, heads, *rotation(angles, qkv.device))
        return self.tiled_attention(qkv, heads, 1)

    def tiled_attention(self, qkv: Tensor, heads: Heads, tiles: int) -> Tensor:
        by_head = qkv.to(self._attention_type(heads)).reshape(tiles, len(qkv) // tiles, -1, heads.size).transpose(1, 2)
        queries, keys, values = by_head.split_with_sizes([heads.queries, heads.keys, heads.keys], dim=1)
        return attend(queries, keys, values).transpose(1, 2).reshape(len(qkv), -1).float().contiguous()

    def grid_attention(self, qkv: Tensor, heads: Heads, vertical: Tensor, horizontal: Tensor) -> Tensor:
        side = (len(vertical) + 1) // 2
        places = torch.arange(side, device=qkv.device)
        above, left = (table[places[:, None] - places + side - 1] for table in (vertical, horizontal))
        attended = []
        # A head at a time, since all heads' biases together are 0.8 GB for a page of 64 x 64 places.
        for head in qkv.reshape(-1, 1, side * side, 3, heads.queries, heads.size).unbind(4):
            grid = head[:, 0, :, 0].reshape(-1, side, side, heads.size)
            down, across = torch.einsum("syxd,ykd->syxk", grid, above), torch.einsum("syxd,xkd->syxk", grid, left)
            bias = (down[..., None] + across[..., None, :]).reshape(-1, 1, side * side, side * side)
            queries, keys, values = head.unbind(3)
            attended.append(attend(queries, keys, values, bias).reshape(len(qkv), -1))
        return torch.cat(attended, dim=1)

    def _attention_type(self, heads: Heads) -> torch.dtype:
        return torch.float32 if heads.exact else self.device.operand

    def kv_cache(
        self,
        heads: Heads,
        layers: int,
        capacity: int,
        window: Window | None = None,
        recurrence: Recurrence | None = None,
    ) -> KVCache:
        shape = (layers, 2, heads.keys, slot_count(capacity, window), heads.size)
        store = torch.empty(shape, dtype=self._attention_type(heads), device=self.device.place)
        recurrent = (store.new_zeros(recurrence.shape, dtype=torch.float32), Slots(recurrence)) if recurrence else None
        return KVCache(heads, store, capacity, window, recurrent)

    def cache_bytes(self, heads: Heads, layers: int, capacity: int, window: Window | None = None) -> int:
        slots = slot_count(capacity, window)
        return layers * 2 * heads.keys * slots * heads.size * self._attention_type(heads).itemsize

    def batch(self, spans: Sequence[Span], angles: Floats) -> Batch:
        return self._kernels.batch(spans, angles)

    def step(
        self, layers: Callable[[Tensor, Batch], Tensor], x: Tensor, spans: Sequence[Span], angles: Floats
    ) -> Tensor:
        if len(x) != len(angles):
            raise ValueError("the rows do not match the spans")
        replayed = self._graphs.replay(layers, x, spans, angles) if self._graphs else None
        return layers(x, self.batch(spans, angles)) if replayed is None else replayed

    def cached_attention(self, qkv: Tensor, batch: Batch, layer: int) -> Tensor:
        heads = batch.layout.heads
        if qkv.shape != (batch.rows, (heads.queries + 2 * heads.keys) * heads.size):
            raise ValueError("the rows do not match the batch")
        if not 0 <= layer < batch.layout.layers:
            raise ValueError(f"the caches have no layer {layer}")
        return self._kernels.cached_attention(qkv, batch, layer)

    def delta_net(self, weights: DeltaWeights) -> ChunkedDelta:
        return ChunkedDelta(torch, self.device.floats, weights)

    def delta_rule(self, x: Tensor, net: ChunkedDelta, batch: Batch, layer: int) -> Tensor:
        heads, layers = batch.layout.delta or (None, 0)
        if heads != net.heads or not 0 <= layer < layers or x.shape != (batch.rows, net.heads.width):
            raise ValueError("the rows, the layer or the caches do not match the delta rule")
        return self._kernels.delta_rule(x, net, batch, layer)
