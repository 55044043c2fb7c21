"""Follows the model through a text that it is expected to write, such as a PDF's text layer.

The two are compared without white space and markup characters, since that is where they differ most. The text's
order may not be the model's, so after a mismatch the cursor looks for the reply's latest bytes: nearby first,
then anywhere.
"""

import re
import unicodedata
from collections.abc import Hashable
from typing import NamedTuple

import numpy as np

from pagerush.checkpoints import Tokenizer

MAX_CHARACTERS = 200_000  # many times what a context can hold
_IGNORED = b" \t\r\n$_^{}\\-"
_TAIL = 24  # bytes of the reply that are enough to tell one place from another
_NEARBY = 48
_LIGATURES = {code: unicodedata.normalize("NFKC", chr(code)) for code in range(0xFB00, 0xFB07)}
_INVISIBLE = re.compile("[\x00-\x08\xad\ud800-\udfff\ufffe]")
_WORDS = re.compile(r".{1,48}(?= |$)|.{1,48}", re.DOTALL)


def as_seen(text: str) -> str:
    """The start of a text, as a model that sees it printed would spell it."""
    return _INVISIBLE.sub("", text[:MAX_CHARACTERS]).translate(_LIGATURES)


class Cursor(NamedTuple):
    offset: int = 0  # in the text, just after what has been written
    trust: int = 0  # bytes that have matched in a row
    tail: bytes = b""  # the reply's latest bytes, as they are compared
    written: int = 0  # of those, how many came since the last markup


class TextLayer:
    def __init__(self, text: str, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        lines = [words.encode() for line in as_seen(text).splitlines() if (words := " ".join(line.split()))]
        self._text = b" ".join(lines) + b" "
        # A line that is clearly shorter than a neighbour has probably ended its paragraph.
        self._line_ends: dict[int, str] = {}
        end = -1
        for index, line in enumerate(lines):
            end += len(line) + 1
            full = max(map(len, lines[max(0, index - 1) : index + 2]))
            self._line_ends[end] = "short line" if len(line) < max(30, 0.8 * full) else "line"
        kept = ~np.isin(np.frombuffer(self._text, np.uint8), list(_IGNORED))
        self._bare = self._text.translate(None, _IGNORED)
        self._bare_offsets: list[int] = [0, *kept.cumsum().tolist()]  # by offset in the text
        self._offsets: list[int] = [0, *(kept.nonzero()[0] + 1).tolist()]  # by offset in the bare text
        self._tokens: dict[int, int] = {}

    def next_token(self, cursor: Cursor) -> int | None:
        offset = self._start(cursor)
        if offset not in self._tokens and offset < len(self._text) - 1:
            words = _WORDS.match(self._text[offset : offset + 256].decode(errors="ignore"))
            position = offset
            for token in self._tokenizer.encode(words[0]) if words else ():
                self._tokens[position] = token
                position += len(self._tokenizer.bytes_of(token))
        return self._tokens.get(offset)

    def situation(self, cursor: Cursor) -> tuple[int, Hashable]:
        """How far the cursor can be trusted, from 0 to 3, and what kind of gap lies at it, if any."""
        trust = (cursor.trust > 0) + (cursor.trust >= 8) + (cursor.trust >= _TAIL)
        offset = cursor.offset
        if not cursor.written:
            return trust, "start"
        if self._text[offset : offset + 1] != b" ":
            return trust, None
        before, after = self._text[offset - 1 : offset], self._text[offset + 1 : offset + 2]
        flows = after.islower() or before == b","
        return trust, (
            self._line_ends.get(offset, "space"),
            "flows" if flows else before in b".:!?",
            after.isdigit(),
        )

    def after_markup(self, cursor: Cursor) -> Cursor:
        return cursor._replace(written=0)

    def after_text(self, cursor: Cursor, text: bytes) -> Cursor:
        bare = text.translate(None, _IGNORED)
        tail, written = (cursor.tail + bare)[-_TAIL:], cursor.written + max(1, len(bare))
        if self._text.startswith(text, start := self._start(cursor)):
            return Cursor(start + len(text), cursor.trust + len(bare), tail, written)
        if not bare:
            return Cursor(cursor.offset, 0, tail, written)
        here = self._bare_offsets[cursor.offset]
        if self._bare.startswith(bare, here):
            return Cursor(self._offsets[here + len(bare)], cursor.trust + len(bare), tail, written)
        end, length = self._search(tail, here, min(len(bare), _TAIL), written)
        return Cursor(self._offsets[end] if length else cursor.offset, length, tail, written)

    def _start(self, cursor: Cursor) -> int:
        """Where the next token starts. After markup, the model leaves out the space that follows the previous text."""
        return cursor.offset + (not cursor.written and self._text[cursor.offset : cursor.offset + 1] == b" ")

    def _search(self, tail: bytes, here: int, shortest: int, written: int) -> tuple[int, int]:
        """The end and length of the best match for an ending of `tail`. The length is 0 if there is none."""
        best = (here, 0)
        length = shortest
        while length <= len(tail):
            ending = tail[-length:]
            found = self._bare.find(ending, max(0, here - length))
            is_near = 0 <= found <= here + _NEARBY
            if found < 0 and (found := self._bare.find(ending)) < 0:
                break
            # A jump needs evidence: a long match, or all of a block that has just begun.
            if is_near or length >= best[1] + 6 or (length == written and not best[1]):
                best = (found + length, length)
            length += 1
        return best
