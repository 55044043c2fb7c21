"""Reading PDFs in other processes, so that one which crashes or hangs pdfium fails alone, and pages use every core.

Each child opens a file when it is first asked for one of its pages.
"""

import os
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from itertools import count
from typing import IO, Any, TypeVar

from pagerush.errors import InputError
from pagerush.pages.children import Opening, RendererFailure, Watch, pool
from pagerush.pages.source import DEFAULT_DPI, Page, Source, input_error
from pagerush.pdf.survey import Survey

T = TypeVar("T")

_MOST_FAILURES = 3  # in one file, after which its other pages are not tried


def start_renderer(*modules: str) -> None:
    """Lets a child load, with these modules, while this process does, instead of when the first PDF is opened."""

    def start() -> None:
        with suppress(OSError, RendererFailure), pool(os.getpid()).lease(Watch()) as child:  # opening a PDF says why
            child.send("import", *modules)

    threading.Thread(target=start, name="pagerush-renderer-start", daemon=True).start()


class IsolatedSource(Source):
    _keys = count()

    def __init__(
        self, name: str, resources: ExitStack, stream: IO[bytes], password: str | None, max_pixels: int, watch: Watch
    ) -> None:
        super().__init__(name, resources, stream)
        self._key, self._watch, self._failures = next(self._keys), watch, 0
        self._opening = Opening(self.origin, self.origin_stamp, name, password, max_pixels, survey=None)
        self._pool = pool(os.getpid())
        self._pool.documents.add(self._key)
        resources.callback(self._pool.close, self._key)
        with self._child("the PDF") as call:
            survey: Survey = call("survey")
        self.survey, self.page_count = survey, survey.pages
        self._opening = self._opening._replace(survey=survey)

    def _read(self, number: int, dpi: float) -> Page:
        with self._child(f"page {number}") as call:
            page: Page = call("page", number, dpi)
        return page

    def with_words(self, page: Page) -> Page:
        return page if self._closed else self.studied(page.number, page.dpi or DEFAULT_DPI)[0]

    def studied(self, number: int, dpi: float, study: Callable[[Page], T] | None = None) -> tuple[Page, T | None]:
        """Several threads may be at different pages. `study` runs in the child, so it must be picklable."""
        self._check(number, dpi)
        with self._child(f"page {number}") as call:
            page: Page = call("page", number, dpi)
            try:
                contents, found = call("study", study)
                return replace(page, **contents), found
            except (RendererFailure, InputError) as failure:
                cause = str(failure)
        return page if self._watch.abandoned.is_set() else self._without_layer(page, cause), None

    @contextmanager
    def _child(self, subject: str) -> Iterator[Callable[..., Any]]:
        """A function that calls one and the same child."""
        if self._failures >= _MOST_FAILURES:
            problem = f"was not tried, as {self._failures} others stopped the renderer; choose it with --pages"
            raise input_error(self.name, f"{subject} {problem}")

        def call(method: str, *arguments: object) -> Any:
            child.send(method, self._key, None if self._key in child.documents else self._opening, *arguments)
            child.documents.add(self._key)
            if isinstance(reply := child.wait(self._watch), InputError):
                raise reply
            return reply

        try:
            with self._pool.lease(self._watch) as child:
                yield call
        except RendererFailure as failure:
            self._failures += 1
            raise input_error(self.name, f"{subject} {failure}") from None
        except OSError as error:
            problem = f"cannot be read, as no renderer could be started ({error})"
            raise input_error(self.name, f"{subject} {problem}; check Python and the limit on processes") from None
