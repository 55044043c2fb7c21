"""The vision encoder: SigLIP over one tile, then the connector.

patches -> linear + positions -> layers x (LayerNorm, attention, LayerNorm, GELU MLP) -> LayerNorm
        -> each 4 x 4 square of patches side by side -> linear, to the decoder's width
"""

from collections.abc import Generator

import numpy as np

from pagerush.backends.base import Activation, Array, Floats, Heads, Precision
from pagerush.models.granite_docling.config import Config
from pagerush.models.layers import EncoderLayer
from pagerush.models.loading import Loader

_PREFIX = "model.vision_model"


class Encoder:
    def __init__(self, loader: Loader, config: Config) -> None:
        tensors, stack, width = loader.tensors, config.vision, config.vision.width
        side = config.tile // config.patch
        precision = Precision.EXACT if loader.exact else Precision.INT8_FAST

        def layer(name: str) -> EncoderLayer:
            return EncoderLayer(
                attention_norm=loader.layer_norm(f"{name}.layer_norm1", width, stack.epsilon),
                qkv=loader.tower([f"{name}.self_attn.{part}_proj" for part in "qkv"], width, width, precision),
                out=loader.tower([f"{name}.self_attn.out_proj"], width, width, precision),
                mlp_norm=loader.layer_norm(f"{name}.layer_norm2", width, stack.epsilon),
                up=loader.tower([f"{name}.mlp.fc1"], stack.mlp_width, width, precision, Activation.GELU_TANH),
                down=loader.tower([f"{name}.mlp.fc2"], width, stack.mlp_width, precision),
            )

        self._backend = backend = loader.backend
        self._heads = Heads(stack.heads, stack.heads, stack.head_size, loader.exact)
        name = f"{_PREFIX}.embeddings"
        kernel = tensors.kernel(f"{name}.patch_embedding.weight", width, 3, config.patch, config.patch)
        bias = tensors.floats(f"{name}.patch_embedding.bias", width)
        self._patches = backend.matrix([np.moveaxis(kernel, 3, 1).reshape(width, -1)], Precision.EXACT, bias=bias)
        self._positions = backend.array(tensors.floats(f"{name}.position_embedding.weight", side**2, width))
        self._layers = [layer(f"{_PREFIX}.encoder.layers.{i}") for i in range(stack.layers)]
        self._norm = loader.layer_norm(f"{_PREFIX}.post_layernorm", width, stack.epsilon)

        squares = side // config.merge
        order = np.arange(side**2).reshape(squares, config.merge, squares, config.merge)
        self._square_order = order.transpose(0, 2, 1, 3).ravel()
        self._square_width = width * config.merge**2
        name = "model.connector.modality_projection.proj"
        self._connector = loader.tower([name], config.text.width, self._square_width, Precision.EXACT, bias=False)

    def encode(self, patches: Floats) -> Generator[None, None, Array]:
        """[patches, pixels] to [tokens, decoder width], pausing after each layer."""
        ops = self._backend
        x = ops.linear(ops.array(patches), self._patches, residual=self._positions)
        for layer in self._layers:
            x = layer(ops, x, self._heads)
            yield
        x = ops.take(ops.normalize(x, self._norm), self._square_order)
        return ops.linear(ops.reshape(x, self._square_width), self._connector)
