"""A reply in OpenAI's shapes: whole, or as the chunks of a stream."""

import time
import uuid
from collections.abc import Sequence
from typing import Any

from pagerush.checkpoints import Tokenizer
from pagerush.engine import Delta
from pagerush.server.generation import Totals

Json = dict[str, Any]
_LEAST_LOGPROB = -9999.0  # OpenAI's stand-in for minus infinity, which JSON lacks


class Reply:
    def __init__(self, model_name: str, tokenizer: Tokenizer, logprobs: bool) -> None:
        self._head = {"id": f"chatcmpl-{uuid.uuid4().hex}", "created": int(time.time()), "model": model_name}
        self._tokenizer = tokenizer
        self._with_logprobs = logprobs

    def whole(self, deltas: Sequence[Delta], totals: Totals) -> Json:
        choice = {
            "index": 0,
            "message": {"role": "assistant", "content": "".join(delta.text for delta in deltas)},
            "logprobs": self._logprobs(deltas),
            "finish_reason": _finish_reason(totals),
        }
        return {**self._head, "object": "chat.completion", "choices": [choice], "usage": _usage(totals)}

    def opening_chunk(self) -> Json:
        return self._chunk({"role": "assistant", "content": ""})

    def chunk(self, delta: Delta) -> Json:
        return self._chunk({"content": delta.text}, self._logprobs([delta]))

    def closing_chunk(self, totals: Totals) -> Json:
        return self._chunk({}, finish_reason=_finish_reason(totals))

    def usage_chunk(self, totals: Totals) -> Json:
        return self._chunk({}) | {"choices": [], "usage": _usage(totals)}

    def _chunk(self, delta: Json, logprobs: Json | None = None, finish_reason: str | None = None) -> Json:
        choice = {"index": 0, "delta": delta, "logprobs": logprobs, "finish_reason": finish_reason}
        return {**self._head, "object": "chat.completion.chunk", "choices": [choice]}

    def _logprobs(self, deltas: Sequence[Delta]) -> Json | None:
        if not self._with_logprobs:
            return None
        content = [
            self._token(entry.token, entry.logprob) | {"top_logprobs": [self._token(*other) for other in entry.top]}
            for delta in deltas
            for entry in delta.logprobs
        ]
        return {"content": content}

    def _token(self, token: int, logprob: float) -> Json:
        data = self._tokenizer.bytes_of(token)
        return {"token": data.decode(errors="replace"), "logprob": max(_LEAST_LOGPROB, logprob), "bytes": list(data)}


def _finish_reason(totals: Totals) -> str:
    # Clients take any reason that they do not know for success, so a loop is reported as "length".
    return "stop" if totals.finish == "stop" else "length"


def _usage(totals: Totals) -> Json:
    return {
        "prompt_tokens": totals.prompt_tokens,
        "completion_tokens": totals.completion_tokens,
        "total_tokens": totals.prompt_tokens + totals.completion_tokens,
        "steps": totals.steps,
    }
