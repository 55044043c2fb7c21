"""Finds an MTP head's files."""

import os
from pathlib import Path

from pagerush.checkpoints.files import HEAD, HEAD_VOCABULARY, INDEX, head_file, read_json, weight_files
from pagerush.checkpoints.formats import mtp_prefix
from pagerush.checkpoints.hub import find_files
from pagerush.checkpoints.tensors import Tensors
from pagerush.errors import ModelError


def open_mtp_head(name: str) -> Tensors:
    """The head in a folder or a Hugging Face repository, which may hold a whole model too."""
    folder = Path(path) if os.path.isdir(path := os.path.expanduser(name)) else find_files(name, _head_files)
    if (head := Tensors(folder, files=_head_files(folder)).split_mtp_head()) is None:
        raise ModelError(f"{name}: it holds no MTP head; give a folder with {HEAD}, as pagerush train-head writes")
    return head


def _head_files(folder: Path, available: list[str] | None = None) -> list[Path]:
    if own := head_file(folder, available):
        return [own]
    homes = read_json(folder / INDEX).get("weight_map") if (folder / INDEX).exists() else None
    if isinstance(homes, dict) and (prefix := mtp_prefix(homes)):
        return sorted({folder / str(file) for name, file in homes.items() if name.startswith(prefix)})
    return weight_files(folder, available=available)


def draft_vocabulary(folder: Path, size: int) -> list[int] | None:
    """The tokens that a head is limited to, if its folder lists them."""
    if not (path := folder / HEAD_VOCABULARY).exists():
        return None
    tokens = read_json(path).get("tokens")
    if not (isinstance(tokens, list) and tokens and all(type(token) is int and 0 <= token < size for token in tokens)):
        raise ModelError(
            f"{path}: its tokens are not ids below {size}; use the head with the model that it was made for"
        )
    return tokens
