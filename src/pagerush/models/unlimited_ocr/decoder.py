"""The language model: DeepSeek-V2's mixture of experts, with plain attention over the prompt and a sliding window.

embeddings -> layers x (RMSNorm, attention with rotary positions, RMSNorm, shared SwiGLU MLP + routed experts)
           -> RMSNorm -> head

The first layer has one wider MLP and no experts. The chosen experts' weights are not made to sum to one.
"""

from collections.abc import Sequence
from dataclasses import dataclass

from pagerush.backends.base import Array, Batch, Experts, Heads, Matrix, Norm, Precision, Span
from pagerush.models.layers import LlamaAttention, rotary_angles, rotary_frequencies
from pagerush.models.loading import Loader, Vocabulary
from pagerush.models.unlimited_ocr.config import Config


@dataclass(frozen=True)
class _Layer:
    attention: LlamaAttention
    mlp_norm: Norm
    gate_up: Matrix
    down: Matrix
    router: Matrix | None = None
    experts: Experts | None = None


class Decoder:
    def __init__(self, loader: Loader, config: Config) -> None:
        width = config.width
        self._backend = loader.backend
        self.heads = Heads(config.heads, config.key_heads, width // config.heads, loader.exact)
        self._frequencies = rotary_frequencies(self.heads.size, config.rope_theta)

        def layer(name: str, dense: bool) -> _Layer:
            attention, mlp = LlamaAttention(loader, name, self.heads, width, config.epsilon), f"{name}.mlp"
            norm = loader.rms_norm(f"{name}.post_attention_layernorm", width, config.epsilon)
            if dense:
                return _Layer(attention, norm, *loader.swiglu(mlp, width, config.mlp_width))
            return _Layer(
                attention,
                norm,
                *loader.swiglu(f"{mlp}.shared_experts", width, config.shared_width),
                router=loader.tower([f"{mlp}.gate"], config.experts, width, Precision.FLOAT32, bias=False),
                experts=loader.experts(mlp, config.experts, config.chosen, width, config.expert_width),
            )

        # The largest tensors are packed first, while there is most room for their stored form.
        self.vocabulary = Vocabulary(loader, "model.embed_tokens", "lm_head", config.vocabulary, width)
        self._layers = [layer(f"model.layers.{i}", i < config.dense_layers) for i in range(config.layers)]
        self._norm = loader.rms_norm("model.norm", width, config.epsilon)

    def forward(self, x: Array, spans: Sequence[Span]) -> Array:
        return self._backend.step(self._run_layers, x, spans, rotary_angles(spans, self._frequencies))

    def _run_layers(self, x: Array, batch: Batch) -> Array:
        ops = self._backend
        for index, layer in enumerate(self._layers):
            x = layer.attention(ops, x, batch, index)
            normal = ops.normalize(x, layer.mlp_norm)
            x = ops.linear(ops.linear(normal, layer.gate_up), layer.down, residual=x)
            if layer.experts is not None:
                x = ops.mixture(normal, ops.linear(normal, layer.router), layer.experts, x)
        return x

    def logits(self, hidden: Array) -> Array:
        return self.vocabulary.logits(self._backend.normalize(hidden, self._norm))


def routed_share(config: Config) -> float:
    """The weights that a second row adds to a step, by the experts that it does not share, over the first row's."""
    sparse = config.layers - config.dense_layers
    routed = 3 * sparse * config.chosen * config.expert_width
    mlps = 3 * (config.dense_layers * config.mlp_width + sparse * config.shared_width)
    common = 4 * config.layers * config.width + mlps + config.vocabulary
    return routed * (1 - config.chosen / config.experts) / (routed + common)
