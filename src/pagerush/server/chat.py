"""One exchange on /chat/completions."""

import time
from collections.abc import AsyncIterator

from pagerush.engine import Delta
from pagerush.server.admission import Reserve
from pagerush.server.body import parse_body
from pagerush.server.conversation import Conversation, read_conversation
from pagerush.server.errors import AsciiJSONResponse
from pagerush.server.exchange import Exchange
from pagerush.server.generation import Generation
from pagerush.server.prompts import Prompts
from pagerush.server.replies import Reply
from pagerush.server.schema import ChatRequest
from pagerush.server.service import Service


class ChatExchange(Exchange):
    file_param = "messages"

    def __init__(self, service: Service) -> None:
        super().__init__(service)
        self._arrived = time.perf_counter()

    async def _answer(self, reserve: Reserve) -> str:
        service, config = self._service, self._service.config
        body = parse_body(await self._body(reserve), ChatRequest)
        await service.loader.load()
        conversation = await read_conversation(body, service.model, config, reserve)
        del body  # it holds the files a second time, as base64
        reply = Reply(config.model_name, service.model.tokenizer, conversation.template.logprobs is not None)
        prompts = Prompts(conversation, service.model, config.limits)
        try:
            await service.dispatcher.prepare(prompts.open, prompts.is_slow)
            return await self._generate(prompts, conversation, reply)
        finally:
            prompts.abandon()
            service.dispatcher.off_loop(prompts.close)

    async def _generate(self, prompts: Prompts, conversation: Conversation, reply: Reply) -> str:
        with Generation(prompts, self._service.dispatcher) as generation:
            if conversation.stream:
                await self._send_stream(generation, reply, conversation.stream_usage)
            else:
                deltas = [delta async for delta in self._timed(generation)]
                await self._respond(AsciiJSONResponse(reply.whole(deltas, generation.totals)))
        return generation.totals.finish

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
