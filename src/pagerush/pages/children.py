"""The renderer's processes. All sources share them, in turn, and another starts only when all are busy."""

import atexit
import os
import pickle
import subprocess
import sys
import threading
import time
from bisect import insort
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

from pagerush.pages.demotion import Demotion
from pagerush.pdf.survey import Survey
from pagerush.system import RENDER_SECONDS

_POLL_SECONDS = 0.05
_GONE = object()
# Most calls take under a tenth of a second. One that lasts this long may go on for minutes, and nobody waits for it.
_SLOW_SECONDS = 0.3
_DEMOTED_SECONDS = 2 * _SLOW_SECONDS  # later, as a demoted child has to be replaced
_MOST_EXTRA = 12  # renderers that start because the others are slow. Each takes about 80 MB.
_MOST_DEFERRAL_SECONDS = 1.0  # so that a stream of short files slows a long one, and never stops it


class Opening(NamedTuple):
    """What a child needs to open a file."""

    origin: str | bytes
    stamp: tuple[int, int] | None
    name: str
    password: str | None
    max_pixels: int
    survey: Survey | None  # once a child has made it


@dataclass(frozen=True)
class Watch:
    """How long a call may take. Setting `abandoned` ends a call from another thread."""

    seconds: float = RENDER_SECONDS
    abandoned: threading.Event = field(default_factory=threading.Event)
    processes: int = 1  # the most renderers that its calls may start
    _calls: dict["Child", float] = field(default_factory=dict, init=False, compare=False)  # when each one began

    @property
    def is_slow(self) -> bool:
        """Whether one of its calls has kept a renderer for far longer than is usual."""
        return bool(self._kept_for(_SLOW_SECONDS))

    def _kept_for(self, seconds: float) -> list["Child"]:
        return [child for child, start in list(self._calls.items()) if time.monotonic() - start > seconds]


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
            # Ctrl-C is the parent's to handle. In a session of its own, Linux would ignore its priority.
            process_group=0,
        )
        self.demotion: Demotion | None = None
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
        watch._calls[self] = start = time.monotonic()
        try:
            while self._has_time(watch, time.monotonic() - start):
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
        finally:
            del watch._calls[self]

    def _has_time(self, watch: Watch, waited: float) -> bool:
        if watch.abandoned.is_set():  # waiting out a short call that nobody wants costs less than another child
            return waited < _SLOW_SECONDS
        return waited < watch.seconds or bool(self.demotion and waited - self.demotion.seconds_lost() < watch.seconds)

    def stop(self) -> None:
        assert self.process.stdin
        self.process.kill()
        self.process.wait()
        with suppress(OSError):
            self.process.stdin.close()


@dataclass
class _Share:
    """What one watch has had of the renderers."""

    first_asked: float = field(default_factory=time.monotonic)
    seconds: float = 0

    def due(self) -> float:
        """Its place in the queue. A short file keeps its first one to the end, and a long one lets newcomers pass."""
        if self.seconds < _SLOW_SECONDS:
            return self.first_asked
        return time.monotonic() + min(self.seconds, _MOST_DEFERRAL_SECONDS)


@dataclass(eq=False)
class _Lease:
    watch: Watch
    due: float


class Pool:
    def __init__(self) -> None:
        self.documents: set[int] = set()  # the keys of the open sources
        self._changed = threading.Condition()
        self._idle: list[Child] = []
        self._waiting: list[_Lease] = []
        self._busy: list[_Lease] = []
        self._shares: WeakKeyDictionary[Watch, _Share] = WeakKeyDictionary()
        self._usual = 1  # the most processes that any watch has been allowed
        atexit.register(self._stop)

    @contextmanager
    def lease(self, watch: Watch) -> Iterator[Child]:
        """A child for this thread alone. The one that was used last comes first, as it has the document open."""
        with self._changed:
            share = self._shares.setdefault(watch, _Share())
            lease = _Lease(watch, share.due())
            self._usual = max(self._usual, watch.processes)
            self._await_turn(lease)
            child = self._idle.pop() if self._idle else None
            self._busy.append(lease)
        start = time.monotonic()
        try:
            child = child if child and child.alive else Child()
            yield child
        finally:
            with self._changed:
                self._busy.remove(lease)
                share.seconds += time.monotonic() - start
                if child and child.demotion:  # only root could give it its priority back
                    child.stop()
                self._idle += [child] if child and child.alive else []
                while len(self._idle) > self._usual + 1:  # the spare one serves the next who finds the others slow
                    self._idle.pop(0).stop()
                self._changed.notify_all()
            self.close()

    def _await_turn(self, lease: _Lease) -> None:
        insort(self._waiting, lease, key=lambda each: each.due)
        try:
            while not lease.watch.abandoned.is_set():
                self._demote_others(lease.watch)
                if lease is next(filter(self._may_go, self._waiting), None):
                    return
                self._changed.wait(_POLL_SECONDS)
            raise RendererFailure("was cancelled; open it again")
        finally:
            self._waiting.remove(lease)
            self._changed.notify_all()

    def _demote_others(self, watch: Watch) -> None:
        """Calls that are taking very long leave the cores to this watch."""
        for other in {lease.watch for lease in self._busy} - {watch}:
            for child in other._kept_for(_DEMOTED_SECONDS):
                child.demotion = child.demotion or Demotion(child.process.pid)

    def _may_go(self, lease: _Lease) -> bool:
        if self._idle or len(self._busy) < lease.watch.processes:
            return True
        slow = sum(other.watch is not lease.watch and other.watch.is_slow for other in self._busy)
        return slow > 0 and len(self._busy) < self._usual + min(slow, _MOST_EXTRA)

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
