"""Reading PDFs in worker processes, so that one which crashes or hangs pdfium fails alone, and pages use every core.

Each worker opens a file when it is first asked for one of its pages.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from copy import copy
from functools import partial
from typing import IO, Any, TypeVar

from pagerush.errors import InputError
from pagerush.pages.source import CHANGED, DEFAULT_DPI, Page, Source, Stamp, input_error, layer_fault
from pagerush.pdf.survey import Survey
from pagerush.system.workers import Watch, WorkerFailure, pool

T = TypeVar("T")

_MOST_FAILURES = 3  # in one file, after which its other pages are not tried


class IsolatedSource(Source):
    def __init__(
        self, name: str, resources: ExitStack, stream: IO[bytes], opener: Callable[..., Source], watch: Watch
    ) -> None:
        """A worker opens the file with `opener`, which is given its origin and its survey."""
        super().__init__(name, resources, stream)
        self._watch, self._failures, self._pool = watch, 0, pool(os.getpid())
        self._key = resources.enter_context(self._pool.key())
        self._open = partial(_opened, opener, self.origin, self.origin_stamp)
        with self._call("the PDF", _survey) as reply:
            self.survey = survey = reply()
        self.page_count = survey.pages

    def _read(self, number: int, dpi: float) -> Page:
        with self._call(f"page {number}", _page, number, dpi) as reply:
            page: Page = reply()
        return page

    def with_words(self, page: Page) -> Page:
        return self.studied(page.number, page.dpi or DEFAULT_DPI, copy)

    def studied(self, number: int, dpi: float, study: Callable[[Page], T]) -> T | Page:
        """Several threads may be at different pages. `study` runs in the worker, and only its result comes back."""
        self._check(number, dpi)
        with self._call(f"page {number}", _study, number, dpi, study) as reply:
            reply()  # the page has been rendered, so what goes wrong from here on is its text layer's fault
            try:
                found: T = reply()
                return found
            except (WorkerFailure, InputError) as failure:
                cause = str(failure)
        if self._watch.abandoned.is_set():
            raise input_error(self.name, "the run has stopped")
        return self._without_layer(self._read(number, dpi), cause)

    @contextmanager
    def _call(self, subject: str, job: Callable[..., Iterator[Any]], *arguments: object) -> Iterator[Callable[[], Any]]:
        """Has a worker run the job on its own copy of the source. Gives a function that waits for the next reply."""
        if self._failures >= _MOST_FAILURES:
            problem = f"was not tried, as {self._failures} others stopped the renderer; choose it with --pages"
            raise input_error(self.name, f"{subject} {problem}")
        try:
            with self._pool.lease(self._watch, self._key) as worker:
                worker.call(self._key, partial(self._open, self.survey), job, *arguments)
                yield partial(worker.wait, self._watch)
        except WorkerFailure as failure:
            self._failures += 1
            raise input_error(self.name, f"{subject} {failure}") from None
        except OSError as error:
            problem = f"cannot be read, as no renderer could be started ({error})"
            raise input_error(self.name, f"{subject} {problem}; check Python and the limit on processes") from None


# These run in the worker.


def _opened(opener: Callable[..., Source], origin: str | bytes, stamp: Stamp | None, survey: Survey | None) -> Source:
    source = opener(origin, survey=survey)
    if source.survey and source.stamp == stamp:
        return source
    source.close()
    raise input_error(source.name, CHANGED)


def _survey(source: Source) -> Iterator[Survey | None]:
    yield source.survey


def _page(source: Source, number: int, dpi: float) -> Iterator[Page]:
    yield source.page(number, dpi)


def _study(source: Source, number: int, dpi: float, study: Callable[[Page], T]) -> Iterator[T | None]:
    page = source.page(number, dpi)
    yield None
    try:
        yield study(source.with_words(page))
    except Exception as error:
        raise InputError(layer_fault(error)) from error
