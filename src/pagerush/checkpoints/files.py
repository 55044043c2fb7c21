"""The files in a checkpoint's folder."""

import json
import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from pagerush.errors import ModelError, OutputError, UsageError

INDEX = "model.safetensors.index.json"
SINGLE = "model.safetensors"
INT8_EXPERTS = "model-int8.safetensors"
HEAD, HEAD_VOCABULARY = "mtp.safetensors", "draft_vocabulary.json"
HEAD_FOLDER = "mtp"  # in an MLX conversion, out of sight of mlx-vlm, which would refuse the tensors
HEAD_FILES = (HEAD, f"{HEAD_FOLDER}/{HEAD}")
PROMPT = "pagerush.json"
_SHARD = re.compile(r"model(?:\.safetensors)?-\d+-of-(\d+)\.safetensors")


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


def write_json(path: Path, content: dict[str, Any]) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n")


def weight_files(folder: Path, int8: bool = False, available: Collection[str] | None = None) -> list[Path]:
    """The weights to use, of those in the folder or else those `available` for it. They may turn out to be missing.

    `int8` prefers a file of int8 experts to the unquantised weights beside it. An MTP head's own file is not
    among them, even if the index names it: the others may hold an older head under the same names.
    """
    if available is None:
        available = {path.name for path in folder.glob("*.safetensors")}
    indexed = _indexed(folder)
    shards = sorted(name for name in available if _SHARD.fullmatch(name))
    whole = all(int(match[1]) == len(shards) for match in map(_SHARD.fullmatch, shards) if match)
    # Conversions are often published with the index of their original, which names files that they lack.
    choices = [[INT8_EXPERTS] * int8, indexed, [SINGLE], shards * whole, [INT8_EXPERTS]]
    usable = (names for names in choices if names and all(name in available for name in names))
    return [folder / name for name in next(usable, indexed or [SINGLE]) if not (name == HEAD and name in available)]


def head_file(folder: Path, available: Collection[str] | None = None) -> Path | None:
    """The file that holds an MTP head by itself, of those in the folder or else those `available` for it."""
    present = (name for name in HEAD_FILES if ((folder / name).exists() if available is None else name in available))
    return next((folder / name for name in present), None)


def _indexed(folder: Path) -> list[str]:
    if not (folder / INDEX).exists():
        return []
    names = read_json(folder / INDEX).get("weight_map")
    if not isinstance(names, dict):
        raise ModelError(f"{folder / INDEX}: it has no weight_map; download the model again")
    return sorted({str(name) for name in names.values()})


def side_files(folder: Path) -> list[Path]:
    """Settings, tokenizer files and licences: all but weights, their index, and code."""
    return sorted(
        path
        for path in folder.iterdir()
        if path.is_file()
        and path.name != INDEX
        and (path.suffix in (".json", ".jinja", ".txt", ".model") or path.name.startswith(("LICENSE", "NOTICE")))
    )


def check_new_folder(out: Path) -> None:
    try:
        taken = os.path.lexists(out) and not (out.is_dir() and not any(out.iterdir()))
    except OSError as error:
        raise OutputError(f"{out}: {error.strerror}; choose another --out") from None
    if taken:
        raise UsageError(f"{out}: it exists and is not an empty folder; choose another --out")


@contextmanager
def new_folder(out: Path) -> Iterator[Path]:
    """A hidden folder to fill, which takes the name `out` only once all of it is on the disk."""
    check_new_folder(out)
    target = out.resolve()
    partial = target.with_name(f".{target.name[:200]}.{os.urandom(4).hex()}.partial")
    try:
        partial.mkdir(parents=True)
        yield partial
        for path in filter(Path.is_file, partial.rglob("*")):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        if target.exists():
            target.rmdir()
        partial.rename(target)
    except OSError as error:
        raise OutputError(f"{out}: {error.strerror}; free some space, or choose another --out") from None
    finally:
        shutil.rmtree(partial, ignore_errors=True)
