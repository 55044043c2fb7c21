"""Finds a checkpoint's folder: on disk, in the Hugging Face cache, or by downloading it."""

import json
import os
import re
from pathlib import Path
from typing import Any

from pagerush.errors import ModelError

INDEX = "model.safetensors.index.json"
_SETTINGS = [
    "config.json",
    "preprocessor_config.json",
    "tokenizer.json",
    "tokenizer_config.json",
    "chat_template.jinja",
    "chat_template.json",
    INDEX,
]


def read_json(path: Path) -> dict[str, Any]:
    try:
        content = json.loads(path.read_bytes())
    except OSError as error:
        raise ModelError(f"{path}: {error.strerror}; give a folder that holds a whole model") from None
    except ValueError as error:
        raise ModelError(f"{path}: not valid JSON ({error}); mend it or download the model again") from None
    if not isinstance(content, dict):
        raise ModelError(f"{path}: not a JSON object; mend it or download the model again")
    return content


def weight_files(folder: Path) -> list[Path]:
    if not (folder / INDEX).exists():
        return [folder / "model.safetensors"]
    names = read_json(folder / INDEX).get("weight_map")
    if not isinstance(names, dict):
        raise ModelError(f"{folder / INDEX}: it has no weight_map; download the model again")
    return [folder / name for name in sorted({str(name) for name in names.values()})]


def find_checkpoint(name: str, revision: str | None = None) -> Path:
    """The folder for a path or a Hugging Face id. The network is used only if the cache lacks the model."""
    if os.path.isdir(path := os.path.expanduser(name)):
        return Path(path)
    if not re.fullmatch(r"\w[\w.-]*/\w[\w.-]*", name):
        raise ModelError(f"{name}: no such model; give an alias, a Hugging Face id (owner/name) or a folder")
    return _cached(name, revision) or _download(name, revision)


def _cached(name: str, revision: str | None) -> Path | None:
    # This reads the cache's documented layout, as importing the hub's client would double start-up time.
    from huggingface_hub.constants import HF_HUB_CACHE

    repository = Path(HF_HUB_CACHE) / f"models--{name.replace('/', '--')}"
    commit = revision or "main"
    if (reference := repository / "refs" / commit).is_file():
        commit = reference.read_text().strip()
    folder = repository / "snapshots" / commit
    needed = [*weight_files(folder), *(folder / file for file in _SETTINGS[:3])]
    return folder if all(file.exists() for file in needed) and any(folder.glob("chat_template.*")) else None


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import hf_hub_download, snapshot_download

    try:
        # Weights come last and by name, so that only those in use are fetched, each with a bar in bytes.
        folder = Path(snapshot_download(name, revision=revision, allow_patterns=_SETTINGS))
        for file in weight_files(folder):
            hf_hub_download(name, file.relative_to(folder).as_posix(), revision=folder.name)  # the same commit
    except Exception as error:  # the client raises its own, its HTTP library's and the system's
        raise ModelError(f"{name}: cannot download it{_explain(error)}, or give a local folder") from error
    return folder


def _explain(error: Exception) -> str:
    from huggingface_hub import constants, errors

    if constants.HF_HUB_OFFLINE:
        return ", as HF_HUB_OFFLINE is set; unset that"
    if isinstance(error, errors.RevisionNotFoundError):
        return ", as it has no such revision; check --revision"
    if isinstance(error, errors.RepositoryNotFoundError):
        return ", as the hub has no such model or it is restricted; check the name, set HF_TOKEN"
    cause = str(error).strip().partition("\n")[0].rstrip(".")
    return f" ({cause}); check the name and the network"
