"""Choosing all of a step's tokens at once, so that the host waits for the device once, and as late as it can."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple, overload

from pagerush.backends.choice import Choice
from pagerush.backends.floats import Floats


class Wanted(NamedTuple):
    """What the engine wants of a step's logits."""

    choices: Mapping[int, Choice]  # by row; every other row takes its argmax
    whole_rows: Sequence[int] = ()  # whose logits the host needs


class Picked(NamedTuple):
    tokens: list[int | None]  # None where the row holds a NaN or its highest logit is infinite
    probabilities: list[float]  # of those tokens, before penalties and temperature
    whole_rows: Mapping[int, Floats]


class Picks:
    """A step's tokens, which the device may still be computing."""

    def __init__(self, read: Callable[[], Picked], on_device: Any = None) -> None:
        self._read = read
        self.on_device = on_device  # a valid token for every row, as the back end's own array

    @cached_property
    def picked(self) -> Picked:
        """Waits for this step, and not for any that was queued after it."""
        return self._read()


class FedBack(Sequence[int]):
    """A step's input tokens, of which some are picks of the step before: the entry `~row` stands for that row's.

    A back end's `embed` may look them up on its device. To anything else they are ordinary tokens, which it waits for.
    """

    def __init__(self, entries: list[int], picks: Picks) -> None:
        self.entries, self.picks = entries, picks

    def __len__(self) -> int:
        return len(self.entries)

    @overload
    def __getitem__(self, index: int) -> int: ...
    @overload
    def __getitem__(self, index: slice) -> list[int]: ...
    def __getitem__(self, index: int | slice) -> int | list[int]:
        return self._tokens[index]

    @cached_property
    def _tokens(self) -> list[int]:
        # Any token will do after a row that is not finite, since its sequence is about to fail.
        return [entry if entry >= 0 else self.picks.picked.tokens[~entry] or 0 for entry in self.entries]
