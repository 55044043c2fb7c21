"""What /metrics reports."""

from collections.abc import Callable

import psutil
from prometheus_client import CollectorRegistry, Counter, Gauge, Histogram

from pagerush.engine import Completion

OUTCOMES = ("stop", "length", "looped", "failed", "cancelled", "invalid", "busy", "denied")
_SECONDS = (0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 10, 20, 40, 80, 160, 320)


class Metrics:
    def __init__(self) -> None:
        self.registry = registry = CollectorRegistry()
        self.requests = Counter("pagerush_requests", "Requests, by how they ended.", ["outcome"], registry=registry)
        for outcome in OUTCOMES:
            self.requests.labels(outcome)
        self.first_token = Histogram(
            "pagerush_time_to_first_token_seconds",
            "From a request's arrival to its first text.",
            buckets=_SECONDS,
            registry=registry,
        )
        self._prompt_tokens = Counter("pagerush_prompt_tokens", "Prompt tokens read.", registry=registry)
        self._completion_tokens = Counter("pagerush_completion_tokens", "Tokens generated.", registry=registry)
        self._steps = Counter("pagerush_steps", "Decoding passes, counted for each request.", registry=registry)
        # prometheus_client's own process collector works on Linux only.
        process = psutil.Process()
        self.watch("process_resident_memory_bytes", "Resident memory.", lambda: process.memory_info().rss)

    def watch(self, name: str, meaning: str, value: Callable[[], float]) -> None:
        Gauge(name, meaning, registry=self.registry).set_function(value)

    def count(self, completion: Completion) -> None:
        if completion.steps:
            self._prompt_tokens.inc(completion.prompt_tokens)
            self._completion_tokens.inc(len(completion.tokens))
            self._steps.inc(completion.steps)
