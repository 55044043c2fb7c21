"""Notices when a reply has started to repeat itself, and steers it onward.

The guard sees only accepted tokens, one at a time, so drafts and batching cannot change what it does.
"""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagerush.checkpoints import Tokenizer
from pagerush.models.base import Syntax

MAX_PERIOD = 1024
MAX_RECOVERIES = 8
_COORDINATE, _NUMBER = -1, -2
_PERIODS = np.arange(1, MAX_PERIOD + 1)


def _limits(*rules: tuple[int, int]) -> NDArray[np.int64]:
    """For each period, the fewest tokens at which any (tokens, repeats) rule is met."""
    return np.asarray(np.min([np.maximum(tokens, repeats * _PERIODS) for tokens, repeats in rules], axis=0))


# A looping token is cheap, as drafts predict it, and a false alarm loses text. So every limit lies beyond what
# fits on a page: about 200 dots on a line, 100 rows in a table or 100 blocks down a column.
# The rows compare tokens as they are, then without coordinates (boxes that drift), then without any numbers
# (counting).
_DRIFTING, _COUNTING = _limits((1024, 100)), _limits((2048, 512))
_IN_PROSE = np.stack([_limits((256, 64), (1024, 4)), _DRIFTING, _COUNTING])
_IN_TABLES = np.stack([_limits((256, 128), (3072, 4)), _DRIFTING, _COUNTING])
# Straight after a loop, far less is needed to know it again.
_RELAPSE = _limits((16, 2))
_WARY_TOKENS = 64


class Steering(NamedTuple):
    """What the next token may not be, or must be."""

    banned: Collection[int] = ()
    forced: int | None = None


class LoopGuard:
    """First it forbids the loop's next token. If the loop resumes, it closes the element that holds it."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._recent = np.full((3, MAX_PERIOD), -3)  # in each of the three views, latest first
        self._runs = np.zeros((3, MAX_PERIOD), np.int64)  # tokens in a row that equal the one a period earlier
        self._wary = 0
        self.steering = Steering()
        self.recoveries = 0
        self.damaged = False  # words were repeated, and not just a rule or a leader
        self.hopeless = False

    def observe(self, token: int, before: Syntax, after: Syntax) -> None:
        placed = _COORDINATE if before.at_coordinate else token
        views = np.array([[token], [placed], [_NUMBER if after.text.isdigit() else placed]])
        self._runs = (self._runs + 1) * (self._recent == views)
        self._recent = np.concatenate([views, self._recent[:, :-1]], axis=1)
        self._wary = max(0, self._wary - 1)
        self.steering = Steering()

        over = self._runs + _PERIODS >= (_IN_TABLES if after.repeats_freely else _IN_PROSE)
        if self._wary:
            over[0] |= self._runs[0] + _PERIODS >= _RELAPSE
        if over.any() and not after.in_box:
            self._recover(int(over.any(axis=0).argmax()) + 1, after)

    def _recover(self, period: int, syntax: Syntax) -> None:
        unit = self._recent[0, period - 1 :: -1].tolist()
        self.damaged |= any(character.isalnum() for character in self._tokenizer.decode(unit))
        self.hopeless = self.recoveries == MAX_RECOVERIES
        self.recoveries += not self.hopeless
        self.steering = Steering(forced=syntax.closer) if self._wary else Steering(banned=unit[:1])
        self._wary = _WARY_TOKENS + 2 * period
        self._runs[:] = 0
