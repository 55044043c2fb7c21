"""One exchange on /chat/completions, from the request's first byte to the reply's last."""

import asyncio
import time
from collections.abc import AsyncIterator, Coroutine
from functools import partial
from typing import Any

from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.types import Receive, Scope, Send

from pagerush.engine import Delta
from pagerush.server.admission import Reserve
from pagerush.server.body import parse_body, read_body
from pagerush.server.conversation import Conversation, read_conversation
from pagerush.server.errors import ApiError, AsciiJSONResponse, as_api_error
from pagerush.server.events import EventStream
from pagerush.server.generation import Generation
from pagerush.server.prompts import Prompts
from pagerush.server.replies import Reply
from pagerush.server.service import Service


class ChatExchange(Response):
    """A response that reads its own request, so that one scope owns the place in the queue, streamed or not."""

    def __init__(self, service: Service) -> None:
        super().__init__()
        self._service = service
        self._arrived = time.perf_counter()
        self._received = asyncio.Event()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        self._request, self._send, self._stream = Request(scope, receive), send, EventStream(send)
        try:
            outcome = await self._unless_interrupted(self._answer())
        except ClientDisconnect:
            outcome = "cancelled"
        except Exception as cause:
            error = as_api_error(cause)
            outcome = "failed" if error.status >= 500 else "busy" if error.status == 429 else "invalid"
            await self._report(error)
        self._service.metrics.requests.labels(outcome).inc()

    async def _unless_interrupted(self, work: Coroutine[Any, Any, str]) -> str:
        answer = asyncio.create_task(work)
        gone = asyncio.create_task(self._disconnection())
        late = asyncio.create_task(self._service.out_of_time.wait())
        try:
            done, _ = await asyncio.wait([answer, gone, late], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for task in (answer, gone, late):
                task.cancel()
        await asyncio.wait([answer])
        if not answer.cancelled():
            return answer.result()
        if gone in done:
            raise ClientDisconnect
        raise ApiError(503, "shutting_down", "the server is stopping; send the request again later")

    async def _disconnection(self) -> None:
        await self._received.wait()
        while (await self._request.receive())["type"] != "http.disconnect":
            pass

    async def _answer(self) -> str:
        service = self._service
        service.dispatcher.check_alive()
        length = self._request.headers.get("content-length", "")
        service.admission.check_size(int(length) if length.isdecimal() else 0)
        with service.admission.admit() as reserve:
            conversation = await self._read(reserve)
            reply = Reply(
                service.config.model_name, service.model.tokenizer, conversation.template.logprobs is not None
            )
            prompts = await service.dispatcher.off_loop(
                partial(Prompts, conversation, service.model, service.config.limits)
            )
            with Generation(prompts, service.dispatcher) as generation:
                if conversation.stream:
                    await self._send_stream(generation, reply, conversation.stream_usage)
                else:
                    deltas = [delta async for delta in self._timed(generation)]
                    await self._respond(AsciiJSONResponse(reply.whole(deltas, generation.totals)))
        return generation.totals.finish

    async def _read(self, reserve: Reserve) -> Conversation:
        config = self._service.config
        body = parse_body(await read_body(self._request.receive, reserve, config.upload_pause_seconds))
        self._received.set()
        return await read_conversation(body, self._service.model, config, reserve)

    async def _send_stream(self, generation: Generation, reply: Reply, with_usage: bool) -> None:
        stream, interval = self._stream, self._service.config.keep_alive_seconds
        await generation.check(patience=interval)
        await stream.start()
        await stream.event(reply.opening_chunk())
        with stream.kept_alive(interval):
            async for delta in self._timed(generation):
                await stream.event(reply.chunk(delta))
        await stream.event(reply.closing_chunk(generation.totals))
        if with_usage:
            await stream.event(reply.usage_chunk(generation.totals))
        await stream.end()

    async def _timed(self, generation: Generation) -> AsyncIterator[Delta]:
        first = True
        async for delta in generation.deltas():
            if first:
                self._service.metrics.first_token.observe(time.perf_counter() - self._arrived)
            first = False
            yield delta

    async def _report(self, error: ApiError) -> None:
        if self._stream.started:
            await self._stream.event(error.body())
            await self._stream.end()
        else:
            await self._respond(error.response())

    async def _respond(self, response: Response) -> None:
        await response(self._request.scope, self._request.receive, self._send)
