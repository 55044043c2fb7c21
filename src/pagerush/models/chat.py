"""Turns messages into token ids, keeping users' text from posing as a prompt's structure."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

from pagerush.checkpoints import ChatTemplate, Tokenizer
from pagerush.models.base import Message

_BREAK = "\ufdd0"  # a noncharacter, which Unicode reserves for internal use like this
_UNENCODABLE = re.compile(f"[{_BREAK}\ud800-\udfff]")


class Controls:
    """Control tokens, which only the template may produce. In a user's message they are tokenised as plain text."""

    def __init__(self, tokenizer: Tokenizer, controls: Iterable[str]) -> None:
        self._tokenizer = tokenizer
        self._controls = re.compile("|".join(map(re.escape, controls)))

    def defuse(self, text: str) -> str:
        return self._controls.sub(lambda m: m[0][0] + _BREAK + m[0][1:], _UNENCODABLE.sub("\ufffd", text))

    def encode(self, rendered: str) -> list[int]:
        """For a prompt in which the users' parts have been defused."""
        return [token for piece in rendered.split(_BREAK) for token in self._tokenizer.encode(piece)]

    def encode_text(self, text: str) -> list[int]:
        return self.encode(self.defuse(text))


class Chat(Controls):
    def __init__(self, template: ChatTemplate, tokenizer: Tokenizer, controls: Iterable[str]) -> None:
        super().__init__(tokenizer, controls)
        self._template = template

    def render(self, messages: Sequence[Message]) -> str:
        return self._template.render(
            [{"role": self.defuse(message.role), "content": self._content(message)} for message in messages]
        )

    def _content(self, message: Message) -> list[dict[str, Any]]:
        content: list[dict[str, Any]] = []
        for part in message.parts:
            if not isinstance(part, str):
                content.append({"type": "image"})
            elif content and "text" in content[-1]:
                content[-1]["text"] += part  # joined first, since a control could span two parts
            else:
                content.append({"type": "text", "text": part})
        return [part | {"text": self.defuse(part["text"])} if "text" in part else part for part in content]
