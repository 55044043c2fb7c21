"""Words to lines. Distances are in ems, that is in multiples of the font's size."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from operator import attrgetter
from typing import Self, TypeVar

from pagerush.document.geometry import Rect, union
from pagerush.document.layer import Word
from pagerush.layout.text.typography import ASCENT, DESCENT, GUTTER, SAME_BASELINE, SCRIPT_SIZE, SPACE

_SCRIPT_SHIFT = 0.62  # a superscript rises by half an em at most, and the next line is an em away or more
_MAIN_SHARE = 0.25  # of the characters: an address or small capitals can fill most of a line in a smaller size
_WORD_GAP = 1.0  # wider than nearly any space. An accent or a second script can step back as far.
_WEIGHT = 10  # of a letter, against a sign
DROP_CAP = 1.9  # a letter this many times the size of its neighbour spans lines

Look = tuple[str, int, bool, bool, bool]
_look = attrgetter("font", "colour", "bold", "italic", "monospace")
_left = attrgetter("box.left")


@dataclass(eq=False)
class Line:
    """Words that share a baseline, from left to right. `size` and `baseline` are those of its main text."""

    words: list[Word]
    left: float
    right: float
    baseline: float
    size: float
    position: int = 0  # in the content, among the pieces of the page

    @classmethod
    def of(cls, words: Iterable[Word], position: int = 0) -> Self:
        placed = sorted(words, key=_left)
        main = _main_word(placed)
        right = max([word.box.right for word in placed])
        return cls(placed, placed[0].box.left, right, main.baseline, main.size or 1, position)

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        if len(pieces) == 1:
            return pieces[0]
        longest = max(pieces, key=lambda piece: piece.width)
        return cls.of((word for piece in pieces for word in piece.words), longest.position)

    def set_words(self, words: list[Word]) -> None:
        """Replaces its words. The line grows to hold them, and keeps its baseline and its size."""
        self.words = sorted(words, key=_left)
        self.left, self.right = min(self.left, self.words[0].box.left), max(self.right, self.words[-1].box.right)
        for name in ("text", "looks"):
            vars(self).pop(name, None)

    @cached_property
    def text(self) -> str:
        """Its characters from left to right, without markup."""
        text, spaced, right, space = "", False, self.left, SPACE * self.size
        for word in self.words:
            own, box = word.text, word.box
            text += " " + own.strip() if spaced or box.left - right > space else own.strip()
            spaced, right = own[-1:] == " ", box.right
        return text.strip()

    @cached_property
    def looks(self) -> dict[Look, int]:
        """The weight of each font, colour and emphasis in it. Marks of notes, bullets and punctuation count little."""
        own = list(map(_look, self.words))
        if own.count(own[0]) == len(own):
            return {own[0]: _WEIGHT * len(self.text)}
        weights = dict.fromkeys(own, 0)
        for look, word in zip(own, self.words, strict=True):
            counts = word.size > 0.8 * self.size and (len(word.text) > 3 or word.text[:1].isalnum())
            weights[look] += _WEIGHT * len(word.text) if counts else 1
        return weights

    @property
    def width(self) -> float:
        return self.right - self.left

    @property
    def top(self) -> float:
        return self.baseline - ASCENT * self.size

    @property
    def bottom(self) -> float:
        return self.baseline + DESCENT * self.size

    @property
    def rect(self) -> Rect:
        """One em tall."""
        return Rect(self.left, self.baseline - ASCENT * self.size, self.right, self.baseline + DESCENT * self.size)

    @property
    def box(self) -> Rect:
        """Around all its words."""
        return union([word.box for word in self.words])


_Piece = TypeVar("_Piece", bound=Line)


def lines_of(words: Iterable[Word]) -> list[Line]:
    """The lines of one column, cell or label, from the top. Give the words in content order, which places scripts."""
    return [Line.joined(row) for row in rows_of(pieces_of(words))]


def pieces_of(words: Iterable[Word]) -> list[Line]:
    """Stretches of words that follow each other closely, both in the content and on the page."""
    pieces: list[Line] = []
    uneven: set[int] = set()  # those whose words differ in size or baseline, or are not in order
    piece = None
    for word in words:
        box, size = word.box, word.size
        if piece and size == piece.size and word.baseline == piece.baseline and 0 <= box.left - piece.right <= size:
            piece.words.append(word)
            piece.right = box.right
        elif piece and _adjoins(piece, word):
            piece.words.append(word)
            piece.left, piece.right = min(piece.left, box.left), max(piece.right, box.right)
            if size > 1.05 * piece.size:
                piece.baseline, piece.size = word.baseline, size
            uneven.add(piece.position)
        else:
            pieces.append(piece := Line([word], box.left, box.right, word.baseline, size or 1, len(pieces)))
    for position in uneven:
        pieces[position] = Line.of(pieces[position].words, position)
    return pieces


def rows_of(pieces: Iterable[_Piece]) -> list[list[_Piece]]:
    """Pieces grouped by baseline however far apart they are, from the top and from the left."""
    rows: list[list[_Piece]] = []
    main: Line | None = None
    for piece in sorted(pieces, key=attrgetter("baseline")):
        if main is None or not _level(main, piece):
            rows.append([])
            main = piece
        elif piece.size > 1.1 * main.size:
            main = piece
        rows[-1].append(piece)
    return [sorted(row, key=attrgetter("left")) if len(row) > 1 else row for row in rows]


def columns_of(words: Sequence[Word], em: float) -> list[list[Word]]:
    """The words between the gutters that run down them all, from the left."""
    columns: list[list[Word]] = []
    right = 0.0
    for word in sorted(words, key=_left):
        if not columns or word.box.left - right > GUTTER * em:
            columns.append([])
        columns[-1].append(word)
        right = max(right, word.box.right)
    return columns


def _level(upper: Line, lower: Line) -> bool:
    small, large = (upper, lower) if upper.size <= lower.size else (lower, upper)
    step = lower.baseline - upper.baseline
    if step > large.size / 2 or not large.size / 2 < small.size < SCRIPT_SIZE * large.size:
        return step <= SAME_BASELINE * small.size
    # A script stands beside its text, which a small word in the next column or cell does not.
    beside = max(upper.left, lower.left) - min(upper.right, lower.right) < _WORD_GAP * large.size
    return (beside and 1 in (len(small.words), len(large.words))) or step <= SAME_BASELINE * small.size


def _adjoins(piece: Line, word: Word) -> bool:
    small, em = (word.size, piece.size) if word.size < piece.size else (piece.size, word.size)
    if abs(word.baseline - piece.baseline) > (_SCRIPT_SHIFT if small < 0.9 * em else SAME_BASELINE) * em:
        return False
    follows = abs(word.box.left - piece.right) <= _WORD_GAP * em
    precedes = -0.3 * em <= piece.left - word.box.right <= _WORD_GAP * em  # right-to-left text
    drop_cap = len(piece.words) == 1 and piece.size > DROP_CAP * word.size and len(piece.words[0].text.strip()) <= 2
    return (follows or precedes) and not drop_cap


def _main_word(words: list[Word]) -> Word:
    """One in the largest size that much of the line has, or a larger one if that is a script of it."""
    if len({(word.size, word.baseline) for word in words}) == 1:
        return words[0]
    by_size = sorted(words, key=lambda word: (-word.size, word.baseline))
    remaining = _MAIN_SHARE * sum(len(word.text) for word in words)
    for word in by_size:
        remaining -= len(word.text)
        if remaining <= 0:
            break
    largest = by_size[0]
    is_script = word.size < SCRIPT_SIZE * largest.size and abs(word.baseline - largest.baseline) > 0.12 * largest.size
    return largest if is_script and largest.size < DROP_CAP * word.size and largest.text[:1].isalnum() else word
