"""A response made of server-sent events."""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from starlette.types import Send

from pagerush.server.errors import ascii_json

_HEADERS = [
    (b"content-type", b"text/event-stream; charset=utf-8"),
    (b"cache-control", b"no-cache"),
    (b"x-accel-buffering", b"no"),  # or nginx holds events back
]


class EventStream:
    def __init__(self, send: Send) -> None:
        self._send = send
        self._quiet = False
        self.started = False

    async def start(self) -> None:
        self.started = True
        await self._send({"type": "http.response.start", "status": 200, "headers": _HEADERS})

    async def event(self, content: Any) -> None:
        self._quiet = False
        await self._write(b"data: " + ascii_json(content) + b"\n\n")

    async def end(self) -> None:
        await self._write(b"data: [DONE]\n\n", more=False)

    @contextmanager
    def kept_alive(self, seconds: float) -> Iterator[None]:
        """Sends comments while there are no events, so that clients and proxies do not time out."""

        async def remind() -> None:
            while True:
                self._quiet = True
                await asyncio.sleep(seconds)
                if self._quiet:
                    await self._write(b": keep-alive\n\n")

        task = asyncio.create_task(remind())
        try:
            yield
        finally:
            task.cancel()

    async def _write(self, data: bytes, more: bool = True) -> None:
        await self._send({"type": "http.response.body", "body": data, "more_body": more})
        await asyncio.sleep(0)  # sending never yields, and a backlog would go on to a client that has left
