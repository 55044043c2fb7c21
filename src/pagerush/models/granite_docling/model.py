"""Joins granite-docling's parts into a Model."""

from collections.abc import Generator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, ClassVar

from pagerush.backends.base import Array, Backend, Cache, Span
from pagerush.blocks import Block
from pagerush.checkpoints import ChatTemplate, Layout, Tokenizer
from pagerush.errors import UsageError
from pagerush.models.base import Message, Model, Prompt
from pagerush.models.chat import Chat
from pagerush.models.granite_docling import doctags, tiles
from pagerush.models.granite_docling.config import read_config
from pagerush.models.granite_docling.decoder import Decoder
from pagerush.models.granite_docling.encoder import Encoder
from pagerush.models.granite_docling.syntax import DocTagsSyntax
from pagerush.models.layers import fill_slots
from pagerush.models.loading import Loader

_IMAGE, _END = "<image>", "<|end_of_text|>"
_CONTROLS = (_IMAGE, _END, "<|start_of_role|>", "<|end_of_role|>", "<fake_token_around_image>")
# The model learnt from text whose typographic punctuation had been made plain.
_PLAIN = str.maketrans("‘’“”–—−•", "''\"\"---·")
_WHITE = 255


class GraniteDocling(Model):
    aliases: ClassVar = {"granite-docling": "ibm-granite/granite-docling-258M"}
    layout = Layout(
        mlx_prefixes=[
            ("model.text_model.", "language_model."),
            ("lm_head.", "language_model.lm_head."),
            ("model.", ""),
        ],
        towers=("vision_model.",),
        markup=[_IMAGE, "<doctag>", "</doctag>", "<text>", "</text>", "<otsl>", "<fcel>", "<nl>"],
        needs=["preprocessor_config.json", "chat_template.*"],
        mlx_head=("language_model.embed_tokens.weight", "language_model.lm_head.weight"),
    )
    page_prompt = "Convert this page to docling."

    def __init__(self, folder: Path, backend: Backend, weights: str) -> None:
        self._config = config = read_config(folder)
        self.backend = backend
        self.context, self.vocabulary = config.context, config.vocabulary
        with ThreadPoolExecutor(1) as beside:
            tokenizer = beside.submit(Tokenizer, folder, self.layout)
            loader = Loader(folder, self.layout, backend, weights)
            self._encoder = Encoder(loader, config)
            self._decoder = Decoder(loader, config)
            self.weights = loader.finish()
        self.tokenizer = tokenizer.result()
        self.end_tokens = frozenset([self.tokenizer.token(_END)])
        self.syntax = DocTagsSyntax.start(self.tokenizer)
        self._image_token = self.tokenizer.token(_IMAGE)
        self._chat = Chat(ChatTemplate(folder), self.tokenizer, _CONTROLS)
        self._white_tile: Array | None = None

    @staticmethod
    def recognises(config: Mapping[str, Any]) -> bool:
        return config.get("model_type") == "idefics3"

    def prompt(self, messages: Sequence[Message], mode: str | None = None) -> Prompt:
        self.check_mode(mode)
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
        slots = [token == self._image_token for token in prompt.tokens]
        return fill_slots(self.backend, self.embed(prompt.tokens), features, slots)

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
        return self._decoder.vocabulary.embed(tokens)

    def new_cache(self, capacity: int, prompt: Prompt | None = None) -> Cache:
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
