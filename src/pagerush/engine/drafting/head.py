"""Runs a model's MTP head for one request."""

import time
from collections.abc import Sequence

from pagerush.backends.base import Array, Span
from pagerush.models import Model, Prompt
from pagerush.models.heads import DraftHead

_MOST_WAITING = 64  # rows; the head takes them together when it is next asked, or when there are this many
# In steps. A head may lose this much before it rests, and can save up no more than this.
_CREDIT = 6.0
_FIRST_REST = 32


class HeadDrafter:
    """Slot i of the head's cache holds the model's state i and token i + 1. What it fed itself is written over."""

    def __init__(self, model: Model, head: DraftHead, prompt: Prompt, capacity: int) -> None:
        self._model, self._head, self._prompt = model, head, prompt
        self._cache = head.new_cache(capacity + model.draft_tokens)
        self._cached = self._known = 0  # slots in the cache, and those with the waiting ones
        self._waiting: list[tuple[Array, Array, int]] = []
        self._chain: list[tuple[Array, Array]] = []  # the head's results for the last known slot and those drafted
        self._balance, self._rest, self._next_rest = _CREDIT, 0, _FIRST_REST
        self._seconds = 0.0

    def follow(self, start: int, rows: int, states: Array, embeddings: Array) -> None:
        if start != self._known:
            self._catch_up()
            self._cached = start
        self._waiting.append((embeddings, states, rows))
        self._known, self._chain = start + rows, []
        if self._known - self._cached >= _MOST_WAITING:
            self._catch_up()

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
        """For what its guesses have saved or wasted."""
        self._balance = min(_CREDIT, self._balance + steps)
        if self._balance == _CREDIT:
            self._next_rest = _FIRST_REST

    def pays(self, step_seconds: float) -> bool:
        """Called once a step. A head that has used up its credit rests, each time for twice as long."""
        if step_seconds:
            self._balance -= self._seconds / step_seconds
        self._seconds, self._rest = 0.0, max(0, self._rest - 1)
        if self._balance < 0:
            self._balance, self._rest, self._next_rest = _CREDIT / 2, self._next_rest, 2 * self._next_rest
        return not self._rest

    def _catch_up(self) -> None:
        if not self._waiting:
            return
        ops, (embeddings, states, counts) = self._model.backend, zip(*self._waiting, strict=True)
        rows = sum(counts)
        fed_back, scored = self._run(ops.concatenate(embeddings), ops.concatenate(states), self._cached, rows)
        self._chain = [(ops.take(fed_back, [rows - 1]), ops.take(scored, [rows - 1]))]
        self._cached, self._waiting = self._known, []

    def _run(self, embeddings: Array, states: Array, start: int, rows: int) -> tuple[Array, Array]:
        angles = self._model.angles(self._prompt, start, rows)
        return self._head.network(embeddings, states, Span(self._cache, start, rows), angles)
