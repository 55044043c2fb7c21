"""Words to phrases: stretches of one line that lie within one cell. Distances are in ems."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import attrgetter
from statistics import median
from typing import NamedTuple

from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.document.maths import LATEX_COMMAND
from pagerush.document.words import CURRENCY_SIGNS
from pagerush.layout.tables.rulings import Segment, between
from pagerush.layout.tables.thresholds import BLANK, FLUSH, LEVEL, SENTENCE_WORDS
from pagerush.layout.text import markers
from pagerush.layout.text.lines import Line, pieces_of, rows_of
from pagerush.layout.text.typography import ASCENT, DESCENT, SCRIPT_SIZE

_GAP, _MONOSPACE_GAP = 0.6, 0.9  # part two phrases. A space is a third of an em, or 0.6 in a monospace font.

_SPACE, _FIXED_SPACE, _SPACE_ON_A_SCAN = 0.38, 0.68, 0.6  # the widest. A scan's boxes hug the ink.
_SPACE_OF_A_DIGIT = 0.7  # of its width. The small sizes of a typeface may be cut wider, spaces and all.
_PITCH_ERROR = 0.06  # of a place that is rounded to pixels
_DOT_STEP = 1.3  # between the dots of a leader, at most. A dot for a missing value has a column to itself.
_DOT = 0.28  # its width, or half that in a fixed pitch

_LEADER = re.compile(r"[.·…_ ]+")
_GLUED_LEADER = re.compile(r"(?<=[^.·…\s])[.·…]{4,}\s*$")
_NUMBER = re.compile(r"[-−+(]?[$€£]?\d+(?:[.,]\d+)*[%)]?\s*")
_THOUSANDS, _GROUP = re.compile(r"\D{0,3}\d{1,3}\s*"), re.compile(r"\d{3}(?!\d)")
CURRENCY_CODES = "(?:USD|EUR|GBP|CHF|JPY|CNY|INR|AUD|CAD|NZD|SEK|NOK|DKK|PLN|CZK|ZAR|SGD|HKD|AED|Rs\\.?)"
_BULLET = re.compile("[•◦▪▫■□●○‣⁃➢➤►▶\ue000-\uf8ff]")
_CURRENCY = re.compile(rf"\(?[A-Z]{{0,2}}[{CURRENCY_SIGNS}]")
_CLOSER = re.compile(r"[%)]{1,2}")
_VALUE = re.compile(
    rf"(?!.{{40}})[^\w]*(?:(?:[A-Z]{{0,2}}\$|{CURRENCY_CODES})\W*)?\d[\d\W]*(?:[eE][-+−]?\d+)?(?:[^\W\d]{{1,3}}\W*)?"
    rf"|(?:[{CURRENCY_SIGNS}] ?)?[-–—−]{{1,3}}(?: ?%)?|[✓✔✗✘×xX]|[nN]/?[aA]"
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
    _seams: "list[Seam] | None" = None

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
    def seams(self) -> list["Seam"]:
        """Its spaces that may part two cells: those between two figures, and those that are too wide for a space."""
        if self._seams is None:
            self._seams = [s for a, b in pairwise(() if self.leader else self.words) if (s := _seam(a, b))]
        return self._seams

    @property
    def is_bulleted(self) -> bool:
        return len(self.text) > 2 and bool(_BULLET.match(self.text))


class Seam(NamedTuple):
    left: float
    right: float
    by_a_figure: bool


TextLine = list[Phrase]
"""Phrases on one baseline, from the left."""


def phrases_of(words: Sequence[Word], verticals: Sequence[Segment] = ()) -> list[Phrase]:
    """Sorted by `y`. Give the words in content order."""
    turned = {set_upright(word): word for word in words if word.angle and is_sideways(word)}
    pieces = pieces_of([word for word in words if not is_sideways(word)] if turned else words)
    phrases = [_without_leader(phrase) for piece in _with_scripts(pieces) for phrase in _split(piece, verticals)]
    phrases += [Phrase.of([turned[word] for word in piece.words]) for piece in pieces_of(turned)]
    for position, phrase in enumerate(phrases):
        phrase.position = position
    return sorted([phrase for line in rows_of(phrases) for phrase in _attached(line, verticals)], key=_Y)


def within(phrases: Sequence[Phrase], box: Rect) -> list[Phrase]:
    """Those of the phrases, sorted by `y`, whose centres are in the box."""
    left, top, right, bottom = box
    level = phrases[bisect_left(phrases, top, key=_Y) : bisect_right(phrases, bottom, key=_Y)]
    return [phrase for phrase in level if left <= phrase.x <= right]


def is_sentence(text: str) -> bool:
    return len(text.split()) >= SENTENCE_WORDS and markers.ends_sentence(text)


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
    """The number of the word's innermost element of one of those kinds. Tables that lay out a page hold real ones."""
    for kind, number in reversed(word.tags):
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


