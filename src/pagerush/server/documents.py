"""Whole documents, converted by the same pipeline as `pagerush convert`, on the server's engine."""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Callable, Generator, Iterable
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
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
from pagerush.server.metrics import Metrics

T = TypeVar("T")

_PAUSE_SECONDS = 0.02


class _Abandoned(Exception):
    pass


class _Parts:
    """One pipeline's way to the engine, which has a thread of its own."""

    def __init__(self, worker: Worker, metrics: Metrics, detector: Callable[[], Detector]) -> None:
        self.model, self._detector = worker.engine.model, detector
        self._worker, self._metrics = worker, metrics
        self._completed = threading.Event()
        self.abandoned = threading.Event()

    def load(self) -> "_Parts":
        return self

    def family(self) -> type[Model]:
        return type(self.model)

    def detector(self) -> Detector:
        return self._detector()

    def submit(self, request: Request) -> Sequence:
        return self._worker.submit(request, self._listen)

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
    """As many are open at once as the batch has places. The others wait, still compressed."""

    def __init__(self, worker: Worker, metrics: Metrics, config: ServerConfig) -> None:
        self._config = config
        self._parts = partial(
            _Parts, worker, metrics, cache(partial(DocLayout, os.fspath(config.layout or DEFAULT_DETECTOR)))
        )
        self._places = asyncio.Semaphore(worker.engine.max_batch_size)

    async def convert(
        self, file: Excerpt, options: Options, present: Callable[[Progress], T], live: bool = False
    ) -> AsyncGenerator[T, None]:
        """Yields what `present` makes of each event, which it does off the event loop. Closing it stops the rest."""
        config, parts, loop = self._config, self._parts(), asyncio.get_running_loop()
        pipeline = Pipeline(parts, options, live=live, max_pixels=config.limits.max_pixels)
        results = _presented(pipeline.run([file]), present, config.limits.max_pages)
        async with self._places:
            thread = ThreadPoolExecutor(1, "pagerush-document")
            try:
                while result := await loop.run_in_executor(thread, next, results, None):
                    yield result[0]
            finally:
                parts.abandoned.set()
                pipeline.abandon()
                thread.submit(results.close)
                thread.shutdown(wait=False)


def _presented(
    events: Generator[Progress, None, None], present: Callable[[Progress], T], max_pages: int
) -> Generator[tuple[T], None, None]:
    with closing(events):
        for event in events:
            if isinstance(event, FileFinished) and event.error:
                raise event.error
            if isinstance(event, FileStarted) and event.page_count > max_pages:
                problem = f"it has {event.page_count} pages and the limit is {max_pages}"
                raise InputError(f"{event.name}: {problem}; choose fewer, or raise --max-pages")
            yield (present(event),)


def outcome(pages: Iterable[PageResult]) -> str:
    """As the metrics count it."""
    statuses = {page.status for page in pages}
    names = {"failed": "failed", "looped": "looped", "truncated": "length"}
    return next((name for status, name in names.items() if status in statuses), "stop")
