"""The language model: a Llama with grouped-query attention, whose head is usually its embedding table.

embeddings -> layers x (RMSNorm, attention with rotary positions, RMSNorm, SwiGLU MLP) -> RMSNorm -> head
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from pagerush.backends.base import Activation, Array, Backend, Batch, Heads, Matrix, Norm, Precision, Span
from pagerush.checkpoints import Tensors
from pagerush.models.granite_docling.config import Config

_PREFIX = "model.text_model"


@dataclass(frozen=True)
class _Layer:
    attention_norm: Norm
    qkv: Matrix
    out: Matrix
    mlp_norm: Norm
    gate_up: Matrix
    down: Matrix


class Decoder:
    def __init__(self, tensors: Tensors, config: Config, backend: Backend, exact: bool) -> None:
        stack, width = config.text, config.text.width
        queries, keys = stack.heads * stack.head_size, stack.key_heads * stack.head_size
        precision = Precision.EXACT if exact else Precision.INT8

        def norm(name: str) -> Norm:
            return backend.rms_norm(tensors.floats(f"{name}.weight", width), stack.epsilon)

        def matrix(block: str, inputs: int, activation: Activation = Activation.NONE, **outputs: int) -> Matrix:
            parts = [tensors.weights(f"{block}.{part}_proj.weight", n, inputs) for part, n in outputs.items()]
            return backend.matrix(parts, precision, activation=activation)

        def layer(name: str) -> _Layer:
            tensors.release()
            return _Layer(
                attention_norm=norm(f"{name}.input_layernorm"),
                qkv=matrix(f"{name}.self_attn", width, q=queries, k=keys, v=keys),
                out=matrix(f"{name}.self_attn", queries, o=width),
                mlp_norm=norm(f"{name}.post_attention_layernorm"),
                gate_up=matrix(f"{name}.mlp", width, Activation.SWIGLU, gate=stack.mlp_width, up=stack.mlp_width),
                down=matrix(f"{name}.mlp", stack.mlp_width, down=width),
            )

        self._backend = backend
        self.heads = Heads(stack.heads, stack.key_heads, stack.head_size, exact)
        exponents = np.arange(0, stack.head_size, 2, dtype=np.float32) / stack.head_size
        self._frequencies = (1 / config.rope_theta**exponents).astype(np.float32)
        self._layers = [layer(f"{_PREFIX}.layers.{i}") for i in range(stack.layers)]
        self._norm = norm(f"{_PREFIX}.norm")
        shape = (config.vocabulary, width)
        self._table = scores = backend.table(tensors.weights(f"{_PREFIX}.embed_tokens.weight", *shape))
        if "lm_head.weight" in tensors or not config.tied:
            scores = backend.table(tensors.weights("lm_head.weight", *shape))
        # The best scores are recomputed exactly, so the head only has to find them.
        self._head = backend.head(scores, Precision.EXACT if exact else Precision.INT8_FAST)

    def embed(self, tokens: Sequence[int]) -> Array:
        return self._backend.embed(self._table, tokens)

    def forward(self, x: Array, spans: Sequence[Span]) -> Array:
        positions = np.concatenate([np.arange(s.cached, s.cached + s.rows, dtype=np.float32) for s in spans])
        return self._backend.step(self._run_layers, x, spans, positions[:, None] * self._frequencies)

    def _run_layers(self, x: Array, batch: Batch) -> Array:
        ops = self._backend
        for index, layer in enumerate(self._layers):
            attended = ops.cached_attention(ops.linear(x, layer.qkv, norm=layer.attention_norm), batch, index)
            x = ops.linear(attended, layer.out, residual=x)
            x = ops.linear(ops.linear(x, layer.gate_up, norm=layer.mlp_norm), layer.down, residual=x)
        return x

    def logits(self, hidden: Array) -> Array:
        return self._backend.logits(self._backend.normalize(hidden, self._norm), self._head)
