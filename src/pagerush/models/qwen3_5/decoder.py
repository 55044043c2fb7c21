"""The language model: three layers in four mix by the gated delta rule, and the fourth attends.

embeddings -> layers x (RMSNorm, delta rule or gated attention, RMSNorm, SwiGLU MLP) -> RMSNorm -> lm_head

Norms multiply by 1 + weight, except the delta rule's. RoPE covers only an attention head's first dimensions. They are
reordered so that pairs lie half a head apart, and the others get an angle of 0.
"""

from collections.abc import Sequence
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.base import Array, Backend, Batch, to_float32
from pagerush.backends.recurrence import TAPS, DeltaHeads, DeltaWeights
from pagerush.models.configs import TextConfig
from pagerush.models.layers import Decoder, DenseLayer, Layer, rotary_frequencies
from pagerush.models.loading import Loader
from pagerush.models.mtp import MtpConfig
from pagerush.models.patch_grid.config import Config
from pagerush.models.patch_grid.model import TEXT


def _dimension_order(config: Config) -> NDArray[np.int64]:
    turning, still = np.split(np.arange(config.text.head_size), [config.rotated])
    return np.hstack([turning.reshape(2, -1), still.reshape(2, -1)]).ravel()


class _Attention:
    def __init__(self, loader: Loader, layer: str, index: int, config: Config) -> None:
        block, text, order = f"{layer}.self_attn", config.text, _dimension_order(config)
        hidden, size = text.hidden_size, text.head_size
        self._index, self._heads = index, text.attention_heads(loader.exact)
        self._norm = loader.rms_norm(f"{layer}.input_layernorm", hidden, text.epsilon, centred=True)
        self._qk_norms = [
            loader.backend.rms_norm(loader.gain(f"{block}.{part}_norm", size, centred=True)[order], text.epsilon)
            for part in "qk"
        ]
        # Each head's queries are followed by its gates.
        both = loader.stored(f"{block}.q_proj", 2 * text.heads * size, hidden)
        keys, values = (loader.stored(f"{block}.{part}_proj", text.kv_heads * size, hidden) for part in "kv")
        rows, key_rows = np.arange(len(both)).reshape(-1, 2, size), np.arange(len(keys)).reshape(-1, size)
        self._qkv = loader.matrix([both[rows[:, 0, order].ravel()], keys[key_rows[:, order].ravel()], values])
        self._gates = loader.matrix([both[rows[:, 1].ravel()]])
        self._out = loader.language({f"{block}.o_proj": hidden}, text.heads * size)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        normal = ops.normalize(x, self._norm)
        qkv = ops.normalize_heads(ops.linear(normal, self._qkv), self._heads, *self._qk_norms)
        attended = ops.gate(ops.cached_attention(qkv, batch, self._index), ops.linear(normal, self._gates))
        return ops.linear(attended, self._out, residual=x)


class _Delta:
    def __init__(self, loader: Loader, layer: str, index: int, text: TextConfig, heads: DeltaHeads) -> None:
        block, tensors, value_dim = f"{layer}.linear_attn", loader.tensors, heads.values * heads.value_size
        self._index, hidden = index, text.hidden_size
        self._norm = loader.rms_norm(f"{layer}.input_layernorm", text.hidden_size, text.epsilon, centred=True)
        outputs = {"qkv": heads.channels, "z": value_dim, "b": heads.values, "a": heads.values}
        self._in = loader.language({f"{block}.in_proj_{part}": count for part, count in outputs.items()}, hidden)
        weights = DeltaWeights(
            heads,
            taps=to_float32(tensors.kernel(f"{block}.conv1d.weight", heads.channels, 1, TAPS))[:, :, 0].T.copy(),
            rates=np.exp(tensors.floats(f"{block}.A_log", heads.values)),
            shifts=tensors.floats(f"{block}.dt_bias", heads.values),
            gain=loader.gain(f"{block}.norm", heads.value_size),
            epsilon=text.epsilon,
        )
        self._net = loader.backend.delta_net(weights)
        self._out = loader.language({f"{block}.out_proj": text.hidden_size}, value_dim)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        mixed = ops.delta_rule(ops.linear(x, self._in, norm=self._norm), self._net, batch, self._index)
        return ops.linear(mixed, self._out, residual=x)


def load_decoder(loader: Loader, config: Config, attends: Sequence[bool], delta: DeltaHeads) -> Decoder:
    text = config.text

    def layer(i: int, kind: bool) -> Layer:
        name, index = f"{TEXT}.layers.{i}", attends[:i].count(kind)
        mixer = _Attention(loader, name, index, config) if kind else _Delta(loader, name, index, text, delta)
        return DenseLayer(loader, name, mixer, text, centred=True)

    decoder = Decoder(loader, TEXT, text, starmap(layer, enumerate(attends)), centred=True)
    still = (text.head_size - config.rotated) // 2
    decoder.frequencies = np.pad(rotary_frequencies(config.rotated, text.rope_theta), (0, still))
    decoder.cached_layers = sum(attends)
    return decoder


def mtp_config(config: Config) -> MtpConfig:
    def layer(loader: Loader, name: str, index: int, text: TextConfig) -> Layer:
        return DenseLayer(loader, name, _Attention(loader, name, index, config), text, centred=True)

    return MtpConfig(config.text, layer, centred_norms=True)
