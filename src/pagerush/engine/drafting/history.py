"""Guesses from the reply so far: what followed the same few tokens before."""

from pagerush.models.base import Guess

Context = tuple[int, ...]
# Context lengths, longest first, with the chance assumed for a guess from each until it has been measured.
_ORDERS = {8: 0.7, 5: 0.6, 3: 0.5, 2: 0.35, 1: 0.2}
LONGEST_CONTEXT = max(_ORDERS)


class Tally:
    """Counts the tokens seen in one situation. The latest wins a tie."""

    __slots__ = ("best", "counts", "total")

    def __init__(self) -> None:
        self.counts: dict[int, int] = {}
        self.best = self.total = 0

    def add(self, token: int) -> None:
        self.counts[token] = count = self.counts.get(token, 0) + 1
        self.total += 1
        if count >= self.counts.get(self.best, 0):
            self.best = token


class History:
    def __init__(self) -> None:
        self._followers: dict[Context, Tally] = {}

    def observe(self, context: Context, token: int) -> None:
        for order in _ORDERS:
            if order <= len(context):
                self._followers.setdefault(context[-order:], Tally()).add(token)

    def guess(self, context: Context) -> Guess | None:
        for order, prior in _ORDERS.items():
            if order <= len(context) and (tally := self._followers.get(context[-order:])):
                count = tally.counts[tally.best]
                share = round(3 * count / (tally.total + 0.5))
                return Guess(tally.best, (order, min(count, 3), share), prior ** (1 / min(count, 3)) * share / 3)
        return None
