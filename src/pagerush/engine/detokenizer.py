"""Turns a stream of bytes into text that never has to be taken back."""

import codecs
from collections.abc import Sequence


class Detokenizer:
    """Holds back an incomplete character, and any ending that could grow into a stop string.

    Invalid bytes become U+FFFD, so no input raises. The text ends before the stop string that is complete
    first, however the bytes were divided.
    """

    def __init__(self, stop: Sequence[str] = ()) -> None:
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._stop = [text for text in stop if text]
        self._held = ""
        self.stopped = False

    def add(self, data: bytes, *, final: bool = False) -> str:
        """The text that is now certain. With `final`, nothing is held back."""
        if self.stopped:
            return ""
        text = self._held + self._decoder.decode(data, final)
        found = [(start + len(stop), start) for stop in self._stop if (start := text.find(stop)) >= 0]
        if found:
            self.stopped = True
            return text[: min(found)[1]]
        certain = len(text) if final else min([len(text), *(_start_of_prefix(text, s) for s in self._stop)])
        self._held = text[certain:]
        return text[:certain]


def _start_of_prefix(text: str, stop: str) -> int:
    """Where the longest ending of `text` that begins `stop` starts, or the length of `text`."""
    start = text.find(stop[0], max(0, len(text) - len(stop)))
    while start >= 0 and not stop.startswith(text[start:]):
        start = text.find(stop[0], start + 1)
    return start if start >= 0 else len(text)
