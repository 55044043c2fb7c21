"""Joins GLM-OCR's parts into a Model."""

from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np

from pagerush.backends.base import Backend
from pagerush.checkpoints import ChatTemplate, read_json
from pagerush.models.configs import reading_config, require_settings
from pagerush.models.glm_ocr.decoder import load_decoder, mtp_config
from pagerush.models.glm_ocr.encoder import Encoder
from pagerush.models.patch_grid import PatchGridModel
from pagerush.models.patch_grid.config import parse_config
from pagerush.models.patch_grid.model import CHECKPOINT_FORMAT

_IMAGE = "<|image|>"
_EOS = ("<|user|>", "<|endoftext|>")
_CONTROLS = (
    _IMAGE,
    *_EOS,
    "<|assistant|>",
    "<|system|>",
    "<|begin_of_image|>",
    "<|end_of_image|>",
    "[gMASK]",
    "<sop>",
)


class GlmOcr(PatchGridModel):
    aliases: ClassVar = {"glm-ocr": "zai-org/GLM-OCR"}
    model_type = "glm_ocr"
    checkpoint_format = replace(CHECKPOINT_FORMAT, markup=_CONTROLS)
    page_prompt = "Text Recognition:"
    region_prompts: ClassVar = {"table": "Table Recognition:", "formula": "Formula Recognition:"}
    modes = ("regions", "page")

    def __init__(self, folder: Path, backend: Backend, weights: str) -> None:
        with reading_config(folder):
            self._config = config = parse_config(folder, read_json(folder / "config.json"), glm=True)
            require_settings({"partial_rotary_factor": config.rotated / config.text.head_size}, partial_rotary_factor=1)
        with self._loading(folder, backend, weights) as loader:
            self.decoder = load_decoder(loader, config.text)
            self._encoder = Encoder(loader, config)
        self.mtp_config = mtp_config(config.text)
        self._set_tokens(ChatTemplate(folder), _IMAGE, _EOS, _CONTROLS)
        self._axes = np.arange(3).repeat(config.sections)
