"""Keeps the engine fed with pages, rendering the next while it works, and gives results back in order."""

import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from pagerush.conversion.attempt import Submitter, blank_result
from pagerush.conversion.events import Excerpt, File, FileFinished, FileStarted, Progress
from pagerush.conversion.options import Options
from pagerush.conversion.reading import GroupReading, Reader, Reading
from pagerush.conversion.resuming import Store
from pagerush.document import PageResult, Usage
from pagerush.document.store import PageFolder
from pagerush.errors import InputError
from pagerush.models import Model
from pagerush.pages import MAX_IMAGE_PIXELS, Page, Source, Watch, is_blank, open_source
from pagerush.regions import Detector

_MAX_HELD_PIXELS = 16_000_000  # at 144 dpi, eight ordinary pages; a poster goes through alone
_MAX_HELD_ITEMS = 256  # results that wait behind a slow page
# Dense pages, at 2,000 tokens each with their images, then fill a context of 32,768.
PAGES_TOGETHER, _MAX_PIXELS_TOGETHER = 16, 150_000_000
_LIVE_SECONDS = 0.2
_REMINDER_SECONDS = 60

_Reading = Reading | GroupReading


class Parts(Protocol):
    """What a pipeline needs. None of it is asked for until a page needs it."""

    def load(self) -> Submitter: ...
    def family(self) -> type[Model]: ...
    def detector(self) -> Detector: ...
    def step(self) -> None:
        """Lets the engine get on for a moment."""


@dataclass(frozen=True)
class _Running:
    reading: _Reading
    folder: PageFolder | None


_Item = Progress | _Running


