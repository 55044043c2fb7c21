"""The thread that steps an engine, and sleeps while there is nothing to do."""

import logging
import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import count

from pagerush.engine.job import Job
from pagerush.engine.request import Completion, Event, Request
from pagerush.engine.scheduler import Engine

_log = logging.getLogger(__name__)
_PAUSE_AFTER_FAILURE = 0.25  # seconds; a step that fails every time must not spin


class Worker:
    """Any thread may `submit`. Each listener gets exactly one Completion, even if a whole step fails."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._open: dict[int, tuple[Job, Callable[[Event], None]]] = {}
        self._numbers = count()
        self._changed = threading.Condition()
        self._stopping = False
        self._thread = threading.Thread(target=self._run, name="pagerush-engine", daemon=True)

    @property
    def alive(self) -> bool:
        return self._thread.is_alive()

    def start(self) -> None:
        self._thread.start()

    def stop(self, timeout: float = 5) -> None:
        """Cancels what is left, and waits for the step in progress."""
        with self._changed:
            self._stopping = True
            for job, _ in self._open.values():
                job.cancel()
            self._changed.notify()
        self._thread.join(timeout)

    def submit(self, request: Request, listener: Callable[[Event], None]) -> Job:
        """As `Engine.submit`. `listener` is called on the worker's thread, so it must not block."""
        with self._changed:
            number = next(self._numbers)
            job = self.engine.submit(request, partial(self._relay, number))
            self._open[number] = job, listener
            self._changed.notify()
        return job

    def _relay(self, number: int, event: Event) -> None:
        with self._changed:
            entry = self._open.pop(number, None) if isinstance(event, Completion) else self._open.get(number)
        if entry is None:
            return
        job, listener = entry
        try:
            listener(event)
        except Exception:
            _log.exception("a listener failed, so its request is cancelled")
            job.cancel()

    def _run(self) -> None:
        while self._wait_for_work():
            try:
                self.engine.step()
            except BaseException as error:  # a Rust library's panic is no Exception
                _log.exception("the engine's step failed")
                self._fail(f"internal error ({type(error).__name__}: {error}); please report it")
                time.sleep(_PAUSE_AFTER_FAILURE)

    def _wait_for_work(self) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self.engine.busy or self._stopping)
            return bool(self._open) or not self._stopping

    def _fail(self, error: str) -> None:
        """Ends the jobs that the step was working on, or else all of them, without relying on their state."""
        with self._changed:
            jobs = {number: job for number, (job, _) in self._open.items()}
        started = {number: job for number, job in jobs.items() if not job.waiting}
        for number, job in (started or jobs).items():
            job.cancel()
            failure = Completion(
                finish="failed",
                text="",
                tokens=(),
                prompt_tokens=0,
                steps=0,
                loops_recovered=0,
                error=error,
                encode_seconds=0,
                prefill_seconds=0,
                decode_seconds=0,
            )
            self._relay(number, failure)
