"""The renderer's processes. All sources share them, and another starts only when all are busy."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any

from pagerush.pages.limits import RENDER_SECONDS

_POLL_SECONDS = 0.05
_GONE = object()


@dataclass(frozen=True)
class Watch:
    """How long a call may take. Setting `abandoned` ends a call from another thread."""

    seconds: float = RENDER_SECONDS
    abandoned: threading.Event = field(default_factory=threading.Event)
    processes: int = 1  # the most renderers that its calls may start


class RendererFailure(Exception):
    """What the renderer did in place of answering."""


class Child:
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

    @property
    def alive(self) -> bool:
        return self.process.poll() is None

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
                        raise RendererFailure("crashed the renderer; save a new copy of the file from a viewer")
                    return reply
            raise RendererFailure(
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


class Pool:
    def __init__(self) -> None:
        self.documents: set[int] = set()  # the keys of the open sources
        self._changed = threading.Condition()
        self._idle: list[Child] = []
        self._busy = 0
        atexit.register(self._stop)

    @contextmanager
    def lease(self, watch: Watch) -> Iterator[Child]:
        """A child for this thread alone. The one that was used last comes first, as it has the document open."""
        with self._changed:
            while not (self._idle or self._busy < watch.processes or watch.abandoned.is_set()):
                self._changed.wait(_POLL_SECONDS)
            if watch.abandoned.is_set():
                raise RendererFailure("was cancelled; open it again")
            child = self._idle.pop() if self._idle else None
            self._busy += 1
        try:
            child = child if child and child.alive else Child()
            yield child
        finally:
            with self._changed:
                self._busy -= 1
                self._idle += [child] if child and child.alive else []
                self._changed.notify()
            self.close()

    def _stop(self) -> None:
        for child in self._idle:
            child.stop()

    def close(self, *keys: int) -> None:
        """Busy children close these documents when they are done."""
        with self._changed:
            self.documents.difference_update(keys)
            for child in self._idle:
                for key in child.documents - self.documents:
                    child.documents.remove(key)
                    child.send("close", key)


@cache
def pool(process_id: int) -> Pool:
    """A forked process gets its own."""
    return Pool()
