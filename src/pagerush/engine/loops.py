"""Notices when a reply has started to repeat itself, and steers it onward.

The guard sees only accepted tokens, one at a time, so drafts and batching cannot change what it does.
"""

import re
from collections import deque
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagerush.checkpoints import Tokenizer
from pagerush.engine.request import Room
from pagerush.models.base import Syntax

MAX_PERIOD = 1024
MAX_STRIKES = 4  # loops of words, or second loops at one position, that are allowed before giving up
MAX_RECOVERIES = 200  # more than the lines of a table of contents
_COORDINATE, _NUMBER, _NOTHING = -1, -2, -3
_PERIODS = np.arange(1, MAX_PERIOD + 1)


def _limits(*rules: tuple[int, int]) -> NDArray[np.int64]:
    """For each period, the fewest tokens at which any (tokens, repeats) rule is met."""
    return np.asarray(np.min([np.maximum(tokens, repeats * _PERIODS) for tokens, repeats in rules], axis=0))


# A false alarm loses text, while a looping token costs little, as drafts predict it. So every limit exceeds what
# fits on a page: about 200 dots on a line, 100 rows in a table or 100 blocks down a column.
# Each table has a row for each of three views: tokens as they are, with coordinates masked (for a box that drifts
# down the page), and with all numbers masked (for counting).
_DRIFTING, _COUNTING = _limits((1024, 100)), _limits((2048, 512))
_IN_PROSE = np.stack([_limits((256, 64), (1024, 4)), _DRIFTING, _COUNTING])
_IN_TABLES = np.stack([_limits((256, 128), (3072, 4)), _DRIFTING, _COUNTING])
# No page prints one thing over and over in one place, so a repeat that holds a box needs few rounds. The model can give
# two or three equal lines of a region the same box, and each further page of a request may be a copy of the first.
_SPARE_ROUNDS = 4
# A rule is a repeat without letters or digits, such as a dot leader. Cutting one short loses no words, so one that has
# already looped on this page is cut after this many repeats.
_RELAPSE = 16

# A reply that has written more letters or boxes than its page has room for, as (times, and then this many more), ends
# once it repeats itself. At the second pair it ends anyway. Blurred print has nearly twice the letters that it shows.
_FULL_LETTERS, _MOST_LETTERS = (1.2, 60), (3, 600)
_FULL_BOXES, _MOST_BOXES = (1, 6), (2, 60)
_NGRAM, _WINDOW, _STALE = 12, 128, 0.9  # tokens; and the share of the latest n-grams that have come before
_LETTER = re.compile(rb"\\[A-Za-z]*|[A-Za-z0-9\xc2-\xff]")  # a character's first byte, or a LaTeX command


class Recovery(NamedTuple):
    forget: int  # the latest tokens, which leave the model's context though they stay in the reply
    banned: frozenset[int]  # what the next token may not be


class _Overrun:
    """Sets a reply against the room that its page's ink gives it."""

    def __init__(self, room: Room) -> None:
        self._room = room
        self._letters = self._boxes = 0
        self._in_command = False
        self._latest: deque[int] = deque(maxlen=_NGRAM)
        self._seen: set[tuple[int, ...]] = set()
        self._stale: deque[bool] = deque(maxlen=_WINDOW)

    def observe(self, masked: int, before: Syntax, after: Syntax) -> bool:
        """Takes a token with numbers masked, and says whether the reply is to end."""
        text = b"\\" * self._in_command + after.text
        self._letters += len(_LETTER.findall(text)) - self._in_command
        self._in_command = bool(re.search(rb"\\[A-Za-z]*\Z", text)) and bool(after.text)
        self._boxes += after.in_box and not before.in_box
        self._latest.append(masked)
        self._stale.append((ngram := tuple(self._latest)) in self._seen)
        self._seen.add(ngram)
        repeats = sum(self._stale) >= _STALE * _WINDOW
        return self._exceeds(_FULL_LETTERS, _FULL_BOXES) if repeats else self._exceeds(_MOST_LETTERS, _MOST_BOXES)

    def _exceeds(self, letters: tuple[float, int], boxes: tuple[float, int]) -> bool:
        room = self._room
        return self._letters > letters[0] * room.letters + letters[1] or self._boxes > boxes[0] * room.lines + boxes[1]


