"""DocTags, one token at a time, for drafting and for loop recovery.

An element is its tag, usually a box, its content and its closing tag. The box is ordinary text to the tokenizer:

    <text>  < loc _ 16  >< loc _ 118  >< loc _ 485  >< loc _ 158  >  words ...  </text>
"""

from typing import NamedTuple

from pagerush.checkpoints import Tokenizer
from pagerush.models.base import Guess

_BOX_TOKENS = 17
_MAX_DEPTH = 8
_REMEMBERED_BOXES = 32
_CONTAINERS = ("<doctag>", "<ordered_list>", "<unordered_list>", "<group>")  # they hold elements, and no box
_REPETITIVE = ("<otsl>", "<code>", "<chart>")


class _Tags:
    """The grammar's tokens in one tokenizer."""

    def __init__(self, tokenizer: Tokenizer) -> None:
        self.tokenizer = tokenizer
        ids = {tokenizer.bytes_of(token): token for token in tokenizer.special}
        self.closers = {token: ids[closing] for tag, token in ids.items() if (closing := b"</" + tag[1:]) in ids}
        self.containers = frozenset(map(tokenizer.token, _CONTAINERS))
        self.repetitive = frozenset(map(tokenizer.token, _REPETITIVE))
        start, between, end, loc, bar = map(tokenizer.token, ("<", "><", ">", "loc", "_"))
        self.box = (start, loc, bar, None, *(between, loc, bar, None) * 3, end)
        self.newline = tokenizer.token("\n")


class DocTagsSyntax(NamedTuple):
    tags: _Tags
    text: bytes = b""
    open: tuple[int, ...] = ()
    place: int | None = None  # the next token's place in a box
    coordinates: tuple[int, ...] = ()  # tokens of the latest boxes, four to a box and then those of an open one
    just_closed: bool = False

    @classmethod
    def start(cls, tokenizer: Tokenizer) -> "DocTagsSyntax":
        return cls(_Tags(tokenizer))

    @property
    def in_markup(self) -> bool:
        return self.in_box or (bool(self.open) and self.open[-1] in self.tags.containers)

    @property
    def in_box(self) -> bool:
        return self.place is not None

    @property
    def at_coordinate(self) -> bool:
        return self.place is not None and self.place % 4 == 3

    @property
    def repeats_freely(self) -> bool:
        return bool(self.open) and self.open[-1] in self.tags.repetitive

    @property
    def closer(self) -> int | None:
        return self.tags.closers[self.open[-1]] if self.open else None

    def after(self, token: int) -> "DocTagsSyntax":
        tags, place, coordinates = self.tags, self.place, self.coordinates
        data = tags.tokenizer.bytes_of(token)
        if place is not None:
            if self.at_coordinate and data.isdigit():
                return DocTagsSyntax(tags, b"", self.open, place + 1, (*coordinates, token))
            if place == _BOX_TOKENS - 1:
                # The last ">" merges with any punctuation that starts the content.
                text, kept = data.removeprefix(b">"), coordinates[-4 * _REMEMBERED_BOXES :]
                return DocTagsSyntax(tags, text, self.open, None, kept)
            if token == tags.box[place]:
                return DocTagsSyntax(tags, b"", self.open, place + 1, coordinates)
            coordinates = coordinates[: len(coordinates) // 4 * 4]
        if token in tags.closers:
            place = None if token in tags.containers else 0
            return DocTagsSyntax(tags, b"", (*self.open[1 - _MAX_DEPTH :], token), place, coordinates)
        if token not in tags.tokenizer.special:
            return DocTagsSyntax(tags, data, self.open, None, coordinates)
        for depth in reversed(range(len(self.open))):
            if tags.closers[self.open[depth]] == token:
                return DocTagsSyntax(tags, b"", self.open[:depth], None, coordinates, just_closed=True)
        return DocTagsSyntax(tags, b"", self.open, None, coordinates)

    def guess(self) -> Guess | None:
        if self.place is None:
            return Guess(self.tags.newline, ("newline", self.in_markup), 0.9) if self.just_closed else None
        if (token := self.tags.box[self.place]) is not None:
            last = self.place == _BOX_TOKENS - 1
            return Guess(token, ("box", last and self.closer), 0.85 if last else 0.99)
        return self._guess_coordinate(self.place // 4)

    def _guess_coordinate(self, index: int) -> Guess | None:
        """Blocks of a column share their left and right edges, and one often starts where the last ended."""
        known = self.coordinates
        done = len(known) - index
        if done == 0 or index == 3:
            return None
        if index == 0:
            return Guess(known[-4], ("left", known[-8:-7] == known[-4:-3]), 0.5)
        if index == 1:
            return Guess(known[-2], ("top", done > 4 and known[-6] == known[-4]), 0.2)
        rights = [known[i + 2] for i in range(0, done, 4) if known[i] == known[-2]]
        if not rights:
            return None
        right = max(reversed(rights), key=rights.count)
        return Guess(right, ("right", rights.count(right) > 1, self.closer), 0.4)
