"""`pagerush.backends.choice.choose` on the device. No shape depends on the logits, so nothing waits for them."""

import torch
from torch import Tensor

from pagerush.backends.choice import Choice
from pagerush.backends.torch.device import Device

_LEAST_TEMPERATURE = 1e-300  # a GPU divides by multiplying with the reciprocal, which has to be finite


def choose(logits: Tensor, choice: Choice, device: Device) -> Tensor:
    adjusted = logits.clone()
    if choice.penalised:
        tokens = device.indices(choice.penalised, len(adjusted))
        seen = adjusted.gather(0, tokens)
        adjusted.scatter_(0, tokens, torch.where(seen > 0, seen / choice.penalty, seen * choice.penalty))
    if choice.banned:
        adjusted.index_fill_(0, device.indices(choice.banned, len(adjusted)), -torch.inf)
    top, token = adjusted.max(dim=0, keepdim=True)
    if choice.temperature > 0:
        token = _sample(adjusted, top, choice)
    return torch.where(top == -torch.inf, logits.argmax(), token)


def _sample(logits: Tensor, top: Tensor, choice: Choice) -> Tensor:
    order = None
    if choice.top_k or choice.top_p < 1:
        logits, order = logits.sort(descending=True, stable=True)
        logits = logits[: min(choice.top_k or len(logits), len(logits))]
    totals = ((logits - top).double() / max(choice.temperature, _LEAST_TEMPERATURE)).exp().cumsum(0)
    # The bounds keep every index valid when all tokens are banned and the totals are NaN.
    last = torch.searchsorted(totals, choice.top_p * totals[-1:]).clamp(max=len(totals) - 1)
    place = torch.searchsorted(totals, choice.uniform * totals.gather(0, last), right=True).minimum(last)
    return place if order is None else order.gather(0, place)
