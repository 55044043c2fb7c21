"""Writing files so that a crash leaves none half done, and saying why one cannot be written."""

import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from pagerush.errors import OutputError

_NO_PERMISSION = ("permission denied", "Change its permissions")
_FILE_IN_THE_WAY = ("a file is where a folder is needed", "Move that file")
_EXPLANATIONS = {
    errno.EACCES: _NO_PERMISSION,
    errno.EPERM: _NO_PERMISSION,
    errno.EEXIST: _FILE_IN_THE_WAY,
    errno.ENOTDIR: _FILE_IN_THE_WAY,
    errno.EISDIR: ("a folder has that name", "Move that folder"),
    errno.ENOSPC: ("the disk is full", "Free some space"),
    errno.EDQUOT: ("the disk quota is used up", "Free some space"),
    errno.EROFS: ("the file system is read-only", "Mount it for writing"),
    errno.ENAMETOOLONG: ("the path is too long", "Shorten it"),
}


def replace_file(path: Path, content: bytes, sync: bool = True) -> None:
    """After a crash the file is as it was, or whole. Several processes may write it at once.

    Without `sync` it does not wait for the disk, and a power cut may leave the file damaged.
    """
    temporary = path.with_name(f".{os.urandom(8).hex()}.tmp")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with durable(temporary) if sync else temporary.open("xb") as file:
            file.write(content)
        os.replace(temporary, path)
    except OSError as error:
        raise explain(path, error) from error
    finally:
        discard(temporary)


@contextmanager
def durable(path: Path) -> Iterator[IO[bytes]]:
    """A new file, which is on the disk when the block ends. The tempfile module would let only its owner read it."""
    with path.open("xb") as file:
        yield file
        file.flush()
        os.fsync(file.fileno())


def discard(path: Path) -> None:
    with suppress(OSError):
        path.unlink()


def explain(path: Path, error: OSError) -> OutputError:
    cause, remedy = _EXPLANATIONS.get(error.errno or 0, ((error.strerror or str(error)).lower(), "Correct that"))
    return OutputError(
        f"{printable(str(path))}: cannot be written: {cause}. {remedy}, or choose another output folder."
    )


def printable(text: str) -> str:
    """A file's name may hold line breaks or terminal escapes, which this shows as text."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)
