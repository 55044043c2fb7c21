"""Joins GLM-OCR's parts into a Model."""

from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pagerush.backends.base import Array, Backend
from pagerush.checkpoints import ChatTemplate, Layout, read_json
from pagerush.models.chat import Chat
from pagerush.models.configs import reading_config, require_settings
from pagerush.models.glm_ocr.decoder import head_shape, load_decoder
from pagerush.models.glm_ocr.encoder import Encoder
from pagerush.models.markup.syntax import MarkdownSyntax
from pagerush.models.patch_grid import PatchGridModel
from pagerush.models.patch_grid.config import parse_config
from pagerush.models.patch_grid.model import MLX_PREFIXES
from pagerush.models.patch_grid.pixels import Pixels

_IMAGE = "<|image|>"
_ENDS = ("<|user|>", "<|endoftext|>")
_CONTROLS = (
    _IMAGE,
    *_ENDS,
    "<|assistant|>",
    "<|system|>",
    "<|begin_of_image|>",
    "<|end_of_image|>",
    "[gMASK]",
    "<sop>",
)


class GlmOcr(PatchGridModel):
    aliases: ClassVar = {"glm-ocr": "zai-org/GLM-OCR"}
    layout = Layout(
        mlx_prefixes=MLX_PREFIXES,
        towers=("vision_tower.",),
        markup=_CONTROLS,
        needs=["*processor_config.json", "chat_template.*"],
        lists_added_tokens=False,
    )
    page_prompt = "Text Recognition:"
    region_prompts: ClassVar = {"table": "Table Recognition:", "formula": "Formula Recognition:"}
    modes = ("regions", "page")

    def __init__(self, folder: Path, backend: Backend, weights: str) -> None:
        with reading_config(folder):
            settings = read_json(folder / "config.json")
            self._config = config = parse_config(folder, settings, glm=True)
            require_settings(settings["vision_config"], hidden_act="silu")
            require_settings({"partial_rotary_factor": config.rotated / config.head_size}, partial_rotary_factor=1)
            vision_epsilon = float(settings["vision_config"].get("rms_norm_eps", 1e-5))
        self.context, self.vocabulary = config.context, config.vocabulary
        with self._loading(folder, backend, weights) as loader:
            self.decoder = load_decoder(loader, config)
            self._encoder = Encoder(loader, config, vision_epsilon)
        self.head_shape = head_shape(config, self.decoder.heads)
        self.end_tokens = frozenset(map(self.tokenizer.token, _ENDS))
        self.syntax = MarkdownSyntax(self.tokenizer)
        self._image_token = self.tokenizer.token(_IMAGE)
        self._chat = Chat(ChatTemplate(folder), self.tokenizer, _CONTROLS)
        self._axes = np.arange(3).repeat(config.sections)

    @staticmethod
    def recognises(config: Mapping[str, Any]) -> bool:
        return config.get("model_type") == "glm_ocr"

    def _encode(self, pixels: Pixels) -> Generator[None, None, Array]:
        return self._encoder.encode(pixels)
