"""Joins granite-docling's parts into a Model."""

from collections.abc import Generator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from pagerush.backends.base import Array, Backend, Cache, Span
from pagerush.blocks import Block
from pagerush.checkpoints import ChatTemplate, Tensors, Tokenizer
from pagerush.errors import UsageError
from pagerush.models.base import Message, Model, Prompt
from pagerush.models.chat import Chat
from pagerush.models.granite_docling import doctags, tiles
from pagerush.models.granite_docling.config import read_config
from pagerush.models.granite_docling.decoder import Decoder
from pagerush.models.granite_docling.encoder import Encoder
from pagerush.models.granite_docling.syntax import DocTagsSyntax

_IMAGE, _END = "<image>", "<|end_of_text|>"
_CONTROLS = (_IMAGE, _END, "<|start_of_role|>", "<|end_of_role|>", "<fake_token_around_image>")
# The model learnt from text whose typographic punctuation had been made plain.
_PLAIN = str.maketrans("‘’“”–—−•", "''\"\"---·")
_WHITE = 255


class GraniteDocling(Model):
    page_prompt = "Convert this page to docling."

    def __init__(self, folder: Path, backend: Backend, weights: str) -> None:
        self._config = config = read_config(folder)
        self.backend = backend
        self.weights = "int8" if weights == "auto" else weights
        self.context, self.vocabulary = config.context, config.vocabulary
        with ThreadPoolExecutor(1) as beside:
            tokenizer = beside.submit(Tokenizer, folder)
            tensors = Tensors(folder)
            self._encoder = Encoder(tensors, config, backend, exact=weights == "bf16")
            self._decoder = Decoder(tensors, config, backend, exact=weights == "bf16")
            tensors.finish()
        self.tokenizer = tokenizer.result()
        self.end_tokens = frozenset([self.tokenizer.token(_END)])
        self.syntax = DocTagsSyntax.start(self.tokenizer)
        self._image_token = self.tokenizer.token(_IMAGE)
        self._chat = Chat(ChatTemplate(folder), self.tokenizer, _CONTROLS)
        self._white_tile: Array | None = None

    def prompt(self, messages: Sequence[Message]) -> Prompt:
        images = [part for message in messages for part in message.parts if not isinstance(part, str)]
        first, *rest = self._chat.render(messages).split(_IMAGE)
        if len(rest) != len(images):
            raise UsageError("the model's chat template has no place for some of these images")
        places = (tiles.placeholder(image.size, self._config) for image in images)
        tokens = self._chat.encode(first + "".join(map(str.__add__, places, rest)))
        self.check_prompt_length(len(tokens))
        return Prompt(tokens, [tile for image in images for tile in tiles.cut(image, self._config)])

    def embed_prompt(self, prompt: Prompt) -> Generator[None, None, Array]:
        features = []
        encoded: dict[bytes, Array] = {}
        for tile in prompt.images:
            if (pixels := tile.tobytes()) not in encoded:
                encoded[pixels] = yield from self._encode(tile)
            features.append(encoded[pixels])
        # The features go below the tokens' embeddings, and each image slot then takes its row from there.
        rows = np.arange(len(prompt.tokens))
        slots = np.array(prompt.tokens) == self._image_token
        rows[slots] = len(rows) + np.arange(slots.sum())
        return self.backend.take(self.backend.concatenate([self.embed(prompt.tokens), *features]), rows)

    def _encode(self, tile: tiles.Tile) -> Generator[None, None, Array]:
        """Margins give the same white tile on page after page, so that one is remembered."""
        white = tile.min() == _WHITE
        if white and self._white_tile is not None:
            return self._white_tile
        features = yield from self._encoder.encode(tiles.patches(tile, self._config))
        if white:
            self._white_tile = features
        return features

    def embed(self, tokens: Sequence[int]) -> Array:
        return self._decoder.embed(tokens)

    def new_cache(self, capacity: int) -> Cache:
        return self.backend.cache(self._decoder.heads, self._config.text.layers, capacity)

    def cache_bytes(self, capacity: int) -> int:
        return self.backend.cache_bytes(self._decoder.heads, self._config.text.layers, capacity)

    def forward(self, x: Array, spans: Sequence[Span]) -> Array:
        return self._decoder.forward(x, spans)

    def logits(self, hidden: Array) -> Array:
        return self._decoder.logits(hidden)

    @staticmethod
    def parse(raw: str, width: int, height: int) -> list[Block]:
        return doctags.parse(raw, width, height)

    def respell(self, text: str) -> str:
        return text.translate(_PLAIN)
