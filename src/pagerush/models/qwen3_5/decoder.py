"""The language model: three layers in four mix by the gated delta rule, and the fourth attends.

embeddings -> layers x (RMSNorm, delta rule or gated attention, RMSNorm, SwiGLU MLP) -> RMSNorm -> head

Norms multiply by 1 + weight, except the delta rule's. Only a head's first dimensions rotate. They are reordered so that
partners lie half a head apart, and the others get an angle of 0.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.base import Array, Backend, Batch, Heads, to_float32
from pagerush.backends.recurrence import TAPS, DeltaHeads, DeltaWeights
from pagerush.models.heads import HeadShape
from pagerush.models.layers import Decoder, DenseLayer, Layer, Stack, rotary_frequencies
from pagerush.models.loading import Loader, Vocabulary
from pagerush.models.patch_grid.config import Config
from pagerush.models.patch_grid.model import TEXT


def _dimension_order(config: Config) -> NDArray[np.int64]:
    turning, still = np.split(np.arange(config.head_size), [config.rotated])
    return np.hstack([turning.reshape(2, -1), still.reshape(2, -1)]).ravel()


class _Attention:
    def __init__(self, loader: Loader, layer: str, index: int, config: Config) -> None:
        block, width, size, order = f"{layer}.self_attn", config.width, config.head_size, _dimension_order(config)
        self._index, self._heads = index, Heads(config.heads, config.key_heads, size, loader.exact)
        self._norm = loader.rms_norm(f"{layer}.input_layernorm", width, config.epsilon, centred=True)
        self._head_norms = [
            loader.backend.rms_norm(loader.gain(f"{block}.{part}_norm", size, centred=True)[order], config.epsilon)
            for part in "qk"
        ]
        # Each head's queries are followed by its gates.
        both = loader.stored(f"{block}.q_proj", 2 * config.heads * size, width)
        keys, values = (loader.stored(f"{block}.{part}_proj", config.key_heads * size, width) for part in "kv")
        rows, key_rows = np.arange(len(both)).reshape(-1, 2, size), np.arange(len(keys)).reshape(-1, size)
        self._qkv = loader.matrix([both[rows[:, 0, order].ravel()], keys[key_rows[:, order].ravel()], values])
        self._gates = loader.matrix([both[rows[:, 1].ravel()]])
        self._out = loader.language({f"{block}.o_proj": width}, config.heads * size)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        normal = ops.normalize(x, self._norm)
        qkv = ops.normalize_heads(ops.linear(normal, self._qkv), self._heads, *self._head_norms)
        attended = ops.gate(ops.cached_attention(qkv, batch, self._index), ops.linear(normal, self._gates))
        return ops.linear(attended, self._out, residual=x)


class _Delta:
    def __init__(self, loader: Loader, layer: str, index: int, config: Config, heads: DeltaHeads) -> None:
        block, tensors, inner = f"{layer}.linear_attn", loader.tensors, heads.values * heads.value_size
        self._index = index
        self._norm = loader.rms_norm(f"{layer}.input_layernorm", config.width, config.epsilon, centred=True)
        outputs = {"qkv": heads.channels, "z": inner, "b": heads.values, "a": heads.values}
        self._in = loader.language({f"{block}.in_proj_{part}": count for part, count in outputs.items()}, config.width)
        weights = DeltaWeights(
            heads,
            taps=to_float32(tensors.kernel(f"{block}.conv1d.weight", heads.channels, 1, TAPS))[:, :, 0].T.copy(),
            rates=np.exp(tensors.floats(f"{block}.A_log", heads.values)),
            shifts=tensors.floats(f"{block}.dt_bias", heads.values),
            gain=loader.gain(f"{block}.norm", heads.value_size),
            epsilon=config.epsilon,
        )
        self._net = loader.backend.delta_net(weights)
        self._out = loader.language({f"{block}.out_proj": config.width}, inner)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        mixed = ops.delta_rule(ops.linear(x, self._in, norm=self._norm), self._net, batch, self._index)
        return ops.linear(mixed, self._out, residual=x)


def _layer(loader: Loader, name: str, mixer: Layer, config: Config) -> Layer:
    norm = loader.rms_norm(f"{name}.post_attention_layernorm", config.width, config.epsilon, centred=True)
    return DenseLayer(mixer, norm, *loader.swiglu(f"{name}.mlp", config.width, config.mlp_width))


def load_decoder(loader: Loader, config: Config, attends: Sequence[bool], delta: DeltaHeads) -> Decoder:
    head = "lm_head" if "lm_head.weight" in loader.tensors or not config.tied else None
    vocabulary, layers = Vocabulary(loader, f"{TEXT}.embed_tokens", head, config.vocabulary, config.width), []
    for i, kind in enumerate(attends):
        name, index = f"{TEXT}.layers.{i}", attends[:i].count(kind)
        mixer = _Attention(loader, name, index, config) if kind else _Delta(loader, name, index, config, delta)
        layers.append(_layer(loader, name, mixer, config))
    return Decoder(
        Heads(config.heads, config.key_heads, config.head_size, loader.exact),
        sum(attends),
        vocabulary,
        Stack(loader.backend, layers),
        loader.rms_norm(f"{TEXT}.norm", config.width, config.epsilon, centred=True),
        np.pad(rotary_frequencies(config.rotated, config.rope_theta), (0, (config.head_size - config.rotated) // 2)),
    )


def head_shape(config: Config, heads: Heads) -> HeadShape:
    def layer(loader: Loader, name: str) -> Layer:
        return _layer(loader, name, _Attention(loader, name, 0, config), config)

    return HeadShape(heads, config.width, config.epsilon, layer, centred_norms=True)
