"""Turns messages into token ids through a chat template, keeping users' text from posing as its structure."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pagerush.checkpoints import ChatTemplate, Tokenizer
from pagerush.models.base import Message

_BREAK = "\ufdd0"  # a noncharacter, which Unicode reserves for internal use like this
_UNENCODABLE = re.compile(f"[{_BREAK}\ud800-\udfff]")


class Chat:
    """`controls` are the tokens that only the template may write. In a message they are spelt out as text."""

    def __init__(self, template: ChatTemplate, tokenizer: Tokenizer, controls: Iterable[str]) -> None:
        self._template = template
        self._tokenizer = tokenizer
        self._controls = re.compile("|".join(map(re.escape, controls)))

    def render(self, messages: Sequence[Message]) -> str:
        return self._template.render(
            [{"role": self._defuse(message.role), "content": self._content(message)} for message in messages]
        )

    def encode(self, rendered: str) -> list[int]:
        return [token for piece in rendered.split(_BREAK) for token in self._tokenizer.encode(piece)]

    def _content(self, message: Message) -> list[dict[str, Any]]:
        content: list[dict[str, Any]] = []
        for part in message.parts:
            if not isinstance(part, str):
                content.append({"type": "image"})
            elif content and "text" in content[-1]:
                content[-1]["text"] += part  # joined first, since a control could span two parts
            else:
                content.append({"type": "text", "text": part})
        return [part | {"text": self._defuse(part["text"])} if "text" in part else part for part in content]

    def _defuse(self, text: str) -> str:
        return self._controls.sub(lambda m: m[0][0] + _BREAK + m[0][1:], _UNENCODABLE.sub("\ufffd", text))
