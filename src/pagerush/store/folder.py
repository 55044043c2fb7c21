"""Writes results into a folder."""

import hashlib
import os
import tempfile
from collections.abc import Collection, Sequence
from contextlib import nullcontext, suppress
from itertools import count, takewhile
from pathlib import Path

from pagerush import __version__
from pagerush.errors import InputError, UsageError
from pagerush.export.figures import FILE_NAME, FOLDER_SUFFIX, figure_names
from pagerush.export.formats import BINARY, SUFFIXES, check_format, csv_tables, write
from pagerush.export.naming import plan_names
from pagerush.export.options import OutputOptions
from pagerush.results import Document
from pagerush.store.pages import digest
from pagerush.store.receipts import Receipts
from pagerush.store.staging import Staging, one_at_a_time
from pagerush.store.writing import discard, explain, printable


class OutputFolder:
    """The destination of one run. `inputs` pairs each input's path with its place in the mirrored tree.

    Making one creates the folder and proves that it can be written, so that a mistake costs no model time.
    With `receipts`, a file that was written from the same stored pages is left alone. `options` overrides `headers`.
    """

    def __init__(
        self,
        folder: Path,
        inputs: Sequence[tuple[Path, Path]],
        formats: Sequence[str],
        *,
        headers: bool = False,
        receipts: bool = False,
        options: OutputOptions | None = None,
    ) -> None:
        for format in formats:
            check_format(format)
        self.folder = folder
        self._formats = list(dict.fromkeys(formats))
        self._options = options or OutputOptions(headers=headers)
        self._receipts = Receipts(folder) if receipts else None
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryFile(dir=folder, prefix=".pagerush-", buffering=0) as probe:
                probe.write(b"\n")
        except OSError as error:
            raise explain(folder, error) from error
        self._stems = plan_names(folder, inputs)
        self._taken = {str(stem).casefold() for stem in self._stems.values()}
        self._inputs = {os.path.realpath(path) for path, _ in inputs} if BINARY.keys() & formats else set()

    def write(self, path: Path, document: Document, key: str = "") -> list[Path]:
        """Write the results for one input, with its figures, and return their files.

        `key` stands for the input's content. If one format cannot be made, the others are written before it raises.
        """
        files, errors = self.write_each(path, document, key)
        if errors:
            raise errors[0]
        return files

    def write_each(self, path: Path, document: Document, key: str = "") -> tuple[list[Path], list[InputError]]:
        """The files, and an error for each format that cannot be made. Trouble with the folder leaves it as it was."""
        if path not in self._stems:
            raise UsageError(f"{printable(str(path))}: not an input of this run. List it when making the OutputFolder.")
        # Without receipts there is no folder of ours in which to take turns.
        with one_at_a_time(self.folder) if self._receipts else nullcontext():
            return self._write(self._stems[path], document, key)

    def _write(self, stem: Path, document: Document, key: str) -> tuple[list[Path], list[InputError]]:
        results = {format: self._name(stem, format) for format in self._formats if format != "csv"}
        figure_folder = stem.with_name(stem.name + FOLDER_SUFFIX)
        linked = document.pages if {"md", "json"} & results.keys() else ()
        figures = {figure_folder / name for page in linked for name in figure_names(page).values()}
        made_from, stale = "", results
        if receipts := self._receipts:
            facts = (__version__, key, document.source, document.model, self._options, digest(document.pages))
            made_from = hashlib.sha256(ascii(facts).encode()).hexdigest()
            if all(map(os.path.exists, figures)):
                stale = {format: name for format, name in results.items() if not receipts.is_current(name, made_from)}

        with Staging(document.source) as staging:
            for page in linked if stale else ():
                for index, figure in figure_names(page).items():
                    with staging.file(figure_folder / figure) as file:
                        file.write(page.figures[index])
            for format, name in stale.items():
                with staging.apart(format), staging.file(name) as file:
                    write(document, format, file, self._options, figure_folder.name)
            tables = []
            with staging.apart("csv"):
                for number, text in enumerate(csv_tables(document) if "csv" in self._formats else (), 1):
                    tables.append(name := _table_name(stem, number))
                    if not (receipts and receipts.is_current(name, made_from)):
                        with staging.file(name) as file:
                            file.write(text.encode())
            if receipts:
                for name in staging.staged.keys() - figures:
                    receipts.issue(name, staging.staged[name], made_from)
            staging.publish()
        if "md" in results and "md" not in staging.failed:
            _remove_old_figures(figure_folder, keep=figures)
        if receipts and "csv" in self._formats and "csv" not in staging.failed:
            for name in takewhile(receipts.is_ours, (_table_name(stem, n) for n in count(len(tables) + 1))):
                discard(name)  # an earlier run's, which found more tables
        named = [*results.items(), *(("csv", name) for name in tables)]
        return [name for format, name in named if format not in staging.failed], list(staging.failed.values())

    def _name(self, stem: Path, format: str) -> Path:
        """A PDF or a workbook may be somebody's original, so only one of our own is ever replaced."""
        for number in count():
            other = stem.with_name(stem.name + ["", ".ocr", f".ocr-{number}"][min(number, 2)])
            name = other.with_name(other.name + SUFFIXES[format])
            ours = self._receipts and self._receipts.is_ours(name) and os.path.realpath(name) not in self._inputs
            spoken_for = number and str(other).casefold() in self._taken
            if format not in BINARY or (not spoken_for and (ours or not os.path.lexists(name))):
                break
        return name


def _table_name(stem: Path, number: int) -> Path:
    return stem.with_name(stem.name + SUFFIXES["csv"].replace("1", str(number)))


def _remove_old_figures(folder: Path, keep: Collection[Path]) -> None:
    """Delete the figures of the Markdown that was just replaced. Failing to is no reason to fail the run."""
    with suppress(OSError):
        old = [path for path in folder.iterdir() if FILE_NAME.fullmatch(path.name) and path not in keep]
        for path in old:
            path.unlink()
        if old and not keep:
            folder.rmdir()
