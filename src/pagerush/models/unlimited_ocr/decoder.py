"""The language model: DeepSeek-V2's mixture of experts, with plain attention over the prompt and a sliding window.

embeddings -> layers x (RMSNorm, attention with rotary positions, RMSNorm, shared SwiGLU MLP + routed experts)
           -> RMSNorm -> head

The first layer has one wider MLP and no experts. The chosen experts' weights are not made to sum to one.
"""

from pagerush.backends.base import Array, Backend, Batch, Heads, Precision
from pagerush.models.layers import Decoder, LlamaAttention, Stack, llama_layer, rotary_frequencies
from pagerush.models.loading import Loader, Vocabulary
from pagerush.models.unlimited_ocr.config import Config


class _SparseLayer:
    def __init__(self, loader: Loader, name: str, index: int, heads: Heads, config: Config) -> None:
        width, mlp = config.width, f"{name}.mlp"
        self._attention = LlamaAttention(loader, name, index, heads, width, config.epsilon)
        self._norm = loader.rms_norm(f"{name}.post_attention_layernorm", width, config.epsilon)
        self._gate_up, self._down = loader.swiglu(f"{mlp}.shared_experts", width, config.shared_width)
        self._router = loader.tower([f"{mlp}.gate"], config.experts, width, Precision.FLOAT32, bias=False)
        self._experts = loader.experts(mlp, config.experts, config.chosen, width, config.expert_width)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        x = self._attention(ops, x, batch)
        normal = ops.normalize(x, self._norm)
        x = ops.linear(ops.linear(normal, self._gate_up), self._down, residual=x)
        return ops.mixture(normal, ops.linear(normal, self._router), self._experts, x)


def load_decoder(loader: Loader, config: Config) -> Decoder:
    width, heads = config.width, Heads(config.heads, config.key_heads, config.width // config.heads, loader.exact)
    # The largest tensors are packed first, while there is most room for their stored form.
    vocabulary = Vocabulary(loader, "model.embed_tokens", "lm_head", config.vocabulary, width)
    layers = [
        llama_layer(loader, f"model.layers.{i}", i, heads, width, config.mlp_width, config.epsilon)
        if i < config.dense_layers
        else _SparseLayer(loader, f"model.layers.{i}", i, heads, config)
        for i in range(config.layers)
    ]
    norm, frequencies = (
        loader.rms_norm("model.norm", width, config.epsilon),
        rotary_frequencies(heads.size, config.rope_theta),
    )
    return Decoder(heads, config.layers, vocabulary, Stack(loader.backend, layers), norm, frequencies)


def routed_share(config: Config) -> float:
    """The weights that a second row adds to a step, by the experts that it does not share, over the first row's."""
    sparse = config.layers - config.dense_layers
    routed = 3 * sparse * config.chosen * config.expert_width
    mlps = 3 * (config.dense_layers * config.mlp_width + sparse * config.shared_width)
    common = 4 * config.layers * config.width + mlps + config.vocabulary
    return routed * (1 - config.chosen / config.experts) / (routed + common)
