"""Bounds how many requests work at once, without letting one that is stuck hold up the others."""

import asyncio
import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Self

MOST_LENT = 8  # a slow file keeps its memory and its renderer while others use its place
_STALL_SECONDS = 0.5  # a client that reads at all has taken an event by then, as the system buffers megabytes
_LOOK_SECONDS = 0.1


class Places:
    """Given out in turn. One that has been held for `turn_seconds` counts as slow. Used from the event loop only."""

    def __init__(self, count: int, turn_seconds: float = math.inf) -> None:
        self.count, self._turn_seconds = count, turn_seconds
        self._free = asyncio.Semaphore(count)
        self._waiting = self._lent = 0

    def add(self) -> None:
        self.count += 1
        self._free.release()

    async def take(self, is_slow: Callable[[], bool]) -> "Place":
        """While `is_slow` and others wait, the place is lent to them."""
        await self._acquire()
        return Place(self, is_slow)

    async def _acquire(self) -> None:
        self._waiting += 1
        try:
            await self._free.acquire()
        finally:
            self._waiting -= 1


class Place:
    """A context manager, which releases it."""

    def __init__(self, places: Places, is_slow: Callable[[], bool]) -> None:
        self._places, self._is_slow, self._loop = places, is_slow, asyncio.get_running_loop()
        self._timer = self._loop.call_later(_LOOK_SECONDS, self._look)
        self._since = self._loop.time()
        self._pause: tuple[float, Callable[[], None]] | None = None
        self._is_lent = self.released = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.release()

    def release(self) -> None:
        if not self.released:
            self.released = True
            self._timer.cancel()
            if self._is_lent:
                self._places._lent -= 1
            else:
                self._places._free.release()

    async def regain(self) -> None:
        """Waits its turn again, if it has been lent."""
        if self._is_lent:
            await self._places._acquire()
            self._is_lent, self._since = False, self._loop.time()
            self._places._lent -= 1

    @contextmanager
    def paused(self, stop: Callable[[], None]) -> Iterator[None]:
        """For a wait on the client. If that lasts while others wait, `stop` is called and the place is released."""
        self._pause = self._loop.time() + _STALL_SECONDS, stop
        try:
            yield
        finally:
            self._pause = None

    def _look(self) -> None:
        places = self._places
        self._timer = self._loop.call_later(_LOOK_SECONDS, self._look)
        if not places._waiting:
            return
        has_had_its_turn = self._loop.time() - self._since > places._turn_seconds
        if self._pause and self._loop.time() > self._pause[0]:
            self._pause[1]()
            self.release()
        elif not self._is_lent and places._lent < MOST_LENT and (has_had_its_turn or self._is_slow()):
            self._is_lent = True
            places._lent += 1
            places._free.release()
