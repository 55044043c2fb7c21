"""Model families, and loading one by name."""

import os
from pathlib import Path

from pagerush.backends import Backend
from pagerush.checkpoints import find_checkpoint, read_json
from pagerush.checkpoints.files import head_file
from pagerush.checkpoints.hub import Want
from pagerush.checkpoints.mtp import draft_vocabulary, open_mtp_head
from pagerush.document.blocks import Block
from pagerush.errors import ModelError, UsageError
from pagerush.models.base import Message, Model, Prompt
from pagerush.models.glm_ocr import GlmOcr
from pagerush.models.granite_docling import GraniteDocling
from pagerush.models.loading import WEIGHTS, Loader, wanted_weights
from pagerush.models.mtp import VARIANTS, MtpHead
from pagerush.models.qwen3_5 import Qwen
from pagerush.models.unlimited_ocr import UnlimitedOcr

__all__ = ["ALIASES", "Message", "Model", "Prompt", "find_family", "find_model", "load_model", "parse_reply"]

_FAMILIES: tuple[type[Model], ...] = (GraniteDocling, UnlimitedOcr, GlmOcr, Qwen)
ALIASES = {alias: name for family in _FAMILIES for alias, name in family.aliases.items()}


def load_model(
    name: str,
    backend: Backend,
    *,
    weights: str = "auto",
    revision: str | None = None,
    head: str | None = None,
    head_variant: str = VARIANTS[0],
) -> Model:
    """Loads an alias, a Hugging Face id or a folder, with its own MTP head or the one at `head`."""
    if head_variant not in VARIANTS:
        raise UsageError(f"head_variant must be one of {', '.join(VARIANTS)}, not {head_variant!r}")
    if weights not in WEIGHTS:
        raise UsageError(f"weights must be one of {', '.join(WEIGHTS)}, not {weights!r}")
    family, folder = find_model(name, revision, wanted_weights(weights))
    other = open_mtp_head(head) if head else open_mtp_head(str(folder)) if head_file(folder) else None
    model = family(folder, backend, weights)
    model.mtp_tensors = other or model.mtp_tensors
    if model.mtp_tensors:
        tokens = draft_vocabulary(model.mtp_tensors.folder, model.vocab_size)
        loader = Loader(model.mtp_tensors.fresh(), backend, weights)
        model.mtp_head = MtpHead(loader, model.mtp_config, model.decoder.vocabulary, tokens, head_variant)
    return model


def parse_reply(name: str, raw: str, width: int, height: int, revision: str | None = None) -> list[Block]:
    """Reads what a model said about a page of this size, without loading its weights."""
    return find_family(name, revision).parse(raw, width, height)


def find_family(name: str, revision: str | None = None) -> type[Model]:
    """This downloads no weights, and for an alias nothing at all."""
    known = (family for family in _FAMILIES if name in family.aliases)
    return next(known, None) or find_model(name, revision, "settings")[0]


def find_model(name: str, revision: str | None, want: Want) -> tuple[type[Model], Path]:
    """A model that is not supported is refused before its weights are downloaded."""
    for family in _FAMILIES:
        if not os.path.isdir(name) and (reason := family.refusal(name)):
            raise ModelError(f"{name}: {reason}")

    def family_in(folder: Path) -> type[Model]:
        config = read_json(folder / "config.json")
        for family in _FAMILIES:
            if family.recognises(config):
                if reason := family.refusal("", config):
                    raise ModelError(f"{name}: {reason}")
                return family
        kind = str(config.get("model_type"))
        raise ModelError(f"{name}: models of type {kind!r} are not supported; try {', '.join(ALIASES)}")

    folder = find_checkpoint(
        ALIASES.get(name, name), revision, want, lambda folder: family_in(folder).checkpoint_format.needs
    )
    return family_in(folder), folder
