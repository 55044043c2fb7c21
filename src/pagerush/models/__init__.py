"""Model families, and loading one by name."""

from pathlib import Path

from pagerush.backends import Backend
from pagerush.blocks import Block
from pagerush.checkpoints import find_checkpoint, read_json
from pagerush.errors import ModelError, UsageError
from pagerush.models.base import Message, Model, Prompt
from pagerush.models.granite_docling import GraniteDocling

__all__ = ["ALIASES", "Message", "Model", "Prompt", "load_model", "parse_reply"]

ALIASES = {"granite-docling": "ibm-granite/granite-docling-258M"}
WEIGHTS = ("auto", "bf16", "int8")
# By the model_type in config.json.
_FAMILIES: dict[str, type[Model]] = {"idefics3": GraniteDocling}


def load_model(name: str, backend: Backend, *, weights: str = "auto", revision: str | None = None) -> Model:
    """Loads an alias, a Hugging Face id or a folder."""
    if weights not in WEIGHTS:
        raise UsageError(f"weights must be one of {', '.join(WEIGHTS)}, not {weights!r}")
    family, folder = _find(name, revision)
    return family(folder, backend, weights)


def parse_reply(name: str, raw: str, width: int, height: int, revision: str | None = None) -> list[Block]:
    """Reads what a model said about a page of this size, without loading its weights."""
    return _find(name, revision)[0].parse(raw, width, height)


def _find(name: str, revision: str | None) -> tuple[type[Model], Path]:
    folder = find_checkpoint(ALIASES.get(name, name), revision)
    family = str(read_json(folder / "config.json").get("model_type"))
    if family not in _FAMILIES:
        raise ModelError(f"{name}: models of type {family!r} are not supported; try {', '.join(ALIASES)}")
    return _FAMILIES[family], folder
