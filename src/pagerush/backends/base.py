"""The operations that models are written in.

Activations are two-dimensional, [rows, width]. Everything that a back end returns is its own, opaque to models.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from enum import Enum, auto
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pagerush.backends.affine import Stored
from pagerush.backends.choice import Choice, choose, probability
from pagerush.backends.floats import Floats as Floats
from pagerush.backends.floats import Weights as Weights
from pagerush.backends.floats import to_float32 as to_float32
from pagerush.backends.picking import Picked, Picks, Wanted
from pagerush.backends.recurrence import DeltaWeights, Recurrence
from pagerush.backends.schedule import Schedule
from pagerush.errors import UsageError

Array: TypeAlias = Any
Matrix: TypeAlias = Any
Experts: TypeAlias = Any
DeltaNet: TypeAlias = Any
Norm: TypeAlias = Any
Table: TypeAlias = Any
LmHead: TypeAlias = Any
KVCache: TypeAlias = Any
Batch: TypeAlias = Any

Indices: TypeAlias = Sequence[int] | NDArray[np.integer[Any]]

MAX_THREADS = 1024
SHORTLIST = 16  # the logits that a quantised lm_head recomputes: far more than rounding can lift above the argmax


def check_threads(threads: int | None) -> None:
    if threads is not None and not 1 <= threads <= MAX_THREADS:
        raise UsageError(f"threads must be from 1 to {MAX_THREADS}, not {threads}")


class Precision(Enum):
    """The least precision that a model accepts for a matrix. A back end may give more.

    Weights that come quantised keep their values, and then this applies only to the activations.
    """

    FLOAT32 = auto()  # the checkpoint's weights, and float32 activations on every device
    EXACT = auto()  # the checkpoint's weights; a GPU may round the activations to bfloat16
    INT16 = auto()  # 16-bit integers, which are finer than bfloat16; only a CPU gains by them
    INT8 = auto()  # 8-bit weights
    INT8_FULL = auto()  # 8-bit weights and 8-bit activations, which use all their bits and share scales in small groups
    INT8_FAST = auto()  # 8-bit weights and 8-bit activations, however that is fastest
    SPARSE = auto()  # the same, for rows that are nearly all close to zero; a CPU skips those inputs instead

    @property
    def keeps_weights(self) -> bool:
        return self in (Precision.FLOAT32, Precision.EXACT, Precision.INT16)


class Activation(Enum):
    NONE = auto()
    GELU = auto()
    GELU_TANH = auto()
    QUICK_GELU = auto()  # x * sigmoid(1.702 x)
    SWIGLU = auto()  # silu(first half of the outputs) * second half


@dataclass(frozen=True)
class Heads:
    """A layer's attention heads. An input row holds all queries, then all keys, then all values."""

    queries: int
    keys: int
    size: int
    exact: bool  # if false, 16 bits are enough for keys, values and their matmuls
    int8: bool = False  # 8 bits are enough too, in attention over an image


