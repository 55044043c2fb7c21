"""One request's sampling state: the tokens so far, and its random numbers."""

from collections.abc import Collection

import numpy as np

from pagerush.backends.base import Array, Backend
from pagerush.backends.choice import Choice, highest
from pagerush.engine.ngram_guard import repeating_tokens
from pagerush.engine.request import Logprob, Sampling
from pagerush.models import Prompt


class Sampler:
    """Each token uses exactly one random number, and a draft token is accepted only if it equals the sampled one.

    So speculative decoding changes neither the distribution nor what a seed gives.
    """

    def __init__(self, settings: Sampling, prompt: Prompt, default_ngram_size: int) -> None:
        self._settings = settings
        self._ngram_size = default_ngram_size if settings.ngram_size is None else settings.ngram_size
        self._ngram_window = settings.ngram_window or prompt.ngram_window
        self._random = None
        if settings.temperature > 0 and settings.top_k != 1:
            self._random = np.random.default_rng(None if settings.seed is None else settings.seed % 2**64)
        self._tokens = list(prompt.tokens)
        self._seen = set(prompt.tokens)

    def observe(self, token: int) -> None:
        self._tokens.append(token)
        self._seen.add(token)

    def choice(self, argmax: int, banned: Collection[int] = ()) -> Choice | None:
        """How to choose the next token, or None if it is simply `argmax`."""
        settings = self._settings
        if self._ngram_size:
            banned = {*banned, *repeating_tokens(self._tokens, self._ngram_size, self._ngram_window)}
        penalised = () if settings.repetition_penalty == 1 else list(self._seen)
        if self._random is None:
            plain = not penalised and argmax not in banned
            return None if plain else Choice(penalised, settings.repetition_penalty, list(banned))
        return Choice(
            penalised,
            settings.repetition_penalty,
            list(banned),
            settings.temperature,
            settings.top_k,
            settings.top_p,
            self._random.random(),
        )


def logprob(backend: Backend, logits: Array, row: int, token: int, alternatives: int) -> Logprob:
    [row_logits] = backend.to_numpy(backend.take(logits, [row]))
    shifted = row_logits - row_logits.max()
    values = shifted - np.log(np.exp(shifted).sum())
    top = highest(values, alternatives).tolist() if alternatives else []
    return Logprob(token, float(values[token]), [(other, float(values[other])) for other in top])
