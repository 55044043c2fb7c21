"""Words to lines. Distances are in ems, that is in multiples of the font's size."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

from pagerush.document.geometry import Rect, union
from pagerush.document.layer import Word

ASCENT, DESCENT = 0.8, 0.2  # of a typical font. Those that fonts declare vary too much to compare lines by.
NEARLY_ALL = 0.85  # of the characters: a heading may hold a number or a symbol in another font
GUTTER = 0.6  # the least between two columns
_SCRIPT_SHIFT = 0.62  # a superscript rises by half an em at most, and the next line is an em away or more
_SAME_BASELINE = 0.35
_MAIN_SHARE = 0.25  # of the characters: an address or small capitals can fill most of a line in a smaller size
_BACKSTEP = 1.0  # an accent, or a subscript under a superscript, starts before the end of what precedes it
_WORD_GAP = 1.0  # wider than any space but a few in loosely justified text
DROP_CAP = 1.9  # a letter this many times the size of its neighbour spans lines


@dataclass(slots=True, eq=False)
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
        placed = sorted(words, key=lambda word: word.box.left)
        main = _main_word(placed)
        right = max(word.box.right for word in placed)
        return cls(placed, placed[0].box.left, right, main.baseline, main.size or 1, position)

    @classmethod
    def joined(cls, pieces: Sequence[Self]) -> Self:
        if len(pieces) == 1:
            return pieces[0]
        longest = max(pieces, key=lambda piece: piece.width)
        return cls.of((word for piece in pieces for word in piece.words), longest.position)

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
        return Rect(self.left, self.top, self.right, self.bottom)

    @property
    def box(self) -> Rect:
        """Around all its words."""
        return union(word.box for word in self.words)


def lines_of(words: Iterable[Word]) -> list[Line]:
    """The lines of one column, cell or label, from the top. Give the words in content order, which places scripts."""
    return [Line.joined(row) for row in rows_of(pieces_of(words))]


def pieces_of(words: Iterable[Word]) -> list[Line]:
    """Stretches of words that follow each other closely, both in the content and on the page."""
    return [Line.of(chain, position) for position, chain in enumerate(_chains(words))]


def rows_of(pieces: Iterable[Line]) -> list[list[Line]]:
    """Pieces grouped by baseline however far apart they are, from the top and from the left."""
    rows: list[list[Line]] = []
    main: Line | None = None
    for piece in sorted(pieces, key=lambda piece: piece.baseline):
        if main is None or not _level(main, piece):
            rows.append([])
            main = piece
        elif piece.size > 1.1 * main.size:
            main = piece
        rows[-1].append(piece)
    return [sorted(row, key=lambda piece: piece.left) for row in rows]


def columns_of(words: Sequence[Word], em: float) -> list[list[Word]]:
    """The words between the gutters that run down them all, from the left."""
    columns: list[list[Word]] = []
    right = 0.0
    for word in sorted(words, key=lambda word: word.box.left):
        if not columns or word.box.left - right > GUTTER * em:
            columns.append([])
        columns[-1].append(word)
        right = max(right, word.box.right)
    return columns


def _level(upper: Line, lower: Line) -> bool:
    small, large = sorted((upper.size, lower.size))
    is_script = 0.5 * large < small < 0.85 * large and min(len(upper.words), len(lower.words)) == 1
    # A line of the next column is no script of a one-word heading.
    beside = max(upper.left, lower.left) - min(upper.right, lower.right) < _WORD_GAP * large
    is_script = is_script and (beside or len((upper if upper.size == small else lower).words) == 1)
    return lower.baseline - upper.baseline <= (0.5 * large if is_script else _SAME_BASELINE * small)


def _chains(words: Iterable[Word]) -> Iterator[list[Word]]:
    chain: list[Word] = []
    left = right = baseline = size = 0.0
    for word in words:
        em = max(size, word.size)
        shift = _SCRIPT_SHIFT if min(size, word.size) < 0.9 * em else _SAME_BASELINE
        follows = -_BACKSTEP * em <= word.box.left - right <= _WORD_GAP * em
        precedes = -0.3 * em <= left - word.box.right <= _WORD_GAP * em  # right-to-left text
        drop_cap = len(chain) == 1 and size > DROP_CAP * word.size and len(chain[0].text.strip()) <= 2
        if chain and (follows or precedes) and abs(word.baseline - baseline) <= shift * em and not drop_cap:
            chain.append(word)
            left, right = min(left, word.box.left), max(right, word.box.right)
            if word.size > 1.05 * size:
                baseline, size = word.baseline, word.size
        else:
            if chain:
                yield chain
            chain, left, right, baseline, size = [word], word.box.left, word.box.right, word.baseline, word.size
    if chain:
        yield chain


def _main_word(words: list[Word]) -> Word:
    """One in the largest size that much of the line has, or a larger one if that is a script of it."""
    if len(words) == 1:
        return words[0]
    by_size = sorted(words, key=lambda word: (-word.size, word.baseline))
    remaining = _MAIN_SHARE * sum(len(word.text) for word in words)
    for word in by_size:
        remaining -= len(word.text)
        if remaining <= 0:
            break
    largest = by_size[0]
    is_script = word.size < 0.85 * largest.size and abs(word.baseline - largest.baseline) > 0.12 * largest.size
    return largest if is_script and largest.size < DROP_CAP * word.size and largest.text[:1].isalnum() else word
