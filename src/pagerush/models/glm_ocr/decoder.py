"""The language model, whose layers have a norm on both sides of each half.

x += RMSNorm(attention(RMSNorm(x)));  x += RMSNorm(SwiGLU MLP(RMSNorm(x)))

It rotates neighbouring dimensions. The query and key weights are reordered so that those lie half a head apart.
"""

import numpy as np

from pagerush.backends.base import Activation, Array, Backend, Batch, Heads
from pagerush.models.heads import HeadNames, HeadShape
from pagerush.models.layers import Decoder, Stack, rotary_frequencies
from pagerush.models.loading import Loader, Vocabulary
from pagerush.models.patch_grid.config import Config
from pagerush.models.patch_grid.model import TEXT

_NORMS = ("input", "post_self_attn", "post_attention", "post_mlp")


class _Layer:
    def __init__(self, loader: Loader, name: str, index: int, config: Config) -> None:
        width, size = config.width, config.head_size
        self._index = index
        self._norms = [loader.rms_norm(f"{name}.{part}_layernorm", width, config.epsilon) for part in _NORMS]
        parts = [
            loader.stored(f"{name}.self_attn.{part}_proj", count * size, width)
            for part, count in (("q", config.heads), ("k", config.key_heads), ("v", config.key_heads))
        ]
        parts[:2] = (part[np.arange(len(part)).reshape(-1, size // 2, 2).swapaxes(1, 2).ravel()] for part in parts[:2])
        self._qkv = loader.matrix(parts)
        self._out = loader.language({f"{name}.self_attn.o_proj": width}, config.heads * size)
        self._gate_up = loader.language({f"{name}.mlp.gate_up_proj": 2 * config.mlp_width}, width, Activation.SWIGLU)
        self._down = loader.language({f"{name}.mlp.down_proj": width}, config.mlp_width)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        before_attention, after_attention, before_mlp, after_mlp = self._norms
        attended = ops.cached_attention(ops.linear(x, self._qkv, norm=before_attention), batch, self._index)
        x = ops.add(x, ops.normalize(ops.linear(attended, self._out), after_attention))
        return ops.add(
            x, ops.normalize(ops.linear(ops.linear(x, self._gate_up, norm=before_mlp), self._down), after_mlp)
        )


def load_decoder(loader: Loader, config: Config) -> Decoder:
    head = "lm_head" if "lm_head.weight" in loader.tensors or not config.tied else None
    return Decoder(
        Heads(config.heads, config.key_heads, config.head_size, loader.exact),
        config.layers,
        Vocabulary(loader, f"{TEXT}.embed_tokens", head, config.vocabulary, config.width),
        Stack(loader.backend, [_Layer(loader, f"{TEXT}.layers.{i}", i, config) for i in range(config.layers)]),
        loader.rms_norm(f"{TEXT}.norm", config.width, config.epsilon),
        rotary_frequencies(config.head_size, config.rope_theta),
    )


def head_shape(config: Config, heads: Heads) -> HeadShape:
    """The checkpoint holds it as one more layer."""
    prefix, tables = f"{TEXT}.layers.{config.layers}.", ("embed_tokens", "shared_head.head")
    return HeadShape(
        heads,
        config.width,
        config.epsilon,
        lambda loader, name: _Layer(loader, name, 0, config),
        HeadNames(prefix, "eh_proj", "enorm", "hnorm", "", "shared_head.norm", tables),
        sees_images=False,
        has_variants=True,
    )
