"""One sequence's KV cache."""

from itertools import pairwise

import mlx.core as mx
import numpy as np

from pagerush.backends.base import Heads, Window, slot_count
from pagerush.backends.mlx.device import Device
from pagerush.backends.recurrence import SLOTS, Recurrence, Slots

GROWTH = 512  # positions. Growing copies the cache once, which is little beside reading it at every step.


def cache_bytes(heads: Heads, layers: int, positions: int, dtype: mx.Dtype, window: Window | None = None) -> int:
    return 2 * layers * heads.keys * slot_count(positions, window) * heads.size * dtype.size


class KVCache:
    """An array of [1, heads, positions, size] for each layer's keys, and another for its values.

    MLX writes into an array in place only if nothing else refers to it, so no view may outlive its step.
    """

    def __init__(
        self,
        heads: Heads,
        layers: int,
        capacity: int,
        dtype: mx.Dtype,
        window: Window | None,
        recurrence: Recurrence | None,
    ) -> None:
        self.heads, self.dtype, self.window = heads, dtype, window
        self.lost = False  # the device failed while it was writing here
        self._layers, self._capacity = layers, capacity
        self.slots = Slots(recurrence) if recurrence else None
        self.recurrent: list[list[mx.array]] = []  # by slot and layer
        self._positions = 0
        self._arrays: list[mx.array] = []

    def reserve(self, positions: int, device: Device) -> None:
        """Makes room. If that fails, the cache is as it was."""
        if self.lost:
            raise MemoryError("the device failed in the middle of a step, and this sequence's cache was lost")
        if positions > self._capacity:
            raise ValueError(f"a cache for {self._capacity} positions cannot hold {positions}")
        if self.slots and not self.recurrent:
            recurrence = self.slots.recurrence
            device.require(recurrence.bytes)
            zeros = mx.zeros((recurrence.heads.slot_floats,))
            device.finish(zeros)
            self.recurrent = [[zeros] * recurrence.layers for _ in range(SLOTS)]
        most = slot_count(self._capacity, self.window)
        if min(most, positions) <= self._positions:
            return
        positions = min(most, positions + -positions % GROWTH)
        device.require(cache_bytes(self.heads, self._layers, positions, self.dtype))
        shape = (1, self.heads.keys, positions, self.heads.size)
        grown = [mx.zeros(shape, self.dtype) for _ in range(2 * self._layers)]
        for new, old in zip(grown, self._arrays, strict=False):
            new[:, :, : self._positions] = old
        device.finish(*grown)
        self._arrays, self._positions = grown, positions

    def store(self, layer: int, start: int, keys: mx.array, values: mx.array) -> tuple[mx.array, mx.array]:
        """Writes from position `start`, and returns the slots that are in use."""
        end = start + keys.shape[2]
        all_keys, all_values = self._arrays[2 * layer : 2 * layer + 2]
        slots = self.window.slots(np.arange(start, end)) if self.window else np.arange(start, end)
        # The rows wrap around a ring once at most, and each stretch is then written in place.
        wraps = [0, *(np.flatnonzero(np.diff(slots) != 1) + 1).tolist(), end - start]
        for first, last in pairwise(wraps):
            stretch = slice(int(slots[first]), int(slots[first]) + last - first)
            all_keys[:, :, stretch] = keys[:, :, first:last]
            all_values[:, :, stretch] = values[:, :, first:last]
        return all_keys[:, :, :end], all_values[:, :, :end]
