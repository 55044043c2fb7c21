"""Putting one input's results in place together, and by turns with other runs."""

import errno
import hashlib
import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Self

from pagerush.errors import InputError, OutputError, UsageError
from pagerush.pages.source import fault, input_error
from pagerush.store.pages import FOLDER
from pagerush.store.writing import discard, durable, explain


@contextmanager
def one_at_a_time(out: Path) -> Iterator[None]:
    """Runs that share an output folder wait here for each other. The system frees the lock of one that is killed."""
    from filelock import FileLock  # it would slow a run that has no folder

    with ExitStack() as held:
        # Some network file systems have no locks. If the folder cannot be written, the results will say so.
        with suppress(NotImplementedError, OSError):
            held.enter_context(FileLock(out / FOLDER / "lock"))
        yield


class Staging:
    """Stores every file under a temporary name before any takes its real one, in the order given."""

    def __init__(self, source: str) -> None:
        self._source = source
        self.staged: dict[Path, Path] = {}
        self.failed: dict[str, InputError] = {}  # by format

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        for temporary in self.staged.values():
            discard(temporary)

    @contextmanager
    def apart(self, format: str) -> Iterator[None]:
        """If the document cannot be put in this format, its files are dropped, and the others stay."""
        before = set(self.staged)
        try:
            yield
        except (OutputError, UsageError):
            raise
        except Exception as error:  # the writers' libraries raise almost any kind
            problem = f"--format {format} {fault(error)}"
            self.failed[format] = error if isinstance(error, InputError) else input_error(self._source, problem)
            for path in self.staged.keys() - before:
                discard(self.staged.pop(path))

    @contextmanager
    def file(self, path: Path) -> Iterator[IO[bytes]]:
        # The name is the same in every run, so the next one clears up after a run that was killed.
        temporary = path.with_name(f".pagerush-{hashlib.sha256(os.fsencode(path.name)).hexdigest()[:16]}.tmp")
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            if path.is_dir():
                raise OSError(errno.EISDIR, os.strerror(errno.EISDIR))
            discard(temporary)
            self.staged[path] = temporary
            with durable(temporary) as file:
                yield file
        except OSError as error:
            raise explain(path, error) from error

    def publish(self) -> None:
        for path in list(self.staged):
            try:
                os.replace(self.staged[path], path)
            except OSError as error:
                raise explain(path, error) from error
            del self.staged[path]
