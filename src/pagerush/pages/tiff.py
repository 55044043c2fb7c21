"""Finding the pages of a TIFF, so that each can be opened as if it were the only one.

Pillow reaches a frame only through those before it, stops at the first that it cannot decode, and takes a
file that is cut off between frames for a shorter one.
"""

import io
import os
import struct
from typing import IO, TYPE_CHECKING

from pagerush.pages.limits import MAX_TIFF_FRAMES

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_NEW_SUBFILE_TYPE, _SUBFILE_TYPE = 254, 255
_REDUCED_OR_MASK = 0b101
_OLD_REDUCED = 2
_SHORT = 3


class TiffPages:
    """The chain of image directories, without thumbnails and masks."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        stream.seek(0)
        magic = stream.read(4)
        self._order = "<" if magic.startswith(b"II") else ">"
        big = b"+" in magic
        self._prefix = magic + (stream.read(4) if big else b"")
        self._pointer, self._count, self._entry = (
            struct.Struct(self._order + layout) for layout in (("Q", "Q", "HHQ8s") if big else ("I", "H", "HHI4s"))
        )
        self._offsets = self._walk()

    def __len__(self) -> int:
        return len(self._offsets)

    def open(self, index: int) -> IO[bytes]:
        """The file as it would be if that page came first."""
        offset = self._offsets[index]
        self._directory(offset)
        return io.BufferedReader(_WithHeader(self._stream, self._prefix + self._pointer.pack(offset)))

    def _walk(self) -> list[int]:
        is_page: dict[int, bool] = {}
        offset = self._number(self._pointer)
        while offset and offset not in is_page:
            if len(is_page) == MAX_TIFF_FRAMES:
                raise ValueError(f"more than {MAX_TIFF_FRAMES:,} frames")
            try:
                entries, following = self._directory(offset)
            except EOFError:
                is_page[offset] = True  # Counted, so that reading it reports the loss.
                break
            is_page[offset] = not self._is_auxiliary(entries)
            offset = following
        if not is_page:
            raise ValueError("no frames")
        return [offset for offset, page in is_page.items() if page] or list(is_page)

    def _directory(self, offset: int) -> tuple[bytes, int]:
        size = self._stream.seek(0, os.SEEK_END)
        self._stream.seek(min(offset, size))
        count = self._number(self._count)
        if not 0 < count <= 0xFFFF:
            raise EOFError("no image directory")
        return self._bytes(count * self._entry.size), self._number(self._pointer)

    def _is_auxiliary(self, entries: bytes) -> bool:
        for tag, kind, _, field in self._entry.iter_unpack(entries):
            if tag in (_NEW_SUBFILE_TYPE, _SUBFILE_TYPE):
                (value,) = struct.unpack_from(self._order + ("H" if kind == _SHORT else "I"), field)
                return bool(value & _REDUCED_OR_MASK if tag == _NEW_SUBFILE_TYPE else value == _OLD_REDUCED)
        return False

    def _number(self, layout: struct.Struct) -> int:
        return int(layout.unpack(self._bytes(layout.size))[0])

    def _bytes(self, count: int) -> bytes:
        data = self._stream.read(count)
        if len(data) < count:
            raise EOFError("the file ends early")
        return data


class _WithHeader(io.RawIOBase):
    """A view of a stream in which the first bytes are replaced. Closing it leaves the stream open."""

    def __init__(self, stream: IO[bytes], header: bytes) -> None:
        self._stream = stream
        self._header = header
        stream.seek(0)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return self._stream.seek(offset, whence)

    def fileno(self) -> int:
        """Lets libtiff read the strips it needs; Pillow would otherwise hand it the whole file."""
        return self._stream.fileno()

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer)
        patch = self._header[self._stream.tell() :]
        data = self._stream.read(len(view))
        view[: len(data)] = patch[: len(data)] + data[len(patch) :]
        return len(data)
