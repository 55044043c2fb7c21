"""The language model, whose layers have a norm on both sides of each half.

x += RMSNorm(attention(RMSNorm(x)));  x += RMSNorm(SwiGLU MLP(RMSNorm(x)))

Its RoPE pairs neighbouring dimensions. The query and key weights are reordered so that pairs lie half a head apart.
"""

import numpy as np

from pagerush.backends.base import Activation, Array, Backend, Batch
from pagerush.models.configs import TextConfig
from pagerush.models.layers import Decoder
from pagerush.models.loading import Loader
from pagerush.models.mtp import MtpConfig, MtpNames
from pagerush.models.patch_grid.model import TEXT

_NORMS = ("input", "post_self_attn", "post_attention", "post_mlp")


class _Layer:
    def __init__(self, loader: Loader, name: str, index: int, text: TextConfig) -> None:
        hidden, intermediate, size = text.hidden_size, text.intermediate_size, text.head_size
        self._index = index
        self._norms = [loader.rms_norm(f"{name}.{part}_layernorm", hidden, text.epsilon) for part in _NORMS]
        parts = [
            loader.stored(f"{name}.self_attn.{part}_proj", count * size, hidden)
            for part, count in (("q", text.heads), ("k", text.kv_heads), ("v", text.kv_heads))
        ]
        parts[:2] = (part[np.arange(len(part)).reshape(-1, size // 2, 2).swapaxes(1, 2).ravel()] for part in parts[:2])
        self._qkv = loader.matrix(parts)
        self._out = loader.language({f"{name}.self_attn.o_proj": hidden}, text.heads * size)
        self._gate_up = loader.language({f"{name}.mlp.gate_up_proj": 2 * intermediate}, hidden, Activation.SWIGLU)
        self._down = loader.language({f"{name}.mlp.down_proj": hidden}, intermediate)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        before_attention, after_attention, before_mlp, after_mlp = self._norms
        attended = ops.cached_attention(ops.linear(x, self._qkv, norm=before_attention), batch, self._index)
        x = ops.add(x, ops.normalize(ops.linear(attended, self._out), after_attention))
        return ops.add(
            x, ops.normalize(ops.linear(ops.linear(x, self._gate_up, norm=before_mlp), self._down), after_mlp)
        )


def load_decoder(loader: Loader, text: TextConfig) -> Decoder:
    return Decoder(loader, TEXT, text, (_Layer(loader, f"{TEXT}.layers.{i}", i, text) for i in range(text.layers)))


def mtp_config(text: TextConfig) -> MtpConfig:
    """The checkpoint holds the MTP head as one more layer."""
    prefix, tables = f"{TEXT}.layers.{text.layers}.", ("embed_tokens", "shared_head.head")
    names = MtpNames(prefix, "eh_proj", "enorm", "hnorm", "", "shared_head.norm", tables)
    return MtpConfig(text, _Layer, names, sees_images=False, has_variants=True)
