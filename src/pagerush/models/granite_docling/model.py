"""Joins granite-docling's parts into a Model."""

import math
from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import ClassVar

import numpy as np
from PIL.Image import Image

from pagerush.backends.base import Array, Backend, Precision
from pagerush.checkpoints import ChatTemplate, CheckpointFormat
from pagerush.document.blocks import Block
from pagerush.errors import UsageError
from pagerush.models.base import Message, Model, Prompt
from pagerush.models.chat import Chat
from pagerush.models.granite_docling import doctags, tiles, writing
from pagerush.models.granite_docling.config import Config, read_config
from pagerush.models.granite_docling.decoder import load_decoder
from pagerush.models.granite_docling.encoder import Encoder
from pagerush.models.granite_docling.syntax import DocTagsSyntax
from pagerush.models.layers import encode_each
from pagerush.models.mtp import MtpConfig

_IMAGE, _EOS = "<image>", "<|end_of_text|>"
_CONTROLS = (_IMAGE, _EOS, "<|start_of_role|>", "<|end_of_role|>", "<fake_token_around_image>")
# The model learnt from text whose typographic punctuation had been made plain.
_PLAIN = str.maketrans("‘’“”–—−•", "''\"\"---·")
_WHITE = 255


class GraniteDocling(Model):
    aliases: ClassVar = {"granite-docling": "ibm-granite/granite-docling-258M"}
    model_type = "idefics3"
    checkpoint_format = CheckpointFormat(
        mlx_prefixes=[
            ("model.text_model.", "language_model."),
            ("lm_head.", "language_model.lm_head."),
            ("model.", ""),
        ],
        towers=("vision_model.",),
        markup=[_IMAGE, "<doctag>", "</doctag>", "<text>", "</text>", "<otsl>", "<fcel>", "<nl>"],
        needs=["preprocessor_config.json", "chat_template.*"],
        mlx_lm_head=("language_model.embed_tokens.weight", "language_model.lm_head.weight"),
    )
    page_prompt = "Convert this page to docling."
    region_prompts: ClassVar = {"table": "Convert table to OTSL.", "formula": "Convert formula to LaTeX."}
    modes = ("page", "regions")
    scripts = ("LATIN", "CYRILLIC", "GREEK", "CJK", "HIRAGANA", "KATAKANA")

    def __init__(self, folder: Path, backend: Backend, weights: str) -> None:
        self._config = config = read_config(folder)
        with self._loading(folder, backend, weights, Precision.INT8_FULL) as loader:
            self._encoder = Encoder(loader, config)
            self.decoder = load_decoder(loader, config.text)
        self.mtp_config = MtpConfig(config.text)
        self.eos_tokens = frozenset([self.tokenizer.token(_EOS)])
        self.syntax = DocTagsSyntax.start(self.tokenizer)
        self._image_token = self.tokenizer.token(_IMAGE)
        self._chat = Chat(ChatTemplate(folder), self.tokenizer, _CONTROLS)
        self._white_tile: Array | None = None

    def prompt(self, messages: Sequence[Message], mode: str | None = None) -> Prompt:
        self.check_mode(mode)
        images = [part for message in messages for part in message.parts if not isinstance(part, str)]
        first, *rest = self._chat.render(messages).split(_IMAGE)
        if len(rest) != len(images):
            raise UsageError("the model's chat template has no place for some of these images")
        configs = [self._for_crop(max(image.size)) if mode == "regions" else self._config for image in images]
        places = map(tiles.placeholder, (image.size for image in images), configs)
        tokens = self._chat.encode(first + "".join(map(str.__add__, places, rest)))
        self.check_prompt_length(len(tokens))
        return Prompt(tokens, [tile for cut in map(tiles.cut, images, configs) for tile in cut], pages=len(images))

    def region_prompt(self, crop: Image, task: str) -> Prompt:
        """The model knows text only on pages, and invents the rest of one that is nearly empty.

        So the crop lies on a blank sheet, its element is opened for the model, and the reply ends with that element.
        It learnt formulas from crops that are stretched to fill their tiles, and most can be read from a single one.
        """
        if task == "formula":
            return replace(super().region_prompt(tiles.squeezed(crop, self._config), task), stop=["</formula>"])
        if task != "text":
            return super().region_prompt(crop, task)
        sheet, box = tiles.on_sheet(crop, self._config.tile)
        prompt = super().region_prompt(sheet, task)
        place = "".join(
            f"<loc_{round(doctags.GRID * edge / side)}>" for edge, side in zip(box, 2 * sheet.size, strict=True)
        )
        return replace(
            prompt, tokens=[*prompt.tokens, *self.tokenizer.encode(f"<doctag><text>{place}")], stop=["</text>"]
        )

    def _for_crop(self, longest: int) -> Config:
        """A crop gets the tiles that its own pixels fill, and is not blown up to the size of a page."""
        tile = self._config.tile
        return replace(self._config, longest_edge=min(self._config.longest_edge, math.ceil(longest / tile) * tile))

    def embed_prompts(self, prompts: Sequence[Prompt]) -> Generator[None, None, list[Array]]:
        features = iter((yield from self._encode_images([tile for prompt in prompts for tile in prompt.images])))
        return [self._fill_placeholders(prompt, list(islice(features, len(prompt.images)))) for prompt in prompts]

    def _encode_images(self, images: Sequence[tiles.Tile]) -> Generator[None, None, list[Array]]:
        return encode_each(images, self._encode) if self.backend.schedule.tiles == 1 else self._encode_together(images)

    def _encode_together(self, images: Sequence[tiles.Tile]) -> Generator[None, None, list[Array]]:
        """As many tiles in a pass as the back end wants, and equal ones only once."""
        ops, tokens = self.backend, self._config.tile_tokens
        keys = [tile.tobytes() for tile in images]
        distinct = iter(dict(zip(keys, images, strict=True)).items())
        features: dict[bytes, Array] = {}
        while batch := dict(islice(distinct, ops.schedule.tiles)):
            rows = yield from self._encoder.encode(np.vstack([tiles.patches(t, self._config) for t in batch.values()]))
            features |= {key: ops.take(rows, range(i * tokens, (i + 1) * tokens)) for i, key in enumerate(batch)}
        return [features[key] for key in keys]

    def _encode(self, tile: tiles.Tile) -> Generator[None, None, Array]:
        """Margins give the same white tile on page after page, so that one is remembered."""
        white = tile.min() == _WHITE
        if white and self._white_tile is not None:
            return self._white_tile
        features = yield from self._encoder.encode(tiles.patches(tile, self._config))
        if white:
            self._white_tile = features
        return features

    @staticmethod
    def parse(raw: str, width: int, height: int) -> list[Block]:
        return doctags.parse(raw, width, height)

    @staticmethod
    def write(blocks: Sequence[Block], width: int, height: int) -> str:
        return writing.write(blocks, width, height)

    def respell(self, text: str) -> str:
        return text.translate(_PLAIN)
