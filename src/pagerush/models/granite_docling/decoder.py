"""The language model: a Llama with grouped-query attention, whose head is usually its embedding table.

embeddings -> layers x (RMSNorm, attention with rotary positions, RMSNorm, SwiGLU MLP) -> RMSNorm -> head
"""

from pagerush.backends.base import Heads
from pagerush.models.granite_docling.config import Config
from pagerush.models.layers import Decoder, Stack, llama_layer, rotary_frequencies
from pagerush.models.loading import Loader, Vocabulary

_PREFIX = "model.text_model"


def load_decoder(loader: Loader, config: Config) -> Decoder:
    text = config.text
    heads = Heads(text.heads, text.key_heads, text.head_size, loader.exact)
    layers = [
        llama_layer(loader, f"{_PREFIX}.layers.{i}", i, heads, text.width, text.mlp_width, text.epsilon)
        for i in range(text.layers)
    ]
    head = "lm_head" if "lm_head.weight" in loader.tensors or not config.tied else None
    return Decoder(
        heads,
        text.layers,
        Vocabulary(loader, f"{_PREFIX}.embed_tokens", head, config.vocabulary, text.width),
        Stack(loader.backend, layers),
        loader.rms_norm(f"{_PREFIX}.norm", text.width, text.epsilon),
        rotary_frequencies(text.head_size, config.rope_theta),
    )
