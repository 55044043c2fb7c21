"""Words to phrases: stretches of one line that lie within one cell. Distances are in ems."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import pairwise
from operator import attrgetter
from statistics import median

from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.document.maths import LATEX_COMMAND
from pagerush.document.words import CURRENCY_SIGNS
from pagerush.layout.tables.rulings import Segment, between
from pagerush.layout.tables.thresholds import BLANK, LEVEL
from pagerush.layout.text.lines import Line, pieces_of, rows_of
from pagerush.layout.text.typography import ASCENT, DESCENT

_GAP, _MONOSPACE_GAP = 0.6, 0.9  # part two phrases. A space is a third of an em, or 0.6 in a monospace font.

_LEADER = re.compile(r"[.·…_ ]+")
_BULLET = re.compile("[•◦▪▫■□●○‣⁃➢➤►▶\ue000-\uf8ff]")
_CURRENCY = re.compile(rf"\(?[A-Z]{{0,2}}[{CURRENCY_SIGNS}]")
_CLOSER = re.compile(r"[%)]{1,2}")
_VALUE = re.compile(
    r"(?!.{40})[^\w]*(?:[A-Z]{0,2}\$ ?)?\d[\d\W]*(?:[eE][-+−]?\d+)?(?:[^\W\d]{1,3}\W*)?|[-–—−✓✔✗✘×xX]|[nN]/?[aA]"
)
_Y, _LEFT = attrgetter("y"), attrgetter("left")


@dataclass(slots=True, eq=False)
class Phrase(Line):
    """`x` and `y` are its centre."""

    text: str = field(init=False)
    x: float = field(init=False)
    y: float = field(init=False)
    top: float = field(init=False)
    bottom: float = field(init=False)
    is_value: bool = field(init=False)  # a number with its signs and unit, a tick or a dash, which is never wrapped
    leader: bool = False  # dots follow it, which are not within its box

    def __post_init__(self) -> None:
        self.text = text = " ".join("".join([word.text for word in self.words]).split())
        self.is_value = bool(_VALUE.fullmatch(LATEX_COMMAND.sub("", text) if "\\" in text else text))
        self.top, self.bottom = self.baseline - ASCENT * self.size, self.baseline + DESCENT * self.size
        if self.words[0].angle and is_sideways(self.words[0]):
            self.left, self.top, self.right, self.bottom = self.box
            self.baseline = (self.top + self.bottom + (ASCENT - DESCENT) * self.size) / 2
        self.x, self.y = (self.left + self.right) / 2, (self.top + self.bottom) / 2

    @property
    def bold(self) -> bool:
        return self.words[0].bold and self.words[-1].bold

    @property
    def is_bulleted(self) -> bool:
        return len(self.text) > 2 and bool(_BULLET.match(self.text))


TextLine = list[Phrase]
"""Phrases on one baseline, from the left."""


def phrases_of(words: Sequence[Word], verticals: Sequence[Segment] = ()) -> list[Phrase]:
    """Sorted by `y`. Give the words in content order."""
    turned = {set_upright(word): word for word in words if word.angle and is_sideways(word)}
    pieces = pieces_of([word for word in words if not is_sideways(word)] if turned else words)
    phrases = [_without_leader(phrase) for piece in pieces for phrase in _split(piece, verticals)]
    phrases += [Phrase.of([turned[word] for word in piece.words]) for piece in pieces_of(turned)]
    return sorted([phrase for line in rows_of(phrases) for phrase in _attached(line, verticals)], key=_Y)


def within(phrases: Sequence[Phrase], box: Rect) -> list[Phrase]:
    """Those of the phrases, sorted by `y`, whose centres are in the box."""
    left, top, right, bottom = box
    level = phrases[bisect_left(phrases, top, key=_Y) : bisect_right(phrases, bottom, key=_Y)]
    return [phrase for phrase in level if left <= phrase.x <= right]


def is_sideways(word: Word) -> bool:
    return abs(word.angle % 180 - 90) < 5


def set_upright(word: Word) -> Word:
    """A sideways word as it would lie if the page were turned for it."""
    left, top, right, bottom = word.box
    box = Rect(-bottom, left, -top, right) if word.angle > 180 else Rect(top, -right, bottom, -left)
    return word._replace(box=box, baseline=box.bottom - DESCENT * word.size, angle=0)


def em_of(phrases: Iterable[Phrase]) -> float:
    return median([phrase.size for phrase in phrases])


def extent(phrases: Sequence[Phrase]) -> Rect:
    lefts, tops, rights, bottoms = zip(*[(p.left, p.top, p.right, p.bottom) for p in phrases], strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))


def tag(word: Word, *kinds: str) -> int | None:
    """The number of the word's first enclosing element of one of those kinds."""
    for kind, number in word.tags:
        if kind in kinds:
            return number
    return None


def _split(piece: Line, verticals: Sequence[Segment]) -> list[Phrase]:
    """Cuts a piece of a line at each gutter, ruling or change of tagged cell."""
    words, em, cuts = piece.words, piece.size, []
    if len(words) > 1:
        crossing = verticals and _crossing(verticals, piece.left, piece.right, piece.baseline - em / 3)
        end, last, least = words[0].box.right, words[0], _GAP * em
        for index, word in enumerate(words[1:], 1):
            left, _, right, _ = word.box
            if (
                (left - end > least and left - end > _gutter(last, word))
                or (word.tags != last.tags and tag(word, "TD", "TH") != tag(last, "TD", "TH"))
                or (crossing and between(crossing, end - 1, left + 1))
            ):
                cuts.append(index)
            end, last = right if right > end else end, word
    if cuts:
        return [Phrase.of(words[start:stop]) for start, stop in pairwise([0, *cuts, len(words)])]
    return [Phrase(words, piece.left, piece.right, piece.baseline, em)]


def _gutter(last: Word, word: Word) -> float:
    return (_MONOSPACE_GAP if last.monospace or word.monospace else _GAP) * max(last.size, word.size)


def _crossing(verticals: Sequence[Segment], left: float, right: float, y: float) -> list[Segment]:
    """The drawn rulings that cross a stretch of a line."""
    return [line for line in between(verticals, left - 1, right + 1) if line.drawn and line.start < y < line.end]


def _without_leader(phrase: Phrase) -> Phrase:
    """Dots that lead to the next column would close the gutter before it."""
    words, count = phrase.words, len(phrase.words)
    while count > 1 and _LEADER.fullmatch(words[count - 1].text.strip()):
        count -= 1
    if count < len(words) and sum(len(word.text.strip()) for word in words[count:]) >= 4:
        phrase = Phrase.of(words[:count])
        phrase.words, phrase.leader = words, True
    return phrase


def _attached(line: TextLine, verticals: Sequence[Segment]) -> TextLine:
    """With bullets, currency signs and closing brackets that are set apart joined to their text."""
    done = line[:1]
    for phrase in line[1:]:
        last, gap = done[-1], (phrase.left - done[-1].right) / phrase.size
        belongs = (
            (_CURRENCY.fullmatch(last.text) and phrase.is_value)
            or (_BULLET.fullmatch(last.text) and gap < BLANK and len(phrase.text) > 2)
            or (_CLOSER.fullmatch(phrase.text) and last.is_value and gap < 1)
            or (gap < LEVEL and len(last.words) < 100 and tag(last.words[0], "TD") == tag(phrase.words[0], "TD"))
        )
        if belongs and not _crossing(verticals, last.right, phrase.left, phrase.y):
            done[-1] = Phrase.of(last.words + phrase.words)
        else:
            done.append(phrase)
    return done
