"""Output processing: samples and accepts tokens, checks the stop conditions, detokenises, and sends events."""

import logging
import time
from collections.abc import Collection, Mapping
from typing import TypeAlias

from pagerush.backends.choice import Choice
from pagerush.engine.detokenizer import Detokenizer
from pagerush.engine.loops import LoopGuard
from pagerush.engine.request import Completion, Delta, Event, Finish, Listener, Logprob, Request
from pagerush.engine.runner import Plan, StepOutput
from pagerush.engine.sampling import Sampler, logprob, logprob_in_row, survives_bans
from pagerush.engine.sequence import Sequence
from pagerush.errors import ModelError
from pagerush.models import Model

_log = logging.getLogger(__name__)

SecondChoices: TypeAlias = Mapping[int, tuple[int, float]]
"""By row of a step's logits: the token to take in place of one that a guard forbids, and its probability."""


class OutputProcessor:
    """For one sequence."""

    def __init__(self, model: Model, sequence: Sequence, request: Request, listener: Listener | None) -> None:
        self._model, self._sequence, self._listener = model, sequence, listener
        self._skip_special, self._alternatives = request.skip_special_tokens, request.logprobs
        self._sampler = Sampler(request.sampling, request.prompt, model.ngram_size)
        self._detokenizer = Detokenizer([*request.stop, *request.prompt.stop])
        self._loops, self._syntax = LoopGuard(model.tokenizer, request.room, request.prompt.pages), model.syntax
        self._banned: Collection[int] = ()  # for the next token, just after a loop
        self._scores: list[tuple[bytes, float]] | None = [] if request.scored else None
        self._steps = 0

    @property
    def wants_logits(self) -> bool:
        return self._alternatives is not None

    @property
    def can_run_ahead(self) -> bool:
        return not self._sampler.penalises

    def foresee(self, plan: Plan) -> list[Choice]:
        """How the back end is to choose from each of the plan's rows of logits. Empty if by the argmax."""
        return self._sampler.foresee(plan.draft, int(plan.ahead)) if plan.logit_rows else []

    def overruled(self, step: StepOutput) -> dict[int, Choice]:
        """By row of the step's logits, how to choose again where a guard may forbid the token that was picked."""
        choices, draft = {}, step.plan.draft
        guarded = self._sampler.foresee_bans(draft, self._banned)
        for i, (token, choice) in enumerate(zip(step.tokens, guarded, strict=False)):
            if token is not None and not survives_bans(token, choice):
                choices[step.first_logits + i] = choice
            elif draft[i : i + 1] != [token]:
                break
        return choices

    def process(self, step: StepOutput, second_choices: SecondChoices) -> tuple[list[int], Finish | None]:
        """Accepts a token from each row of logits, up to the first that differs from the draft, and returns them."""
        model, ops, sequence = self._model, self._model.backend, self._sequence
        if not step.tokens:
            return [], None
        if not sequence.decoding:
            sequence.stage_starts.append(time.perf_counter())
        self._steps += 1
        first_piece, logprobs, finish = len(sequence.pieces), [], None
        texts: list[bytes] = []
        known: list[float] = []  # the accepted tokens' probabilities, where the back end has picked them
        try:
            for i, token in enumerate(step.tokens):
                if token is None:
                    raise ModelError("the model's scores are not finite; check its weights, or try --weights bf16")
                row, choice = step.first_logits + i, self._sampler.choice(token, self._banned)
                if row in second_choices:
                    token, probability = second_choices[row]
                    known.append(probability)
                elif step.picked and (choice is None or survives_bans(token, choice)):
                    known.append(step.picked.probabilities[row])
                elif choice is not None:
                    token = ops.choose(step.logits, row, choice)
                if self._alternatives is not None and token not in model.eos_tokens:
                    logprobs.append(self._logprob(step, row, token, self._alternatives))
                finish = self._accept(token)
                texts.append(b"" if finish == "stop" else self._syntax.text)
                if finish or self._banned or step.plan.draft[i : i + 1] != [token]:
                    break
        finally:
            self._send("".join(sequence.pieces[first_piece:]), logprobs)
        accepted = sequence.tokens[-len(texts) :]
        if self._scores is not None:
            if len(known) < len(accepted):
                known = ops.probabilities(step.logits, step.first_logits, accepted)
            self._scores += zip(texts, known, strict=True)
        return accepted, finish

    def _logprob(self, step: StepOutput, row: int, token: int, alternatives: int) -> Logprob:
        if step.picked:
            return logprob_in_row(step.picked.whole_rows[row], token, alternatives)
        return logprob(self._model.backend, step.logits, row, token, alternatives)

    def _accept(self, token: int) -> Finish | None:
        sequence, tokenizer = self._sequence, self._model.tokenizer
        sequence.tokens.append(token)
        if token in self._model.eos_tokens:
            return "stop"
        if not (self._skip_special and token in tokenizer.special):
            sequence.pieces.append(self._detokenizer.add(tokenizer.bytes_of(token)))
        if self._detokenizer.stopped:
            return "stop"
        before, self._syntax = self._syntax, self._syntax.after(token)
        sequence.context.append(token)
        self._banned = ()
        if recovery := self._loops.observe(sequence.context, before, self._syntax):
            del sequence.context[-recovery.forget :]
            self._banned = recovery.banned
        self._sampler.observe(token)
        if self._loops.hopeless:
            return "looped"
        return None if sequence.tokens_left else "length"

    def finish(self, finish: Finish, error: str | None = None) -> None:
        sequence = self._sequence
        sequence.pieces.append(self._detokenizer.add(b"", final=True))
        self._send(sequence.pieces[-1], ())
        start, encoded, prefilled, end = (sequence.stage_starts + [time.perf_counter()] * 4)[:4]
        sequence.completion = Completion(
            finish="looped" if self._loops.damaged and finish in ("stop", "length") else finish,
            text=sequence.text,
            tokens=sequence.tokens,
            prompt_tokens=len(sequence.prompt.tokens),
            steps=self._steps,
            loops_recovered=self._loops.recoveries,
            error=error,
            encode_seconds=encoded - start,
            prefill_seconds=prefilled - encoded,
            decode_seconds=end - prefilled,
            scores=self._scores or (),
        )
        self._notify(sequence.completion)

    def _send(self, text: str, logprobs: list[Logprob] | tuple[()]) -> None:
        if text or logprobs:
            self._notify(Delta(text, logprobs))

    def _notify(self, event: Event) -> None:
        try:
            if self._listener:
                self._listener(event)
        except Exception:
            _log.exception("a listener failed, so its request is cancelled")
            self._listener = None
            self._sequence.cancel()
