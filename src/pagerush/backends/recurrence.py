"""The gated delta rule's state, which must be able to drop rejected drafts.

A recurrent state cannot be truncated as a KV cache can. So a step saves the state from before its last SLACK rows, with
those rows' inputs, and the next step first replays the ones that were accepted. For each layer, a slot holds that
state, the three inputs that the convolution needs from before it, and the saved inputs.
"""

from dataclasses import dataclass
from typing import NamedTuple

from pagerush.backends.floats import Floats

TAPS = 4  # of the causal convolution
SLACK = 32  # rows that can be dropped: a token and the longest draft
SLOTS = 3  # the one being read, the one being written, and the one at the end of the prompt


@dataclass(frozen=True)
class DeltaHeads:
    """An input row is queries, keys and values, which are convolved, then gates, then each head's beta and its step."""

    keys: int
    values: int
    key_size: int
    value_size: int

    @property
    def channels(self) -> int:
        return 2 * self.keys * self.key_size + self.values * self.value_size

    @property
    def width(self) -> int:
        return self.channels + self.values * (self.value_size + 2)

    @property
    def state_floats(self) -> int:
        return self.values * self.key_size * self.value_size

    @property
    def slot_floats(self) -> int:
        return self.state_floats + (TAPS - 1 + SLACK) * self.width


class DeltaWeights(NamedTuple):
    heads: DeltaHeads
    taps: Floats  # [TAPS, channels], the oldest row's first
    rates: Floats  # the state decays by exp(-rate * softplus(step + shift))
    shifts: Floats
    gain: Floats  # of the RMS norm over each head's output
    epsilon: float


@dataclass(frozen=True)
class Recurrence:
    """A span may start up to SLACK rows before the previous span's end, at that span's start, or at `prefix`."""

    heads: DeltaHeads
    layers: int
    prefix: int

    @property
    def shape(self) -> tuple[int, int, int]:
        return SLOTS, self.layers, self.heads.slot_floats

    @property
    def bytes(self) -> int:
        return 4 * SLOTS * self.layers * self.heads.slot_floats


class Move(NamedTuple):
    source: int
    target: int
    replay: int  # saved rows to run again first
    keep: int  # the span's last rows, which are saved as inputs and left out of the target's state


class _Held(NamedTuple):
    slot: int
    start: int  # of the span that wrote it
    base: int  # the position that its state has reached
    end: int


class Slots:
    """Which slot holds what. The first starts as zeros. No step writes over what it reads, so any can be retried."""

    def __init__(self, recurrence: Recurrence) -> None:
        self.recurrence = recurrence
        self._held = [_Held(0, -1, 0, 0)]

    def move(self, cached: int, rows: int) -> Move:
        usable = [held for held in self._held if held.start < cached]
        if not usable or not usable[-1].base <= cached <= usable[-1].end:
            raise ValueError(f"the recurrent state cannot return to position {cached}")
        source, keep = usable[-1], min(rows, SLACK)
        anchor = next((held for held in usable if held.start < self.recurrence.prefix <= held.end), source)
        target = min(set(range(SLOTS)) - {source.slot, anchor.slot})
        self._held = [*dict.fromkeys([anchor, source]), _Held(target, cached, cached + rows - keep, cached + rows)]
        return Move(source.slot, target, cached - source.base, keep)
