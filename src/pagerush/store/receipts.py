"""Which files in an output folder pagerush wrote, and from what.

    DIR/.pagerush/results/DIGEST.json    {"format": 1, "made_from": ..., "stamps": [[size, modified], ...]}

They let a run leave a finished result alone, tell its own PDFs from inputs, and spare any other PDF.
"""

import hashlib
import json
import os
from pathlib import Path
from typing import Any

from pagerush.store.pages import FOLDER
from pagerush.store.writing import replace_file

_FORMAT = 1


class Receipts:
    def __init__(self, out: Path) -> None:
        self._out = out

    def is_ours(self, path: Path) -> bool:
        """Whether pagerush wrote this file, and nothing has changed it since."""
        return _stamp(path) in self._read(path).get("stamps", ())

    def is_current(self, path: Path, made_from: str) -> bool:
        receipt = self._read(path)
        return receipt.get("made_from") == made_from and [_stamp(path)] == receipt.get("stamps", [])[:1]

    def issue(self, path: Path, staged: Path, made_from: str) -> None:
        """Comes before `staged` takes the name, so that a crash between the two leaves either file known."""
        stamps = [_stamp(staged), *([_stamp(path)] if self.is_ours(path) else [])]
        replace_file(
            self._place(path), json.dumps({"format": _FORMAT, "made_from": made_from, "stamps": stamps}).encode()
        )

    def _read(self, path: Path) -> dict[str, Any]:
        try:
            content = json.loads(self._place(path).read_bytes())
        except (OSError, ValueError):
            return {}
        return content if isinstance(content, dict) else {}

    def _place(self, path: Path) -> Path:
        name = os.path.relpath(os.path.realpath(path), os.path.realpath(self._out)).replace(os.sep, "/")
        return self._out / FOLDER / "results" / f"{hashlib.sha256(os.fsencode(name)).hexdigest()[:32]}.json"


def _stamp(path: Path) -> list[int] | None:
    try:
        status = path.stat()
    except (OSError, ValueError):
        return None
    return [status.st_size, status.st_mtime_ns]
