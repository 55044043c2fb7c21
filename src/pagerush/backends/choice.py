"""Sampling a token from a row of logits: what is asked of a back end, and the plain way to do it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

_SHORTLIST = 256  # nearly always holds the top_p mass, and saves sorting the vocabulary
_NEGLIGIBLE = 18  # below the highest logit. Even 250,000 such tokens would hold under 0.4% of the probability.


@dataclass(frozen=True)
class Choice:
    """The steps apply in this order. The engine supplies the random number, so back ends hold no state."""

    penalised: Sequence[int] = ()  # distinct tokens, whose positive logits are divided and negative ones multiplied
    penalty: float = 1.0
    banned: Sequence[int] = ()  # distinct tokens; ignored if they are all that could be chosen
    temperature: float = 0.0  # 0 takes the argmax
    top_k: int = 0
    top_p: float = 1.0
    uniform: float = 0.0  # from [0, 1): a place along the remaining tokens' summed probabilities


def choose(logits: NDArray[np.float32], choice: Choice) -> int:
    adjusted = logits.copy()
    seen = np.array(choice.penalised, np.intp)
    adjusted[seen] = np.where(adjusted[seen] > 0, adjusted[seen] / choice.penalty, adjusted[seen] * choice.penalty)
    adjusted[np.array(choice.banned, np.intp)] = -np.inf
    top = int(adjusted.argmax())
    if adjusted[top] == -np.inf:
        return int(logits.argmax())
    if choice.temperature == 0:
        return top

    with np.errstate(over="ignore"):  # a tiny temperature sends the losers to minus infinity
        weights = np.exp((adjusted - adjusted[top]).astype(np.float64) / choice.temperature)
    if choice.top_k:
        tokens = highest(adjusted, choice.top_k)
        mass = choice.top_p * weights[tokens].sum()
    elif choice.top_p < 1:
        tokens, mass = highest(adjusted, _SHORTLIST), choice.top_p * weights.sum()
        if weights[tokens].sum() < mass:
            tokens = highest(adjusted, len(adjusted))
    else:
        tokens, mass = np.arange(len(adjusted)), np.inf
    totals = weights[tokens].cumsum()
    totals = totals[: totals.searchsorted(mass) + 1]
    return int(tokens[totals.searchsorted(choice.uniform * totals[-1], side="right")])


def probability(logits: NDArray[np.float32], token: int) -> float:
    top = logits.max()
    return float(np.exp(logits[token] - top) / np.exp(logits[logits >= top - _NEGLIGIBLE] - top).sum())


def highest(logits: NDArray[np.float32], count: int) -> NDArray[np.intp]:
    """The positions of the `count` highest logits, in descending order."""
    tokens = np.argpartition(-logits, min(count, len(logits) - 1))[:count]
    return tokens[np.lexsort((tokens, -logits[tokens]))]
