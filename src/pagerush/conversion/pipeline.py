"""Keeps the engine fed with pages, rendering the next while it works, and gives results back in order."""

import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from threading import Lock
from typing import Protocol

from pagerush.conversion.options import Options
from pagerush.conversion.reading import Reading, blank_result
from pagerush.conversion.region_reading import RegionReading
from pagerush.document import PageResult, Usage
from pagerush.engine import Engine
from pagerush.errors import InputError
from pagerush.models import Model
from pagerush.pages import Page, Source, is_blank, open_source
from pagerush.regions import Detector

File = str | os.PathLike[str] | bytes

_MAX_HELD_PIXELS = 16_000_000  # at 144 dpi, eight ordinary pages; a poster goes through alone
_MAX_HELD_ITEMS = 256  # results that wait behind a slow page
# Dense pages, at 2,000 tokens each with their images, then fill a context of 32,768.
_MAX_PAGES_TOGETHER, _MAX_PIXELS_TOGETHER = 16, 150_000_000


@dataclass(frozen=True)
class FileStarted:
    name: str
    page_count: int  # of the pages that will follow


@dataclass(frozen=True)
class FileFinished:
    """Every file ends with one of these. One with an error has had no pages."""

    file: File
    error: InputError | None = None


Progress = FileStarted | PageResult | FileFinished
_Reading = Reading | RegionReading
_Item = Progress | _Reading


class Parts(Protocol):
    """What a pipeline needs. None of it is asked for until a page needs it."""

    def load(self) -> Engine: ...
    def family(self) -> type[Model]: ...
    def detector(self) -> Detector: ...


class Pipeline:
    """`lock` guards the engine's steps."""

    def __init__(self, parts: Parts, lock: Lock, options: Options) -> None:
        self._load, self._family, self._detector = parts.load, parts.family, parts.detector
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
                    elif not isinstance(head := self._held[0], _Reading):
                        self._held.popleft()
                        yield head
                    elif all(job.completion for job in head.jobs):
                        self._held.popleft()
                        self._held.extendleft(reversed(head.outcome()))
                    else:
                        if more and not coming and self._has_room():
                            coming = renderer.submit(self._hold_next, items)
                        with self._lock:
                            self._load().step()
        finally:
            for job in (job for page in self._in_flight() for job in page.jobs):
                job.cancel()
            items.close()

    def _hold_next(self, items: Iterator[_Item]) -> bool:
        if (item := next(items, None)) is not None:
            self._held.append(item)
        return item is not None

    def _in_flight(self) -> list[_Reading]:
        return [item for item in list(self._held) if isinstance(item, _Reading)]

    def _has_room(self) -> bool:
        pages = self._in_flight()
        return (
            not any(job.waiting for page in pages for job in page.jobs)
            and len(self._held) < _MAX_HELD_ITEMS
            and (not pages or sum(page.pixels for page in pages) < _MAX_HELD_PIXELS * (self._family().dpi / 144) ** 2)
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
                    mode = self._family().check_mode(self._options.mode) or self._family().modes[0]
                    dpi = self._options.dpi or self._family().dpi
                    # A file whose only page is unreadable is a bad file, and not one with a failed page.
                    only = [_unless_blank(source.page(1, dpi))] if source.page_count == 1 else []
                    yield FileStarted(source.name, len(numbers))
                    items = (only.pop() if only else _read_page(source, n, dpi) for n in numbers)
                    yield from self._start_regions(source, items) if mode == "regions" else self._start(items)
            except InputError as error:
                yield FileFinished(file, error)
            else:
                yield FileFinished(file)

    def _start_regions(self, source: Source, items: Iterable[Page | PageResult]) -> Iterator[_Item]:
        for item in items:
            if isinstance(item, Page):
                detector = self._detector()  # first, as it is the quicker to fail
                yield RegionReading(self._load(), self._options, source.with_words(item), detector)
            else:
                yield item

    def _start(self, items: Iterable[Page | PageResult]) -> Iterator[_Item]:
        most = _MAX_PAGES_TOGETHER if self._options.mode == "multi-page" else 1
        group: list[Page | PageResult] = []
        for item in items:
            if isinstance(item, PageResult) and not group:
                yield item
                continue
            group.append(item)
            del item  # this frame outlives a page's need for its pixels
            sizes = [page.image.width * page.image.height for page in group if isinstance(page, Page)]
            if len(sizes) == most or sum(sizes) > _MAX_PIXELS_TOGETHER:
                reading, group = Reading(self._load(), self._options, group), []
                yield reading
        if group:
            yield Reading(self._load(), self._options, group)


def _read_page(source: Source, number: int, dpi: float) -> Page | PageResult:
    try:
        return _unless_blank(source.page(number, dpi))
    except InputError as error:
        return PageResult(number, 0, 0, "failed", "", [], Usage(), error=str(error))


def _unless_blank(page: Page) -> Page | PageResult:
    return blank_result(page) if is_blank(page.image) else page