class Pipeline:
    """With a store, each page is kept as soon as it is done, even while an earlier one holds up the results."""

    def __init__(
        self,
        parts: Parts,
        options: Options,
        store: Store | None = None,
        live: bool = False,
        max_pixels: int = MAX_IMAGE_PIXELS,
    ) -> None:
        self._parts, self._options, self._store, self._live = parts, options, store, live
        self._watch = Watch(options.render_timeout)
        self._open = partial(open_source, password=options.password, max_pixels=max_pixels, watch=self._watch)
        self._held: list[_Item] = []  # the renderer's thread only appends

    def abandon(self) -> None:
        """Ends any wait for the renderer. Any thread may call it."""
        self._watch.abandoned.set()

    def run(self, files: Iterable[File | Excerpt]) -> Generator[Progress, None, None]:
        items = self._read(files)
        coming: Future[bool] | None = None
        more, reported, heard = True, 0.0, time.monotonic()
        renderer = ThreadPoolExecutor(1, "pagerush-render")
        try:
            while more or self._held:
                if coming and (coming.done() or not self._held):
                    more, coming = coming.result(), None
                elif not self._held:
                    # With nothing to overlap, reading stays on this thread, where Ctrl-C can stop a download.
                    more = self._hold_next(items)
                elif not isinstance(head := self._held[0], _Running):
                    del self._held[0]
                    yield head
                    heard = time.monotonic()
                else:
                    finished = self._finished()
                    # A page's pixels are shown even if it is done before the next report.
                    if self._live and (finished or time.monotonic() - reported > _LIVE_SECONDS):
                        reported = time.monotonic()
                        yield from [each for reading in self._in_flight() for each in reading.so_far()]
                    if time.monotonic() - heard > _REMINDER_SECONDS:
                        heard = time.monotonic()
                        self._remind(head.reading)
                    if finished:
                        self._settle(finished)
                        continue
                    if more and not coming and self._has_room():
                        coming = renderer.submit(self._hold_next, items)
                    self._parts.step()
        except KeyboardInterrupt:
            self._settle(self._finished())
            raise
        finally:
            self.abandon()
            renderer.shutdown()
            for job in (job for reading in self._in_flight() for job in reading.jobs):
                job.cancel()
            items.close()

    def _remind(self, reading: _Reading) -> None:
        """Results come in order, so one slow page would look like a hang."""
        tokens = sum(len(job.tokens) for job in reading.jobs)
        done = sum(isinstance(item, PageResult) for item in list(self._held))
        later = f"; {done} later {'pages are' if done > 1 else 'page is'} done" * bool(done)
        logging.getLogger(__name__).info("  still reading page %d, %d tokens so far%s", reading.number, tokens, later)

    def _finished(self) -> dict[int, _Running]:
        """The readings whose jobs are complete, by their places."""
        running = ((index, item) for index, item in enumerate(list(self._held)) if isinstance(item, _Running))
        return {index: item for index, item in running if all(job.completion for job in item.reading.jobs)}

    def _settle(self, finished: dict[int, _Running]) -> None:
        for index, item in reversed(finished.items()):
            self._held[index : index + 1] = [_kept(each, item.folder) for each in item.reading.outcome()]

    def _hold_next(self, items: Iterator[_Item]) -> bool:
        if (item := next(items, None)) is not None:
            self._held.append(item)
        return item is not None

    def _in_flight(self) -> list[_Reading]:
        return [item.reading for item in list(self._held) if isinstance(item, _Running)]

    def _has_room(self) -> bool:
        readings = self._in_flight()
        most_pixels = _MAX_HELD_PIXELS * (self._parts.family().dpi / 144) ** 2
        return (
            not any(job.waiting for reading in readings for job in reading.jobs)
            and len(self._held) < _MAX_HELD_ITEMS
            and sum(reading.pixels for reading in readings) < most_pixels
        )

    def _read(self, files: Iterable[File | Excerpt]) -> Generator[_Item, None, None]:
        password = self._options.password
        for given in files:
            part = given if isinstance(given, Excerpt) else Excerpt(given)
            try:
                with self._open(part.file, name=part.name) as source:
                    numbers = part.numbers or selected(source, self._options)
                    key = self._store.key(source) if self._store else ""
                    yield from self._read_file(source, numbers, self._store.pages(key) if self._store else None)
                    finished = FileFinished(part.file, None, source.origin, password, key)
            except InputError as error:
                finished = FileFinished(part.file, error)
            yield finished

    def _read_file(self, source: Source, numbers: Sequence[int], folder: PageFolder | None) -> Iterator[_Item]:
        family = self._parts.family()
        mode = family.check_mode(self._options.mode) or family.modes[0]
        dpi = self._options.dpi or family.dpi

        def render(number: int) -> Page | PageResult:
            try:
                page = source.page(number, dpi)
            except InputError as error:
                # A file whose only page is unreadable is a bad file, and not one with a failed page.
                if source.page_count == 1 or self._watch.abandoned.is_set():
                    raise
                return PageResult(number, 0, 0, "failed", "", [], Usage(), error=str(error))
            if is_blank(page.image):
                return blank_result(page)
            page = source.with_words(page)
            if self._watch.abandoned.is_set():  # its words may be missing
                raise InputError(f"{source.name}: the run has stopped")
            return page

        def reader() -> Reader:
            detector = self._parts.detector() if mode == "regions" else None  # first, as it is the quicker to fail
            return Reader(self._parts.load(), self._options, detector)

        only = [render(1)] if source.page_count == 1 and not (folder and folder.finished(1)) else []
        yield FileStarted(source.name, len(numbers))
        # Pages that are read together are each other's context, so a group is the same however much of it is stored.
        size = PAGES_TOGETHER if mode == "multi-page" else 1
        for start in range(0, len(numbers), size):
            group = numbers[start : start + size]
            stored = [page for number in group if folder and (page := folder.finished(number))]
            if len(stored) == len(group):
                yield from stored
            else:
                for item in _readings((only.pop() if only else render(number) for number in group), reader):
                    yield _kept(item, folder)


def selected(source: Source, options: Options) -> Sequence[int]:
    if numbers := options.selection().numbers(source.page_count):
        return numbers
    problem = f"its last page is {source.page_count}, so --pages {options.pages} selects none"
    raise InputError(f"{source.name}: {problem}; choose pages that it has")


def _kept(item: PageResult | _Reading, folder: PageFolder | None) -> PageResult | _Running:
    if not isinstance(item, PageResult):
        return _Running(item, folder)
    if folder:
        folder.put(item)
    return item


def _readings(items: Iterable[Page | PageResult], reader: Callable[[], Reader]) -> Iterator[PageResult | _Reading]:
    """As few as the pages' pixels allow."""
    group: list[Page | PageResult] = []
    for item in items:
        group.append(item)
        if sum(page.image.width * page.image.height for page in group if isinstance(page, Page)) > _MAX_PIXELS_TOGETHER:
            yield from _together(group, reader)
            group = []
    yield from _together(group, reader)


def _together(group: Sequence[Page | PageResult], reader: Callable[[], Reader]) -> Iterator[PageResult | _Reading]:
    if sum(isinstance(item, Page) for item in group) > 1:
        yield GroupReading(reader(), group)
    else:
        yield from (Reading(reader(), item) if isinstance(item, Page) else item for item in group)
