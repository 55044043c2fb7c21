"""The pieces of network that families share."""

from collections.abc import Callable, Generator, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.base import (
    Activation,
    Array,
    Backend,
    Batch,
    Floats,
    Heads,
    Matrix,
    Norm,
    Precision,
    Span,
    to_float32,
)
from pagerush.checkpoints import Tensors
from pagerush.models.configs import TextConfig, TransformerConfig
from pagerush.models.loading import Loader, Vocabulary

Layer: TypeAlias = Callable[[Backend, Array, Batch], Array]

# GELU is 0.0001 from zero here. The neurons of granite-docling's last four layers rest at -8 to -17, and 2 to 10% of
# them fire for a patch. Those of its other layers rest above -2.3, and about 80% or more fire.
_SILENT, _SAMPLED_NEURONS = -4, 64


@dataclass(frozen=True)
class EncoderLayer:
    attention_norm: Norm
    qkv: Matrix
    out: Matrix
    mlp_norm: Norm
    up: Matrix
    down: Matrix
    qk_norms: tuple[Norm, Norm] | None = None

    def __call__(self, ops: Backend, x: Array, heads: Heads, angles: Floats | None = None, tiles: int = 1) -> Array:
        """The rows are one image's, or those of several equal `tiles`, which take no angles."""
        qkv = ops.linear(x, self.qkv, norm=self.attention_norm)
        if self.qk_norms:
            qkv = ops.normalize_heads(qkv, heads, *self.qk_norms)
        attended = ops.attention(qkv, heads, angles) if tiles == 1 else ops.tiled_attention(qkv, heads, tiles)
        x = ops.linear(attended, self.out, residual=x)
        return ops.linear(ops.linear(x, self.up, norm=self.mlp_norm), self.down, residual=x)


