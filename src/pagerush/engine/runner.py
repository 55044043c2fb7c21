"""The model runner: encodes prompts, plans each step's rows, runs the forward pass, and keeps the KV caches."""

import time
from collections.abc import Generator
from dataclasses import dataclass
from typing import NamedTuple

from pagerush.backends.base import Array, KVCache, Span
from pagerush.engine.drafting import Drafter
from pagerush.engine.drafting.balance import HeadBalance
from pagerush.engine.drafting.mtp import MtpDrafter
from pagerush.engine.request import Follower, Request
from pagerush.engine.sequence import Sequence
from pagerush.models import Model

_NAMED_DRAFTER_COST = 0.01  # of a step, for each row: with `--draft text`, drafted rows count as nearly free


class Plan(NamedTuple):
    """One sequence's part of a step."""

    embeddings: Array
    span: Span
    logit_rows: int  # how many of its last rows need logits: none in mid-prefill
    draft: list[int]  # the tokens of its rows after the first, which the step verifies


class StepOutput(NamedTuple):
    """One sequence's results. `hidden` and `logits` hold the rows of the whole batch."""

    plan: Plan
    hidden: Array
    first_hidden: int
    logits: Array
    first_logits: int
    argmax: list[int | None]  # for each of its rows of logits


@dataclass
class _Slot:
    """What the runner holds for one sequence."""

    draft_mode: str
    expected_text: str
    followers: list[Follower]
    encoding: Generator[None, None, Array]  # holds the only reference to the pixels, until it ends
    prompt_embeddings: Array | None = None
    kv_cache: KVCache | None = None
    cached: int = 0  # tokens of the context that are in the cache
    written: int = 0  # the most that the cache has held, rejected drafts included
    drafter: Drafter | None = None


class ModelRunner:
    def __init__(self, model: Model) -> None:
        self._model = model
        self._slots: dict[Sequence, _Slot] = {}
        self._head_balance = HeadBalance()

    def add(self, sequence: Sequence, request: Request) -> None:
        followers = [request.follower] if request.follower else []
        encoding = self._model.embed_prompt(request.prompt)
        self._slots[sequence] = _Slot(request.draft, request.expected_text, followers, encoding)

    def remove(self, sequence: Sequence) -> None:
        self._slots.pop(sequence, None)

    def encode(self, sequence: Sequence, deadline: float) -> None:
        """Runs at least one encoder layer, and goes on until `deadline`. After the last, it allocates the KV cache."""
        model, slot = self._model, self._slots[sequence]
        sequence.stage_starts = sequence.stage_starts or [time.perf_counter()]
        try:
            while not sequence.cancelled:
                next(slot.encoding)
                if time.perf_counter() >= deadline:
                    return
        except StopIteration as done:
            capacity, mtp = len(sequence.context) + sequence.tokens_left, None
            slot.prompt_embeddings, slot.kv_cache = done.value, model.new_cache(capacity, sequence.prompt)
            wanted = slot.draft_mode == "mtp" or (slot.draft_mode == "auto" and self._head_balance.worth_starting)
            if model.mtp_head and wanted:
                mtp = MtpDrafter(model, model.mtp_head, sequence.prompt, capacity, self._head_balance)
                slot.followers.append(mtp.follow)
            if slot.draft_mode != "none":
                slot.drafter = Drafter(model, slot.expected_text, mtp)
            sequence.stage_starts.append(time.perf_counter())

    def plan(self, sequence: Sequence, prefill_rows: int, row_cost: float, step_seconds: float) -> Plan:
        """A chunk of the prompt, a chunk of a reply that the cache has lost, or the last token and a draft."""
        model, slot, context = self._model, self._slots[sequence], sequence.context
        start, draft, limit = slot.cached, [], sequence.tokens_left - 1
        if not sequence.decoding:
            end = min(len(context), start + prefill_rows)
            chunk = model.backend.take(slot.prompt_embeddings, range(start, end))
            return Plan(chunk, Span(slot.kv_cache, start, end - start), int(end == len(context)), [])
        if replayed := context[start : min(start + model.slack, len(context) - 1)]:
            return Plan(model.embed(replayed), Span(slot.kv_cache, start, len(replayed)), 0, [])
        if slot.drafter and slot.draft_mode == "mtp":
            draft = slot.drafter.draft_by_mtp(start, limit)
        elif slot.drafter:
            self._head_balance.count_step()
            row_cost = row_cost if slot.draft_mode == "auto" else _NAMED_DRAFTER_COST
            draft = slot.drafter.draft(row_cost, limit, start, step_seconds)
        rows = 1 + len(draft)
        return Plan(model.embed([context[-1], *draft]), Span(slot.kv_cache, start, rows), rows, draft)

    def forward(self, plans: list[Plan]) -> list[StepOutput]:
        """One pass over the ragged batch. No sequence advances until `commit`, so a failed pass can be retried."""
        model, ops = self._model, self._model.backend
        hidden = model.forward(ops.concatenate([plan.embeddings for plan in plans]), [plan.span for plan in plans])
        starts, end = [], 0
        rows: list[int] = []
        for plan in plans:
            starts.append((end, len(rows)))
            end += plan.span.rows
            rows += range(end - plan.logit_rows, end)
        logits = model.logits(ops.take(hidden, rows)) if rows else None
        argmax = ops.argmax(logits) if rows else []
        return [
            StepOutput(plan, hidden, first_hidden, logits, first, argmax[first : first + plan.logit_rows])
            for plan, (first_hidden, first) in zip(plans, starts, strict=True)
        ]

    def commit(self, sequence: Sequence, step: StepOutput, accepted: list[int]) -> None:
        """Keeps the cache's rows up to the last accepted token. The next step overwrites the rejected ones."""
        model, slot, span = self._model, self._slots[sequence], step.plan.span
        slot.written = max(slot.written, span.cached + span.rows)
        slot.cached = len(sequence.context) - 1 if accepted else span.cached + span.rows
        lost = slot.cached <= span.cached if model.recurrent else slot.written - slot.cached > model.slack
        if accepted and model.slack and lost:
            # Forgetting a loop went back further than a sliding or recurrent cache can, so `plan` replays the reply.
            slot.cached = slot.written = min(slot.cached, len(sequence.prompt.tokens))
        if slot.drafter:
            for token in accepted:
                slot.drafter.observe(token)
        self._feed_followers(sequence, slot, step)
        if accepted:
            slot.prompt_embeddings = None

    def _feed_followers(self, sequence: Sequence, slot: _Slot, step: StepOutput) -> None:
        """Gives them the hidden state of each row that was kept, with the embedding of the token after it."""
        model, ops, start = self._model, self._model.backend, step.plan.span.cached
        end = min(start + step.plan.span.rows, len(sequence.context) - 1)
        if not slot.followers or end <= start:
            return
        states = model.states(ops.take(step.hidden, range(step.first_hidden, step.first_hidden + end - start)))
        sees_images = slot.prompt_embeddings is not None and model.mtp_config.sees_images
        seen = min(end + 1, len(sequence.prompt.tokens)) if sees_images else 0
        parts = [ops.take(slot.prompt_embeddings, range(start + 1, seen))] if seen > start + 1 else []
        if tokens := sequence.context[max(start + 1, seen) : end + 1]:
            parts.append((model.mtp_head or model).embed(tokens))
        for follower in slot.followers:
            follower(start, end - start, states, ops.concatenate(parts))
