"""Choosing tokens on the device, so that only their numbers come back. `backends.choice` is the plain twin."""

import math

import mlx.core as mx

from pagerush.backends.choice import Choice

_TEMPERATURES = (1e-30, 1e30)  # beyond these, float32 would round to zero or infinity and the weights to NaN
_BLOCK = 256  # about the square root of a vocabulary


def argmax(logits: mx.array) -> mx.array:
    """Each row's argmax, or -1 where the row holds a NaN or its highest logit is infinite."""
    sound = mx.isfinite(logits.max(axis=1)) & ~mx.isnan(logits).any(axis=1)
    return mx.where(sound, logits.argmax(axis=1).astype(mx.int32), -1)


def choose(logits: mx.array, choice: Choice) -> mx.array:
    adjusted = logits[:]
    if len(choice.penalised):
        tokens = mx.array(list(choice.penalised))
        seen = adjusted[tokens]
        adjusted[tokens] = mx.where(seen > 0, seen / choice.penalty, seen * choice.penalty)
    if len(choice.banned):
        adjusted[mx.array(list(choice.banned))] = -math.inf
    token = _sample(adjusted, choice) if choice.temperature else adjusted.argmax()
    return mx.where(adjusted.max() == -math.inf, logits.argmax(), token)


def _sample(logits: mx.array, choice: Choice) -> mx.array:
    if not choice.top_k and choice.top_p == 1:
        return _draw(logits, choice)
    tokens = mx.argsort(-logits)[: min(choice.top_k or logits.size, logits.size)]
    return tokens[_draw(logits[tokens], choice)]


def _draw(logits: mx.array, choice: Choice) -> mx.array:
    """The place that `choice.uniform` falls on, among the first logits that together reach `choice.top_p`."""
    temperature = min(max(choice.temperature, _TEMPERATURES[0]), _TEMPERATURES[1])
    weights = mx.exp((logits - logits.max()) / temperature)
    totals, places = _running_totals(weights), mx.arange(logits.size)
    # A parallel sum can creep upwards across a weight of zero, which must not let a banned token through.
    possible = weights > 0
    last = mx.where(possible, places, 0).max()
    if choice.top_p < 1:
        last = mx.where(possible & (totals >= choice.top_p * totals[-1]), places, last).min()
    return mx.minimum(mx.where(possible & (totals > choice.uniform * totals[last]), places, last).min(), last)


def _running_totals(weights: mx.array) -> mx.array:
    """Sums by blocks. Metal has no float64, and one long sum in float32 would drop the unlikely tokens."""
    within = mx.pad(weights, (0, -weights.size % _BLOCK)).reshape(-1, _BLOCK).cumsum(axis=1)
    return (within + within[:, -1:].cumsum(axis=0, inclusive=False)).flatten()[: weights.size]
