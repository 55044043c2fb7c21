"""Keeps the engine fed with pages, rendering the next while it works, and gives results back in order."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from threading import Lock

from PIL.Image import Image

from pagerush.conversion.options import Options
from pagerush.document import PageResult, Status, Usage, crop_figures
from pagerush.engine import Completion, Engine, Job
from pagerush.errors import InputError
from pagerush.models import Model
from pagerush.pages import Page, Source, is_blank, open_source

File = str | os.PathLike[str] | bytes

_MAX_HELD_PIXELS = 16_000_000  # eight ordinary pages; a poster goes through alone
_MAX_HELD_ITEMS = 256  # results that wait behind a slow page


@dataclass(frozen=True)
class FileStarted:
    name: str
    page_count: int  # of the pages that will follow


@dataclass(frozen=True)
class FileFinished:
    """Every file ends with one of these. One with an error has had no pages."""

    file: File
    error: InputError | None = None


@dataclass(frozen=True)
class _PageInFlight:
    result: PageResult  # all that is known before the model has read the page
    job: Job
    image: Image | None  # kept for its figures


Progress = FileStarted | PageResult | FileFinished
_Item = Progress | _PageInFlight


class Pipeline:
    """`load` gives the engine, and is not called until a page needs it. `lock` guards the engine's steps."""

    def __init__(self, load: Callable[[], Engine], lock: Lock, options: Options) -> None:
        self._load = load
        self._lock = lock
        self._options = options
        self._held: deque[_Item] = deque()

    def run(self, files: Iterable[File]) -> Iterator[Progress]:
        items = self._read(files)
        coming: Future[bool] | None = None
        more = True
        try:
            with ThreadPoolExecutor(1, "pagerush-render") as renderer:
                while more or self._held:
                    if coming and (coming.done() or not self._held):
                        more, coming = coming.result(), None
                    elif not self._held:
                        # With nothing to overlap, reading stays on this thread, where Ctrl-C can stop a download.
                        more = self._hold_next(items)
                    elif not isinstance(head := self._held[0], _PageInFlight):
                        self._held.popleft()
                        yield head
                    elif head.job.completion:
                        self._held.popleft()
                        yield _finished(head, head.job.completion, self._load().model)
                    else:
                        if more and not coming and self._has_room():
                            coming = renderer.submit(self._hold_next, items)
                        with self._lock:
                            self._load().step()
        finally:
            for page in self._in_flight():
                page.job.cancel()
            items.close()

    def _hold_next(self, items: Iterator[_Item]) -> bool:
        if (item := next(items, None)) is not None:
            self._held.append(item)
        return item is not None

    def _in_flight(self) -> list[_PageInFlight]:
        return [item for item in self._held if isinstance(item, _PageInFlight)]

    def _has_room(self) -> bool:
        pages = self._in_flight()
        return (
            not any(page.job.waiting for page in pages)
            and len(self._held) < _MAX_HELD_ITEMS
            and sum(page.image.width * page.image.height for page in pages if page.image) < _MAX_HELD_PIXELS
        )

    def _read(self, files: Iterable[File]) -> Generator[_Item, None, None]:
        for file in files:
            try:
                with open_source(file, password=self._options.password) as source:
                    numbers = self._options.selection().numbers(source.page_count)
                    if not numbers:
                        raise InputError(
                            f"{source.name}: its last page is {source.page_count}, so --pages "
                            f"{self._options.pages} selects none; choose pages that it has"
                        )
                    # A file whose only page is unreadable is a bad file, and not one with a failed page.
                    only = [source.page(1, self._options.dpi)] if source.page_count == 1 else []
                    yield FileStarted(source.name, len(numbers))
                    for number in numbers:
                        yield self._start(only.pop()) if only else self._read_and_start(source, number)
            except InputError as error:
                yield FileFinished(file, error)
            else:
                yield FileFinished(file)

    def _read_and_start(self, source: Source, number: int) -> PageResult | _PageInFlight:
        try:
            return self._start(source.page(number, self._options.dpi))
        except InputError as error:
            return PageResult(number, 0, 0, "failed", "", [], Usage(), error=str(error))

    def _start(self, page: Page) -> PageResult | _PageInFlight:
        result = PageResult(page.number, *page.image.size, "blank", "", [], Usage(), dpi=page.dpi)
        if is_blank(page.image):
            return result
        engine = self._load()
        job = engine.submit(self._options.request(engine.model, page))
        return _PageInFlight(result, job, page.image if self._options.figures else None)


_STATUSES: dict[str, Status] = {"stop": "ok", "length": "truncated", "looped": "looped"}


def _finished(page: _PageInFlight, completion: Completion, model: Model) -> PageResult:
    blocks = model.parse(completion.text, page.result.width, page.result.height)
    return replace(
        page.result,
        status=_STATUSES.get(completion.finish, "failed"),
        raw=completion.text,
        blocks=blocks,
        usage=Usage(completion.prompt_tokens, len(completion.tokens), completion.steps, round(completion.seconds, 3)),
        error=completion.error,
        figures=crop_figures(page.image, blocks) if page.image else {},
        loops_recovered=completion.loops_recovered,
    )
