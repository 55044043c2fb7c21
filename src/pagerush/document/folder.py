"""Writes results into a folder."""

import errno
import os
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from pagerush.document.figures import FILE_NAME, FOLDER_SUFFIX, figure_names
from pagerush.document.formats import SUFFIXES, check_format, render
from pagerush.document.naming import plan_names
from pagerush.document.result import Document
from pagerush.errors import OutputError, UsageError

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


class OutputFolder:
    """The destination of one run. `inputs` pairs each input's path with its place in the mirrored tree.

    Making one creates the folder and proves that it can be written, so that a mistake costs no model time.
    """

    def __init__(
        self,
        folder: Path,
        inputs: Sequence[tuple[Path, Path]],
        formats: Sequence[str],
        *,
        headers: bool = False,
    ) -> None:
        for format in formats:
            check_format(format)
        self.folder = folder
        self._formats = list(dict.fromkeys(formats))
        self._headers = headers
        probe = _temporary(folder)
        try:
            folder.mkdir(parents=True, exist_ok=True)
            probe.write_bytes(b"\n")
        except OSError as error:
            raise _explain(folder, error) from error
        finally:
            with suppress(OSError):
                probe.unlink()
        self._stems = plan_names(folder, inputs)

    def write(self, path: Path, document: Document) -> list[Path]:
        """Write the results for one input, with its figures, and return the file of each format."""
        if path not in self._stems:
            raise UsageError(f"{_show(path)}: not an input of this run. List it when making the OutputFolder.")
        stem = self._stems[path]
        figure_folder = stem.with_name(stem.name + FOLDER_SUFFIX)
        figures = {
            figure_folder / name: page.figures[index]
            for page in document.pages
            for index, name in figure_names(page).items()
            if self._formats != ["raw"]
        }
        results = {
            stem.with_name(stem.name + SUFFIXES[format]): render(
                document, format, headers=self._headers, figure_folder=figure_folder.name
            ).encode()
            for format in self._formats
        }
        _write_together(figures | results)
        if "md" in self._formats:
            _remove_old_figures(figure_folder, keep=figures)
        return list(results)


def _write_together(files: Mapping[Path, bytes]) -> None:
    """Store every file under a temporary name before any takes its real one, in the order given."""
    staged: dict[Path, Path] = {}
    try:
        for path, content in files.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
            staged[path] = _temporary(path.parent)
            # The tempfile module would make a file that only its owner can read.
            with staged[path].open("xb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for path in files:
            os.replace(staged[path], path)
            del staged[path]
    except OSError as error:
        raise _explain(path, error) from error
    finally:
        for temporary in staged.values():
            with suppress(OSError):
                temporary.unlink()


def _remove_old_figures(folder: Path, keep: Collection[Path]) -> None:
    """Delete the figures of the Markdown that was just replaced. Failing to is no reason to fail the run."""
    with suppress(OSError):
        old = [path for path in folder.iterdir() if FILE_NAME.fullmatch(path.name) and path not in keep]
        for path in old:
            path.unlink()
        if old and not keep:
            folder.rmdir()


def _temporary(folder: Path) -> Path:
    return folder / f".pagerush-{os.urandom(8).hex()}.tmp"


def _explain(path: Path, error: OSError) -> OutputError:
    cause, remedy = _EXPLANATIONS.get(error.errno or 0, ((error.strerror or str(error)).lower(), "Correct that"))
    return OutputError(f"{_show(path)}: cannot be written: {cause}. {remedy}, or choose another output folder.")


def _show(path: Path) -> str:
    """The path on one line, whatever bytes its name holds."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in str(path))
