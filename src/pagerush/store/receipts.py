"""Which files in an output folder pagerush wrote, and from what.

    DIR/.pagerush/results/DIGEST.json    {"format": 2, "made_from": ..., "digests": [SHA-256, ...]}

They let a run leave a finished result alone, tell its own PDFs from inputs, and spare every other file. A folder of
figures has one receipt for them all. Format 1 has "stamps", each a size and a time of change, and none for figures.
"""

import hashlib
import json
import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from pagerush.store.pages import FOLDER
from pagerush.store.writing import replace_file

_FORMAT = 2
_LONGEST_COPY = 600 * 10**9  # nanoseconds between the first file and the last, when an output folder is copied


class Receipts:
    def __init__(self, out: Path) -> None:
        self._out = out

    def is_ours(self, path: Path) -> bool:
        """Whether pagerush wrote this file, and nothing has changed it since."""
        receipt = self._read(path)
        if digests := receipt.get("digests"):
            return file_digest(path) in digests
        return _stamp(path) in receipt.get("stamps", ())

    def seems_ours(self, path: Path, result: Path | None = None) -> bool:
        """For a receipt in format 1, which proves nothing once a copy of the folder has changed the files' times.

        The file has its old size, and is no newer than the receipt. A figure goes by that of the `result` beside it.
        """
        stamps, stamp, issued = self._read(result or path).get("stamps"), _stamp(path), self._issued(result or path)
        if not (stamps and stamp) or not (result or stamp[0] in [size for size, _ in stamps]):
            return False
        moved_by: int = max(issued - stamps[0][1], 0)
        return stamp[1] <= issued + min(moved_by, _LONGEST_COPY)

    def is_current(self, path: Path, made_from: str) -> bool:
        receipt = self._read(path)
        return receipt.get("made_from") == made_from and [file_digest(path)] == receipt.get("digests", [])[:1]

    def digests(self, path: Path) -> set[str | None]:
        return set(self._read(path).get("digests", ()))

    def issue(self, path: Path, files: Iterable[Path], made_from: str) -> None:
        """`files` are the staged ones, and then those that they replace, so that a crash leaves either known."""
        digests = list(dict.fromkeys(filter(None, map(file_digest, files))))
        content = {"format": _FORMAT, "made_from": made_from, "digests": digests}
        replace_file(self._place(path), json.dumps(content).encode())

    def _issued(self, path: Path) -> int:
        return (_stamp(self._place(path)) or [0, 0])[1]

    def _read(self, path: Path) -> dict[str, Any]:
        """Empty if it is absent or damaged."""
        try:
            content = json.loads(self._place(path).read_bytes())
            return {
                "made_from": content["made_from"],
                "digests": list(map(str, content.get("digests", ()))),
                "stamps": [[int(size), int(time)] for size, time in content.get("stamps", ())],
            }
        except (OSError, ValueError, LookupError, TypeError):
            return {}

    def _place(self, path: Path) -> Path:
        name = os.path.relpath(os.path.realpath(path), os.path.realpath(self._out)).replace(os.sep, "/")
        return self._out / FOLDER / "results" / f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:32]}.json"


def file_digest(path: Path) -> str | None:
    """None unless it is a regular file that can be read."""
    if not os.path.isfile(path):
        return None
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return None


def _stamp(path: Path) -> list[int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns]
