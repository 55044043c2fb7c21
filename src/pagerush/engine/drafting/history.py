"""N-gram look-up in the reply so far: guesses what followed the same few tokens before."""

from pagerush.checkpoints import Tokenizer
from pagerush.models.base import Guess

Context = tuple[int, ...]
# Context lengths, longest first, with the chance assumed for a guess from each until it has been measured.
_ORDERS = {8: 0.8, 5: 0.75, 3: 0.65, 2: 0.5, 1: 0.25}
_WITHIN_WORD = 0.75  # a word that has been seen, once begun, usually ends the same way
LONGEST_CONTEXT = max(_ORDERS)


class Tally:
    """Counts the tokens seen in one situation. The latest wins a tie."""

    __slots__ = ("commonest", "counts", "total")

    def __init__(self) -> None:
        self.counts: dict[int, int] = {}
        self.commonest = self.total = 0

    def add(self, token: int) -> None:
        self.counts[token] = count = self.counts.get(token, 0) + 1
        self.total += 1
        if count >= self.counts.get(self.commonest, 0):
            self.commonest = token


class History:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._followers: dict[Context, Tally] = {}

    def observe(self, context: Context, token: int) -> None:
        for order in _ORDERS:
            if order <= len(context):
                self._followers.setdefault(context[-order:], Tally()).add(token)

    def guess(self, context: Context) -> Guess | None:
        for order, prior in _ORDERS.items():
            if order <= len(context) and (tally := self._followers.get(context[-order:])):
                kinds = self._kind(context[-1], -1), self._kind(tally.commonest, 0)
                if kinds == ("letter", "letter"):
                    prior = max(prior, _WITHIN_WORD)
                count = tally.counts[tally.commonest]
                times, thirds = min(count, 3), round(3 * count / tally.total)
                kind = (min(order, 3), times, thirds, kinds[0] == "letter", kinds[1])
                return Guess(tally.commonest, kind, prior ** (1 / times) * thirds / 3)
        return None

    def _kind(self, token: int, end: int) -> str:
        """What a token has at one end. Markup, new words and the insides of words are not equally predictable."""
        if token in self._tokenizer.special:
            return "markup"
        byte = self._tokenizer.bytes_of(token)[end:][:1]
        return "letter" if byte.isalpha() or not byte.isascii() else "gap" if byte == b" " or byte.isdigit() else "sign"