class LoopGuard:
    """Recovers from a loop by removing it from the model's context and banning the token that began it.

    The model then takes its next most likely token. Left in the context, a loop would go on, or make the model lose
    its place on the page. A reply with a `room` ends at its first loop of words, since its caller reads the rest.
    """

    def __init__(self, tokenizer: Tokenizer, room: Room | None = None, pages: int = 1) -> None:
        self._in_one_place = (max(pages, 1) + _SPARE_ROUNDS) * _PERIODS
        self._tokenizer, self._overrun = tokenizer, room and _Overrun(room)
        self._recent = np.full((3, MAX_PERIOD), _NOTHING)  # in each of the three views, latest first
        self._runs = np.zeros((3, MAX_PERIOD), np.int64)  # tokens in a row that equal the one a period earlier
        self._loop_starts: dict[int, frozenset[int]] = {}  # the tokens that began a loop, by position in the context
        self._rules: dict[int, int] = {}  # the tokens of rules that have looped, and their periods
        self._since_box = MAX_PERIOD  # tokens since the latest box began
        self._strikes = 0
        self.recoveries = 0
        self.damaged = False  # words were repeated, and not just a rule or a leader
        self.hopeless = False

    def observe(self, context: Sequence[int], before: Syntax, after: Syntax) -> Recovery | None:
        """Takes the last token of `context`, with the syntax on either side of it."""
        token = context[-1]
        placed = _COORDINATE if before.at_coordinate else token
        views = np.array([[token], [placed], [_NUMBER if after.text.isdigit() else placed]])
        # A table's figures differ from row to row, and would all look alike if they were masked.
        if self._overrun and self._overrun.observe(int(views[1 if after.repeats_freely else 2, 0]), before, after):
            self.damaged = self.hopeless = True
            return None
        self._runs = (self._runs + 1) * (self._recent == views)
        self._recent = np.concatenate([views, self._recent[:, :-1]], axis=1)
        self._since_box = 0 if after.in_box and not before.in_box else self._since_box + 1

        lengths = self._runs + _PERIODS
        over = lengths >= (_IN_TABLES if after.repeats_freely else _IN_PROSE)
        over[0, self._since_box :] |= (lengths[0] >= self._in_one_place)[self._since_box :]
        if (period := self._rules.get(token)) and self._runs[0, period - 1] + period >= _RELAPSE * period:
            over[0, period - 1] |= all(other in self._rules for other in context[-period:])
        if not over.any():
            return None
        index, view = np.argwhere(over.T)[0]
        period, repeated = int(index) + 1, int(self._runs[view, index])
        # Only whole periods can be forgotten, or the reply and the context would end at different places.
        return None if repeated % period else self._recover(context, period, repeated)

    def _recover(self, context: Sequence[int], period: int, repeated: int) -> Recovery:
        unit = list(context[-period:])
        is_rule = not any(character.isalnum() for character in self._tokenizer.decode(unit))
        if is_rule:
            self._rules |= dict.fromkeys(unit, period)
        forget = repeated + period * is_rule  # of repeated words, the first copy stays
        place = len(context) - forget
        earlier = self._loop_starts.get(place, frozenset())
        self._loop_starts[place] = earlier | {context[place]}
        self._recent[:], self._runs[:] = _NOTHING, 0
        self._strikes += not is_rule or bool(earlier)
        self.damaged |= not is_rule
        self.hopeless = self._strikes > MAX_STRIKES or self.recoveries == MAX_RECOVERIES
        self.hopeless |= self.damaged and self._overrun is not None
        self.recoveries += not self.hopeless
        return Recovery(forget, self._loop_starts[place])
