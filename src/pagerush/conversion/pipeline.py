"""Keeps the engine fed with pages, rendering the next while it works, and gives results back in order."""

import logging
import time
from collections.abc import Generator, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol

from pagerush.conversion.driver import Group, Reading, Submitter
from pagerush.conversion.events import Excerpt, File, FileFinished, FileStarted, Progress
from pagerush.conversion.reading import read_page
from pagerush.conversion.rendering import Rendering
from pagerush.document import Usage
from pagerush.errors import InputError
from pagerush.models import Model
from pagerush.options import Options
from pagerush.pages import MAX_IMAGE_PIXELS, Source
from pagerush.regions import Detector
from pagerush.results import PageResult
from pagerush.store.keys import Store
from pagerush.store.pages import PageFolder, Record

_MAX_HELD_PIXELS = 16_000_000  # at 144 dpi, eight ordinary pages; a poster goes through alone
_MAX_HELD_ITEMS = 256  # results that wait behind a slow page
# Dense pages, at 2,000 tokens each with their images, then fill a context of 32,768.
PAGES_TOGETHER, _MAX_PIXELS_TOGETHER = 16, 150_000_000
_LIVE_SECONDS = 0.2
_REMINDER_SECONDS = 60


class Parts(Protocol):
    """What a pipeline needs. None of it is asked for until a page needs it."""

    def load(self) -> Submitter: ...
    def family(self) -> type[Model]: ...
    def detector(self) -> Detector: ...
    def step(self) -> None:
        """Lets the engine get on for a moment."""


_Item = Progress | Group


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
        self._rendering = Rendering(options, max_pixels)
        self._held: list[_Item] = []  # the renderer's thread only appends

    def abandon(self) -> None:
        """Ends any wait for the renderer. Any thread may call it."""
        self._rendering.abandoned.set()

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
                elif not isinstance(head := self._held[0], Group):
                    del self._held[0]
                    yield head
                    heard = time.monotonic()
                else:
                    finished = self._answered()
                    # A page's pixels are shown even if it is done before the next report.
                    if self._live and (finished or time.monotonic() - reported > _LIVE_SECONDS):
                        reported = time.monotonic()
                        yield from [each.so_far() for group in self._in_flight() for each in group.readings]
                    if time.monotonic() - heard > _REMINDER_SECONDS:
                        heard = time.monotonic()
                        self._remind(head)
                    if finished:
                        self._settle(finished)
                        continue
                    if more and not coming and self._has_room():
                        coming = renderer.submit(self._hold_next, items)
                    self._parts.step()
        except KeyboardInterrupt:
            self._settle(self._answered())
            raise
        finally:
            self.abandon()
            renderer.shutdown()
            for job in (job for group in self._in_flight() for job in group.jobs):
                job.cancel()
            items.close()

    def _remind(self, group: Group) -> None:
        """Results come in order, so one slow page would look like a hang."""
        number, tokens = group.readings[0].page.number, sum(len(job.tokens) for job in group.jobs)
        done = sum(isinstance(item, PageResult) for item in list(self._held))
        later = f"; {done} later {'pages are' if done > 1 else 'page is'} done" * bool(done)
        logging.getLogger(__name__).info("  still reading page %d, %d tokens so far%s", number, tokens, later)

    def _answered(self) -> dict[int, Group]:
        """The groups that can go on, by their places."""
        return {index: item for index, item in enumerate(list(self._held)) if isinstance(item, Group) and item.answered}

    def _settle(self, answered: dict[int, Group]) -> None:
        for index, group in reversed(answered.items()):
            self._held[index : index + 1] = group.advance(self._parts.load, self._options)

    def _hold_next(self, items: Iterator[_Item]) -> bool:
        if (item := next(items, None)) is not None:
            self._held.append(item)
        return item is not None

    def _in_flight(self) -> list[Group]:
        return [item for item in list(self._held) if isinstance(item, Group)]

    def _has_room(self) -> bool:
        groups = self._in_flight()
        most_pixels = _MAX_HELD_PIXELS * (self._parts.family().dpi / 144) ** 2
        return (
            not any(job.waiting for group in groups for job in group.jobs)
            and len(self._held) < _MAX_HELD_ITEMS
            and sum(group.pixels for group in groups) < most_pixels
        )

    def _read(self, files: Iterable[File | Excerpt]) -> Generator[_Item, None, None]:
        password = self._options.password
        for given in files:
            part = given if isinstance(given, Excerpt) else Excerpt(given)
            try:
                with self._rendering.open(part.file, part.name) as source:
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

        detector = self._parts.detector if mode == "regions" else None

        def begin(number: int, record: Record | None) -> Reading | PageResult:
            try:
                page = self._rendering.page(source, number, dpi)
            except InputError as error:
                # A file whose only page is unreadable is a bad file, and not one with a failed page.
                if source.page_count == 1 or self._rendering.abandoned.is_set():
                    raise
                return PageResult(number, 0, 0, "failed", "", [], Usage(), error=str(error))
            return Reading(page, read_page(page, self._options, detector), family, record.completions if record else {})

        started = FileStarted(source.name, len(numbers))
        yield from [started] * (source.page_count > 1)
        # Pages that are read together are each other's context, so a group is the same however much of it is stored.
        size = PAGES_TOGETHER if mode == "multi-page" else 1
        for start in range(0, len(numbers), size):
            together = numbers[start : start + size]
            records = {number: record for number in together if folder and (record := folder.record(number))}
            records = records if len(records) == len(together) else {}
            done = records and all(record.final for record in records.values())
            group = Group(None if done else folder)
            for number in together:
                group.pages.append(records[number].page if done else begin(number, records.get(number)))
                yield from [started] * (source.page_count == 1)  # once that page has proved readable
                if group.pixels > _MAX_PIXELS_TOGETHER or number == together[-1]:
                    yield from group.start(self._parts.load, self._options)
                    group = Group(folder)


def selected(source: Source, options: Options) -> Sequence[int]:
    if numbers := options.selection().numbers(source.page_count):
        return numbers
    problem = f"its last page is {source.page_count}, so --pages {options.pages} selects none"
    raise InputError(f"{source.name}: {problem}; choose pages that it has")
