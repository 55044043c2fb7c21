"""The vision encoder: SigLIP over one tile, then the connector.

patches -> linear + positions -> layers x (LayerNorm, attention, LayerNorm, GELU MLP) -> LayerNorm
        -> each 4 x 4 square of patches side by side -> linear, to the decoder's width
"""

from collections.abc import Generator, Sequence
from dataclasses import dataclass

import numpy as np

from pagerush.backends.base import Activation, Array, Backend, Floats, Heads, Matrix, Norm, Precision
from pagerush.checkpoints import Tensors
from pagerush.models.granite_docling.config import Config

_PREFIX = "model.vision_model"


@dataclass(frozen=True)
class _Layer:
    attention_norm: Norm
    qkv: Matrix
    out: Matrix
    mlp_norm: Norm
    up: Matrix
    down: Matrix


class Encoder:
    def __init__(self, tensors: Tensors, config: Config, backend: Backend, exact: bool) -> None:
        stack, width = config.vision, config.vision.width
        side = config.tile // config.patch
        precision = Precision.EXACT if exact else Precision.INT8_FAST

        def norm(name: str) -> Norm:
            weight, bias = (tensors.floats(f"{name}.{part}", width) for part in ("weight", "bias"))
            return backend.layer_norm(weight, bias, stack.epsilon)

        def matrix(names: Sequence[str], outputs: int, inputs: int, activation: Activation = Activation.NONE) -> Matrix:
            parts = [tensors.weights(f"{name}.weight", outputs, inputs) for name in names]
            bias = np.concatenate([tensors.floats(f"{name}.bias", outputs) for name in names])
            return backend.matrix(parts, precision, bias=bias, activation=activation)

        def layer(name: str) -> _Layer:
            tensors.release()
            return _Layer(
                attention_norm=norm(f"{name}.layer_norm1"),
                qkv=matrix([f"{name}.self_attn.{part}_proj" for part in "qkv"], width, width),
                out=matrix([f"{name}.self_attn.out_proj"], width, width),
                mlp_norm=norm(f"{name}.layer_norm2"),
                up=matrix([f"{name}.mlp.fc1"], stack.mlp_width, width, Activation.GELU_TANH),
                down=matrix([f"{name}.mlp.fc2"], width, stack.mlp_width),
            )

        self._backend = backend
        self._heads = Heads(stack.heads, stack.heads, stack.head_size, exact)
        name = f"{_PREFIX}.embeddings"
        kernel = tensors.weights(f"{name}.patch_embedding.weight", width, 3, config.patch, config.patch)
        bias = tensors.floats(f"{name}.patch_embedding.bias", width)
        self._patches = backend.matrix([kernel.reshape(width, -1)], Precision.EXACT, bias=bias)
        self._positions = backend.array(tensors.floats(f"{name}.position_embedding.weight", side**2, width))
        self._layers = [layer(f"{_PREFIX}.encoder.layers.{i}") for i in range(stack.layers)]
        self._norm = norm(f"{_PREFIX}.post_layernorm")

        squares = side // config.merge
        order = np.arange(side**2).reshape(squares, config.merge, squares, config.merge)
        self._square_order = order.transpose(0, 2, 1, 3).ravel()
        self._square_width = width * config.merge**2
        name = "model.connector.modality_projection.proj.weight"
        self._connector = backend.matrix(
            [tensors.weights(name, config.text.width, self._square_width)], Precision.EXACT
        )

    def encode(self, patches: Floats) -> Generator[None, None, Array]:
        """[patches, pixels] to [tokens, decoder width], pausing after each layer."""
        ops = self._backend
        x = ops.linear(ops.array(patches), self._patches, residual=self._positions)
        for layer in self._layers:
            attended = ops.attention(ops.linear(x, layer.qkv, norm=layer.attention_norm), self._heads)
            x = ops.linear(attended, layer.out, residual=x)
            x = ops.linear(ops.linear(x, layer.up, norm=layer.mlp_norm), layer.down, residual=x)
            yield
        x = ops.take(ops.normalize(x, self._norm), self._square_order)
        return ops.linear(ops.reshape(x, self._square_width), self._connector)
