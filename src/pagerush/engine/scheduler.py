"""Continuous batching: every step decodes all running requests, and admits a little more of the next one."""

import logging
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from itertools import accumulate

from pagerush.engine.drafting import StepCost
from pagerush.engine.job import Job
from pagerush.engine.request import Completion, Event, Request
from pagerush.errors import PagerushError, UsageError
from pagerush.models import Model

_log = logging.getLogger(__name__)

# How long admission may hold up running streams, and how long a step may keep Ctrl-C or a cancellation waiting.
_SLICE_SECONDS = 0.12
_PREFILL_ROWS = range(48, 2048 + 1)


class Engine:
    """One thread calls `step`. Any thread may `submit`."""

    def __init__(self, model: Model, max_batch_size: int = 1) -> None:
        if max_batch_size < 1:
            raise UsageError(f"max_batch_size must be 1 or more, not {max_batch_size}")
        self.model = model
        self.max_batch_size = max_batch_size
        self._submitted: deque[Job] = deque()
        self._waiting: list[Job] = []
        self._running: list[Job] = []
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
        """The most that the caches can take, with every slot at the end of the context."""
        return self.max_batch_size * self.model.cache_bytes(self.model.context)

    def submit(self, request: Request, listener: Callable[[Event], None] | None = None) -> Job:
        """Queues a request. From within `step`, `listener` gets its deltas and then exactly one Completion."""
        job = Job(self.model, request, listener)
        self._submitted.append(job)
        return job

    def generate(self, request: Request) -> Completion:
        """Steps until this request is complete."""
        job = self.submit(request)
        try:
            while job.completion is None:
                self.step()
        finally:
            job.cancel()
        return job.completion

    def step(self) -> None:
        self._admit()
        for job in self._running:
            if job.encoding:
                with _failing_alone(job):
                    job.encode(time.perf_counter() + _SLICE_SECONDS)
        if ready := [job for job in self._running if not (job.encoding or job.completion)]:
            self._run(ready)
        self._running = [job for job in self._running if not job.completion]

    def _admit(self) -> None:
        while self._submitted:
            self._waiting.append(self._submitted.popleft())
        for job in self._waiting + self._running:
            if job.cancelled and not job.completion:
                job.finish("cancelled")
        self._waiting = [job for job in self._waiting if not job.completion]
        self._running = [job for job in self._running if not job.completion]
        # One at a time: encoding two pages by turns would only make both of them late.
        if self._waiting and self.running < self.max_batch_size and all(j.decoding for j in self._running):
            self._running.append(self._waiting.pop(0))

    def _run(self, jobs: Sequence[Job]) -> None:
        model, ops = self.model, self.model.backend
        start, row_cost = time.perf_counter(), self._cost.row_cost(len(jobs))
        step_seconds = self._cost.step_seconds(len(jobs))
        all_decoding = all(job.decoding for job in jobs)
        try:
            inputs, spans, counts = zip(
                *(job.plan(self._prefill_rows, row_cost, step_seconds) for job in jobs), strict=True
            )
            hidden = model.forward(ops.concatenate(inputs), spans)
            ends = list(accumulate(span.rows for span in spans))
            rows = [row for end, count in zip(ends, counts, strict=True) for row in range(end - count, end)]
            logits = model.logits(ops.take(hidden, rows)) if rows else None
            best = ops.best(logits) if rows else []
        except Exception:
            # A step changes nothing until its results are taken, so each job can try again by itself.
            if len(jobs) == 1:
                with _failing_alone(jobs[0]):
                    raise
            else:
                for job in jobs:
                    self._run([job])
            return

        for job, span, last, end, count in zip(jobs, spans, ends, accumulate(counts), counts, strict=True):
            with _failing_alone(job):
                job.advance(span, best[end - count : end], logits, end - count)
                job.pass_on(span, hidden, last - span.rows)
        total, seconds = sum(span.rows for span in spans), time.perf_counter() - start
        if all_decoding:
            self._cost.record(total, seconds)
        elif total >= self._prefill_rows:
            fitting = int(total * _SLICE_SECONDS / seconds)
            self._prefill_rows = min(_PREFILL_ROWS[-1], max(_PREFILL_ROWS[0], fitting))


@contextmanager
def _failing_alone(job: Job) -> Iterator[None]:
    """Turns an exception into that one job's failure."""
    try:
        yield
    except PagerushError as error:
        job.finish("failed", str(error))
    except MemoryError:
        job.finish("failed", "out of memory; lower --max-batch-size or --max-tokens")
    except Exception as error:
        _log.exception("a request failed")
        job.finish("failed", f"internal error ({type(error).__name__}: {error}); please report it")
