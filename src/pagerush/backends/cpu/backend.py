"""Maps the back-end interface onto the native kernels."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, dataclass
from functools import cache, partial
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from pagerush.backends.affine import Affine, Stored, join
from pagerush.backends.base import (
    Activation,
    Backend,
    Floats,
    Heads,
    Indices,
    Precision,
    Span,
    Weights,
    Window,
    check_threads,
    to_float32,
)
from pagerush.backends.cpu import _native
from pagerush.backends.cpu.packed_cache import Bytes, PackedCache, cache_path, source_of
from pagerush.backends.recurrence import DeltaWeights, Recurrence, Slots
from pagerush.errors import UsageError
from pagerush.system.cores import usable_cores
from pagerush.system.heap import give_back_free_memory

_PASSES = {
    Precision.INT16: 1,
    Precision.INT8: 2,
    Precision.INT8_FULL: 1,
    Precision.INT8_FAST: 1,
}  # of the integer kinds
# How many groups of 64 inputs may share a scale in INT8_FAST. A scale costs an eighth as much as a group's products.
_FAST_RUN = 4


def chosen_target() -> str:
    """The kernels that PAGERUSH_CPU_TARGET names, or else this processor's fastest."""
    targets = _native.targets()
    target = os.environ.get("PAGERUSH_CPU_TARGET") or targets[0]
    if target not in targets:
        raise UsageError(f"PAGERUSH_CPU_TARGET is {target!r}, and this processor runs only {', '.join(targets)}")
    return target


@cache
def _native_heads(heads: Heads) -> _native.Heads:
    return _native.Heads(heads.queries, heads.keys, heads.size, heads.exact, heads.int8)


@dataclass(frozen=True)
class _KVCache:
    keys: _native.KVCache
    recurrent: tuple[Floats, Slots] | None


@dataclass(frozen=True)
class _Batch:
    attention: _native.Batch
    moves: list[tuple[Floats, int, int, int, int, int]]


_Layers = Callable[[Any, _Batch], Any]


def _record(layers: _Layers, batch: _Batch) -> _native.Symbol | None:
    """None if the layers use an operation that takes no Symbol. Those of the larger models do, and gain little."""
    try:
        output: _native.Symbol = layers(_native.Symbol(), batch)
    except (TypeError, AttributeError):
        return None
    return output


