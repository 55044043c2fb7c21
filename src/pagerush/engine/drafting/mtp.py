"""Runs a model's MTP head for one request."""

import time
from collections.abc import Sequence

from pagerush.backends.base import Array, Span
from pagerush.engine.drafting.balance import HeadBalance
from pagerush.models import Model, Prompt
from pagerush.models.mtp import MtpHead

_MOST_WAITING = 64  # rows that may queue up; the head runs them in one batch when it is next asked, or at this many


class MtpDrafter:
    """Position i of the head's KV cache holds hidden state i and token i + 1. True states overwrite drafted ones."""

    def __init__(
        self, model: Model, head: MtpHead, prompt: Prompt, capacity: int, balance: HeadBalance | None = None
    ) -> None:
        self._model, self._head, self._prompt = model, head, prompt
        self._cache = head.new_cache(capacity + model.draft_tokens)
        self._cached = self._known = 0  # positions in the cache, and those plus the queued rows
        self._waiting: list[tuple[Array, Array, int]] = []
        self._chain: list[tuple[Array, Array]] = []  # the head's results for the last known position and those drafted
        self._balance = balance or HeadBalance()
        self._seconds = 0.0  # not yet charged

    def follow(self, start: int, rows: int, states: Array, embeddings: Array) -> None:
        if start != self._known:
            self._catch_up()
            self._cached = start
        self._waiting.append((embeddings, states, rows))
        self._known, self._chain = start + rows, []
        if self._known - self._cached >= _MOST_WAITING:
            begun = time.perf_counter()
            self._catch_up()
            self._seconds += time.perf_counter() - begun

    def is_at(self, position: int) -> bool:
        """False just after a loop has been forgotten."""
        return self._known == position

    def guess(self, draft: Sequence[int]) -> tuple[int, float] | None:
        """The token after `draft`, and its probability. Until the next `follow`, drafts may only grow."""
        if len(draft) >= self._model.draft_tokens:
            return None
        start = time.perf_counter()
        self._catch_up()
        for depth in range(len(self._chain) - 1, len(draft)):
            self._chain.append(self._run(self._head.embed([draft[depth]]), self._chain[-1][0], self._known + depth, 1))
        guess = self._head.guess(self._chain[len(draft)][1])
        self._seconds += time.perf_counter() - start
        return guess

    def credit(self, steps: float) -> None:
        """Adds the steps that its guesses saved, or subtracts those that they wasted."""
        self._balance.credit(steps)

    def pays(self, step_seconds: float) -> bool:
        """Called once a step: charges the head for its time, and says whether it is in use or resting."""
        if step_seconds:
            self._balance.credit(-self._seconds / step_seconds)
        self._seconds = 0.0
        return not self._balance.resting

    def _catch_up(self) -> None:
        if not self._waiting:
            return
        ops, (embeddings, states, counts) = self._model.backend, zip(*self._waiting, strict=True)
        rows = sum(counts)
        fed_back, normed = self._run(ops.concatenate(embeddings), ops.concatenate(states), self._cached, rows)
        self._chain = [(ops.take(fed_back, [rows - 1]), ops.take(normed, [rows - 1]))]
        self._cached, self._waiting = self._known, []

    def _run(self, embeddings: Array, states: Array, start: int, rows: int) -> tuple[Array, Array]:
        angles = self._model.angles(self._prompt, start, rows)
        return self._head.network(embeddings, states, Span(self._cache, start, rows), angles)
