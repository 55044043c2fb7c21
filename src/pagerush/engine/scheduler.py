"""Continuous batching: every step decodes all running requests, and admits a little more of the next one."""

import logging
import time
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager

from pagerush.engine.drafting import StepCost
from pagerush.engine.output import OutputProcessor
from pagerush.engine.request import Completion, Finish, Listener, Request, check_draft
from pagerush.engine.runner import ModelRunner
from pagerush.engine.sequence import Sequence
from pagerush.errors import PagerushError, UsageError
from pagerush.models import Model

_log = logging.getLogger(__name__)

# How long admission may hold up running streams, and how long a step may keep Ctrl-C or a cancellation waiting.
_SLICE_SECONDS = 0.12
_PREFILL_ROWS = range(48, 2048 + 1)


class Engine:
    """The scheduler. One thread calls `step`. Any thread may `submit`."""

    def __init__(self, model: Model, max_batch_size: int = 1) -> None:
        if max_batch_size < 1:
            raise UsageError(f"max_batch_size must be 1 or more, not {max_batch_size}")
        self.model = model
        self.max_batch_size = max_batch_size
        self._submitted: deque[Sequence] = deque()
        self._waiting: list[Sequence] = []
        self._running: list[Sequence] = []
        self._runner = ModelRunner(model)
        self._outputs: dict[Sequence, OutputProcessor] = {}
        self._cost = StepCost(model.routed_share)
        self._prefill_rows = 96

    @property
    def waiting(self) -> int:
        return len(self._submitted) + len(self._waiting)

    @property
    def running(self) -> int:
        return len(self._running)

    @property
    def busy(self) -> bool:
        return bool(self._submitted or self._waiting or self._running)

    @property
    def cache_bytes(self) -> int:
        """The most that the KV caches can take, with every slot at the end of the context."""
        return self.max_batch_size * self.model.cache_bytes(self.model.context)

    def submit(self, request: Request, listener: Listener | None = None) -> Sequence:
        """Queues a request. From within `step`, `listener` gets its deltas and then exactly one Completion."""
        self.model.check_prompt_length(len(request.prompt.tokens))
        check_draft(self.model, request.draft)
        sequence = Sequence(self.model, request)
        self._outputs[sequence] = OutputProcessor(self.model, sequence, request, listener)
        self._runner.add(sequence, request)
        self._submitted.append(sequence)
        return sequence

    def generate(self, request: Request) -> Completion:
        """Steps until this request is complete."""
        sequence = self.submit(request)
        try:
            while sequence.completion is None:
                self.step()
        finally:
            sequence.cancel()
        return sequence.completion

    def step(self) -> None:
        self._admit()
        for sequence in self._running:
            if sequence.encoding:
                with self._failing_alone(sequence):
                    self._runner.encode(sequence, time.perf_counter() + _SLICE_SECONDS)
        if batch := [sequence for sequence in self._running if not (sequence.encoding or sequence.completion)]:
            self._run(batch)
        self._running = [sequence for sequence in self._running if not sequence.completion]

    def _admit(self) -> None:
        while self._submitted:
            self._waiting.append(self._submitted.popleft())
        for sequence in self._waiting + self._running:
            if sequence.cancelled and not sequence.completion:
                self._finish(sequence, "cancelled")
        self._waiting = [sequence for sequence in self._waiting if not sequence.completion]
        self._running = [sequence for sequence in self._running if not sequence.completion]
        # One at a time: encoding two pages by turns would only make both of them late.
        if self._waiting and self.running < self.max_batch_size and all(each.decoding for each in self._running):
            self._running.append(self._waiting.pop(0))

    def _run(self, batch: list[Sequence]) -> None:
        """Plans the rows, runs the model, and processes each sequence's output."""
        runner, start, all_decoding = self._runner, time.perf_counter(), all(each.decoding for each in batch)
        costs = self._cost.row_cost(len(batch)), self._cost.step_seconds(len(batch))
        try:
            steps = runner.forward([runner.plan(sequence, self._prefill_rows, *costs) for sequence in batch])
        except Exception:
            # Each sequence tries again by itself, so that only the one at fault fails.
            if len(batch) == 1:
                with self._failing_alone(batch[0]):
                    raise
            else:
                for sequence in batch:
                    self._run([sequence])
            return

        for sequence, step in zip(batch, steps, strict=True):
            with self._failing_alone(sequence):
                accepted, finish = self._outputs[sequence].process(step)
                if finish:
                    self._finish(sequence, finish)
                else:
                    runner.commit(sequence, step, accepted)
        rows, seconds = sum(step.plan.span.rows for step in steps), time.perf_counter() - start
        if all_decoding:
            self._cost.record(rows, seconds)
        elif rows >= self._prefill_rows:
            fitting = int(rows * _SLICE_SECONDS / seconds)
            self._prefill_rows = min(_PREFILL_ROWS[-1], max(_PREFILL_ROWS[0], fitting))

    def _finish(self, sequence: Sequence, finish: Finish, error: str | None = None) -> None:
        self._runner.remove(sequence)
        self._outputs[sequence].finish(finish, error)
        del self._outputs[sequence]

    @contextmanager
    def _failing_alone(self, sequence: Sequence) -> Iterator[None]:
        """Turns an exception into that one sequence's failure."""
        try:
            yield
        except PagerushError as error:
            self._finish(sequence, "failed", str(error))
        except MemoryError:
            self._finish(sequence, "failed", "out of memory; lower --max-batch-size or --max-tokens")
        except Exception as error:
            _log.exception("a request failed")
            self._finish(sequence, "failed", f"internal error ({type(error).__name__}: {error}); please report it")