def widest_space(word: Word) -> float:
    """That its type has between words, unless a line is justified."""
    return word.size * (_FIXED_SPACE if word.monospace else _SPACE_ON_A_SCAN if word.visibility == "ocr" else _SPACE)


def are_parted(last: Word, word: Word) -> bool:
    """Whether the gap between them is too wide for a space, or the file has none there and begins a new text."""
    gap = word.box.left - last.box.right
    is_new = word.apart or _is_off_pitch(last, word)
    digits = [each.box.width / len(text) for each in (last, word) if (text := each.text.strip()).isdecimal()]
    is_wide = gap > max(widest_space(word), _SPACE_OF_A_DIGIT * max(digits, default=0))
    return is_wide or (is_new and gap > FLUSH * word.size and not is_grouped(last, word))


def _is_off_pitch(last: Word, word: Word) -> bool:
    """In a fixed pitch, a space is as wide as a letter."""
    if not (word.monospace and word.font == last.font and word.size == last.size) or word.visibility == "ocr":
        return False
    return abs(word.box.left - last.box.right - word.box.width / len(word.text.strip())) > _PITCH_ERROR * word.size


def is_grouped(last: Word, word: Word) -> bool:
    """Whether the space between them is one that groups a number's thousands, or that follows its currency sign."""
    if not word.text[0].isdecimal() or word.box.left - last.box.right > widest_space(word):
        return False
    return bool(_GROUP.match(word.text) and _THOUSANDS.fullmatch(last.text)) or bool(
        _CURRENCY.fullmatch(last.text.strip())
    )


def _seam(last: Word, word: Word) -> Seam | None:
    is_wide = are_parted(last, word)
    if not (is_wide or word.text[0] in "0123456789-−") or min(last.size, word.size) < SCRIPT_SIZE * max(
        last.size, word.size
    ):
        return None
    first, second = _NUMBER.fullmatch(last.text), _NUMBER.fullmatch(word.text)
    if first and second and last.text[-1].isspace() and word.text[0] != "(":
        is_wide = not is_grouped(last, word)
    are_words = any(map(str.isalnum, last.text)) and any(map(str.isalnum, word.text))
    # A no-break space before a unit may leave no trace in the file but its width.
    is_a_space = not (first and second) and word.box.left - last.box.right <= widest_space(word)
    by_a_figure = bool(first or second) and not is_a_space
    return Seam(last.box.right, word.box.left, by_a_figure) if is_wide and are_words else None


