"""The pieces of network that families share."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pagerush.backends.base import Array, Backend, Batch, Floats, Heads, Matrix, Norm, Span
from pagerush.models.loading import Loader


@dataclass(frozen=True)
class EncoderLayer:
    attention_norm: Norm
    qkv: Matrix
    out: Matrix
    mlp_norm: Norm
    up: Matrix
    down: Matrix

    def __call__(self, ops: Backend, x: Array, heads: Heads) -> Array:
        attended = ops.attention(ops.linear(x, self.qkv, norm=self.attention_norm), heads)
        x = ops.linear(attended, self.out, residual=x)
        return ops.linear(ops.linear(x, self.up, norm=self.mlp_norm), self.down, residual=x)


class LlamaAttention:
    """The first half of a decoder layer: RMSNorm, attention with its cache, and the residual."""

    def __init__(self, loader: Loader, layer: str, heads: Heads, width: int, epsilon: float) -> None:
        queries, keys, block = heads.queries * heads.size, heads.keys * heads.size, f"{layer}.self_attn"
        self.norm = loader.rms_norm(f"{layer}.input_layernorm", width, epsilon)
        self.qkv = loader.language(
            {f"{block}.q_proj": queries, f"{block}.k_proj": keys, f"{block}.v_proj": keys}, width
        )
        self.out = loader.language({f"{block}.o_proj": width}, queries)

    def __call__(self, ops: Backend, x: Array, batch: Batch, index: int) -> Array:
        attended = ops.cached_attention(ops.linear(x, self.qkv, norm=self.norm), batch, index)
        return ops.linear(attended, self.out, residual=x)


def rotary_frequencies(size: int, theta: float) -> Floats:
    return np.asarray(1 / theta ** (np.arange(0, size, 2, dtype=np.float32) / size), np.float32)


def rotary_angles(spans: Sequence[Span], frequencies: Floats) -> Floats:
    positions = np.concatenate([np.arange(s.cached, s.cached + s.rows, dtype=np.float32) for s in spans])
    return positions[:, None] * frequencies


def fill_slots(ops: Backend, embeddings: Array, features: Sequence[Array], slots: Sequence[bool]) -> Array:
    """Replaces the rows of `embeddings` that are slots with the rows of `features`, in order."""
    rows, filled = np.arange(len(slots)), np.asarray(slots, bool)
    rows[filled] = len(rows) + np.arange(filled.sum())
    return ops.take(ops.concatenate([embeddings, *features]), rows)
