"""Words to phrases: stretches of one line that lie within one cell. Distances are in ems."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median
from typing import Self

from pagerush.document.geometry import Rect, union
from pagerush.document.layer import Word
from pagerush.layout.tables.rulings import Segment, between
from pagerush.layout.text.typography import ASCENT, DESCENT

_GAP = 0.6  # a word space is a third of an em, and LaTeX's columns are an em apart or more
OVERLAP = 0.85  # lines closer than this are side by side: cells of unequal height, centred in their row
_MONOSPACE_GAP = 0.9  # a space is 0.6 there
_SCRIPT_SHIFT = 0.6
_SAME_LINE = 0.3
_BULLET_GAP = 3.0
_JUSTIFIED_WORDS, _SAME_SPACE = 5, 0.12
_LOOSEST_SPACE = 1.15  # LaTeX's columns are 1.2 apart in 10-point type

_LEADER = re.compile(r"[.·…_ ]+")
_BULLET = re.compile("[•◦▪▫■□●○‣⁃➢➤►▶\ue000-\uf8ff]")
_CURRENCY = re.compile(r"\(?[A-Z]{0,2}[$€£¥₹₩]")
_COMMAND = re.compile(r"\\[a-z]+")
_CLOSER = re.compile(r"[%)]{1,2}")
_VALUE = re.compile(
    r"[^\w]*(?:[A-Z]{0,2}\$ ?)?\d[\d\W]*(?:[eE][-+−]?\d+)?(?:[^\W\d]{1,3}\W*)?|[-–—−✓✔✗✘×xX]|[nN]/?[aA]"
)


@dataclass(slots=True, eq=False)
class Phrase:
    words: list[Word]
    left: float
    right: float
    top: float
    bottom: float
    size: float
    text: str = ""
    leader: bool = False  # dots follow it, which are not within its box

    @classmethod
    def of(cls, words: list[Word]) -> Self:
        main = max(words, key=lambda word: (round(word.size), len(word.text)))
        left, top, right, bottom = union(word.box for word in words)
        if is_sideways(main):
            return cls(words, left, right, top, bottom, main.size, _text(words))
        top, bottom = main.baseline - ASCENT * main.size, main.baseline + DESCENT * main.size
        return cls(words, left, right, top, bottom, main.size, _text(words))

    @property
    def rect(self) -> Rect:
        return Rect(self.left, self.top, self.right, self.bottom)

    @property
    def x(self) -> float:
        return (self.left + self.right) / 2

    @property
    def y(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def bold(self) -> bool:
        return self.words[0].bold and self.words[-1].bold

    @property
    def is_value(self) -> bool:
        """A number with its signs and unit, a tick or a dash: something that is never wrapped."""
        return len(self.text) < 40 and bool(_VALUE.fullmatch(_COMMAND.sub("", self.text)))

    @property
    def is_bulleted(self) -> bool:
        return len(self.text) > 2 and bool(_BULLET.match(self.text))


Line = list[Phrase]
"""Phrases at one height, from the left."""


def phrases_of(words: Iterable[Word], verticals: Sequence[Segment] = ()) -> list[Phrase]:
    """Sorted by `y`. Give the words in content order."""
    chains: list[list[Word]] = []
    for word in words:
        if chains and _follows(chains[-1][-1], word, verticals):
            chains[-1].append(word)
        else:
            chains.append([word])
    phrases = [_without_leader(chain) for chain in chains]
    return sorted(
        (phrase for line in lines_of(phrases) for phrase in _attached(_justified(line, verticals), verticals)),
        key=_height,
    )


def lines_of(phrases: Iterable[Phrase]) -> list[Line]:
    lines: list[Line] = []
    for phrase in sorted(phrases, key=_height):
        if not lines or phrase.y - lines[-1][0].y > _SAME_LINE * max(phrase.size, lines[-1][0].size):
            lines.append([])
        lines[-1].append(phrase)
    return [sorted(line, key=lambda phrase: phrase.left) for line in lines]


def within(phrases: Sequence[Phrase], box: Rect) -> list[Phrase]:
    """Those of the phrases, sorted by `y`, whose centres are in the box."""
    level = phrases[bisect_left(phrases, box.top, key=_height) : bisect_right(phrases, box.bottom, key=_height)]
    return [phrase for phrase in level if box.left <= phrase.x <= box.right]


def is_sideways(word: Word) -> bool:
    return abs(word.angle % 180 - 90) < 5


def em_of(phrases: Iterable[Phrase]) -> float:
    return median(phrase.size for phrase in phrases)


def extent(phrases: Iterable[Phrase]) -> Rect:
    return union(phrase.rect for phrase in phrases)


def tag(word: Word, *kinds: str) -> int | None:
    """The number of the word's first enclosing element of one of those kinds."""
    return next((number for kind, number in word.tags if kind in kinds), None)


