"""The thread that steps an engine, and sleeps while there is nothing to do."""

import logging
import threading
import time
from functools import partial
from itertools import count

from pagerush.engine.request import Completion, Event, Listener, Request
from pagerush.engine.scheduler import Engine
from pagerush.engine.sequence import Sequence

_log = logging.getLogger(__name__)
_PAUSE_AFTER_FAILURE = 0.25  # seconds; a step that fails every time must not spin


class Worker:
    """Any thread may `submit`. Each listener gets exactly one Completion, even if a whole step fails."""

    def __init__(self, engine: Engine) -> None:
        self.engine = engine
        self._open: dict[int, tuple[Sequence, Listener]] = {}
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
            for sequence, _ in self._open.values():
                sequence.cancel()
            self._changed.notify()
        self._thread.join(timeout)

    def submit(self, request: Request, listener: Listener) -> Sequence:
        """As `Engine.submit`. `listener` is called on the worker's thread, so it must not block."""
        with self._changed:
            number = next(self._numbers)
            sequence = self.engine.submit(request, partial(self._relay, number))
            self._open[number] = sequence, listener
            self._changed.notify()
        return sequence

    def _relay(self, number: int, event: Event) -> None:
        with self._changed:
            entry = self._open.pop(number, None) if isinstance(event, Completion) else self._open.get(number)
        if entry is None:
            return
        sequence, listener = entry
        try:
            listener(event)
        except Exception:
            _log.exception("a listener failed, so its request is cancelled")
            sequence.cancel()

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
        """Ends the sequences that the step was working on, or else all of them, without relying on their state."""
        with self._changed:
            sequences = {number: sequence for number, (sequence, _) in self._open.items()}
        started = {number: sequence for number, sequence in sequences.items() if not sequence.waiting}
        for number, sequence in (started or sequences).items():
            sequence.cancel(error)
            self._relay(number, Completion("failed", error=error))
