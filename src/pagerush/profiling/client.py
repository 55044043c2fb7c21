"""Sends pages to the server and times the streamed replies.

`http.client` reads no proxy settings, and costs less CPU for each chunk than a larger client would.
"""

import base64
import json
import logging
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException, HTTPResponse
from typing import Any

from pagerush.document import Status, Usage
from pagerush.errors import ModelError
from pagerush.profiling.replies import Reply
from pagerush.profiling.server import HOST, Server
from pagerush.profiling.workload import InputPage

_log = logging.getLogger(__name__)
_SILENCE_SECONDS = 600  # a live server sends a comment every few seconds, however slow the model is


class Client:
    def __init__(self, server: Server) -> None:
        self._server = server
        try:
            with self._request("GET", "/v1/models") as response:
                self._context: int = json.load(response)["data"][0]["max_model_len"]
        except (OSError, HTTPException) as error:
            raise ModelError(self._explain(error)) from None

    def read_all(self, pages: Sequence[InputPage], concurrency: int, max_tokens: int | None) -> list[Reply]:
        """Keeps `concurrency` requests open until the pages run out. The replies are in the pages' order."""
        start = time.perf_counter()
        threads = ThreadPoolExecutor(concurrency, "pagerush-profile")
        try:
            futures = [threads.submit(self.read, page, max_tokens, start) for page in pages]
            for done, future in enumerate(as_completed(futures), 1):
                reply = future.result()
                work = f"{reply.usage.completion_tokens} tokens in {reply.finished - reply.sent:.1f} s"
                _log.info("  [%d/%d] %s: %s, %s", done, len(pages), reply.name, reply.status, work)
            return [future.result() for future in futures]
        finally:
            threads.shutdown(wait=False, cancel_futures=True)  # open requests end when the server is stopped

    def read(self, page: InputPage, max_tokens: int | None, start: float = 0) -> Reply:
        """Whatever goes wrong becomes the reply's `error`."""
        body = _body(page, max_tokens)
        sent, first_token = time.perf_counter() - start, None
        pieces, finish, counts, problem = [], None, None, None
        try:
            with self._request("POST", "/v1/chat/completions", body) as response:
                for event in _events(response):
                    counts = event.get("usage") or counts
                    for choice in event["choices"]:
                        finish = choice["finish_reason"] or finish
                        if text := choice["delta"].get("content"):
                            first_token = first_token or time.perf_counter() - start
                            pieces.append(text)
        except ModelError as error:
            problem = str(error)
        except (OSError, HTTPException, ValueError) as error:
            problem = self._explain(error)
        finished, raw = time.perf_counter() - start, "".join(pieces)
        if problem or not counts:
            return Reply(page.name, "failed", sent, first_token, finished, raw, error=problem or "no usage was sent")
        usage = Usage(counts["prompt_tokens"], counts["completion_tokens"], counts["steps"])
        status = status_of(finish, usage, max_tokens, self._context)
        return Reply(page.name, status, sent, first_token, finished, raw, usage)

    @contextmanager
    def _request(self, method: str, path: str, body: bytes | None = None) -> Iterator[HTTPResponse]:
        if self._server.death():
            raise ConnectionError  # its port may be another program's by now
        headers = {"Authorization": f"Bearer {self._server.key}", "Content-Type": "application/json"}
        with closing(HTTPConnection(HOST, self._server.port, timeout=_SILENCE_SECONDS)) as connection:
            connection.request(method, path, body, headers)
            with connection.getresponse() as response:
                if response.status != 200:
                    raise ModelError(json.load(response)["error"]["message"])
                yield response

    def _explain(self, error: Exception) -> str:
        cause = self._server.death(patience=1)
        return f"the server stopped: {cause}" if cause else f"the connection to the server broke ({error})"


def status_of(finish: str | None, usage: Usage, max_tokens: int | None, context: int) -> Status:
    """The API calls a loop "length" too. A reply that ends so with room to spare has looped."""
    if finish == "stop":
        return "ok"
    room = min(max_tokens or context, context - usage.prompt_tokens)
    return "truncated" if usage.completion_tokens >= room else "looped"


def _body(page: InputPage, max_tokens: int | None) -> bytes:
    image = {"type": "file", "file": {"file_data": base64.b64encode(page.png.read_bytes()).decode()}}
    request = {
        "messages": [{"role": "user", "content": [image]}],
        "prediction": {"type": "content", "content": page.text_layer},
        "max_tokens": max_tokens,
        "stream": True,
        "stream_options": {"include_usage": True},
    }
    return json.dumps(request).encode()


def _events(response: HTTPResponse) -> Iterator[dict[str, Any]]:
    for line in response:
        if line.startswith(b"data: [DONE]"):
            return
        if line.startswith(b"data: "):
            event = json.loads(line.removeprefix(b"data: "))
            if "error" in event:
                raise ModelError(event["error"]["message"])
            yield event
    raise ConnectionError("the reply was cut short")