@dataclass(frozen=True)
class Window:
    """Sliding-window attention: a query sees the first `prefix` positions and the latest `size`, itself included.

    The KV cache holds `slack` more positions, so that a rejected draft overwrites no key that is still needed. Past the
    prefix, a span may have up to `slack` rows, and may start up to `slack` positions before the end of what has been
    written. It may also always start again at the end of the prefix.
    """

    prefix: int
    size: int
    slack: int

    @property
    def ring(self) -> int:
        return self.size + self.slack

    def slots(self, positions: NDArray[np.int64]) -> NDArray[np.int64]:
        """Where these positions lie, in a cache that keeps those past the prefix in a ring."""
        return np.where(positions < self.prefix, positions, self.prefix + (positions - self.prefix) % self.ring)

    def visible(self, cached: int, rows: int) -> NDArray[np.bool_]:
        """For such a cache, once it holds a span's rows: [rows, slots in use], true where the row sees the slot."""
        end = cached + rows
        slots, queries = np.arange(slot_count(end, self)), np.arange(cached, end)[:, None]
        keys = np.where(slots < self.prefix, slots, slots + (end - 1 - slots) // self.ring * self.ring)
        return (keys <= queries) & ((keys < self.prefix) | (keys > queries - self.size))

    def check(self, cached: int, rows: int) -> None:
        if cached + rows - max(cached, self.prefix) > self.slack:
            raise ValueError("the rows exceed the window's slack")


def slot_count(positions: int, window: Window | None) -> int:
    """How many of so many positions a KV cache has to hold."""
    return min(positions, window.prefix + window.ring) if window else positions


@dataclass(frozen=True)
class Span:
    """One sequence's rows in a step. They go into its KV cache after `cached` positions, replacing any there."""

    cache: KVCache
    cached: int
    rows: int


class Backend(ABC):
    name: str
    description: str  # the device, in a few words
    threads: int | None = None  # that work on the host may use; by default, the usable cores
    schedule: Schedule = Schedule()
    fine_int16 = False  # INT16 and inexact heads keep far more than bfloat16's 8 bits
    fast_int8 = False  # 8 bits speed up a matmul of many rows, and not only one that waits for its weights

    def free_bytes(self) -> int | None:
        """How much more a GPU can hold, or None if the work is on the host."""
        return None

    @abstractmethod
    def array(self, values: Floats) -> Array: ...

    @abstractmethod
    def to_numpy(self, x: Array) -> Floats: ...

    @abstractmethod
    def take(self, x: Array, rows: Indices) -> Array: ...

    @abstractmethod
    def concatenate(self, parts: Sequence[Array]) -> Array: ...

    def reshape(self, x: Array, width: int) -> Array:
        return x.reshape(-1, width)

    def add(self, x: Array, y: Array) -> Array:
        return x + y

    def packing(self, files: Sequence[Path], setting: str) -> AbstractContextManager[None]:
        """Surrounds the packing of a checkpoint's matrices, which a back end may keep for the next load."""
        return nullcontext()

    @abstractmethod
    def matrix(
        self,
        parts: Sequence[Stored],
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
    def experts(self, networks: Iterable[Sequence[Stored]], precision: Precision, top_k: int) -> Experts:
        """Packs SwiGLU networks of one shape and type, each given as its gate, up and down weights."""

    @abstractmethod
    def moe(self, x: Array, router_logits: Array, experts: Experts, residual: Array) -> Array:
        """Adds to `residual` each row's top-k experts, weighted by the softmax of all its router logits."""

    @abstractmethod
    def layer_norm(self, weight: Floats, bias: Floats, epsilon: float) -> Norm: ...

    @abstractmethod
    def rms_norm(self, weight: Floats, epsilon: float) -> Norm: ...

    @abstractmethod
    def normalize(self, x: Array, norm: Norm) -> Array: ...

    @abstractmethod
    def normalize_heads(self, qkv: Array, heads: Heads, queries: Norm, keys: Norm) -> Array:
        """Takes each query head and each KV head through its norm, and leaves the values."""

    @abstractmethod
    def gate(self, x: Array, gates: Array) -> Array:
        """x * sigmoid(gates)"""

    @abstractmethod
    def table(self, weights: Weights) -> Table:
        """Prepares [vocab_size, hidden_size] embeddings. The back end may keep `weights`."""

    @abstractmethod
    def embed(self, table: Table, tokens: Indices) -> Array: ...

    @abstractmethod
    def lm_head(self, table: Table, precision: Precision) -> LmHead: ...

    @abstractmethod
    def logits(self, x: Array, lm_head: LmHead) -> Array:
        """However the lm_head is quantised, the highest few logits of a row are exact."""

    @abstractmethod
    def argmax(self, logits: Array) -> list[int | None]:
        """Each row's argmax, or None where the row holds a NaN or its highest logit is infinite."""

    def choose(self, logits: Array, row: int, choice: Choice) -> int:
        """Picks a token from one row. A back end overrides this to keep the row on its device."""
        return choose(self.to_numpy(self.take(logits, [row]))[0], choice)

    def probabilities(self, logits: Array, first_row: int, tokens: Sequence[int]) -> list[float]:
        """The probability of each token in its own row, from `first_row` on. A GPU's back end overrides this too."""
        rows = self.to_numpy(logits)[first_row : first_row + len(tokens)]
        return [probability(row, token) for row, token in zip(rows, tokens, strict=True)]

    def pick(self, logits: Array, wanted: Wanted) -> Picks:
        """Chooses a token from every row. A back end overrides this to wait for its device once, not once a row."""
        tokens = self.argmax(logits)
        for row, choice in wanted.choices.items():
            tokens[row] = None if tokens[row] is None else self.choose(logits, row, choice)
        chances = [
            0.0 if token is None else self.probabilities(logits, i, [token])[0] for i, token in enumerate(tokens)
        ]
        whole_rows = {row: self.to_numpy(self.take(logits, [row]))[0] for row in wanted.whole_rows}
        return Picks(lambda: Picked(tokens, chances, whole_rows))

    @abstractmethod
    def attention(self, qkv: Array, heads: Heads, angles: Floats | None = None) -> Array:
        """Attention in which every row sees every row. `angles` rotate queries and keys, as in `batch`."""

    def tiled_attention(self, qkv: Array, heads: Heads, tiles: int) -> Array:
        """`attention` within each of so many equal runs of rows."""
        runs = np.arange(qkv.shape[0]).reshape(tiles, -1)
        return self.concatenate([self.attention(self.take(qkv, rows), heads) for rows in runs])

    @abstractmethod
    def grid_attention(self, qkv: Array, heads: Heads, vertical: Array, horizontal: Array) -> Array:
        """Attention within each of several squares of side x side rows, with as many KV heads as query heads.

        The tables are [2 * side - 1, head size]. A score gains the unscaled query's product with row
        `query - key + side - 1` of each, counted along that table's axis.
        """

    @abstractmethod
    def kv_cache(
        self,
        heads: Heads,
        layers: int,
        capacity: int,
        window: Window | None = None,
        recurrence: Recurrence | None = None,
    ) -> KVCache:
        """One sequence's KV cache, up to position `capacity`, with its recurrent state if it has any."""

    @abstractmethod
    def cache_bytes(self, heads: Heads, layers: int, capacity: int, window: Window | None = None) -> int: ...

    @abstractmethod
    def batch(self, spans: Sequence[Span], angles: Floats) -> Batch:
        """Prepares one step for all layers. `angles`, [rows, head size / 2], rotate dimensions i and i + half."""

    def step(self, layers: Callable[[Array, Batch], Array], x: Array, spans: Sequence[Span], angles: Floats) -> Array:
        """Runs `layers` over one ragged batch. They only call operations, so a back end may record and replay them."""
        return layers(x, self.batch(spans, angles))

    @abstractmethod
    def cached_attention(self, qkv: Array, batch: Batch, layer: int) -> Array:
        """Rotates queries and keys, stores keys and values, and attends causally within each span."""

    @abstractmethod
    def delta_net(self, weights: DeltaWeights) -> DeltaNet: ...

    @abstractmethod
    def delta_rule(self, x: Array, net: DeltaNet, batch: Batch, layer: int) -> Array:
        """Convolution, the gated delta rule and its gated norm, within each span. `layer` counts only such layers."""
