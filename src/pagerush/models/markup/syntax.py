"""Markdown, one token at a time. It has no boxes, so all that matters is whether a table or code is open."""

from typing import NamedTuple

from pagerush.checkpoints import Tokenizer
from pagerush.models.base import Guess


class MarkdownSyntax(NamedTuple):
    tokenizer: Tokenizer
    text: bytes = b""
    tail: bytes = b"\n"  # enough of the reply to hold a marker that is split between tokens
    in_tag: bool = False  # of a table
    in_table: bool = False
    in_pipes: bool = False
    in_code: bool = False

    @property
    def in_markup(self) -> bool:
        return self.in_tag

    @property
    def in_box(self) -> bool:
        return False

    @property
    def at_coordinate(self) -> bool:
        return False

    @property
    def repeats_freely(self) -> bool:
        return self.in_table or self.in_pipes or self.in_code

    @property
    def closer(self) -> int | None:
        return None

    def after(self, token: int) -> "MarkdownSyntax":
        _, _, tail, in_tag, in_table, in_pipes, in_code = self
        text = bytearray()
        for byte in self.tokenizer.bytes_of(token):
            tail = tail[-7:] + bytes([byte])
            in_table = tail.endswith(b"<table") or (in_table and tail != b"</table>")
            in_pipes = tail.endswith(b"|") if tail[-2:-1] == b"\n" else in_pipes
            in_code ^= tail.endswith(b"\n```")
            was_tag, in_tag = (
                in_tag,
                in_table and byte != ord(">") and (in_tag or byte == ord("<") or tail.endswith(b"<table")),
            )
            if not (was_tag or in_tag or (in_pipes and byte == ord("|"))):
                text.append(byte)
        return MarkdownSyntax(self.tokenizer, bytes(text), tail, in_tag, in_table, in_pipes, in_code)

    def guess(self) -> Guess | None:
        return None