def _with_scripts(pieces: Sequence[Line]) -> list[Line]:
    """A subscript under a long superscript begins too far back to have joined its line."""
    whole = list(pieces[:1])
    for piece in pieces[1:]:
        last = whole[-1]
        is_script = piece.size < SCRIPT_SIZE * last.size and abs(piece.baseline - last.baseline) < last.size / 2
        if is_script and last.left < piece.left < last.right and last.words[-1].size < SCRIPT_SIZE * last.size:
            whole[-1] = Line(
                last.words + piece.words, last.left, max(last.right, piece.right), last.baseline, last.size
            )
        else:
            whole.append(piece)
    return whole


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
        phrase = Phrase.of(words[:count], phrase.position)
        phrase.words, phrase.leader = words, True
    elif words[-1].text.rstrip().endswith("....") and (dots := _GLUED_LEADER.search(words[-1].text)):
        last = words[-1]
        right = max(last.box.left + 1, last.box.right - _DOT * last.size * (1 + last.monospace) * len(dots[0].strip()))
        phrase = Phrase.of(
            [*words[:-1], last._replace(text=last.text[: dots.start()], box=last.box._replace(right=right))]
        )
        phrase.words, phrase.leader = words, True
    return phrase


def _attached(line: TextLine, verticals: Sequence[Segment]) -> TextLine:
    """With bullets, leaders, currency signs and closing brackets that are set apart joined to their text."""
    if len(line := _with_dots_joined(line)) == 1:
        return line
    done, trailing = line[:1], bool(_CURRENCY.fullmatch(line[-1].text))
    for phrase in line[1:]:
        last, gap = done[-1], (phrase.left - done[-1].right) / phrase.size
        if len(last.words) > 1 and phrase.is_value and _leads(last, line):
            done[-1:] = [Phrase.of(words, last.position) for words in (last.words[:-1], last.words[-1:])]
            last = done[-1]
        belongs = (
            (_CURRENCY.fullmatch(last.text) and phrase.is_value)
            or (trailing and _CURRENCY.fullmatch(phrase.text) and last.is_value)
            or (_BULLET.fullmatch(last.text) and gap < BLANK and len(phrase.text) > 2)
            or (_CLOSER.fullmatch(phrase.text) and last.is_value and gap < 1)
            or (gap < LEVEL and len(last.words) < 100 and tag(last.words[0], "TD") == tag(phrase.words[0], "TD"))
        )
        if (
            (len(phrase.text) > 3 or phrase.leader)
            and _LEADER.fullmatch(phrase.text)
            and "_" not in phrase.text
            and phrase is not line[-1]
        ):
            done[-1] = replace(last)
            done[-1].words, done[-1].leader = last.words + phrase.words, True
        elif belongs and not last.leader and not _crossing(verticals, last.right, phrase.left, phrase.y):
            done[-1] = Phrase.of(last.words + phrase.words, last.position)
        else:
            done.append(phrase)
    return done


def _with_dots_joined(line: TextLine) -> TextLine:
    """The dots of a leader may be as far apart as cells are."""
    if not any(phrase.text == "." for phrase in line):
        return line
    groups = [line[:1]]
    for last, phrase in pairwise(line):
        is_dot = phrase.text == "." and not last.leader and last.text.endswith(".")
        if is_dot and phrase.left - last.right < _DOT_STEP * phrase.size:
            groups[-1].append(phrase)
        else:
            groups.append([phrase])
    return [
        _without_leader(Phrase.of([w for p in own for w in p.words], own[0].position)) if own[1:] else own[0]
        for own in groups
    ]


def _leads(phrase: Phrase, line: TextLine) -> bool:
    """Whether it ends in the currency sign of the next column, as it does where signs come before their figures."""
    sign = phrase.words[-1].text.strip()
    if phrase.leader or not _CURRENCY.fullmatch(sign) or line[-1].text.endswith(sign):
        return False
    return (sign == "$" and phrase.is_value) or any(other.text.startswith(sign) for other in line)


def without_dots(phrase: Phrase) -> Phrase:
    """Its words without its leader, which is a rule and no text."""
    words = phrase.words
    while phrase.leader and len(words) > 1 and _LEADER.fullmatch(words[-1].text.strip()):
        words = words[:-1]
    if not phrase.leader or "_" in phrase.words[-1].text:
        return phrase
    return Phrase.of([*words[:-1], words[-1]._replace(text=_GLUED_LEADER.sub("", words[-1].text))])
