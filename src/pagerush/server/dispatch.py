"""The bridge from the event loop to the engine's thread. Only a few requests are ever held as pixels."""

import asyncio
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from pagerush.engine import Completion, Event, Request, Sequence
from pagerush.engine.worker import Worker
from pagerush.server.errors import ApiError
from pagerush.server.loading import EngineLoader
from pagerush.server.metrics import Metrics
from pagerush.server.places import MOST_LENT, Places

T = TypeVar("T")

_READY_AHEAD = 2  # prepared requests beyond the batch, so that the engine never waits for an image to be decoded
_PREPARING_THREADS = 2


class Dispatcher:
    def __init__(self, loader: EngineLoader, metrics: Metrics) -> None:
        self._loader = loader
        self._metrics = metrics
        self._slots = loader.places(_READY_AHEAD)
        self._preparing = Places(_PREPARING_THREADS)
        self._threads = ThreadPoolExecutor(_PREPARING_THREADS + MOST_LENT, "pagerush-prepare")
        self._on_the_way = 0

    @property
    def capacity(self) -> int:
        return self._loader.batch_size + _READY_AHEAD

    @property
    def worker(self) -> Worker:
        if self._loader.worker is None:
            raise RuntimeError("the model has not been loaded")
        return self._loader.worker

    @property
    def waiting(self) -> int:
        return self._on_the_way + (engine.waiting if (engine := self._loader.engine) else 0)

    def check_alive(self) -> None:
        if self._loader.worker and not self.worker.alive:
            raise ApiError(503, "engine_stopped", "the engine has stopped; restart the server")

    def close(self) -> None:
        self._loader.stop()
        self._threads.shutdown(wait=False, cancel_futures=True)

    def off_loop(self, work: Callable[[], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(self._threads, work)

    async def prepare(self, work: Callable[[], T], is_slow: Callable[[], bool]) -> T:
        """For work that holds pixels, of which little is done at once."""
        with await self._preparing.take(is_slow):
            return await self.off_loop(work)

    async def submit(
        self, prepare: Callable[[], Request | None], is_slow: Callable[[], bool], listener: Callable[[Event], None]
    ) -> Sequence | None:
        """Waits its turn, and then prepares and submits the request, if there is one.

        `listener` is called on the event loop. The slot is freed when the engine is done, however slowly the
        client reads.
        """
        loop = asyncio.get_running_loop()

        def relay(event: Event) -> None:
            with suppress(RuntimeError):  # the loop has closed
                loop.call_soon_threadsafe(deliver, event)

        def deliver(event: Event) -> None:
            if isinstance(event, Completion):
                slot.release()
                self._metrics.count(event)
            listener(event)

        sequence = None
        self._on_the_way += 1
        try:
            slot = await self._slots.take(lambda: sequence is None and is_slow())
            try:
                if request := await self.prepare(prepare, is_slow):
                    await slot.regain()
                    sequence = self.worker.submit(request, relay)
            finally:
                if sequence is None:
                    slot.release()
        finally:
            self._on_the_way -= 1
        return sequence
