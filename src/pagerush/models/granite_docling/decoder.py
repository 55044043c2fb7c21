"""The language model: a Llama with grouped-query attention, whose lm_head is usually its embedding table.

embeddings -> layers x (RMSNorm, attention with rotary positions, RMSNorm, SwiGLU MLP) -> RMSNorm -> lm_head
"""

from pagerush.models.configs import TextConfig
from pagerush.models.layers import Decoder, llama_layer
from pagerush.models.loading import Loader

_PREFIX = "model.text_model"


def load_decoder(loader: Loader, text: TextConfig) -> Decoder:
    layers = [llama_layer(loader, f"{_PREFIX}.layers.{i}", i, text) for i in range(text.layers)]
    return Decoder(loader, _PREFIX, text, layers)
