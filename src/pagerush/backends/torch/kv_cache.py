"""One sequence's KV cache.

Each cache is one block from torch's caching allocator, which serves as the pool. A block never moves.
Kernels look its address up in the step's plan, so a recorded step serves any caches.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from pagerush.backends.base import Floats, Heads, Span, Window
from pagerush.backends.recurrence import DeltaHeads, Slots


@dataclass(frozen=True, eq=False)
class KVCache:
    heads: Heads
    store: Tensor  # [layers, keys then values, KV heads, slots, head size]; unwritten places hold anything
    capacity: int
    window: Window | None
    recurrent: tuple[Tensor, Slots] | None = None


@dataclass(frozen=True)
class CacheLayout:
    """What all the caches of a step have in common."""

    heads: Heads
    layers: int
    dtype: torch.dtype
    delta: tuple[DeltaHeads, int] | None = None  # the delta rule's heads and layers


def _layout(cache: KVCache) -> CacheLayout:
    shape = cache.recurrent[1].recurrence if cache.recurrent else None
    return CacheLayout(cache.heads, len(cache.store), cache.store.dtype, (shape.heads, shape.layers) if shape else None)


def check_spans(spans: Sequence[Span], angles: Floats) -> CacheLayout:
    """Kernels write through bare addresses, so nothing later would catch these mistakes."""
    layouts = {_layout(span.cache) for span in spans}
    if len(layouts) != 1:
        raise ValueError("a step needs one or more caches, all for the same model")
    if not all(0 <= span.cached < span.cached + span.rows <= span.cache.capacity for span in spans):
        raise ValueError("a span does not fit in its cache")
    for span in spans:
        if span.cache.window:
            span.cache.window.check(span.cached, span.rows)
    [layout] = layouts
    if angles.shape != (sum(span.rows for span in spans), layout.heads.size // 2):
        raise ValueError("the angles do not match the spans")
    return layout


def turns(angles: Floats) -> Tensor:
    """[rows, head size] on the host: cosines, then sines. A GPU's own are rough for large angles."""
    return torch.from_numpy(np.concatenate([np.cos(angles), np.sin(angles)], axis=1, dtype=np.float32))
