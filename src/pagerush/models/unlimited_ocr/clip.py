"""The second tower: CLIP's ViT-L, which takes SAM's output in place of patches and has no final norm.

[class, SAM's tokens] + positions -> LayerNorm -> layers x (LayerNorm, attention, LayerNorm, quick-GELU MLP)
"""

from collections.abc import Generator

import numpy as np

from pagerush.backends.base import Activation, Array, Precision
from pagerush.models.configs import TransformerConfig
from pagerush.models.layers import Vit
from pagerush.models.loading import Loader
from pagerush.models.unlimited_ocr.positions import resize_grid

_PREFIX = "model.vision_model"
_NORMS = ("layer_norm1", "layer_norm2")
_VIT = Vit(_NORMS, ("self_attn.qkv_proj",), "self_attn.out_proj", ("mlp.fc1", "mlp.fc2"), Activation.QUICK_GELU)


class Clip:
    def __init__(
        self, loader: Loader, tower: TransformerConfig, side: int, precision: Precision = Precision.FLOAT32
    ) -> None:
        tensors, hidden = loader.tensors, tower.hidden_size
        self._backend = loader.backend
        self._heads = tower.attention_heads(exact=precision is Precision.FLOAT32)
        tensors.skip(f"{_PREFIX}.embeddings.patch_embedding.weight")
        self._class = self._backend.array(tensors.floats(f"{_PREFIX}.embeddings.class_embedding", hidden)[None])
        self._table = tensors.floats(f"{_PREFIX}.embeddings.position_embedding.weight", 1 + side**2, hidden)
        self._norm = loader.layer_norm(f"{_PREFIX}.pre_layrnorm", hidden, tower.epsilon)
        name = f"{_PREFIX}.transformer.layers"
        self._layers = [_VIT.layer(loader, f"{name}.{i}", tower, precision) for i in range(tower.layers)]

    def encode(self, tokens: Array, side: int) -> Generator[None, None, Array]:
        """Returns the class row, and then a row for each of the side ** 2 tokens."""
        ops = self._backend
        positions = np.vstack([self._table[:1], resize_grid(self._table[1:], side)])
        x = ops.normalize(ops.add(ops.concatenate([self._class, tokens]), ops.array(positions)), self._norm)
        for layer in self._layers:
            x = layer(ops, x, self._heads)
            yield
        return x
