"""The operations that models are written in.

Activations are two-dimensional, [rows, width]. Everything that a back end returns is its own, opaque to models.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.choice import Choice, choose

Array: TypeAlias = Any
Matrix: TypeAlias = Any
Norm: TypeAlias = Any
Table: TypeAlias = Any
Head: TypeAlias = Any
Cache: TypeAlias = Any
Batch: TypeAlias = Any

Floats: TypeAlias = NDArray[np.float32]
Indices: TypeAlias = Sequence[int] | NDArray[np.integer[Any]]
# A checkpoint's values: float32, or bfloat16 held as uint16 because numpy has no such type.
Weights: TypeAlias = NDArray[np.float32] | NDArray[np.uint16]


def to_float32(weights: Weights) -> Floats:
    if weights.dtype == np.uint16:
        return (weights.astype(np.uint32) << 16).view(np.float32)
    return np.array(weights, dtype=np.float32)


class Precision(Enum):
    """The least precision that a model accepts for a matrix. A back end may give more."""

    EXACT = auto()
    INT8 = auto()  # 8-bit weights
    INT8_FAST = auto()  # 8-bit weights and 8-bit activations


class Activation(Enum):
    NONE = auto()
    GELU_TANH = auto()
    SWIGLU = auto()  # silu(first half of the outputs) * second half


@dataclass(frozen=True)
class Heads:
    """The shape of attention, whose input rows hold all queries, then all keys, then all values."""

    queries: int
    keys: int
    size: int
    exact: bool  # if false, 16 bits are enough for keys, values and their products


@dataclass(frozen=True)
class Span:
    """One sequence's rows in a step. They follow `cached` positions, and replace whatever came after those."""

    cache: Cache
    cached: int
    rows: int


class Backend(ABC):
    name: str
    description: str  # the device, in a few words

    @abstractmethod
    def array(self, values: Floats) -> Array: ...

    @abstractmethod
    def to_numpy(self, x: Array) -> Floats: ...

    @abstractmethod
    def take(self, x: Array, rows: Indices) -> Array: ...

    @abstractmethod
    def concatenate(self, parts: Sequence[Array]) -> Array: ...

    @abstractmethod
    def reshape(self, x: Array, width: int) -> Array: ...

    @abstractmethod
    def matrix(
        self,
        parts: Sequence[Weights],
        precision: Precision,
        *,
        bias: Floats | None = None,
        activation: Activation = Activation.NONE,
    ) -> Matrix:
        """Packs [outputs, inputs] weights, stacked along their outputs."""

    @abstractmethod
    def linear(self, x: Array, matrix: Matrix, *, norm: Norm | None = None, residual: Array | None = None) -> Array:
        """activation(norm(x) @ weights.T + bias) + residual"""

    @abstractmethod
    def layer_norm(self, weight: Floats, bias: Floats, epsilon: float) -> Norm: ...

    @abstractmethod
    def rms_norm(self, weight: Floats, epsilon: float) -> Norm: ...

    @abstractmethod
    def normalize(self, x: Array, norm: Norm) -> Array: ...

    @abstractmethod
    def table(self, weights: Weights) -> Table:
        """Prepares [vocabulary, width] embeddings. The back end may keep `weights`."""

    @abstractmethod
    def embed(self, table: Table, tokens: Indices) -> Array: ...

    @abstractmethod
    def head(self, table: Table, precision: Precision) -> Head: ...

    @abstractmethod
    def logits(self, x: Array, head: Head) -> Array:
        """Scores every token. However the head is quantised, the highest few scores of a row are exact."""

    @abstractmethod
    def best(self, logits: Array) -> list[int | None]:
        """Each row's highest-scoring token, or None where the row holds a NaN or that score is infinite."""

    def choose(self, logits: Array, row: int, choice: Choice) -> int:
        """Picks a token from one row. A back end overrides this to keep the row on its device."""
        return choose(self.to_numpy(self.take(logits, [row]))[0], choice)

    @abstractmethod
    def attention(self, qkv: Array, heads: Heads) -> Array:
        """Attention in which every row sees every row."""

    @abstractmethod
    def cache(self, heads: Heads, layers: int, capacity: int) -> Cache:
        """Room for one sequence's keys and values."""

    @abstractmethod
    def cache_bytes(self, heads: Heads, layers: int, capacity: int) -> int: ...

    @abstractmethod
    def batch(self, spans: Sequence[Span], angles: Floats) -> Batch:
        """Prepares one step for all layers. `angles`, [rows, head size / 2], rotate dimensions i and i + half."""

    def step(self, layers: Callable[[Array, Batch], Array], x: Array, spans: Sequence[Span], angles: Floats) -> Array:
        """Runs `layers` over one ragged batch. They only call operations, so a back end may record and replay them."""
        return layers(x, self.batch(spans, angles))

    @abstractmethod
    def cached_attention(self, qkv: Array, batch: Batch, layer: int) -> Array:
        """Rotates queries and keys, stores keys and values, and attends causally within each span."""