class Vit(NamedTuple):
    """A vision transformer of LayerNorm, attention, LayerNorm and MLP: its modules' names within a layer."""

    norms: tuple[str, str]
    qkv: tuple[str, ...]  # one module, or three
    out: str
    mlp: tuple[str, str]
    activation: Activation

    def layer(self, loader: Loader, name: str, config: TransformerConfig, precision: Precision) -> EncoderLayer:
        hidden, intermediate, unread = config.hidden_size, config.intermediate_size, loader.tensors.fresh()
        is_sparse = precision is Precision.INT8_FAST and self._resting_input(unread, name, config) < _SILENT
        return EncoderLayer(
            attention_norm=loader.layer_norm(f"{name}.{self.norms[0]}", hidden, config.epsilon),
            qkv=loader.tower([f"{name}.{part}" for part in self.qkv], 3 * hidden // len(self.qkv), hidden, precision),
            out=loader.tower([f"{name}.{self.out}"], hidden, hidden, precision),
            mlp_norm=loader.layer_norm(f"{name}.{self.norms[1]}", hidden, config.epsilon),
            up=loader.tower([f"{name}.{self.mlp[0]}"], intermediate, hidden, precision, self.activation),
            down=loader.tower(
                [f"{name}.{self.mlp[1]}"], hidden, intermediate, Precision.SPARSE if is_sparse else precision
            ),
        )

    def _resting_input(self, tensors: Tensors, name: str, config: TransformerConfig) -> float:
        """What a typical neuron of the MLP gets from the biases alone, by a sample of them."""
        up, hidden, intermediate = f"{name}.{self.mlp[0]}", config.hidden_size, config.intermediate_size
        weights = to_float32(tensors.weights(f"{up}.weight", intermediate, hidden)[:_SAMPLED_NEURONS])
        shifts = (weights * tensors.floats(f"{name}.{self.norms[1]}.bias", hidden)).sum(axis=1)
        inputs = np.sort(shifts + tensors.floats(f"{up}.bias", intermediate)[:_SAMPLED_NEURONS])
        return float(inputs[len(inputs) // 2])


class LlamaAttention:
    """The first half of a decoder layer: RMSNorm, attention with layer `index` of the KV cache, and the residual."""

    def __init__(self, loader: Loader, layer: str, index: int, text: TextConfig) -> None:
        queries, keys, block = text.heads * text.head_size, text.kv_heads * text.head_size, f"{layer}.self_attn"
        self._index = index
        self._norm = loader.rms_norm(f"{layer}.input_layernorm", text.hidden_size, text.epsilon)
        outputs = {f"{block}.q_proj": queries, f"{block}.k_proj": keys, f"{block}.v_proj": keys}
        self._qkv = loader.language(outputs, text.hidden_size)
        self._out = loader.language({f"{block}.o_proj": text.hidden_size}, queries)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        attended = ops.cached_attention(ops.linear(x, self._qkv, norm=self._norm), batch, self._index)
        return ops.linear(attended, self._out, residual=x)


class DenseLayer:
    """Any first half of a layer, and then RMSNorm, a SwiGLU MLP and the residual."""

    def __init__(self, loader: Loader, name: str, mixer: Layer, text: TextConfig, centred: bool = False) -> None:
        self.mixer = mixer
        self.norm = loader.rms_norm(f"{name}.post_attention_layernorm", text.hidden_size, text.epsilon, centred)
        self.gate_up, self.down = loader.swiglu(f"{name}.mlp", text.hidden_size, text.intermediate_size)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        x = self.mixer(ops, x, batch)
        return ops.linear(ops.linear(x, self.gate_up, norm=self.norm), self.down, residual=x)


def llama_layer(loader: Loader, name: str, index: int, text: TextConfig) -> Layer:
    return DenseLayer(loader, name, LlamaAttention(loader, name, index, text), text)


class Stack:
    """Decoder layers that run as one step."""

    def __init__(self, backend: Backend, layers: Sequence[Layer]) -> None:
        def run(x: Array, batch: Batch) -> Array:
            for layer in layers:
                x = layer(backend, x, batch)
            return x

        self._backend, self._run = backend, run  # a back end knows its recording by this one object

    def __call__(self, x: Array, spans: Sequence[Span], angles: Floats) -> Array:
        return self._backend.step(self._run, x, spans, angles)


class Decoder:
    """A language model. If `layers` is a generator, the large embeddings and lm_head are packed before them."""

    def __init__(
        self, loader: Loader, prefix: str, text: TextConfig, layers: Iterable[Layer], centred: bool = False
    ) -> None:
        self.config, self.heads = text, text.attention_heads(loader.exact)
        self.cached_layers = text.layers  # those that have keys and values
        self.vocabulary = Vocabulary(loader, f"{prefix}.embed_tokens", text)
        self.stack = Stack(loader.backend, list(layers))
        self.norm = loader.rms_norm(f"{prefix}.norm", text.hidden_size, text.epsilon, centred)
        self.frequencies = rotary_frequencies(text.head_size, text.rope_theta)  # each pair's angle at position 1


def rotary_frequencies(size: int, theta: float) -> Floats:
    return np.asarray(1 / theta ** (np.arange(0, size, 2, dtype=np.float32) / size), np.float32)


def encode_each(
    images: Iterable[NDArray[np.uint8]], encode: Callable[[NDArray[np.uint8]], Generator[None, None, Array]]
) -> Generator[None, None, list[Array]]:
    """Encodes each tile, and equal ones, such as those of a margin, only once."""
    features = []
    encoded: dict[tuple[object, bytes], Array] = {}
    for image in images:
        if (key := (image.shape, image.tobytes())) not in encoded:
            encoded[key] = yield from encode(image)
        features.append(encoded[key])
    return features


def side_by_side(ops: Backend, left: Array, right: Array, rows: int, width: int) -> Array:
    """Two arrays of [rows, width] as one of [rows, 2 * width]."""
    return ops.reshape(
        ops.take(ops.concatenate([left, right]), np.arange(2 * rows).reshape(2, -1).T.ravel()), 2 * width
    )