class CpuBackend(Backend):
    """A row's result depends neither on the rows beside it nor on the number of threads."""

    name = "cpu"
    threads: int
    fine_int16 = True
    fast_int8 = True

    def __init__(self, threads: int | None = None, target: str | None = None) -> None:
        check_threads(threads)
        self.threads = threads or usable_cores()
        self.target = target or chosen_target()
        self.description = f"cpu ({self.target}, {self.threads} thread{'s' * (self.threads > 1)})"
        self._device = _native.Device(self.threads, self.target)
        self._cache: PackedCache | None = None
        self._recordings: WeakKeyDictionary[_Layers, _native.Symbol | None] = WeakKeyDictionary()

    def array(self, values: Floats) -> Floats:
        return np.ascontiguousarray(values)

    def to_numpy(self, x: Floats) -> Floats:
        return x

    def take(self, x: Floats, rows: Indices) -> Floats:
        return x.take(rows, axis=0)

    def concatenate(self, parts: Sequence[Floats]) -> Floats:
        return np.concatenate(parts)

    @contextmanager
    def packing(self, files: Sequence[Path], setting: str) -> Iterator[None]:
        path = cache_path(files, setting, self.target)
        self._cache = packed = PackedCache(path, files) if path else None
        try:
            yield
        finally:
            self._cache = None
        if packed:
            packed.save()

    def matrix(
        self,
        parts: Sequence[Stored],
        precision: Precision,
        *,
        bias: Floats | None = None,
        activation: Activation = Activation.NONE,
    ) -> _native.Matrix:
        pack = partial(self._pack, parts, precision, bias, activation)
        return self._cache.matrix(source_of(parts, precision, activation), pack) if self._cache else pack(None)

    def _pack(
        self,
        parts: Sequence[Stored],
        precision: Precision,
        bias: Floats | None,
        activation: Activation,
        stored: Bytes | None,
    ) -> _native.Matrix:
        joined, kind = join(parts), _native.Activation[activation.name]
        if isinstance(joined, Affine):
            arrays = joined.qvalues, joined.scales, joined.biases
            # Each pass keeps about (12 - bits) bits of an activation, and the passes must divide a tile's six rows.
            passes = (6 if joined.bits == 8 else 3) if precision.keeps_weights else 2
            return self._device.pack_affine([arrays], joined.bits, joined.group, bias, kind, passes, stored)
        if len({part.dtype for part in joined}) > 1:
            joined = [to_float32(part) for part in joined]
        bits, run = 16 if precision is Precision.INT16 else 8, _FAST_RUN if precision is Precision.INT8_FAST else 1
        sparse = precision is Precision.SPARSE
        return self._device.pack(joined, bias, kind, _PASSES.get(precision, 0), bits, run, sparse, stored)

    def linear(
        self,
        x: Floats,
        matrix: _native.Matrix,
        *,
        norm: _native.Norm | None = None,
        residual: Floats | None = None,
    ) -> Floats:
        return self._device.linear(x, matrix, norm, residual)

    def experts(self, networks: Iterable[Sequence[Stored]], precision: Precision, top_k: int) -> _native.Experts:
        packed = [
            (self.matrix([gate, up], precision, activation=Activation.SWIGLU), self.matrix([down], precision))
            for gate, up, down in networks
        ]
        return _native.Experts(packed, top_k)

    def moe(self, x: Floats, router_logits: Floats, experts: _native.Experts, residual: Floats) -> Floats:
        return self._device.moe(x, router_logits, experts, residual)

    def layer_norm(self, weight: Floats, bias: Floats, epsilon: float) -> _native.Norm:
        return _native.Norm(weight, bias, epsilon, centred=True)

    def rms_norm(self, weight: Floats, epsilon: float) -> _native.Norm:
        return _native.Norm(weight, None, epsilon, centred=False)

    def normalize(self, x: Floats, norm: _native.Norm) -> Floats:
        return self._device.normalize(x, norm)

    def normalize_heads(self, qkv: Floats, heads: Heads, queries: _native.Norm, keys: _native.Norm) -> Floats:
        return self._device.normalize_heads(qkv, _native_heads(heads), queries, keys)

    def gate(self, x: Floats, gates: Floats) -> Floats:
        return self._device.gate(x, gates)

    def table(self, weights: Weights) -> Weights:
        return weights  # it stays in the checkpoint's file, and only the rows in use are read

    def embed(self, table: Weights, tokens: Indices) -> Floats:
        return to_float32(table.take(tokens, axis=0))

    def lm_head(self, table: Weights, precision: Precision) -> tuple[_native.Matrix, Weights]:
        return self.matrix([table], precision), table

    def logits(self, x: Floats, lm_head: tuple[_native.Matrix, Weights]) -> Floats:
        return self._device.logits(x, *lm_head)

    def argmax(self, logits: Floats) -> list[int | None]:
        tokens = logits.argmax(axis=1)  # a NaN counts as the highest
        finite = np.isfinite(logits[np.arange(len(tokens)), tokens])
        return [token if ok else None for token, ok in zip(tokens.tolist(), finite.tolist(), strict=True)]

    def attention(self, qkv: Floats, heads: Heads, angles: Floats | None = None) -> Floats:
        cos, sin = (None, None) if angles is None else (np.cos(angles), np.sin(angles))
        return self._device.attention(qkv, _native_heads(heads), cos, sin)

    def grid_attention(self, qkv: Floats, heads: Heads, vertical: Floats, horizontal: Floats) -> Floats:
        return self._device.grid_attention(qkv, _native_heads(heads), vertical, horizontal)

    def kv_cache(
        self,
        heads: Heads,
        layers: int,
        capacity: int,
        window: Window | None = None,
        recurrence: Recurrence | None = None,
    ) -> _KVCache:
        give_back_free_memory()
        keys = _native.KVCache(_native_heads(heads), layers, capacity, astuple(window) if window else None)
        return _KVCache(keys, (np.zeros(recurrence.shape, np.float32), Slots(recurrence)) if recurrence else None)

    def cache_bytes(self, heads: Heads, layers: int, capacity: int, window: Window | None = None) -> int:
        return _native_heads(heads).cache_bytes(layers, capacity, astuple(window) if window else None)

    def batch(self, spans: Sequence[Span], angles: Floats) -> _Batch:
        attention = _native.Batch([(s.cache.keys, s.cached, s.rows) for s in spans], np.cos(angles), np.sin(angles))
        moves = []
        for span in spans:
            if span.cache.recurrent:
                store, slots = span.cache.recurrent
                source, target, replay, keep = slots.move(span.cached, span.rows)
                moves.append((store, source, target, replay, keep, span.rows))
        return _Batch(attention, moves)

    def step(self, layers: _Layers, x: Floats, spans: Sequence[Span], angles: Floats) -> Floats:
        batch = self.batch(spans, angles)
        if layers not in self._recordings:
            self._recordings[layers] = _record(layers, batch)
        recording = self._recordings[layers]
        return recording.replay(x, batch.attention) if recording else layers(x, batch)

    def cached_attention(self, qkv: Floats, batch: _Batch, layer: int) -> Floats:
        return self._device.cached_attention(qkv, batch.attention, layer)

    def delta_net(self, weights: DeltaWeights) -> _native.DeltaNet:
        heads, taps, rates, shifts, gain, epsilon = weights
        return _native.DeltaNet(heads.keys, heads.key_size, taps, rates, shifts, self.rms_norm(gain, epsilon))

    def delta_rule(self, x: Floats, net: _native.DeltaNet, batch: _Batch, layer: int) -> Floats:
        return self._device.delta_rule(x, net, batch.moves, layer)
