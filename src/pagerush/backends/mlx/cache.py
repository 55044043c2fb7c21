"""One sequence's keys and values."""

import mlx.core as mx

from pagerush.backends.base import Heads
from pagerush.backends.mlx.device import Device

GROWTH = 512  # positions. Growing copies the cache once, which is little beside reading it at every step.


def cache_bytes(heads: Heads, layers: int, positions: int, dtype: mx.Dtype) -> int:
    return 2 * layers * heads.keys * positions * heads.size * dtype.size


class Cache:
    """An array of [1, heads, positions, size] for each layer's keys, and another for its values.

    MLX writes into an array in place only if nothing else refers to it, so no view may outlive its step.
    """

    def __init__(self, heads: Heads, layers: int, capacity: int, dtype: mx.Dtype) -> None:
        self.heads, self.dtype = heads, dtype
        self.lost = False  # the device failed while it was writing here
        self._layers, self._capacity = layers, capacity
        self._positions = 0
        self._arrays: list[mx.array] = []

    def reserve(self, positions: int, device: Device) -> None:
        """Makes room. If that fails, the cache is as it was."""
        if self.lost:
            raise MemoryError("the device failed in the middle of a step, and this sequence's cache was lost")
        if positions > self._capacity:
            raise ValueError(f"a cache for {self._capacity} positions cannot hold {positions}")
        if positions <= self._positions:
            return
        positions = min(self._capacity, positions + -positions % GROWTH)
        device.require(cache_bytes(self.heads, self._layers, positions, self.dtype))
        shape = (1, self.heads.keys, positions, self.heads.size)
        grown = [mx.zeros(shape, self.dtype) for _ in range(2 * self._layers)]
        for new, old in zip(grown, self._arrays, strict=False):
            new[:, :, : self._positions] = old
        device.finish(*grown)
        self._arrays, self._positions = grown, positions

    def store(self, layer: int, start: int, keys: mx.array, values: mx.array) -> tuple[mx.array, mx.array]:
        """Writes from position `start`, and returns the keys and values up to the last one written."""
        end = start + keys.shape[2]
        all_keys, all_values = self._arrays[2 * layer : 2 * layer + 2]
        all_keys[:, :, start:end] = keys
        all_values[:, :, start:end] = values
        return all_keys[:, :, :end], all_values[:, :, :end]
