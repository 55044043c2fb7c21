"""The language model: DeepSeek-V2's mixture of experts (MoE), attending over the prompt and a sliding window.

embeddings -> layers x (RMSNorm, attention with rotary positions, RMSNorm, shared SwiGLU MLP + routed experts)
           -> RMSNorm -> lm_head

The first layer has one wider MLP and no experts. The chosen experts' weights are not renormalised.
"""

from pagerush.backends.base import Array, Backend, Batch, Precision
from pagerush.models.layers import Decoder, LlamaAttention, llama_layer
from pagerush.models.loading import Loader
from pagerush.models.unlimited_ocr.config import Config


class _MoeLayer:
    def __init__(self, loader: Loader, name: str, index: int, config: Config) -> None:
        hidden, mlp = config.text.hidden_size, f"{name}.mlp"
        self._attention = LlamaAttention(loader, name, index, config.text)
        self._norm = loader.rms_norm(f"{name}.post_attention_layernorm", hidden, config.text.epsilon)
        self._gate_up, self._down = loader.swiglu(f"{mlp}.shared_experts", hidden, config.shared_intermediate_size)
        self._router = loader.tower([f"{mlp}.gate"], config.experts, hidden, Precision.FLOAT32, bias=False)
        self._experts = loader.experts(mlp, config.experts, config.top_k, hidden, config.moe_intermediate_size)

    def __call__(self, ops: Backend, x: Array, batch: Batch) -> Array:
        x = self._attention(ops, x, batch)
        normal = ops.normalize(x, self._norm)
        x = ops.linear(ops.linear(normal, self._gate_up), self._down, residual=x)
        return ops.moe(normal, ops.linear(normal, self._router), self._experts, x)


def load_decoder(loader: Loader, config: Config) -> Decoder:
    # A generator, so that the largest tensors are packed first, while there is most room for their stored form.
    layers = (
        llama_layer(loader, f"model.layers.{i}", i, config.text)
        if i < config.dense_layers
        else _MoeLayer(loader, f"model.layers.{i}", i, config)
        for i in range(config.text.layers)
    )
    return Decoder(loader, "model", config.text, layers)


def routed_share(config: Config) -> float:
    """The weights of the experts that a second row does not share with the first, over those of a one-row step."""
    text, sparse = config.text, config.text.layers - config.dense_layers
    routed = 3 * sparse * config.top_k * config.moe_intermediate_size
    mlps = 3 * (config.dense_layers * text.intermediate_size + sparse * config.shared_intermediate_size)
    common = 4 * text.layers * text.hidden_size + mlps + text.vocab_size
    return routed * (1 - config.top_k / config.experts) / (routed + common)
