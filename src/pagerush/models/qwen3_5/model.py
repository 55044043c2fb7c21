"""Joins Qwen3.5's parts into a Model."""

from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pagerush.backends.base import Backend
from pagerush.backends.recurrence import SLACK, TAPS, DeltaHeads, Recurrence
from pagerush.checkpoints import ChatTemplate, read_json
from pagerush.checkpoints.prompts import checkpoint_prompt
from pagerush.models.configs import reading_config, require_settings
from pagerush.models.patch_grid import PatchGridModel
from pagerush.models.patch_grid.config import parse_config
from pagerush.models.patch_grid.model import CHECKPOINT_FORMAT
from pagerush.models.qwen3_5.decoder import load_decoder, mtp_config
from pagerush.models.qwen3_5.encoder import Encoder

_IMAGE = "<|image_pad|>"
_EOS = ("<|im_end|>", "<|endoftext|>")  # the config names only the second
_CONTROLS = (_IMAGE, *_EOS, "<|im_start|>", "<|vision_start|>", "<|vision_end|>")
_PROMPT = "Convert this page to Markdown."
_MOGAN_PROMPT = "Sayfayı markdown olarak yaz."  # none of that fine-tune's files holds it


class Qwen(PatchGridModel):
    aliases: ClassVar = {"mogan-ocr": "moganai/MoganOCR-TR"}
    model_type = "qwen3_5"
    checkpoint_format = replace(
        CHECKPOINT_FORMAT,
        markup=_CONTROLS,
        mlx_adds_one=("_layernorm.weight", "model.norm.weight", ".q_norm.weight", ".k_norm.weight"),
        prompts=[("mogan", _MOGAN_PROMPT), ("", _PROMPT)],
    )
    page_prompt = _PROMPT
    modes = ("page", "regions")
    slack = SLACK
    recurrent = True

    def __init__(self, folder: Path, backend: Backend, weights: str) -> None:
        with reading_config(folder):
            settings = read_json(folder / "config.json")
            self._config = config = parse_config(folder, settings, glm=False)
            self._attends, self._delta = _mixers(settings["text_config"])
            positions = int(settings["vision_config"]["num_position_embeddings"])
        with self._loading(folder, backend, weights) as loader:
            self.decoder = load_decoder(loader, config, self._attends, self._delta)
            self._encoder = Encoder(loader, config, positions)
        self.mtp_config = mtp_config(config)
        self.page_prompt = checkpoint_prompt(folder, self.checkpoint_format) or _PROMPT
        self._set_tokens(ChatTemplate(folder, enable_thinking=False), _IMAGE, _EOS, _CONTROLS)
        # Frequencies take time, height and width by turns, until height and width have had their share.
        turn, axis = np.divmod(np.arange(config.text.head_size // 2), 3)
        self._axes = axis * (turn < np.array(config.sections)[axis])

    def _recurrence(self, prefix: int) -> Recurrence:
        return Recurrence(self._delta, self._attends.count(False), prefix)


def _mixers(text: dict[str, Any]) -> tuple[list[bool], DeltaHeads]:
    """Which layers attend, and the shape of the others."""
    require_settings(text, linear_conv_kernel_dim=TAPS, attn_output_gate=True)
    layers, interval = range(1, int(text["num_hidden_layers"]) + 1), int(text.get("full_attention_interval", 4))
    attends = [kind == "full_attention" for kind in text.get("layer_types") or ()] or [
        i % interval == 0 for i in layers
    ]
    names = ("num_key_heads", "num_value_heads", "key_head_dim", "value_head_dim")
    heads = DeltaHeads(*(int(text[f"linear_{name}"]) for name in names))
    if heads.values % heads.keys or any(size < 16 or size & (size - 1) for size in (heads.key_size, heads.value_size)):
        raise ValueError(
            "the delta rule's key heads must divide its value heads, and their sizes be powers of 2 from 16"
        )
    if not any(attends):
        raise ValueError("no layer has full attention")
    return attends, heads
