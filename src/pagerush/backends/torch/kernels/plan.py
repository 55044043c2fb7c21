"""A ragged batch as the attention kernels read it: everything that varies from step to step is data on the device."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from torch import Tensor

from pagerush.backends.base import Floats, Heads, Span, Window
from pagerush.backends.torch.device import staged, upload
from pagerush.backends.torch.kv_cache import CacheLayout, check_spans, turns

# The columns of a plan. ADDRESS, SLOTS, PREFIX, WINDOW and RING describe the row's KV cache. TILE is the number of rows
# that attend together, in the first row of each such tile, and 0 in the others. The first row of a span with recurrent
# state also has its Move, with addresses in place of slots, and the span's number of rows.
ADDRESS, SLOTS, POSITION, TILE, PREFIX, WINDOW, RING, SOURCE, TARGET, REPLAY, KEEP, SPAN, FIELDS = range(13)
_PADDING = (0, 0, -1, 0, 0, 0, 1, 0, 0, 0, 0, 0)  # such a row touches no cache


def tile_queries(heads: Heads) -> int:
    """Queries in a tile: the least that tensor cores take, or enough for the heads that share a KV head."""
    return max(16, 1 << (heads.queries // heads.keys - 1).bit_length())


@dataclass(frozen=True)
class Batch:
    layout: CacheLayout
    plan: Tensor  # [rows, FIELDS] in int64
    turns: Tensor  # [rows, head size]
    spans: Sequence[Span] = ()  # keeps the caches at their addresses, for a batch that is not refilled

    @property
    def rows(self) -> int:
        return len(self.plan)

    @classmethod
    def padding(cls, layout: CacheLayout, rows: int, place: torch.device, spans: Sequence[Span] = ()) -> Self:
        plan = upload(np.array(_PADDING, np.int64), place).repeat(rows, 1)
        return cls(layout, plan, plan.new_zeros((rows, layout.heads.size), dtype=torch.float32), spans)

    def fill(self, spans: Sequence[Span], angles: Floats) -> None:
        """Describes `spans`, which have been checked, in the first rows. The rest become padding."""
        heads = self.layout.heads
        together = tile_queries(heads) // (heads.queries // heads.keys)
        plan = np.full((self.rows, FIELDS), _PADDING, np.int64)
        start = 0
        for span in spans:
            rows = plan[start : start + span.rows]
            rows[:, ADDRESS], rows[:, SLOTS] = span.cache.store.data_ptr(), span.cache.store.shape[3]
            window = span.cache.window or Window(span.cache.capacity, 0, 1)
            rows[:, PREFIX], rows[:, WINDOW], rows[:, RING] = window.prefix, window.size, window.ring
            rows[:, POSITION] = np.arange(span.cached, span.cached + span.rows)
            rows[::together, TILE] = np.minimum(together, np.arange(span.rows, 0, -together))
            if span.cache.recurrent:
                store, slots = span.cache.recurrent
                source, target, *counts = slots.move(span.cached, span.rows)
                rows[0, SOURCE:] = store[source].data_ptr(), store[target].data_ptr(), *counts, span.rows
            start += span.rows
        self.plan.copy_(staged(plan, self.plan.device), non_blocking=True)
        self.turns[:start].copy_(staged(turns(angles), self.turns.device), non_blocking=True)


def batch(spans: Sequence[Span], angles: Floats) -> Batch:
    made = Batch.padding(check_spans(spans, angles), len(angles), spans[0].cache.store.device, spans)
    made.fill(spans, angles)
    return made
