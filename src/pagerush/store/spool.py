"""The pages of a file, which wait until it is done."""

import io
import pickle
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile, gettempdir
from typing import IO, overload

from pagerush.errors import OutputError
from pagerush.export.results import PageResult
from pagerush.store.writing import explain

# Roughly the bytes that stay in memory: a few hundred pages of text. The writers go over the pages several times, and
# unpickling a page costs as much as writing it.
_IN_MEMORY = 16 * 2**20
_BYTES_PER_CHARACTER = 16  # of a page's `raw`, for its blocks, runs, cells and scores


class Spool(Sequence[PageResult]):
    """The rest of a long document goes to a temporary file in `folder`, without a name by which to read it."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder, self._size = folder, 0
        self._pages: list[PageResult | int] = []  # or where one starts in the file

    @cached_property
    def _file(self) -> IO[bytes]:
        return TemporaryFile(dir=self._folder, prefix=".pagerush-")

    def append(self, page: PageResult) -> None:
        self._size += _BYTES_PER_CHARACTER * len(page.raw) + sum(map(len, page.figures.values()))
        self._pages.append(page if self._size <= _IN_MEMORY else self._spill(page))

    def _spill(self, page: PageResult) -> int:
        try:
            start = self._file.seek(0, io.SEEK_END)
            pickle.dump(page, self._file)
            self._file.flush()
        except OSError as error:
            if self._folder:
                raise explain(self._folder, error) from error
            problem = f"a long document's pages wait there ({error.strerror}); set TMPDIR, or use -o DIR"
            raise OutputError(f"{gettempdir()}: {problem}") from None
        return start

    def close(self) -> None:
        if "_file" in vars(self):
            self._file.close()

    def __len__(self) -> int:
        return len(self._pages)

    @overload
    def __getitem__(self, index: int) -> PageResult: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[PageResult]: ...
    def __getitem__(self, index: int | slice) -> PageResult | Sequence[PageResult]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        if isinstance(held := self._pages[index], PageResult):
            return held
        self._file.seek(held)
        page: PageResult = pickle.load(self._file)
        return page
