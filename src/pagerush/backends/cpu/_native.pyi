from collections.abc import Sequence
from enum import Enum

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.base import Floats, Weights

_Bytes = NDArray[np.uint8]
_Window = tuple[int, ...] | None
_Pair = tuple[int, int]
_Taps = tuple[Floats, Floats] | None

def targets() -> list[str]: ...

class Activation(Enum):
    NONE = 0
    GELU_TANH = 1
    SWIGLU = 2
    GELU = 3
    QUICK_GELU = 4

class Matrix:
    @property
    def bytes(self) -> _Bytes: ...

class Experts:
    def __init__(self, networks: Sequence[tuple[Matrix, Matrix]], top_k: int, /) -> None: ...

class Norm:
    def __init__(self, weight: Floats, bias: Floats | None, epsilon: float, centred: bool) -> None: ...

class DeltaNet:
    def __init__(
        self, keys: int, key_size: int, taps: Floats, rates: Floats, shifts: Floats, norm: Norm, /
    ) -> None: ...

class Heads:
    def __init__(self, queries: int, keys: int, size: int, exact: bool, bytes: bool = False) -> None: ...
    def cache_bytes(self, layers: int, capacity: int, window: _Window) -> int: ...

class KVCache:
    def __init__(self, heads: Heads, layers: int, capacity: int, window: _Window) -> None: ...

class Batch:
    def __init__(self, spans: Sequence[tuple[KVCache, int, int]], cos: Floats, sin: Floats, /) -> None: ...

class Symbol:
    """In place of an array, it has `linear`, `moe`, `normalize` and `cached_attention` recorded, as their result."""

    def replay(self, x: Floats, batch: Batch, /) -> Floats: ...

class Device:
    def __init__(self, threads: int, target: str, /) -> None: ...
    def pack(
        self,
        parts: Sequence[Weights],
        bias: Floats | None,
        activation: Activation,
        passes: int,
        bits: int,
        run: int,
        sparse: bool,
        stored: _Bytes | None = None,
    ) -> Matrix: ...
    def pack_affine(
        self,
        parts: Sequence[tuple[_Bytes, Weights, Weights]],
        bits: int,
        group: int,
        bias: Floats | None,
        activation: Activation,
        passes: int,
        stored: _Bytes | None = None,
    ) -> Matrix: ...
    def quantize(
        self, weights: Weights, bits: int, group: int, qvalues: _Bytes, scales: Floats, biases: Floats, /
    ) -> None: ...
    def moe(self, x: Floats, router_logits: Floats, experts: Experts, residual: Floats, /) -> Floats: ...
    def grid_attention(self, qkv: Floats, heads: Heads, vertical: Floats, horizontal: Floats, /) -> Floats: ...
    def linear(self, x: Floats, matrix: Matrix, norm: Norm | None, residual: Floats | None) -> Floats: ...
    def logits(self, x: Floats, matrix: Matrix, table: Weights, /) -> Floats: ...
    def normalize(self, x: Floats, norm: Norm, /) -> Floats: ...
    def normalize_heads(self, qkv: Floats, heads: Heads, queries: Norm, keys: Norm, /) -> Floats: ...
    def gate(self, x: Floats, gates: Floats, /) -> Floats: ...
    def delta_rule(
        self, x: Floats, net: DeltaNet, moves: Sequence[tuple[Floats, int, int, int, int, int]], layer: int, /
    ) -> Floats: ...
    def attention(self, qkv: Floats, heads: Heads, cos: Floats | None, sin: Floats | None) -> Floats: ...
    def cached_attention(self, qkv: Floats, batch: Batch, layer: int, /) -> Floats: ...

class Curve(Enum):
    NONE = 0
    RELU = 1
    GELU = 2
    SILU = 3
    SIGMOID = 4
    UNIT_CLAMP = 5

class Filter: ...

class Maps:
    """The operations on feature maps, which csrc/maps.h describes."""

    def __init__(self, target: str, /) -> None: ...
    def pack(self, weights: Floats, bias: Floats, curve: Curve, shifts: Floats, bits: int, group: int, /) -> Filter: ...
    def empty(self, height: int, width: int, channels: int, /) -> Floats: ...
    def convolve(
        self,
        x: Floats,
        filters: Sequence[Filter],
        stride: _Pair,
        padding: _Pair,
        out: Floats,
        taps: _Taps = None,
        gates: Floats | None = None,
        residual: bool = False,
    ) -> None: ...
    def mean(self, x: Floats, taps: _Taps = None) -> Floats: ...
    def max_pool(self, x: Floats, out: Floats) -> None: ...
    def mean_pool(self, x: Floats, /) -> Floats: ...
    def enlarge(
        self, x: Floats, factor: int, skipped: int, out: Floats, gates: Floats | None = None, kept: Floats | None = None
    ) -> None: ...
    def normalize(self, x: Floats, norm: Norm, /) -> Floats: ...
    def attend(self, qkv: Floats, heads: int, /) -> Floats: ...
    def classify(
        self, x: Floats, filter: Filter, weights: Floats, bias: Floats, best: int, /
    ) -> tuple[NDArray[np.int32], Floats]: ...