def _height(phrase: Phrase) -> float:
    return phrase.y


def _text(words: Sequence[Word]) -> str:
    return " ".join("".join(word.text for word in words).split())


def _follows(last: Word, word: Word, verticals: Sequence[Segment]) -> bool:
    if (word.angle and is_sideways(word)) or (last.angle and is_sideways(last)):
        gap = max(word.box.top - last.box.bottom, last.box.top - word.box.bottom)
        return word.angle == last.angle and abs(word.box.left - last.box.left) < word.size / 2 > gap
    em = max(last.size, word.size)
    shift = _SCRIPT_SHIFT if min(last.size, word.size) < 0.9 * em else _SAME_LINE
    if abs(word.baseline - last.baseline) > shift * em:
        return False
    start, end = min(last.box.right, word.box.right), max(last.box.left, word.box.left)
    if end - start > (_MONOSPACE_GAP if last.monospace or word.monospace else _GAP) * em:
        return False
    if word.tags != last.tags and tag(word, "TD", "TH") != tag(last, "TD", "TH"):
        return False
    return not _ruled_between(start, end, word.baseline - em / 3, verticals)


def _ruled_between(start: float, end: float, y: float, verticals: Sequence[Segment]) -> bool:
    lines = between(verticals, start - 1, end + 1) if verticals else ()
    return any(line.drawn and line.start < y < line.end for line in lines)


def _without_leader(chain: list[Word]) -> Phrase:
    """Dots that lead to the next column would close the gutter before it."""
    count = len(chain)
    while count > 1 and _LEADER.fullmatch(chain[count - 1].text.strip()):
        count -= 1
    if sum(len(word.text.strip()) for word in chain[count:]) < 4:
        return Phrase.of(chain)
    phrase = Phrase.of(chain[:count])
    phrase.words, phrase.leader = chain, True
    return phrase


def _justified(line: Line, verticals: Sequence[Segment]) -> Line:
    """With the words of loosely justified prose joined. Its spaces are wide, but all alike."""
    if len(line) < _JUSTIFIED_WORDS:
        return line
    stretches = [line[:1]]
    for phrase in line[1:]:
        last, em = stretches[-1], phrase.size
        gap = phrase.left - last[-1].right
        alike = len(last) < 2 or abs(gap - (last[1].left - last[0].right)) < _SAME_SPACE * em
        if alike and gap < _LOOSEST_SPACE * em and not _ruled_between(last[-1].right, phrase.left, phrase.y, verticals):
            last.append(phrase)
        else:
            stretches.append([phrase])
    done = []
    for stretch in stretches:
        prose = len(stretch) >= _JUSTIFIED_WORDS and sum(p.text[0].islower() for p in stretch) > len(stretch) / 2
        done += [Phrase.of([word for phrase in stretch for word in phrase.words])] if prose else stretch
    return done


def _attached(line: Line, verticals: Sequence[Segment]) -> Line:
    """With bullets, currency signs and closing brackets that are set apart joined to their text."""
    done = line[:1]
    for phrase in line[1:]:
        last, gap = done[-1], (phrase.left - done[-1].right) / phrase.size
        belongs = (
            (_CURRENCY.fullmatch(last.text) and phrase.is_value)
            or (_BULLET.fullmatch(last.text) and gap < _BULLET_GAP and len(phrase.text) > 2)
            or (_CLOSER.fullmatch(phrase.text) and last.is_value and gap < 1)
            or (gap < 0.25 and len(last.words) < 100 and tag(last.words[0], "TD") == tag(phrase.words[0], "TD"))
        )
        if belongs and not _ruled_between(last.right, phrase.left, phrase.y, verticals):
            done[-1] = Phrase.of(last.words + phrase.words)
        else:
            done.append(phrase)
    return done
