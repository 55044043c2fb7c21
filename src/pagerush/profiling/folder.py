"""The folder for one run's results. It starts empty and every file is created anew, so nothing is written over."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

from pagerush.checkpoints.files import check_new_folder
from pagerush.errors import OutputError
from pagerush.export.json import encodable


class ResultFolder:
    """It is made with its first file, so a run that is refused leaves nothing behind."""

    def __init__(self, path: Path) -> None:
        self.path = path
        check_new_folder(path)

    def create(self, name: str) -> BinaryIO:
        with self._explained():
            (self.path / name).parent.mkdir(parents=True, exist_ok=True)
            return (self.path / name).open("xb")

    def write(self, name: str, text: str) -> None:
        with self._explained(), self.create(name) as file:
            file.write(encodable(text + "\n").encode())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            place = error.filename or self.path
            raise OutputError(f"{place}: cannot be written ({error.strerror}); choose another --out") from None
