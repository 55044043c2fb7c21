"""Safetensors files, mapped for reading and streamed for writing.

The safetensors package cannot hand bfloat16 to numpy, and would hold a second copy of every weight.
"""

import json
import math
import mmap
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagerush.checkpoints.formats import original_name
from pagerush.errors import ModelError

_CODES = {"F32": "<f4", "F16": "<f2", "BF16": "<u2", "U32": "<u4", "I8": "i1", "U8": "u1", "I32": "<i4", "I64": "<i8"}
TYPES: dict[str, np.dtype[Any]] = {name: np.dtype(code) for name, code in _CODES.items()}
FLOATS = ("F32", "F16", "BF16")


class Header(NamedTuple):
    name: str
    type: str
    shape: tuple[int, ...]

    @property
    def size(self) -> int:
        return math.prod(self.shape) * TYPES[self.type].itemsize


@dataclass(frozen=True)
class Entry:
    file: mmap.mmap
    type: str
    shape: tuple[int, ...]
    start: int

    def values(self) -> NDArray[Any]:
        """Without a copy, unless they are misaligned. bfloat16 comes as uint16."""
        values = np.frombuffer(self.file, TYPES[self.type], math.prod(self.shape), self.start)
        return np.require(values.reshape(self.shape), None, "A")

    def release(self) -> None:
        if hasattr(mmap, "MADV_DONTNEED"):
            before = self.start % mmap.PAGESIZE
            self.file.madvise(mmap.MADV_DONTNEED, self.start - before, before + Header("", self.type, self.shape).size)


class Container:
    """The tensors of one checkpoint's files, with the prefixes that saving has garbled put right."""

    def __init__(self, paths: Iterable[Path]) -> None:
        self.entries: dict[str, Entry] = {}
        self._files: list[mmap.mmap] = []
        for path in paths:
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
            (start, end), kind, shape = entry["data_offsets"], entry["dtype"], tuple(entry["shape"])
            if not 0 <= start <= end <= len(file) - data:
                raise ValueError("a tensor ends after the file")
            if kind in TYPES and (min(shape, default=0) < 0 or Header(name, kind, shape).size != end - start):
                raise ValueError("a tensor does not fill its place")
            if (name := original_name(name)) in self.entries:
                raise ModelError(f"{path.parent}: tensor {name} is in two files; download the model again")
            self.entries[name] = Entry(file, kind, shape, data + start)

    def release(self) -> None:
        """Gives back the memory of what has been read so far. Arrays stay valid, and are read again on use."""
        if hasattr(mmap, "MADV_DONTNEED"):
            for file in self._files:
                file.madvise(mmap.MADV_DONTNEED)


def write_tensors(
    path: Path, headers: Sequence[Header], values: Iterable[NDArray[Any]], metadata: Mapping[str, str]
) -> None:
    """`values` come in the order of `headers`, and each is on its way to the disk before the next is asked for."""
    table: dict[str, object] = {"__metadata__": dict(metadata)}
    end = 0
    for header in headers:
        table[header.name] = {"dtype": header.type, "shape": header.shape, "data_offsets": [end, end + header.size]}
        end += header.size
    text = json.dumps(table, separators=(",", ":")).encode()
    text += b" " * (-len(text) % 8)
    with path.open("wb") as file:
        file.write(len(text).to_bytes(8, "little") + text)
        for header, array in zip(headers, values, strict=True):
            if array.shape != header.shape or array.dtype != TYPES[header.type]:
                raise ValueError(f"{header.name} is not as announced")
            file.write(np.ascontiguousarray(array).data)
