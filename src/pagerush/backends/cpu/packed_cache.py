"""Keeps a checkpoint's packed matrices in a file, so that the next load maps them instead of packing them again.

A file holds the matrices end to end in the order of loading, then an index in JSON, then that index's length in eight
bytes. Nothing in it is trusted: a matrix is used only if its source and its checksum match, and is otherwise packed.
"""

import hashlib
import json
import logging
import mmap
import os
import shutil
import time
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagerush import __version__
from pagerush.backends.affine import Affine, Stored
from pagerush.backends.cpu import _native
from pagerush.system.cache import cache_folder

Bytes = NDArray[np.uint8]

LEAST_CHECKPOINT_BYTES = 64 << 20  # a smaller checkpoint packs in about a tenth of a second
_ROOM = 4  # a file is written only if the disk has this many times its size free, so that it never fills one
_KEPT_SECONDS = {".packed": 30 * 24 * 3600, ".partial": 3600}  # since their last use; the second are of killed runs
_SUMMED_WORDS = 512  # the checksum is a CRC of the sums of each 4 kB, which is as fast as memory


class _Entry(NamedTuple):
    source: str
    start: int
    size: int
    checksum: int


def cache_path(files: Sequence[Path], setting: str, target: str) -> Path | None:
    """None if the cache is off, or the checkpoint is too small to gain by it."""
    if sum(file.stat().st_size for file in files) < LEAST_CHECKPOINT_BYTES or not (folder := cache_folder()):
        return None
    return Path(folder, _digest([str(file.resolve()) for file in files], setting, target) + ".packed")


def source_of(parts: Sequence[Stored], *settings: object) -> str:
    """Tells the matrices of a checkpoint apart, and reads only each part's first row."""
    firsts = [(part.qvalues if isinstance(part, Affine) else part)[0] for part in parts]
    return _digest([part.shape for part in parts], [zlib.crc32(row.tobytes()) for row in firsts], settings)


class PackedCache:
    """One load's use of the file at `path`."""

    def __init__(self, path: Path, files: Sequence[Path]) -> None:
        self._path = path
        kernels = zlib.crc32(Path(_native.__file__).read_bytes())  # their code is what defines the packed formats
        changes = [(status.st_size, status.st_mtime_ns, status.st_ctime_ns) for status in map(os.stat, files)]
        self._stamp = _digest(__version__, kernels, changes)
        self._stored: list[tuple[_Entry, Bytes]] = []
        self._loaded: list[tuple[str, _native.Matrix]] = []
        self._complete = True
        with suppress(OSError, ValueError, TypeError, KeyError, OverflowError):
            self._open()

    def matrix(self, source: str, pack: Callable[[Bytes | None], _native.Matrix]) -> _native.Matrix:
        """The next matrix of the load. `pack` gets its packed bytes, if the file has them."""
        matrix = None
        with suppress(IndexError, ValueError):  # it has no more, or its index gives a wrong size or place
            entry, data = self._stored[len(self._loaded)]
            if entry.source == source and entry.checksum == _checksum(data):
                matrix = pack(data)
        if matrix is None:
            matrix, self._complete = pack(None), False
        self._loaded.append((source, matrix))
        return matrix

    def save(self) -> None:
        """Writes the file if it lacked anything. A load does not fail for its cache."""
        partial = self._path.with_suffix(f".{os.urandom(8).hex()}.partial")
        try:
            if self._complete:
                os.utime(self._path)
            else:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._remove_unused()
                self._write(partial)
        except OSError as error:
            logging.getLogger(__name__).debug("the packed weights are not cached: %s", error)
        finally:
            with suppress(OSError):
                partial.unlink()

    def _open(self) -> None:
        with self._path.open("rb") as stream:
            file = mmap.mmap(stream.fileno(), 0, access=mmap.ACCESS_READ)
        with suppress(AttributeError, OSError):  # only Linux has it, and not every build
            file.madvise(mmap.MADV_HUGEPAGE)
        index = json.loads(file[-8 - int.from_bytes(file[-8:], "little") : -8])
        if index["stamp"] == self._stamp:
            entries = [_Entry(*entry) for entry in index["matrices"]]
            self._stored = [(entry, np.frombuffer(file, np.uint8, entry.size, entry.start)) for entry in entries]

    def _write(self, partial: Path) -> None:
        if shutil.disk_usage(partial.parent).free < _ROOM * sum(matrix.bytes.size for _, matrix in self._loaded):
            raise OSError("the disk is nearly full")
        entries = []
        with partial.open("xb") as file:
            for source, matrix in self._loaded:
                entries.append(_Entry(source, file.tell(), matrix.bytes.size, _checksum(matrix.bytes)))
                file.write(matrix.bytes.data)
            index = json.dumps({"stamp": self._stamp, "matrices": entries}).encode()
            file.write(index + len(index).to_bytes(8, "little"))
        os.replace(partial, self._path)

    def _remove_unused(self) -> None:
        for suffix, seconds in _KEPT_SECONDS.items():
            for path in self._path.parent.glob("[0-9a-f]" * len(self._path.stem) + f"*{suffix}"):
                with suppress(OSError):
                    if time.time() - path.stat().st_mtime > seconds:
                        path.unlink()


def _digest(*values: object) -> str:
    return hashlib.sha256(ascii(values).encode()).hexdigest()[:32]


def _checksum(data: Bytes) -> int:
    words = data.view(np.uint64)
    return zlib.crc32(np.add.reduceat(words, np.arange(0, len(words), _SUMMED_WORDS)).data)
