"""Whole documents, converted by the same pipeline as `pagerush convert`, on the server's engine."""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, closing, suppress
from dataclasses import replace
from functools import cache, partial
from typing import TypeVar

from pagerush.conversion.events import Excerpt, FileFinished, FileStarted, Progress
from pagerush.conversion.pipeline import Pipeline
from pagerush.engine import Completion, Event, Request, Sequence
from pagerush.engine.worker import Worker
from pagerush.errors import InputError
from pagerush.models import Model
from pagerush.options import Options
from pagerush.regions import DEFAULT_DETECTOR, Detector, DocLayout
from pagerush.results import PageResult
from pagerush.server.config import ServerConfig
from pagerush.server.loading import EngineLoader
from pagerush.server.metrics import Metrics

T = TypeVar("T")

_PAUSE_SECONDS = 0.02


class _Abandoned(Exception):
    pass


class _NeedsModel(Exception):
    pass


class _Submitter:
    def __init__(self, worker: Worker, listener: Callable[[Event], None]) -> None:
        self.model, self._worker, self._listener = worker.engine.model, worker, listener

    def submit(self, request: Request) -> Sequence:
        return self._worker.submit(request, self._listener)


class _Parts:
    """One pipeline's way to the engine, which has a thread of its own. Without a worker, it has no such way."""

    def __init__(
        self, family: type[Model], metrics: Metrics, detector: Callable[[], Detector], worker: Worker | None
    ) -> None:
        self._family, self._metrics, self._detector, self._worker = family, metrics, detector, worker
        self._completed = threading.Event()
        self.abandoned = threading.Event()

    def load(self) -> "_Submitter":
        if self._worker is None:
            raise _NeedsModel
        return _Submitter(self._worker, self._listen)

    def family(self) -> type[Model]:
        return self._family

    def detector(self) -> Detector:
        return self._detector()

    def step(self) -> None:
        if self.abandoned.is_set():
            raise _Abandoned
        if self._completed.wait(_PAUSE_SECONDS):
            self._completed.clear()

    def _listen(self, event: Event) -> None:
        if isinstance(event, Completion):
            self._metrics.count(event)
            self._completed.set()


class Documents:
    """As many are open at once as the batch has places, and as many again that have not needed the model.

    The others wait, still compressed. So a document is closed at its first page that needs the model, and is taken up
    from there in the other line. It holds no pixels while the model loads, and no text layer waits behind a scan.
    """

    def __init__(self, loader: EngineLoader, metrics: Metrics, config: ServerConfig) -> None:
        self._loader, self._config = loader, config
        detector = cache(partial(DocLayout, os.fspath(config.layout or DEFAULT_DETECTOR), config.threads))
        self._parts = partial(_Parts, loader.family, metrics, detector)
        self._layer_places = asyncio.Semaphore(loader.batch_size)
        self._model_places = loader.places()

    async def convert(
        self, file: Excerpt, options: Options, present: Callable[[Progress], T], live: bool = False
    ) -> AsyncGenerator[T, None]:
        """Yields what `present` makes of each event, which it does off the event loop. Closing it stops the rest."""
        started, last_page = False, 0
        if options.read != "model":
            with suppress(_NeedsModel):
                async with self._layer_places, aclosing(self._run(file, options, present, live, None)) as results:
                    async for event, result in results:
                        started |= isinstance(event, FileStarted)
                        last_page = event.number if isinstance(event, PageResult) else last_page
                        yield result
                return
        worker, rest = await self._loader.load(), _after(options, last_page)
        async with self._model_places, aclosing(self._run(file, rest, present, live, worker)) as results:
            async for event, result in results:
                if not (started and isinstance(event, FileStarted)):
                    yield result

    async def _run(
        self, file: Excerpt, options: Options, present: Callable[[Progress], T], live: bool, worker: Worker | None
    ) -> AsyncGenerator[tuple[Progress, T], None]:
        config, parts, loop = self._config, self._parts(worker), asyncio.get_running_loop()
        pipeline = Pipeline(parts, options, live=live, max_pixels=config.limits.max_pixels, threads=config.threads)
        results = _presented(pipeline.run([file]), present, config.limits.max_pages)
        thread = ThreadPoolExecutor(1, "pagerush-document")
        try:
            while result := await loop.run_in_executor(thread, next, results, None):
                yield result
        finally:
            parts.abandoned.set()
            pipeline.abandon()
            thread.submit(results.close)
            thread.shutdown(wait=False)


def _after(options: Options, number: int) -> Options:
    """For those of its pages that come after this one, or all of them after 0."""
    ranges = [(max(first, number + 1), last) for first, last in options.selection().ranges]
    pages = ",".join(f"{first}-{last or ''}" for first, last in ranges if last is None or first <= last)
    return replace(options, pages=pages) if number else options


def _presented(
    events: Generator[Progress, None, None], present: Callable[[Progress], T], max_pages: int
) -> Generator[tuple[Progress, T], None, None]:
    with closing(events):
        for event in events:
            if isinstance(event, FileFinished) and event.error:
                raise event.error
            if isinstance(event, FileStarted) and event.page_count > max_pages:
                problem = f"it has {event.page_count} pages and the limit is {max_pages}"
                raise InputError(f"{event.name}: {problem}; choose fewer, or raise --max-pages")
            yield event, present(event)


def outcome(pages: Iterable[PageResult]) -> str:
    """As the metrics count it."""
    statuses = {page.status for page in pages}
    names = {"failed": "failed", "looped": "looped", "truncated": "length"}
    return next((name for status, name in names.items() if status in statuses), "stop")
