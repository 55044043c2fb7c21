"""Aligns two readings of one text, which are sequences of words or of characters.

`said` is the reading that is being checked, such as the model's, and `known` is its witness, such as a text layer.
"""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby, pairwise

from rapidfuzz.distance import Indel, Levenshtein

SAME_TEXT = 88  # of 100: the likeness, by rapidfuzz, of two readings of one passage
MISREAD = 70  # likewise for one word or formula, which allows one wrong letter in four
_FREE = re.compile(b"\0+")
# Lengths of the runs that start a match. Long ones go first, as a short one may occur twice.
_WORD_RUNS, _CHARACTER_RUNS = (8, 3), (32, 8, 3)


def matches(said: Sequence[str], known: Sequence[str]) -> list[tuple[int, int]]:
    """The places on both sides of each item of their longest common subsequence."""
    runs = Indel.opcodes(said, known).as_matching_blocks()
    return [(here + n, there + n) for here, there, size in runs for n in range(size)]


def gaps(said: Sequence[str], known: Sequence[str]) -> list[tuple[range, range]]:
    """What each side has before each of the `matches`, and after the last. Most of these ranges are empty."""
    ends = pairwise([(-1, -1), *matches(said, known), (len(said), len(known))])
    return [(range(a + 1, c), range(b + 1, d)) for (a, b), (c, d) in ends]


def differences(said: Sequence[str], known: Sequence[str]) -> list[tuple[range, range]]:
    """The `gaps` in which either side has something."""
    return [gap for gap in gaps(said, known) if any(gap)]


class Matching:
    """For readings that may order their columns, cells and captions differently: equal runs, wherever they lie.

    `partners` has the place in `known` of each item that was `said`, and `taken` has all those places.
    """

    def __init__(
        self, said: Sequence[str], known: Sequence[str], apart: Callable[[int, int], bool] = lambda here, there: False
    ) -> None:
        """`apart` tells whether an item of each side lie in different places. Of two copies, the nearer is taken."""
        self._said, self._known = (side if isinstance(side, str) else tuple(side) for side in (said, known))
        self._apart = apart
        self.partners: list[int | None] = [None] * len(said)
        self.taken: set[int] = set()
        self._matched = bytearray(len(said))
        lengths = _CHARACTER_RUNS if isinstance(said, str) else _WORD_RUNS
        # Most runs are in the same order on both sides, and rapidfuzz finds those far faster.
        for here, there, size in Levenshtein.opcodes(said, known, score_hint=0).as_matching_blocks():
            if size >= min(lengths[0], len(said)) and size and not apart(here, there):
                self._pair(here, there, size)
        for length in lengths:
            self._match_runs(length)

    def match_the_rest(self) -> None:
        """Single words too, which tell that both sides have them, and not where."""
        self._match_respaced()
        self._match_runs(1)
        self._match_respaced()

    def match_the_ends(self) -> None:
        """The runs, however short, with which both sides begin and end."""
        self._extend(0, 0)
        self._extend(len(self._said), len(self._known))

    def match_in_order(self, passages: Sequence[int | None]) -> None:
        """As `match_the_rest`, but a word in the passage of a run is matched only before the next run's partner.

        Else a misread "the" takes that of a skipped line, and part of the line is then placed beside it.
        """
        runs = list(self.partners)
        self.match_the_rest()
        for mine in stretches([partner is None for partner in runs]):
            if not mine.start or mine.stop == len(runs):
                continue
            before, after = runs[mine.start - 1], runs[mine.stop]
            assert before is not None and after is not None
            beside = {passages[mine.start - 1], passages[mine.stop]} - {None}
            for place in (place for place in mine if before < after and passages[place] in beside):
                if (partner := self.partners[place]) is not None and not before < partner < after:
                    self.partners[place] = None
                    self.taken.discard(partner)

    def gaps(self) -> Iterator[tuple[range, range]]:
        """Each stretch of the model's unmatched words, with the layer's that lie beside the same neighbour."""
        for mine in stretches([partner is None for partner in self.partners]):
            before = self.partners[mine.start - 1] if mine.start else -1
            after = self.partners[mine.stop] if mine.stop < len(self.partners) else len(self._known)
            assert before is not None and after is not None
            ahead, behind = self._free_from(before + 1, 1), self._free_from(after - 1, -1)
            yield mine, min(filter(None, (ahead, behind)), key=lambda free: abs(len(free) - len(mine)), default=ahead)

    def _free_from(self, start: int, step: int) -> range:
        end = start
        while 0 <= end < len(self._known) and end not in self.taken:
            end += step
        return range(start, end) if step > 0 else range(end + 1, start + 1)

    def _match_runs(self, length: int) -> None:
        said, known, partners = self._said, self._known, self.partners
        wanted = [n for free in _FREE.finditer(self._matched) for n in range(free.start(), free.end() - length + 1)]
        places = defaultdict(list)
        for start in sorted(set(range(len(known) - length + 1)) - self.taken) if wanted else ():
            places[known[start : start + length]].append(start)
        for here in wanted:
            starts = [] if any(self._matched[here : here + length]) else places.get(said[here : here + length], [])
            starts[:] = [start for start in starts if self.taken.isdisjoint(range(start, start + length))]
            if starts:
                last = self._matched.rfind(1, 0, here)
                expected = 0 if last < 0 else (partners[last] or 0) + 1
                self._extend(here, min((self._apart(here, n), abs(n - expected), n) for n in starts)[2])

    def _extend(self, here: int, there: int) -> None:
        """Pairs the whole run of free and equal items around these two."""
        for step, offset in ((1, 0), (-1, -1)):
            mine, theirs = here + offset, there + offset
            while (
                0 <= mine < len(self._said)
                and 0 <= theirs < len(self._known)
                and not (self._matched[mine] or theirs in self.taken)
                and self._said[mine] == self._known[theirs]
            ):
                self._pair(mine, theirs, 1)
                mine, theirs = mine + step, theirs + step

    def _pair(self, here: int, there: int, size: int) -> None:
        self.partners[here : here + size] = range(there, there + size)
        self.taken.update(range(there, there + size))
        self._matched[here : here + size] = b"\1" * size

    def _match_respaced(self) -> None:
        """A hyphen, a superscript or wide letter-spacing cuts the same letters into other words."""
        for mine, theirs in self.gaps():
            if "".join(self._said[place] for place in mine) == "".join(self._known[place] for place in theirs):
                self.partners[mine.start : mine.stop] = [theirs[0]] * (len(mine) - 1) + [theirs[-1]]
                self._matched[mine.start : mine.stop] = b"\1" * len(mine)
                self.taken.update(theirs)


def stretches(flags: Sequence[bool]) -> Iterator[range]:
    """Each run of true values."""
    start = 0
    for flag, group in groupby(flags):
        end = start + len(list(group))
        if flag:
            yield range(start, end)
        start = end
