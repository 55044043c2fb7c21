"""The first tower: SAM's ViT-B, and the convolutions that make sixteen of its places one token.

patches -> linear + positions -> layers x (LayerNorm, attention with relative positions, LayerNorm, GELU MLP)
        -> 1 x 1 convolution, LayerNorm, 3 x 3 convolution, LayerNorm -> two 3 x 3 convolutions of stride 2

Most layers attend within windows. The last windows are padded with zeros after the norm, and those are not masked.
"""

from collections.abc import Generator

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.base import Activation, Array, Floats, Matrix, Precision
from pagerush.models.layers import EncoderLayer, Vit
from pagerush.models.loading import Loader
from pagerush.models.unlimited_ocr.config import PATCH, Config
from pagerush.models.unlimited_ocr.positions import resize_grid, resize_line

_PREFIX = "model.sam_model"
_VIT = Vit(("norm1", "norm2"), ("attn.qkv",), "attn.proj", ("mlp.lin1", "mlp.lin2"), Activation.GELU)


class Sam:
    def __init__(self, loader: Loader, config: Config, precision: Precision = Precision.FLOAT32) -> None:
        tensors, tower, hidden = loader.tensors, config.sam, config.sam.hidden_size
        self._backend = backend = loader.backend
        self._heads = tower.attention_heads(exact=precision is Precision.FLOAT32)
        self._hidden, self._window, self._channels = hidden, config.sam_window, config.sam_channels

        def convolution(name: str, outputs: int, inputs: int, side: int, bias: Floats | None = None) -> Matrix:
            kernel = tensors.kernel(f"{_PREFIX}.{name}.weight", outputs, inputs, side, side)
            return backend.matrix([kernel.reshape(outputs, -1)], precision, bias=bias)

        def layer(name: str, windowed: bool) -> tuple[EncoderLayer, list[Floats], bool]:
            """With its vertical and horizontal tables of relative positions."""
            shape = 2 * (self._window if windowed else config.sam_side) - 1, self._heads.size
            tables = [tensors.floats(f"{name}.attn.rel_pos_{axis}", *shape) for axis in "hw"]
            return _VIT.layer(loader, name, tower, precision), tables, windowed

        side, bias = config.sam_side, tensors.floats(f"{_PREFIX}.patch_embed.proj.bias", hidden)
        self._patches = convolution("patch_embed.proj", hidden, 3, PATCH, bias)
        self._table = tensors.floats(f"{_PREFIX}.pos_embed", 1, side, side, hidden).reshape(-1, hidden)
        self._positions: dict[int, Array] = {}
        self._layers = [layer(f"{_PREFIX}.blocks.{i}", i not in config.sam_global) for i in range(tower.layers)]
        neck, middle, last = self._channels
        self._neck = convolution("neck.0", neck, hidden, 1), convolution("neck.2", neck, neck, 3)
        self._neck_norms = [loader.layer_norm(f"{_PREFIX}.neck.{i}", neck, tower.epsilon) for i in (1, 3)]
        self._halvings = convolution("net_2", middle, neck, 3), convolution("net_3", last, middle, 3)

    def encode(self, patches: Floats) -> Generator[None, None, Array]:
        """[side ** 2, pixels] to [(side / 4) ** 2, channels], pausing twice in each layer."""
        ops, side = self._backend, round(len(patches) ** 0.5)
        if side not in self._positions:
            self._positions[side] = ops.array(resize_grid(self._table, side))
        windows = _windows(side, self._window)
        back = np.argsort(windows, kind="stable")[: side**2]
        x = ops.linear(ops.array(patches), self._patches, residual=self._positions[side])
        for layer, relative, windowed in self._layers:
            if windowed:
                rows = self._gather(ops.normalize(x, layer.attention_norm), self._hidden, windows)
                tables = map(ops.array, relative)
                attended = ops.take(ops.grid_attention(ops.linear(rows, layer.qkv), self._heads, *tables), back)
            else:
                tables = map(ops.array, (resize_line(table, 2 * side - 1) for table in relative))
                attended = ops.grid_attention(ops.linear(x, layer.qkv, norm=layer.attention_norm), self._heads, *tables)
            x = ops.linear(attended, layer.out, residual=x)
            yield
            x = ops.linear(ops.linear(x, layer.up, norm=layer.mlp_norm), layer.down, residual=x)
            yield
        neck, middle, _ = self._channels
        x = ops.normalize(ops.linear(x, self._neck[0]), self._neck_norms[0])
        x = ops.normalize(self._convolve(x, self._neck[1], neck, side, 1), self._neck_norms[1])
        x = self._convolve(x, self._halvings[0], neck, side, 2)
        return self._convolve(x, self._halvings[1], middle, side // 2, 2)

    def _convolve(self, x: Array, kernel: Matrix, channels: int, side: int, stride: int) -> Array:
        places = np.pad(np.arange(side**2).reshape(side, side), 1, constant_values=side**2)
        around = np.lib.stride_tricks.sliding_window_view(places, (3, 3))[::stride, ::stride].ravel()
        return self._backend.linear(self._backend.reshape(self._gather(x, channels, around), 9 * channels), kernel)

    def _gather(self, x: Array, width: int, rows: NDArray[np.int64]) -> Array:
        """Takes rows of `x`, where the one after its last is zeros."""
        ops = self._backend
        return ops.take(ops.concatenate([x, ops.array(np.zeros((1, width), np.float32))]), rows)


def _windows(side: int, window: int) -> NDArray[np.int64]:
    """The places window by window, with side ** 2 for those beyond the right and bottom edges."""
    places = np.pad(np.arange(side**2).reshape(side, side), (0, -side % window), constant_values=side**2)
    return places.reshape(len(places) // window, window, -1, window).swapaxes(1, 2).ravel()
