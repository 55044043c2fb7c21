"""One request on its way through the engine."""

import logging
import sys
import time
from collections.abc import Callable, Collection, Generator, Sequence
from dataclasses import replace

from pagerush.backends.base import Array, Cache, Span
from pagerush.engine.detokenizer import Detokenizer
from pagerush.engine.drafting import Drafter
from pagerush.engine.drafting.head import HeadDrafter
from pagerush.engine.loops import LoopGuard
from pagerush.engine.request import Completion, Delta, Event, Finish, Logprob, Request
from pagerush.engine.sampling import Sampler, logprob
from pagerush.errors import ModelError, UsageError
from pagerush.models import Model

_log = logging.getLogger(__name__)
_NAMED_DRAFTER_COST = 0.01  # a drafter that was asked for by name takes its rows to be nearly free


def check_draft(model: Model, draft: str) -> None:
    if draft == "mtp" and not model.head:
        raise UsageError("draft mtp needs an MTP head, and this model has none; give --head, or see train-head")


class Job:
    """Waits, encodes its images, prefills its prompt, then decodes. Other threads may only call `cancel`."""

    def __init__(self, model: Model, request: Request, listener: Callable[[Event], None] | None) -> None:
        self._model = model
        self._listener = listener
        self._prompt = replace(request.prompt, images=())
        self._prompt_length = len(request.prompt.tokens)
        model.check_prompt_length(self._prompt_length)
        self._max_tokens = request.max_tokens or model.reply_tokens or sys.maxsize
        check_draft(model, request.draft)
        self._followers = [request.follower] if request.follower else []
        self._draft_mode = request.draft
        self._skip_special = request.skip_special_tokens
        self._alternatives = request.logprobs
        self._expected_text = request.expected_text
        self._sampler = Sampler(request.sampling, request.prompt, model.ngram_size)
        self._detokenizer = Detokenizer([*request.stop, *request.prompt.stop])
        self._loops = LoopGuard(model.tokenizer)
        self._syntax = model.syntax
        # The generator holds the only reference to the pixels, so they are freed once they are encoded.
        self._encoding: Generator[None, None, Array] | None = model.embed_prompt(request.prompt)
        self._embeddings: Array | None = None
        self._drafter: Drafter | None = None
        self._cache: Cache | None = None
        self._context = list(request.prompt.tokens)  # the prompt and the reply, less any loops
        self._cached = 0  # of the context
        self._written = 0  # the most that the cache has held, rejected drafts included
        self._banned: Collection[int] = ()
        self._draft: list[int] = []
        self._pieces: list[str] = []
        self._scores: list[tuple[bytes, float]] | None = [] if request.scored else None
        self._steps = 0
        self._times: list[float] = []  # when each stage began
        self.tokens: list[int] = []
        self.cancelled = False
        self.completion: Completion | None = None

    def cancel(self) -> None:
        """The engine ends the job, and frees its slot, before its next step."""
        self.cancelled = True

    @property
    def waiting(self) -> bool:
        return not (self._times or self.completion)

    @property
    def encoding(self) -> bool:
        return self._encoding is not None

    @property
    def decoding(self) -> bool:
        return bool(self.tokens)

    @property
    def text(self) -> str:
        """The reply so far. Any thread may read it."""
        return "".join(self._pieces)

    def encode(self, deadline: float) -> None:
        """Encodes at least one layer, and goes on until the clock reaches `deadline`."""
        assert self._encoding is not None
        self._times = self._times or [time.perf_counter()]
        try:
            while not self.cancelled:
                next(self._encoding)
                if time.perf_counter() >= deadline:
                    return
        except StopIteration as done:
            self._embeddings, self._encoding = done.value, None
            model, capacity, head = self._model, self._prompt_length + self._room(), None
            self._cache = model.new_cache(capacity, self._prompt)
            if model.head and self._draft_mode in ("auto", "mtp"):
                head = HeadDrafter(model, model.head, self._prompt, capacity)
                self._followers.append(head.follow)
            if self._draft_mode != "none":
                self._drafter = Drafter(model, self._expected_text, head)
            self._times.append(time.perf_counter())

    def plan(self, prefill_rows: int, row_cost: float, step_seconds: float) -> tuple[Array, Span, int]:
        """This job's rows for the next step, their span, and how many of the last of them need logits."""
        if not self.decoding:
            end = min(self._prompt_length, self._cached + prefill_rows)
            rows = self._model.backend.take(self._embeddings, range(self._cached, end))
            return rows, Span(self._cache, self._cached, end - self._cached), int(end == self._prompt_length)
        if self._cached < len(self._context) - 1:
            tokens = self._context[self._cached : min(self._cached + self._model.slack, len(self._context) - 1)]
            return self._model.embed(tokens), Span(self._cache, self._cached, len(tokens)), 0
        if self._drafter and self._draft_mode == "mtp":
            self._draft = self._drafter.draft_by_head(self._cached, self._room() - 1)
        elif self._drafter:
            row_cost = row_cost if self._draft_mode == "auto" else _NAMED_DRAFTER_COST
            self._draft = self._drafter.draft(row_cost, self._room() - 1, self._cached, step_seconds)
        tokens = [self._context[-1], *self._draft]
        return self._model.embed(tokens), Span(self._cache, self._cached, len(tokens)), len(tokens)

    def advance(self, span: Span, best: Sequence[int | None], logits: Array, first_row: int) -> None:
        """Takes the step's results: a token from each row, for as long as the draft turns out right."""
        self._written = max(self._written, span.cached + span.rows)
        if not best:
            self._cached += span.rows
            return
        if not self.decoding:
            self._times.append(time.perf_counter())
        self._steps += 1
        first_piece, logprobs, finish = len(self._pieces), [], None
        texts: list[bytes] = []
        try:
            for row, top in enumerate(best):
                token = self._choose(top, logits, first_row + row)
                if self._alternatives is not None and token not in self._model.end_tokens:
                    logprobs.append(logprob(self._model.backend, logits, first_row + row, token, self._alternatives))
                finish = self._accept(token)
                texts.append(b"" if finish == "stop" else self._syntax.text)
                if finish or self._banned or self._draft[row : row + 1] != [token]:
                    break
        finally:
            self._send("".join(self._pieces[first_piece:]), logprobs)
        if self._scores is not None:
            chances = self._model.backend.probabilities(logits, first_row, self.tokens[-len(texts) :])
            self._scores += zip(texts, chances, strict=True)
        self._cached = len(self._context) - 1
        lost = (
            self._cached <= span.cached if self._model.recurrent else self._written - self._cached > self._model.slack
        )
        if self._model.slack and lost:
            # Forgetting a loop needs what this cache has let go, so the reply goes through it again.
            self._cached = self._written = min(self._cached, self._prompt_length)
        if finish:
            self.finish(finish)

    def pass_on(self, span: Span, hidden: Array, first_row: int) -> None:
        """After `advance`, gives the followers the states of the span's rows that were kept."""
        model, ops, start = self._model, self._model.backend, span.cached
        end = min(start + span.rows, len(self._context) - 1)
        if self._followers and end > start:
            states = model.states(ops.take(hidden, range(first_row, first_row + end - start)))
            seen = (
                min(end + 1, self._prompt_length)
                if self._embeddings is not None and model.head_shape.sees_images
                else 0
            )
            parts = [ops.take(self._embeddings, range(start + 1, seen))] if seen > start + 1 else []
            if tokens := self._context[max(start + 1, seen) : end + 1]:
                parts.append((model.head or model).embed(tokens))
            for follower in self._followers:
                follower(start, end - start, states, ops.concatenate(parts))
        if self.decoding:
            self._embeddings = None

    def _choose(self, best: int | None, logits: Array, row: int) -> int:
        if best is None:
            raise ModelError("the model's scores are not finite; check its weights, or try --weights bf16")
        choice = self._sampler.choice(best, self._banned)
        return best if choice is None else self._model.backend.choose(logits, row, choice)

    def _accept(self, token: int) -> Finish | None:
        tokenizer = self._model.tokenizer
        self.tokens.append(token)
        if token in self._model.end_tokens:
            return "stop"
        if not (self._skip_special and token in tokenizer.special):
            self._pieces.append(self._detokenizer.add(tokenizer.bytes_of(token)))
        if self._detokenizer.stopped:
            return "stop"
        before, self._syntax = self._syntax, self._syntax.after(token)
        self._context.append(token)
        self._banned = ()
        if recovery := self._loops.observe(self._context, before, self._syntax):
            del self._context[-recovery.forget :]
            self._banned = recovery.banned
        self._sampler.observe(token)
        if self._drafter:
            self._drafter.observe(token)
        if self._loops.hopeless:
            return "looped"
        return None if self._room() else "length"

    def _room(self) -> int:
        """How many more tokens there may be."""
        return min(self._max_tokens - len(self.tokens), self._model.context - len(self._context))

    def finish(self, finish: Finish, error: str | None = None) -> None:
        self._encoding = self._embeddings = self._cache = self._drafter = None
        self._followers = []
        self._pieces.append(self._detokenizer.add(b"", final=True))
        self._send(self._pieces[-1])
        start, encoded, prefilled, end = (self._times + [time.perf_counter()] * 4)[:4]
        self.completion = Completion(
            finish="looped" if self._loops.damaged and finish in ("stop", "length") else finish,
            text=self.text,
            tokens=self.tokens,
            prompt_tokens=self._prompt_length,
            steps=self._steps,
            loops_recovered=self._loops.recoveries,
            error=error,
            encode_seconds=encoded - start,
            prefill_seconds=prefilled - encoded,
            decode_seconds=end - prefilled,
            scores=self._scores or (),
        )
        self._notify(self.completion)

    def _send(self, text: str, logprobs: Sequence[Logprob] = ()) -> None:
        if text or logprobs:
            self._notify(Delta(text, logprobs))

    def _notify(self, event: Event) -> None:
        try:
            if self._listener:
                self._listener(event)
        except Exception:
            _log.exception("a listener failed, so its request is cancelled")
            self._listener, self.cancelled = None, True
