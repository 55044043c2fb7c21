"""Chooses one request's tokens from the model's logits."""

from collections.abc import Callable, Collection, Sequence

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.base import Floats
from pagerush.engine.ngram_guard import repeating_tokens
from pagerush.engine.request import Logprob, Sampling

_SHORTLIST = 256  # nearly always holds the top_p mass, and saves sorting the vocabulary


class Sampler:
    """Each token takes one random number, in order, and a draft is accepted only where it equals that choice.
    So drafts change neither the distribution nor what a seed gives.
    """

    def __init__(self, settings: Sampling, prompt: Sequence[int], default_ngram_size: int) -> None:
        self._settings = settings
        self._ngram_size = default_ngram_size if settings.ngram_size is None else settings.ngram_size
        self._greedy = settings.temperature == 0 or settings.top_k == 1
        self._random = np.random.default_rng(None if settings.seed is None else settings.seed % 2**64)
        self._tokens = list(prompt)
        self._seen = set(prompt)

    def observe(self, token: int) -> None:
        self._tokens.append(token)
        self._seen.add(token)

    def choose(self, best: int, logits: Callable[[], Floats], banned: Collection[int] = ()) -> int:
        """`best` is the highest of `logits()`, which is fetched from the device only when that is not enough."""
        penalty = self._settings.repetition_penalty
        if self._ngram_size:
            banned = {*banned, *repeating_tokens(self._tokens, self._ngram_size, self._settings.ngram_window)}
        if self._greedy and penalty == 1 and best not in banned:
            return best
        scores = logits().copy()
        if penalty != 1:
            seen = np.fromiter(self._seen, np.intp)
            scores[seen] = np.where(scores[seen] > 0, scores[seen] / penalty, scores[seen] * penalty)
        scores[list(banned)] = -np.inf
        top = int(scores.argmax())
        if scores[top] == -np.inf:
            return best  # everything is banned
        return top if self._greedy else self._sample(scores - scores[top])

    def _sample(self, scores: Floats) -> int:
        top_k, top_p = self._settings.top_k, self._settings.top_p
        with np.errstate(over="ignore"):  # a tiny temperature sends the losers to minus infinity
            weights = np.exp(scores.astype(np.float64) / self._settings.temperature)
        if top_k:
            tokens = highest(scores, top_k)
            mass = top_p * weights[tokens].sum()
        elif top_p < 1:
            tokens, mass = highest(scores, _SHORTLIST), top_p * weights.sum()
            if weights[tokens].sum() < mass:
                tokens = highest(scores, len(scores))
        else:
            tokens, mass = np.arange(len(scores)), np.inf
        totals = weights[tokens].cumsum()
        totals = totals[: totals.searchsorted(mass) + 1]
        return int(tokens[totals.searchsorted(self._random.random() * totals[-1], side="right")])


def highest(scores: Floats, count: int) -> NDArray[np.intp]:
    """The positions of the `count` highest scores, best first."""
    tokens = np.argpartition(-scores, min(count, len(scores) - 1))[:count]
    return tokens[np.lexsort((tokens, -scores[tokens]))]


def logprob(logits: Floats, token: int, alternatives: int) -> Logprob:
    shifted = logits - logits.max()
    values = shifted - np.log(np.exp(shifted).sum())
    top = highest(values, alternatives).tolist() if alternatives else []
    return Logprob(token, float(values[token]), [(other, float(values[other])) for other in top])
