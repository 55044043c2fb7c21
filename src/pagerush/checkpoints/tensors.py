"""Reads safetensors files strictly, without copying them.

The safetensors package cannot hand bfloat16 to numpy, and would hold a second copy of every weight.
"""

import json
import math
import mmap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pagerush.backends.base import Floats, Weights, to_float32
from pagerush.checkpoints.files import weight_files
from pagerush.errors import ModelError

_TYPES: dict[str, np.dtype[Any]] = {"F32": np.dtype("<f4"), "F16": np.dtype("<f2"), "BF16": np.dtype("<u2")}


@dataclass(frozen=True)
class _Entry:
    file: mmap.mmap
    type: str
    shape: tuple[int, ...]
    start: int
    size: int


class Tensors:
    """A checkpoint's tensors. A missing, misshapen or leftover one is an error that names it."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._files: list[mmap.mmap] = []
        self._unread: dict[str, _Entry] = {}
        for path in weight_files(folder):
            try:
                self._open(path)
            except OSError as error:
                raise ModelError(f"{path}: {error.strerror}; give a folder with safetensors weights") from None
            except (ValueError, KeyError, TypeError, AttributeError):
                raise ModelError(f"{path}: damaged or cut short; download the model again") from None

    def _open(self, path: Path) -> None:
        with path.open("rb") as stream:
            file = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        self._files.append(file)
        data = 8 + int.from_bytes(file[:8], "little")
        if data > len(file):
            raise ValueError("the header ends after the file")
        header = json.loads(file[8:data])
        header.pop("__metadata__", None)
        for name, entry in header.items():
            start, end = entry["data_offsets"]
            if not 0 <= start <= end <= len(file) - data:
                raise ValueError("a tensor ends after the file")
            if name in self._unread:
                raise self._error(f"tensor {name} is in two files")
            self._unread[name] = _Entry(file, entry["dtype"], tuple(entry["shape"]), data + start, end - start)

    def __contains__(self, name: str) -> bool:
        return name in self._unread

    def weights(self, name: str, *shape: int) -> Weights:
        entry = self._unread.pop(name, None)
        if entry is None:
            raise self._error(f"tensor {name} is missing")
        if entry.type not in _TYPES:
            raise self._error(f"tensor {name} has type {entry.type}, not {' or '.join(_TYPES)}")
        if entry.shape != shape or entry.size != math.prod(shape) * _TYPES[entry.type].itemsize:
            raise self._error(f"tensor {name} has shape {list(entry.shape)}, not {list(shape)}")
        values = np.frombuffer(entry.file, _TYPES[entry.type], math.prod(shape), entry.start).reshape(shape)
        return np.require(values, np.float32 if entry.type == "F16" else None, "A")

    def floats(self, name: str, *shape: int) -> Floats:
        return to_float32(self.weights(name, *shape))

    def release(self) -> None:
        """Gives back the memory of what has been read so far. Arrays stay valid, and are read again on use."""
        if hasattr(mmap, "MADV_DONTNEED"):
            for file in self._files:
                file.madvise(mmap.MADV_DONTNEED)

    def finish(self) -> None:
        if self._unread:
            raise self._error(f"tensor {min(self._unread)} has no place in this model")
        self.release()

    def _error(self, cause: str) -> ModelError:
        return ModelError(f"{self._folder}: {cause}; use an unmodified checkpoint of a supported model")
