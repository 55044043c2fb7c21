"""The folder for one run's results. It starts empty and every file is created anew, so nothing is written over."""

from pathlib import Path
from typing import BinaryIO

from pagerush.checkpoints.files import check_new_folder
from pagerush.export.json import encodable
from pagerush.store.writing import explain


class ResultFolder:
    """It is made with its first file, so a run that is refused leaves nothing behind."""

    def __init__(self, path: Path) -> None:
        self.path = path
        check_new_folder(path)

    def create(self, name: str) -> BinaryIO:
        path = self.path / name
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            return path.open("xb")
        except OSError as error:
            raise explain(path, error) from None

    def write(self, name: str, text: str) -> None:
        try:
            with self.create(name) as file:
                file.write(encodable(text + "\n").encode())
        except OSError as error:
            raise explain(self.path / name, error) from None
