"""Joins Qwen3.5's parts into a Model."""

from collections.abc import Generator, Mapping
from pathlib import Path
from typing import Any, ClassVar

import numpy as np

from pagerush.backends.base import Array, Backend
from pagerush.backends.recurrence import SLACK, TAPS, DeltaHeads, Recurrence
from pagerush.checkpoints import ChatTemplate, Layout, read_json
from pagerush.models.chat import Chat
from pagerush.models.configs import reading_config, require_settings
from pagerush.models.markup.syntax import MarkdownSyntax
from pagerush.models.patch_grid import PatchGridModel
from pagerush.models.patch_grid.config import parse_config
from pagerush.models.patch_grid.model import MLX_PREFIXES
from pagerush.models.patch_grid.pixels import Pixels
from pagerush.models.qwen3_5.decoder import head_shape, load_decoder
from pagerush.models.qwen3_5.encoder import Encoder

_IMAGE = "<|image_pad|>"
_ENDS = ("<|im_end|>", "<|endoftext|>")  # the config names only the second
_CONTROLS = (_IMAGE, *_ENDS, "<|im_start|>", "<|vision_start|>", "<|vision_end|>")
_MOGAN_PROMPT = "Sayfayı markdown olarak yaz."


class Qwen(PatchGridModel):
    aliases: ClassVar = {"mogan-ocr": "moganai/MoganOCR-TR"}
    layout = Layout(
        mlx_prefixes=MLX_PREFIXES,
        towers=("vision_tower.",),
        markup=_CONTROLS,
        needs=["*processor_config.json", "chat_template.*"],
        lists_added_tokens=False,
        mlx_adds_one=("_layernorm.weight", "model.norm.weight", ".q_norm.weight", ".k_norm.weight"),
    )
    page_prompt = "Convert this page to Markdown."
    modes = ("page", "regions")
    slack = SLACK
    recurrent = True

    def __init__(self, folder: Path, backend: Backend, weights: str) -> None:
        with reading_config(folder):
            settings = read_json(folder / "config.json")
            self._config = config = parse_config(folder, settings, glm=False)
            self._attends, self._delta = _mixers(settings["text_config"])
            require_settings(settings["vision_config"], hidden_act="gelu_pytorch_tanh")
            positions = int(settings["vision_config"]["num_position_embeddings"])
        self.context, self.vocabulary = config.context, config.vocabulary
        with self._loading(folder, backend, weights) as loader:
            self.decoder = load_decoder(loader, config, self._attends, self._delta)
            self._encoder = Encoder(loader, config, positions)
        self.head_shape = head_shape(config, self.decoder.heads)
        self.end_tokens = frozenset(map(self.tokenizer.token, _ENDS))
        self.syntax = MarkdownSyntax(self.tokenizer)
        # No file of that fine-tune holds the prompt that it was trained on, so its folder's name has to tell.
        if any("mogan" in part.lower() for part in folder.resolve().parts[-3:]):
            self.page_prompt = _MOGAN_PROMPT
        self._image_token = self.tokenizer.token(_IMAGE)
        self._chat = Chat(ChatTemplate(folder, enable_thinking=False), self.tokenizer, _CONTROLS)
        # Frequencies take time, height and width by turns, until height and width have had their share.
        turn, axis = np.divmod(np.arange(config.head_size // 2), 3)
        self._axes = axis * (turn < np.array(config.sections)[axis])

    @staticmethod
    def recognises(config: Mapping[str, Any]) -> bool:
        return config.get("model_type") == "qwen3_5"

    def _encode(self, pixels: Pixels) -> Generator[None, None, Array]:
        return self._encoder.encode(pixels)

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
