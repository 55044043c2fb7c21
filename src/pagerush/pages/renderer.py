"""The child process of `isolation`. It answers calls on standard input, and ends when that closes."""

import os
import pickle
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from queue import SimpleQueue
from typing import Any, BinaryIO

from pagerush.errors import InputError
from pagerush.pages.children import Opening
from pagerush.pages.opening import open_source
from pagerush.pages.pdf import PdfSource
from pagerush.pages.source import CHANGED, Page, input_error, layer_fault
from pagerush.system.parent_pipe import take_parent_pipe


class _Documents:
    def __init__(self) -> None:
        self._open: dict[int, PdfSource | InputError] = {}
        self._latest: Page | None = None  # which "study" goes on with

    def close(self, key: int) -> None:
        if isinstance(source := self._open.pop(key), PdfSource):
            source.close()

    def answer(self, method: str, key: int, opening: Opening | None, *arguments: Any) -> object:
        if opening:
            self._open[key] = _open(opening)
        if isinstance(source := self._open[key], InputError):
            return source
        if method == "survey":
            return source.survey
        if method == "study":
            return self._study(source, *arguments)
        try:
            self._latest = source.page(*arguments)
        except InputError as error:
            return error
        return self._latest

    def _study(self, source: PdfSource, study: Callable[[Page], object] | None) -> object:
        """The page's fields but for its pixels, which the parent has, and the study's result."""
        assert self._latest
        try:
            page = source.with_words(self._latest)
            return {name: value for name, value in vars(page).items() if name != "image"}, study and study(page)
        except Exception as error:
            return InputError(layer_fault(error))
        finally:
            self._latest = None


def _open(opening: Opening) -> PdfSource | InputError:
    origin, stamp, name, password, max_pixels, survey = opening
    try:
        source = open_source(origin, name=name, password=password, max_pixels=max_pixels, survey=survey)
    except InputError as error:
        return error
    if isinstance(source, PdfSource) and source.stamp == stamp:
        return source
    source.close()
    return input_error(name, CHANGED)


def _listen(pipe: BinaryIO, calls: SimpleQueue[tuple[Any, ...]]) -> None:
    """This has a thread, so that a parent which is killed leaves no hung renderer behind."""
    with suppress(Exception):
        while True:
            calls.put(pickle.load(pipe))
    os._exit(0)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # nothing that a library prints may come between the replies
    calls: SimpleQueue[tuple[Any, ...]] = SimpleQueue()
    threading.Thread(target=_listen, args=(take_parent_pipe(), calls), daemon=True).start()
    documents = _Documents()
    reply: object = "ready"
    while True:
        pickle.dump(reply, replies)
        replies.flush()
        while (call := calls.get())[0] in ("close", "import"):  # these have no reply
            for each in call[1:]:
                (documents.close if call[0] == "close" else import_module)(each)
        reply = documents.answer(*call)


if __name__ == "__main__":
    try:
        main()
    finally:
        os._exit(1)  # an ordinary exit would wait for the lock of the pipe that `_listen` reads
