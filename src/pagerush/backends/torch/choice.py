"""`pagerush.backends.choice.choose` on the device, for many rows at once.

No shape depends on the logits, so nothing waits for them, and the number of launches does not depend on the rows.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from pagerush.backends.choice import Choice
from pagerush.backends.picking import Picked, Picks, Wanted
from pagerush.backends.torch.device import Device, download, upload

_LEAST_TEMPERATURE = 1e-300  # a GPU divides by multiplying with the reciprocal, which has to be finite


def pick(logits: Tensor, wanted: Wanted, device: Device) -> Picks:
    top, tokens = logits.max(dim=1)  # a NaN counts as the highest
    if wanted.choices:
        rows = device.indices(list(wanted.choices), len(logits))
        tokens.index_copy_(0, rows, choose_each(logits.index_select(0, rows), list(wanted.choices.values()), device))
    results = [tokens.masked_fill(~top.isfinite(), -1), logits.softmax(dim=1).gather(1, tokens[:, None])[:, 0]]
    if wanted.whole_rows:
        results.append(logits.index_select(0, device.indices(wanted.whole_rows, len(logits))))
    arrival = download(results)

    def read() -> Picked:
        with device.working():
            chosen, probabilities, *whole = (result.numpy() for result in arrival())
        whole_rows = dict(zip(wanted.whole_rows, whole[0], strict=True)) if whole else {}
        return Picked([None if token < 0 else token for token in chosen.tolist()], probabilities.tolist(), whole_rows)

    return Picks(read, tokens)


def choose(logits: Tensor, choice: Choice, device: Device) -> Tensor:
    return choose_each(logits[None], [choice], device)


def choose_each(logits: Tensor, choices: Sequence[Choice], device: Device) -> Tensor:
    """A token from each row of [choices, vocab_size]."""
    adjusted, vocab_size = logits.clone(), logits.shape[1]
    flat = adjusted.view(-1)
    if any(counts := [len(choice.penalised) for choice in choices]):
        places = _places([choice.penalised for choice in choices], vocab_size, device)
        penalties = upload(np.array([choice.penalty for choice in choices], np.float32).repeat(counts), device.place)
        seen = flat.gather(0, places)
        flat.scatter_(0, places, torch.where(seen > 0, seen / penalties, seen * penalties))
    if any(len(choice.banned) for choice in choices):
        flat.index_fill_(0, _places([choice.banned for choice in choices], vocab_size, device), -torch.inf)
    top, tokens = adjusted.max(dim=1, keepdim=True)
    if any(choice.temperature > 0 for choice in choices):
        tokens = _sample(adjusted, top, tokens, choices, device)
    return torch.where(top == -torch.inf, logits.argmax(dim=1, keepdim=True), tokens)[:, 0]


def _places(tokens_by_row: Sequence[Sequence[int]], vocab_size: int, device: Device) -> Tensor:
    """Where each row's tokens lie in the flattened logits."""
    places = np.concatenate([row * vocab_size + np.array(tokens, np.int64) for row, tokens in enumerate(tokens_by_row)])
    return device.indices(places, len(tokens_by_row) * vocab_size)


def _sample(logits: Tensor, top: Tensor, argmax: Tensor, choices: Sequence[Choice], device: Device) -> Tensor:
    """Rows without a temperature keep their `argmax`. Only rows with a top_k or a top_p are drawn in sorted order."""
    vocab_size = logits.shape[1]
    narrowed = [bool(choice.top_k) or choice.top_p < 1 for choice in choices]
    settings = [
        (choice.temperature, min(choice.top_k or vocab_size, vocab_size) - 1, choice.top_p, choice.uniform, sorts)
        for choice, sorts in zip(choices, narrowed, strict=True)
    ]
    temperature, last_kept, top_p, uniform, sorts = upload(np.array(settings, np.float64).T[:, :, None], device.place)
    order = torch.arange(vocab_size, device=logits.device).expand_as(logits)
    if any(narrowed):
        order = torch.where(sorts > 0, logits.argsort(dim=1, descending=True, stable=True), order)
        logits = logits.gather(1, order)
    totals = ((logits - top).double() / temperature.clamp(min=_LEAST_TEMPERATURE)).exp().cumsum(1)
    # The bounds keep every index valid when all tokens are banned and the totals are NaN.
    last = last_kept.long()
    last = torch.searchsorted(totals, top_p * totals.gather(1, last)).minimum(last)
    place = torch.searchsorted(totals, uniform * totals.gather(1, last), right=True).minimum(last)
    return torch.where(temperature > 0, order.gather(1, place), argmax)
