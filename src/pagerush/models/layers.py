"""The pieces of network that families share."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from pagerush.backends.base import Array, Backend, Batch, Floats, Heads, Matrix, Norm, Span
from pagerush.models.loading import Loader, Vocabulary

Layer: TypeAlias = Callable[[Backend, Array, Batch], Array]


@dataclass(frozen=True)
class EncoderLayer:
    attention_norm: Norm
    qkv: Matrix
    out: Matrix
    mlp_norm: Norm
    up: Matrix
    down: Matrix
    head_norms: tuple[Norm, Norm] | None = None

    def __call__(self, ops: Backend, x: Array, heads: Heads, angles: Floats | None = None) -> Array:
        qkv = ops.linear(x, self.qkv, norm=self.attention_norm)
        if self.head_norms:
            qkv = ops.normalize_heads(qkv, heads, *self.head_norms)
        x = ops.linear(ops.attention(qkv, heads, angles), self.out, residual=x)
        return ops.linear(ops.linear(x, self.up, norm=self.mlp_norm), self.down, residual=x)


class LlamaAttention:
    """The first half of a decoder layer: RMSNorm, attention with layer `index` of the cache, and the residual."""

    def __init__(self, loader: Loader, layer: str, index: int, heads: Heads, width: int, epsilon: float) -> None:
        queries, keys, block = heads.queries * heads.size, heads.keys * heads.size, f"{layer}.self_attn"
        self._index = index
        self._norm = loader.rms_norm(f"{layer}.input_layernorm", width, epsilon)
        self._qkv = loader.language(
            {f"{block}.q_proj": queries, f"{block}.k_proj": keys, f"{block}.v_proj": keys}, width
        )
        self._out = loader.language({f"{block}.o_proj": width}, queries)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        attended = ops.cached_attention(ops.linear(x, self._qkv, norm=self._norm), batch, self._index)
        return ops.linear(attended, self._out, residual=x)


@dataclass(frozen=True)
class DenseLayer:
    """Any first half of a layer, and then RMSNorm, a SwiGLU MLP and the residual."""

    mixer: Layer
    norm: Norm
    gate_up: Matrix
    down: Matrix

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        x = self.mixer(ops, x, batch)
        return ops.linear(ops.linear(x, self.gate_up, norm=self.norm), self.down, residual=x)


def llama_layer(loader: Loader, name: str, index: int, heads: Heads, width: int, inner: int, epsilon: float) -> Layer:
    return DenseLayer(
        LlamaAttention(loader, name, index, heads, width, epsilon),
        loader.rms_norm(f"{name}.post_attention_layernorm", width, epsilon),
        *loader.swiglu(f"{name}.mlp", width, inner),
    )


class Stack:
    """Decoder layers that run as one step."""

    def __init__(self, backend: Backend, layers: Sequence[Layer]) -> None:
        self._backend, self._layers = backend, layers

    def __call__(self, x: Array, spans: Sequence[Span], angles: Floats) -> Array:
        return self._backend.step(self._run, x, spans, angles)

    def _run(self, x: Array, batch: Batch) -> Array:
        for layer in self._layers:
            x = layer(self._backend, x, batch)
        return x


@dataclass(frozen=True)
class Decoder:
    heads: Heads
    cached_layers: int
    vocabulary: Vocabulary
    stack: Stack
    norm: Norm
    frequencies: Floats  # the angle of each pair of dimensions for one position


def rotary_frequencies(size: int, theta: float) -> Floats:
    return np.asarray(1 / theta ** (np.arange(0, size, 2, dtype=np.float32) / size), np.float32)


def fill_slots(ops: Backend, embeddings: Array, features: Sequence[Array], slots: Sequence[bool]) -> Array:
    """Replaces the rows of `embeddings` that are slots with the rows of `features`, in order."""
    rows, filled = np.arange(len(slots)), np.asarray(slots, bool)
    rows[filled] = len(rows) + np.arange(filled.sum())
    return ops.take(ops.concatenate([embeddings, *features]), rows)


def side_by_side(ops: Backend, left: Array, right: Array, rows: int, width: int) -> Array:
    """Two arrays of [rows, width] as one of [rows, 2 * width]."""
    return ops.reshape(
        ops.take(ops.concatenate([left, right]), np.arange(2 * rows).reshape(2, -1).T.ravel()), 2 * width
    )
