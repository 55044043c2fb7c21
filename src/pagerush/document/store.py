"""Finished pages on disk, from which a run resumes and its results are written.

    DIR/.pagerush/pages/KE/KEY/NUMBER.json

KEY is a digest of the file's content and of all that decides how it is read. A file holds one page, in `FORMAT`.
"""

import base64
import hashlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any, overload

from pagerush.blocks import Block, Cell, Run
from pagerush.document.comparison import Comparison, Difference
from pagerush.document.result import PageResult, Usage
from pagerush.document.writing import printable, replace_file
from pagerush.errors import OutputError

FOLDER = ".pagerush"
FORMAT = 1  # every later release must read it


class PageFolder:
    """The stored pages of one file, read one way."""

    def __init__(self, out: Path, key: str) -> None:
        self.folder = out / FOLDER / "pages" / key[:2] / key

    def put(self, page: PageResult) -> None:
        replace_file(self.path(page.number), json.dumps(_record(page)).encode())

    def get(self, number: int) -> PageResult | None:
        """None if it is absent or damaged, and so has to be read again."""
        try:
            record = json.loads(self.path(number).read_bytes())
            if record["format"] > FORMAT:
                problem = "a later release of pagerush stored this page; upgrade, or choose another output folder"
                raise OutputError(f"{printable(str(self.path(number)))}: {problem}")
            return _page(record["page"])
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            return None

    def finished(self, number: int) -> PageResult | None:
        """Only a failure might go otherwise the next time."""
        page = self.get(number)
        return page if page and page.status != "failed" else None

    def path(self, number: int) -> Path:
        return self.folder / f"{number}.json"


class StoredPages(Sequence[PageResult]):
    """A document's pages, each loaded when it is used."""

    def __init__(self, folder: PageFolder, numbers: Sequence[int]) -> None:
        self._folder, self._numbers = folder, numbers

    def __len__(self) -> int:
        return len(self._numbers)

    @overload
    def __getitem__(self, index: int) -> PageResult: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[PageResult]: ...
    def __getitem__(self, index: int | slice) -> PageResult | Sequence[PageResult]:
        if isinstance(index, slice):
            return StoredPages(self._folder, self._numbers[index])
        if page := self._folder.get(number := self._numbers[index]):
            return page
        raise OutputError(f"{printable(str(self._folder.path(number)))}: it has gone; run the command again")

    def __iter__(self) -> Iterator[PageResult]:
        return (self[index] for index in range(len(self)))


def digest(pages: Sequence[PageResult]) -> str:
    total = hashlib.sha256()
    for page in pages:
        total.update(json.dumps(_record(page)).encode())
    return total.hexdigest()


def _record(page: PageResult) -> dict[str, Any]:
    figures = {str(index): base64.b64encode(png).decode() for index, png in page.figures.items()}
    content = asdict(page) | {"figures": figures}
    del content["resumed"]
    return {"format": FORMAT, "page": content}


def _page(content: dict[str, Any]) -> PageResult:
    if check := content["comparison"]:
        differences = tuple(Difference(**each) for each in check["differences"])
        content["comparison"] = Comparison(check["agreement"], differences, tuple(check["skipped"]))
    content["blocks"] = [_block(block) for block in content["blocks"]]
    content["usage"] = Usage(**content["usage"])
    content["figures"] = {int(index): base64.b64decode(png) for index, png in content["figures"].items()}
    return PageResult(**content, resumed=True)


def _block(content: dict[str, Any]) -> Block:
    content["box"] = content["box"] and tuple(content["box"])
    content["cells"] = tuple(Cell(**cell) for cell in content["cells"])
    content["runs"] = tuple(Run(**run) for run in content["runs"])
    content["scores"] = tuple(content["scores"])
    return Block(**content)
