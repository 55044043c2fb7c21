"""Joins Unlimited-OCR's parts into a Model."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, ClassVar

from pagerush.backends.base import Backend, KVCache, Window
from pagerush.checkpoints import CheckpointFormat
from pagerush.document.blocks import Block
from pagerush.errors import UsageError
from pagerush.models.base import Message, Model, Prompt
from pagerush.models.chat import Controls
from pagerush.models.mtp import MtpConfig
from pagerush.models.unlimited_ocr import grounding, views, writing
from pagerush.models.unlimited_ocr.config import read_config
from pagerush.models.unlimited_ocr.decoder import load_decoder, routed_share
from pagerush.models.unlimited_ocr.encoder import Encoder
from pagerush.models.unlimited_ocr.syntax import GroundingSyntax

_IMAGE, _BOS, _EOS = "<image>", "<｜begin▁of▁sentence｜>", "<｜end▁of▁sentence｜>"
_TAGS = ("|det|", "|/det|", "|ref|", "|/ref|", "td", "/td", "tr", "/tr")
_MULTI_PAGE_GUARD_WINDOW = 1024
_DEEPSEEK_OCR = ("deepseekocr", "deepseek_ocr", "deepseek_vl_v2")
_SUCCESSOR = (
    "Unlimited-OCR-2 is not supported, as its block-sparse attention, page positions and output grammar differ "
    "from version 1's and it would decode wrongly; use baidu/Unlimited-OCR"
)


class UnlimitedOcr(Model):
    aliases: ClassVar = {"unlimited-ocr": "baidu/Unlimited-OCR", "unlimited-ocr-max": "kthierbach/unlimited-ocr-max"}
    model_type = "unlimited-ocr"
    checkpoint_format = CheckpointFormat(
        mlx_prefixes=[
            *((f"model.{part}", f"language_model.model.{part}") for part in ("layers.", "embed_tokens.", "norm.")),
            ("lm_head.", "language_model.lm_head."),
            ("model.view_seperator", "view_separator"),
            ("model.", ""),
        ],
        towers=("sam_model.", "vision_model."),
        markup=[_IMAGE, "<|grounding|>", *(f"<{tag}>" for tag in _TAGS)],
        splits=[
            r"\p{N}{1,3}",
            "[\u4e00-\u9fa5\u3040-\u309f\u30a0-\u30ff]+",
            r"[!-/:-@\[-`{-~][A-Za-z]+|[^\r\n\p{L}\p{P}\p{S}]?[\p{L}\p{M}]+"
            r"| ?[\p{P}\p{S}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+",
        ],
        has_template=False,
    )
    page_prompt = "document parsing."
    pages_prompt = "Multi page parsing."
    modes = (*views.SIDES, "multi-page")
    modes_by_name: ClassVar = {"unlimited-ocr-max": "base"}  # that port has no other
    dpi = 300
    ngram_size = 35
    slack = 64  # twice the longest draft, and a fair chunk for replaying a reply

    def __init__(self, folder: Path, backend: Backend, weights: str) -> None:
        self._config = config = read_config(folder)
        self.routed_share = routed_share(config)
        with self._loading(folder, backend, weights) as loader:
            self.decoder = load_decoder(loader, config)
            self._encoder = Encoder(loader, config)
        self.mtp_config = MtpConfig(replace(config.text, intermediate_size=config.shared_intermediate_size))
        self._image_token, self._bos, eos = map(self.tokenizer.token, (_IMAGE, _BOS, _EOS))
        self.eos_tokens = frozenset([eos])
        self.syntax = GroundingSyntax.start(self.tokenizer)
        self._controls = Controls(self.tokenizer, [_BOS, _EOS])

    @classmethod
    def recognises(cls, config: Mapping[str, Any]) -> bool:
        """Some conversions take DeepSeek-OCR's type, which has the same tensors and no sliding window."""
        kind = config.get("model_type")
        windowed = any(part.get("sliding_window_size") or part.get("sliding_window") for part in _sections(config))
        return (
            any(name in (cls.model_type, "unlimited_ocr") for name in (kind, config.get("_orig_model_type")))
            or "unlimitedocr" in str(config.get("architectures")).lower()
            or (kind in _DEEPSEEK_OCR and windowed)
            or (kind is None and ("language_config" in config or "n_routed_experts" in config))
        )

    @staticmethod
    def refusal(name: str, config: Mapping[str, Any] | None = None) -> str | None:
        sparse = any(part.get("sparse_attention_config") is not None for part in _sections(config or {}))
        return (
            _SUCCESSOR
            if sparse or re.search(r"unlimited[-_]?ocr[-_]?v?2(?![0-9]|-?bit)", name, re.IGNORECASE)
            else None
        )

    def prompt(self, messages: Sequence[Message], mode: str | None = None) -> Prompt:
        """There are no roles. The images come first, unless the text has `<image>` for them all, or one for each."""
        parts = [part for message in messages for part in message.parts]
        images = [part for part in parts if not isinstance(part, str)]
        mode = self.check_mode(mode) or ("gundam" if len(images) == 1 else "base")
        mode = "base" if mode == "multi-page" else mode
        if mode == "gundam" and len(images) > 1:
            raise UsageError("gundam mode takes one image; send each by itself, or use base mode")
        texts = ("".join(part for part in message.parts if isinstance(part, str)) for message in messages)
        lead, *rest = "\n".join(filter(None, texts)).strip().split(_IMAGE)
        slots = [len(views.order(image.size, mode)) for image in images]
        if not rest:
            lead, rest = "", [lead]
        if len(slots) != len(rest):
            slots = [sum(slots), *[0] * (len(rest) - 1)]
        tokens = [self._bos, *self._controls.encode_text(lead)]
        for count, text in zip(slots, rest, strict=True):
            tokens += [self._image_token] * count + self._controls.encode_text(text)
        self.check_prompt_length(len(tokens))
        pages = [views.cut(image, mode) for image in images]
        window = _MULTI_PAGE_GUARD_WINDOW if len(pages) > 1 else Prompt.ngram_window
        return Prompt(tokens, pages, window, pages=len(pages))

    def new_cache(self, capacity: int, prompt: Prompt) -> KVCache:
        window = Window(len(prompt.tokens), self._config.window, self.slack)
        return self.backend.kv_cache(self.decoder.heads, self.decoder.cached_layers, capacity, window)

    @staticmethod
    def parse(raw: str, width: int, height: int) -> list[Block]:
        return grounding.parse(raw, width, height)

    @staticmethod
    def write(blocks: Sequence[Block], width: int, height: int) -> str:
        return writing.write(blocks, width, height)

    @staticmethod
    def split_pages(raw: str, count: int) -> list[str] | None:
        return grounding.split_pages(raw, count)


def _sections(config: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """Where a config may have the decoder's settings."""
    parts = config, config.get("language_config"), config.get("text_config")
    return [part for part in parts if isinstance(part, Mapping)]
