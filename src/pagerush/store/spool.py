"""The pages of a run that has no output folder, which wait until their file is done."""

import io
import pickle
from collections.abc import Sequence
from tempfile import SpooledTemporaryFile, gettempdir
from typing import overload

from pagerush.errors import OutputError
from pagerush.export.results import PageResult

_IN_MEMORY = 8 * 2**20  # bytes: about a thousand pages of text


class Spool(Sequence[PageResult]):
    """A long document goes to a temporary file that has no name, so nothing else can read or replace it."""

    def __init__(self) -> None:
        self._file = SpooledTemporaryFile(_IN_MEMORY)  # noqa: SIM115
        self._starts: list[int] = []

    def append(self, page: PageResult) -> None:
        try:
            self._starts.append(self._file.seek(0, io.SEEK_END))
            self._file.write(pickle.dumps(page))
            self._file.flush()
        except OSError as error:
            problem = f"a long document's pages wait there ({error.strerror}); set TMPDIR, or use -o DIR"
            raise OutputError(f"{gettempdir()}: {problem}") from None

    def close(self) -> None:
        self._file.close()

    def __len__(self) -> int:
        return len(self._starts)

    @overload
    def __getitem__(self, index: int) -> PageResult: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[PageResult]: ...
    def __getitem__(self, index: int | slice) -> PageResult | Sequence[PageResult]:
        if isinstance(index, slice):
            return [self[each] for each in range(len(self))[index]]
        self._file.seek(self._starts[index])
        page: PageResult = pickle.load(self._file)
        return page
