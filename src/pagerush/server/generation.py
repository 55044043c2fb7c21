"""One reply in the making. Its pages run side by side, and come out in order."""

import asyncio
from collections.abc import AsyncIterator
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, Self

from pagerush.engine import Completion, Delta, Event, Sequence
from pagerush.server.dispatch import Dispatcher
from pagerush.server.errors import model_failure
from pagerush.server.prompts import Prompts

PAGE_BREAK = "\n\n"
_BATCHES_AHEAD = 4  # how far later pages may run ahead of a slow page, or of a slow reader


@dataclass
class Totals:
    finish: Literal["stop", "length", "looped"] = "stop"
    prompt_tokens: int = 0
    completion_tokens: int = 0
    steps: int = 0


@dataclass
class _Page:
    number: int
    events: asyncio.Queue[Event] = field(default_factory=asyncio.Queue)
    sequence: Sequence | None = None


class Generation:
    """A context manager: leaving it cancels whatever is still queued or running."""

    def __init__(self, prompts: Prompts, dispatcher: Dispatcher) -> None:
        self._prompts = prompts
        self._dispatcher = dispatcher
        self._pages: asyncio.Queue[_Page | Exception] = asyncio.Queue(_BATCHES_AHEAD * dispatcher.capacity)
        self._sequences: set[Sequence] = set()
        self._first_tried = asyncio.Event()
        self._first_error: Exception | None = None
        self.totals = Totals()

    def __enter__(self) -> Self:
        self._feeder = asyncio.create_task(self._feed())
        return self

    def __exit__(self, *exception: object) -> None:
        self._feeder.cancel()
        for sequence in self._sequences:
            sequence.cancel()

    async def check(self, patience: float) -> None:
        """Raises what is wrong with the first page, while a stream can still have an error status.

        If its turn has not come within `patience` seconds, the page is prepared on trial and thrown away.
        """
        try:
            async with asyncio.timeout(patience):
                await self._first_tried.wait()
        except TimeoutError:
            await self._dispatcher.prepare(lambda: self._prompts.request(1) is None, self._prompts.is_slow)
        if self._first_error:
            raise self._first_error

    async def deltas(self) -> AsyncIterator[Delta]:
        """The reply. Once it has ended, `totals` is complete."""
        written = False
        for _ in range(self._prompts.count):
            page = await self._pages.get()
            if isinstance(page, Exception):
                raise page
            if page.sequence is None:
                continue
            gap = PAGE_BREAK if written else ""
            while isinstance(event := await page.events.get(), Delta):
                if event.text:
                    event, gap, written = replace(event, text=gap + event.text), "", True
                yield event
            self._sequences.remove(page.sequence)
            self._add(event, page.number)

    async def _feed(self) -> None:
        """Asks for one slot at a time, so that a long document takes turns with other requests."""
        try:
            for number in range(1, self._prompts.count + 1):
                page = _Page(number)
                page.sequence = await self._dispatcher.submit(
                    partial(self._prompts.request, number), self._prompts.is_slow, page.events.put_nowait
                )
                if page.sequence:
                    self._sequences.add(page.sequence)
                self._first_tried.set()
                await self._pages.put(page)
        except Exception as error:
            if not self._first_tried.is_set():
                self._first_error = error
                self._first_tried.set()
            await self._pages.put(error)

    def _add(self, completion: Completion, number: int) -> None:
        if completion.finish in ("failed", "cancelled"):
            place = f"page {number}: " if self._prompts.count > 1 else ""
            raise model_failure(place + (completion.error or "the engine cancelled the request"))
        totals = self.totals
        totals.prompt_tokens += completion.prompt_tokens
        totals.completion_tokens += len(completion.tokens)
        totals.steps += completion.steps
        if completion.finish != "stop" and totals.finish != "looped":
            totals.finish = "looped" if completion.finish == "looped" else "length"
