"""The language model: a Llama with grouped-query attention, whose head is usually its embedding table.

embeddings -> layers x (RMSNorm, attention with rotary positions, RMSNorm, SwiGLU MLP) -> RMSNorm -> head
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pagerush.backends.base import Array, Batch, Heads, Matrix, Norm, Span
from pagerush.models.granite_docling.config import Config
from pagerush.models.layers import LlamaAttention, rotary_angles, rotary_frequencies
from pagerush.models.loading import Loader, Vocabulary

_PREFIX = "model.text_model"


@dataclass(frozen=True)
class _Layer:
    attention: LlamaAttention
    mlp_norm: Norm
    gate_up: Matrix
    down: Matrix


class Decoder:
    def __init__(self, loader: Loader, config: Config) -> None:
        stack, width = config.text, config.text.width
        self._backend = loader.backend
        self.heads = Heads(stack.heads, stack.key_heads, stack.head_size, loader.exact)
        self._frequencies = rotary_frequencies(stack.head_size, config.rope_theta)

        def layer(name: str) -> _Layer:
            return _Layer(
                LlamaAttention(loader, name, self.heads, width, stack.epsilon),
                loader.rms_norm(f"{name}.post_attention_layernorm", width, stack.epsilon),
                *loader.swiglu(f"{name}.mlp", width, stack.mlp_width),
            )

        self._layers = [layer(f"{_PREFIX}.layers.{i}") for i in range(stack.layers)]
        self._norm = loader.rms_norm(f"{_PREFIX}.norm", width, stack.epsilon)
        head = "lm_head" if "lm_head.weight" in loader.tensors or not config.tied else None
        self.vocabulary = Vocabulary(loader, f"{_PREFIX}.embed_tokens", head, config.vocabulary, width)

    def forward(self, x: Array, spans: Sequence[Span]) -> Array:
        return self._backend.step(self._run_layers, x, spans, rotary_angles(spans, self._frequencies))

    def _run_layers(self, x: Array, batch: Batch) -> Array:
        ops = self._backend
        for index, layer in enumerate(self._layers):
            x = layer.attention(ops, x, batch, index)
            x = ops.linear(ops.linear(x, layer.gate_up, norm=layer.mlp_norm), layer.down, residual=x)
        return x

    def logits(self, hidden: Array) -> Array:
        return self.vocabulary.logits(self._backend.normalize(hidden, self._norm))
