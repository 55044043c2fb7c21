"""The back end and the tensors that stand in for the usual ones, to give models/mtp.py gradients."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from pagerush.backends.base import Activation, Backend, Floats, Heads, Indices, Span
from pagerush.backends.torch import plain
from pagerush.backends.torch.weights import Matrix, Norm
from pagerush.checkpoints import Tensors


class KeysStored(Exception):
    """Ends a pass whose rows were wanted only for their keys and values."""


@dataclass
class UnrolledCache:
    """The KV cache for training. An anchor is a position from which the head drafts.

    Each depth's pass has a row per anchor, which sees depth 0's keys up to that anchor, and then its own drafts' keys.
    """

    heads: Heads
    anchors: Tensor
    only_store: bool = False
    keys: list[Tensor] = field(default_factory=list)  # [keys then values, key heads, rows, head size], by pass
    masks: list[Tensor] = field(default_factory=list)


class Differentiable:
    """The operations that MTP heads use, with gradients. It stands in for a Backend."""

    reshape, add = Backend.reshape, Backend.add
    normalize, normalize_heads = staticmethod(plain.normalize), staticmethod(plain.normalize_heads)

    def __init__(self, place: torch.device) -> None:
        self._place = place

    def array(self, values: Floats) -> Tensor:
        return torch.from_numpy(values).to(self._place)

    def take(self, x: Tensor, rows: Indices) -> Tensor:
        return x.index_select(0, torch.as_tensor(rows, device=self._place))

    def concatenate(self, parts: Sequence[Tensor]) -> Tensor:
        return torch.cat(list(parts))

    def gate(self, x: Tensor, gates: Tensor) -> Tensor:
        return x * gates.sigmoid()

    def matrix(self, parts: Sequence[Tensor], _: object, *, activation: Activation = Activation.NONE) -> Matrix:
        return Matrix(torch.cat(list(parts)), None, None, activation, torch.float32)

    def linear(self, x: Tensor, matrix: Matrix, *, norm: Norm | None = None, residual: Tensor | None = None) -> Tensor:
        return plain.linear(x, matrix, norm, residual)

    def rms_norm(self, weight: Tensor, epsilon: float) -> Norm:
        return Norm(weight, None, epsilon)

    def step(self, layers: Callable[[Tensor, Any], Tensor], x: Tensor, spans: Sequence[Span], angles: Floats) -> Tensor:
        return layers(x, (spans[0], angles))

    def cached_attention(self, qkv: Tensor, batch: tuple[Span, Floats], layer: int) -> Tensor:
        span, angles = batch
        cache, heads = span.cache, span.cache.heads
        by_head = plain.rotate(qkv, heads, *plain.rotation(angles, self._place)).transpose(0, 1)
        cache.keys.append(by_head[heads.queries :].reshape(2, heads.keys, span.rows, heads.size))
        places = torch.arange(span.cached, span.cached + span.rows, device=self._place)
        depth = span.cached - int(cache.anchors[0])
        anchors = cache.anchors[:, None]
        cache.masks.append(places <= anchors if depth <= 0 else places - depth == anchors)
        if cache.only_store:
            raise KeysStored
        keys, values = torch.cat(cache.keys, dim=2)
        mask = torch.cat(cache.masks, dim=1)[: span.rows]
        attended = scaled_dot_product_attention(
            by_head[None, : heads.queries], keys[None], values[None], mask, enable_gqa=True
        )
        return attended[0].transpose(0, 1).flatten(1)


class Parameters:
    """Stands in for an MTP head's Tensors. Each is made when first asked for: from `start`, or else by `fresh`."""

    one_added = False

    def __init__(
        self, start: Tensors | None, fresh: Callable[[str, tuple[int, ...]], Tensor], centred: bool, place: torch.device
    ) -> None:
        self.by_name: dict[str, Tensor] = {}
        self._start, self._fresh, self._centred, self._place = start, fresh, centred, place

    def stored(self, name: str, *shape: int) -> Tensor:
        if name not in self.by_name:
            values = torch.from_numpy(self._start.floats(name, *shape)) if self._start else self._fresh(name, shape)
            if len(shape) == 1 and self._centred and (self._start is None or self._start.one_added):
                values = values - 1
            self.by_name[name] = values.to(self._place).requires_grad_()
        return self.by_name[name]

    floats = stored

    def release(self) -> None:
        """Nothing is mapped."""
