"""The second tower: CLIP's ViT-L, which takes SAM's output in place of patches and has no final norm.

[class, SAM's tokens] + positions -> LayerNorm -> layers x (LayerNorm, attention, LayerNorm, quick-GELU MLP)
"""

from collections.abc import Generator

import numpy as np

from pagerush.backends.base import Activation, Array, Heads, Matrix, Precision
from pagerush.models.layers import EncoderLayer
from pagerush.models.loading import Loader
from pagerush.models.unlimited_ocr.config import Tower
from pagerush.models.unlimited_ocr.positions import resize_grid

_PREFIX = "model.vision_model"
_EPSILON = 1e-5


class Clip:
    def __init__(self, loader: Loader, tower: Tower) -> None:
        tensors, width = loader.tensors, tower.width
        self._backend = loader.backend
        self._heads = Heads(tower.heads, tower.heads, width // tower.heads, exact=True)

        def matrix(name: str, outputs: int, inputs: int, activation: Activation = Activation.NONE) -> Matrix:
            return loader.tower([name], outputs, inputs, Precision.FLOAT32, activation)

        def layer(name: str) -> EncoderLayer:
            return EncoderLayer(
                attention_norm=loader.layer_norm(f"{name}.layer_norm1", width, _EPSILON),
                qkv=matrix(f"{name}.self_attn.qkv_proj", 3 * width, width),
                out=matrix(f"{name}.self_attn.out_proj", width, width),
                mlp_norm=loader.layer_norm(f"{name}.layer_norm2", width, _EPSILON),
                up=matrix(f"{name}.mlp.fc1", tower.mlp_width, width, Activation.QUICK_GELU),
                down=matrix(f"{name}.mlp.fc2", width, tower.mlp_width),
            )

        tensors.skip(f"{_PREFIX}.embeddings.patch_embedding.weight")
        self._class = self._backend.array(tensors.floats(f"{_PREFIX}.embeddings.class_embedding", width)[None])
        self._table = tensors.floats(f"{_PREFIX}.embeddings.position_embedding.weight", 1 + tower.side**2, width)
        self._norm = loader.layer_norm(f"{_PREFIX}.pre_layrnorm", width, _EPSILON)
        self._layers = [layer(f"{_PREFIX}.transformer.layers.{i}") for i in range(tower.layers)]

    def encode(self, tokens: Array, side: int) -> Generator[None, None, Array]:
        """Returns the class row, and then a row for each of the side ** 2 tokens."""
        ops = self._backend
        positions = np.vstack([self._table[:1], resize_grid(self._table[1:], side)])
        x = ops.normalize(ops.add(ops.concatenate([self._class, tokens]), ops.array(positions)), self._norm)
        for layer in self._layers:
            x = layer(ops, x, self._heads)
            yield
        return x
