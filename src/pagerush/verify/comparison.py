"""Where the model's words and a PDF's text layer part.

The two may order columns, cells and captions differently, so runs of words are matched wherever they lie. What is
left of each is then paired by its matched neighbours.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import TYPE_CHECKING, NamedTuple

from pagerush.blocks import Block
from pagerush.document import Comparison, Difference, maths, words

if TYPE_CHECKING:
    from pagerush.pages.layer import Word

_ANCHORS = (8, 3)  # lengths of the runs that start a match. Long ones go first, as a short one may occur twice.
_MOST_PAIRED = 6  # words of the layer beyond the model's; more than that was skipped, and not misread
_COMMAND = re.compile(r"\\[A-Za-z]+")


class _Token(NamedTuple):
    key: str
    block: int
    start: int
    end: int
    excused: bool  # maths or part of a picture, which the other side is not expected to spell alike


def compare(blocks: Sequence[Block], layer: "Sequence[Word]") -> Comparison | None:
    """None if the page has no layer."""
    text = "".join(word.text for word in layer)
    said, known = list(_model_tokens(blocks)), list(_layer_tokens(layer, text, blocks))
    if not known:
        return None
    match = _Matching([token.key for token in said], [token.key for token in known])
    judged = [partner is not None for token, partner in zip(said, match.partners, strict=True) if not token.excused]
    agreement = round(sum(judged) / len(judged), 3) if judged else 1.0
    if not Comparison(agreement).related:
        return Comparison(agreement)

    def quoted(places: Sequence[int]) -> str:
        return " ".join(text[known[places[0]].start : known[places[-1]].end].replace("\u00ad", "").split())

    differences = []
    for mine, theirs in match.gaps():
        paired = theirs if len(theirs) <= len(mine) + _MOST_PAIRED else range(0)
        match.taken.update(paired)
        if any(said[place].excused for place in mine):
            continue
        for block, group in groupby((said[place] for place in mine), key=lambda token: token.block):
            own = list(group)
            written = blocks[block].text[own[0].start : own[-1].end]
            differences.append(Difference(written, quoted(paired) if paired else "", block, own[0].start))
            paired = range(0)
    left = [place not in match.taken and not token.excused for place, token in enumerate(known)]
    return Comparison(agreement, tuple(differences), tuple(map(quoted, _stretches(left))))


class _Matching:
    def __init__(self, said: Sequence[str], known: Sequence[str]) -> None:
        self._said, self._known = said, known
        self.partners: list[int | None] = [None] * len(said)
        self.taken: set[int] = set()
        for length in _ANCHORS:
            self._match_runs(length)
        self._match_respaced()
        self._match_runs(1)
        self._match_respaced()

    def gaps(self) -> Iterator[tuple[range, range]]:
        """Each stretch of the model's unmatched words, with the layer's that lie beside the same neighbour."""
        for mine in _stretches([partner is None for partner in self.partners]):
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
                    self._extend(here, min((abs(start - last - 1), start) for start in free)[1])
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


def _stretches(flags: Sequence[bool]) -> Iterator[range]:
    start = 0
    for flag, group in groupby(flags):
        end = start + len(list(group))
        if flag:
            yield range(start, end)
        start = end


def _model_tokens(blocks: Sequence[Block]) -> Iterator[_Token]:
    for index, block in enumerate(blocks):
        text = block.text
        spans = [(0, len(text))] if block.label == "formula" else [found[:2] for found in maths.find(text)]
        latex = {place for start, end in spans for place in range(start, end)}
        commands = {found.start() + 1 for found in _COMMAND.finditer(text)} & latex
        for word in words.find(text):
            # A command stays, as it may stand for a letter of the layer, but it matches no word.
            key = "\\" if word.start() in commands else words.folded(word[0])
            yield _Token(key, index, *word.span(), word.start() in latex or block.label == "picture")


def _layer_tokens(layer: "Sequence[Word]", text: str, blocks: Sequence[Block]) -> Iterator[_Token]:
    boxes = [block.box for block in blocks if block.box and block.label in ("picture", "formula")]
    inside = []
    for piece, x, y, *_ in layer:
        inside += [any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in boxes)] * len(piece)
    for word in words.find(text):
        yield _Token(words.folded(word[0]), 0, *word.span(), inside[word.start()])
