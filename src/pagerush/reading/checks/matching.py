"""Finds the model's words in a text layer. The two may order columns, cells and captions differently."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

_ANCHORS = (8, 3)  # lengths of the runs that start a match. Long ones go first, as a short one may occur twice.


class Matching:
    """`partners` has the place in `known` of each word that was `said`, and `taken` has all those places."""

    def __init__(
        self, said: Sequence[str], known: Sequence[str], apart: Callable[[int, int], bool] | None = None
    ) -> None:
        """`apart` tells whether a word of each side lie in different places. Of two copies, the nearer is taken."""
        self._said, self._known, self._apart = said, known, apart or (lambda here, there: False)
        self.partners: list[int | None] = [None] * len(said)
        self.taken: set[int] = set()
        for length in _ANCHORS:
            self._match_runs(length)

    def match_the_rest(self) -> None:
        """Single words too, which tell that both sides have them, and not where."""
        self._match_respaced()
        self._match_runs(1)
        self._match_respaced()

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
        said, known = self._said, self._known
        places = defaultdict(list)
        for start in range(len(known) - length + 1):
            places[tuple(known[start : start + length])].append(start)
        last = -1
        for here in range(len(said) - length + 1):
            if all(partner is None for partner in self.partners[here : here + length]):
                starts = places.get(tuple(said[here : here + length]), ())
                free = [start for start in starts if self.taken.isdisjoint(range(start, start + length))]
                if free:
                    self._extend(here, min((self._apart(here, n), abs(n - last - 1), n) for n in free)[2])
            last = last if (partner := self.partners[here]) is None else partner

    def _extend(self, here: int, there: int) -> None:
        for step, offset in ((1, 0), (-1, -1)):
            mine, theirs = here + offset, there + offset
            while (
                0 <= mine < len(self._said)
                and 0 <= theirs < len(self._known)
                and self.partners[mine] is None
                and theirs not in self.taken
                and self._said[mine] == self._known[theirs]
            ):
                self.partners[mine] = theirs
                self.taken.add(theirs)
                mine, theirs = mine + step, theirs + step

    def _match_respaced(self) -> None:
        """A hyphen, a superscript or wide letter-spacing cuts the same letters into other words."""
        for mine, theirs in self.gaps():
            if "".join(self._said[place] for place in mine) == "".join(self._known[place] for place in theirs):
                self.partners[mine.start : mine.stop] = [theirs[0]] * (len(mine) - 1) + [theirs[-1]]
                self.taken.update(theirs)


def stretches(flags: Sequence[bool]) -> Iterator[range]:
    """Each run of true values."""
    start = 0
    for flag, group in groupby(flags):
        end = start + len(list(group))
        if flag:
            yield range(start, end)
        start = end
