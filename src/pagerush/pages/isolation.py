"""Reading PDFs in a process of its own, so that one which crashes or hangs pdfium fails alone.

All sources share one child, as they would share pdfium's lock. When it is replaced, each opens its file again.
"""

import atexit
import logging
import os
import pickle
import subprocess
import sys
import threading
import time
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import count
from queue import Empty, SimpleQueue
from typing import IO, Any

from pagerush.errors import InputError
from pagerush.pages.limits import RENDER_SECONDS
from pagerush.pages.source import Page, Source, input_error

_POLL_SECONDS = 0.05
_MOST_FAILURES = 3  # in one file, after which its other pages are not tried
_GONE = object()


@dataclass(frozen=True)
class Watch:
    """How long a call may take. Setting `abandoned` ends a call from another thread."""

    seconds: float = RENDER_SECONDS
    abandoned: threading.Event = field(default_factory=threading.Event)


class _Failure(Exception):
    """What the renderer did in place of answering."""


class _Child:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-P", "-m", "pagerush.pages.renderer"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ
            | {"PYTHONPATH": os.pathsep.join(map(os.path.abspath, sys.path)), "OPENBLAS_NUM_THREADS": "1"},
            start_new_session=True,  # Ctrl-C is the parent's to handle
        )
        self.documents: set[int] = set()
        self._replies: SimpleQueue[Any] = SimpleQueue()
        threading.Thread(target=self._listen, name="pagerush-renderer", daemon=True).start()
        self.wait(Watch())  # for its greeting

    def _listen(self) -> None:
        assert self.process.stdout
        with suppress(Exception), self.process.stdout as stream:  # a reply that is cut off raises almost anything
            while True:
                self._replies.put(pickle.load(stream))
        self._replies.put(_GONE)

    def send(self, *message: object) -> None:
        assert self.process.stdin
        with suppress(OSError, ValueError):  # the listener reports its end
            pickle.dump(message, self.process.stdin)
            self.process.stdin.flush()

    def wait(self, watch: Watch) -> Any:
        try:
            deadline = time.monotonic() + watch.seconds
            while time.monotonic() < deadline and not watch.abandoned.is_set():
                with suppress(Empty):
                    if (reply := self._replies.get(timeout=_POLL_SECONDS)) is _GONE:
                        raise _Failure("crashed the renderer; save a new copy of the file from a viewer")
                    return reply
            raise _Failure(
                f"kept the renderer for over {watch.seconds:g} s; raise --render-timeout if it is that heavy"
            )
        except BaseException:  # or the next call would get this one's reply
            self.stop()
            raise

    def stop(self) -> None:
        assert self.process.stdin
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()


class _Renderer:
    def __init__(self) -> None:
        self.lock = threading.Lock()
        self.closed: list[int] = []  # documents for the child to close, when it is next free
        self._child: _Child | None = None
        atexit.register(lambda: self._child.stop() if self._child else None)

    def child(self) -> _Child:
        """The caller holds the lock."""
        if not self._child or self._child.process.poll() is not None:
            self._child = _Child()
        self._tidy()
        return self._child

    def close(self, key: int) -> None:
        self.closed.append(key)
        if self.lock.acquire(blocking=False):
            self._tidy()
            self.lock.release()

    def _tidy(self) -> None:
        while self.closed:
            key = self.closed.pop()
            if self._child and key in self._child.documents:
                self._child.documents.remove(key)
                self._child.send("close", key)


@cache
def _renderer(process_id: int) -> _Renderer:
    """A forked process gets its own."""
    return _Renderer()


@cache
def can_isolate() -> bool:
    """False where no interpreter can be started, as in a frozen program."""
    with suppress(OSError, _Failure), (renderer := _renderer(os.getpid())).lock:
        if sys.executable and not getattr(sys, "frozen", False):
            return bool(renderer.child())
    logging.getLogger(__name__).warning("PDFs are rendered in this process, as another one cannot be started")
    return False


def start_renderer() -> None:
    """Lets the child load while this process does, instead of when the first PDF is opened."""
    threading.Thread(target=can_isolate, name="pagerush-renderer-start", daemon=True).start()


class IsolatedSource(Source):
    _keys = count()

    def __init__(
        self, name: str, resources: ExitStack, stream: IO[bytes], password: str | None, max_pixels: int, watch: Watch
    ) -> None:
        super().__init__(name, resources, stream)
        self._key, self._watch, self._failures = next(self._keys), watch, 0
        self._opening = (self.origin, name, password, max_pixels)
        self._renderer = _renderer(os.getpid())
        resources.callback(self._renderer.close, self._key)
        self.page_count = self._call("the PDF", "count")

    def _read(self, number: int, dpi: float) -> Page:
        page: Page = self._call(f"page {number}", "page", number, dpi)
        return page

    def with_words(self, page: Page) -> Page:
        with self._lock, suppress(InputError):
            if page.text and not self._closed:
                return replace(page, words=self._call("", "words", page.number, page.image.size))
        return page

    def _call(self, subject: str, method: str, *arguments: object) -> Any:
        if self._failures >= _MOST_FAILURES:
            problem = (
                f"{subject} was not tried, as {self._failures} others stopped the renderer; choose it with --pages"
            )
            raise input_error(self.name, problem)
        while not self._renderer.lock.acquire(timeout=_POLL_SECONDS):
            if self._watch.abandoned.is_set():
                raise input_error(self.name, "reading it was cancelled; open it again")
        try:
            child = self._renderer.child()
            child.send(method, self._key, None if self._key in child.documents else self._opening, *arguments)
            reply = child.wait(self._watch)
            child.documents.add(self._key)
        except _Failure as failure:
            self._failures += 1
            raise input_error(self.name, f"{subject} {failure}") from None
        finally:
            self._renderer.lock.release()
        if isinstance(reply, InputError):
            raise reply
        return reply
