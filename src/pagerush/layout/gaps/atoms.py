"""Words cut into the pieces that formulas are made of. TeX calls them atoms."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pagerush.layout.gaps.symbols import FUNCTIONS, UNKNOWN, Kind, hangs, has_variables, is_maths_font, symbol
from pagerush.layout.geometry import union
from pagerush.pages.ink import ink, runs
from pagerush.pages.layer import Rect, Word
from pagerush.pages.source import Page

# In ems.
AXIS = 0.25  # above the baseline: the height of a minus sign, on which fractions and large symbols are centred
_ASCENT, _DESCENT = 0.7, 0.2
_TALLEST = 8  # the bracket of a matrix with six rows

_MOST_WORDS = 20_000  # a page of mathematics has under 4,000
_MOST_MEASURED = 500
_ALPHANUMERIC = "\U0001d400-\U0001d7ffℎℂℕℙℚℝℤℓ"
_SURELY_MATHS = re.compile(f"[{_ALPHANUMERIC}∑∏∫√]")
_TOKEN = re.compile(rf"(?P<letters>[^\W\d_{_ALPHANUMERIC}ˆˇˉ]+)|(?P<number>[0-9]+(?:\.[0-9]+)?)|[^ \t\r\n\xa0]")
_GLYPH = re.compile(r"[^ \t\r\n\xa0]")
_PIECES = frozenset("⎛⎜⎝⎞⎟⎠⎡⎢⎣⎤⎥⎦⎧⎨⎩⎫⎬⎭⎪")
_SHORT_WORDS = frozenset(
    "all an and any are as at be but by for has if iff in is it let no not of on or our set so the to we".split()
)
_SPECIAL = str.maketrans({sign: "\\" + sign for sign in "&%#_{}"} | dict.fromkeys("$\\^~", " "))

Span = tuple[int, int, int]
"""The index of a word, and a start and an end in its text."""


@dataclass(slots=True, eq=False)
class Atom:
    kind: Kind
    latex: str
    left: float
    top: float
    right: float
    bottom: float
    baseline: float
    size: float
    spans: list[Span]
    strong: bool = False  # only mathematics would be set like this
    tall: bool = False  # its top and bottom are those of its ink, and its baseline is inferred from them

    @property
    def rect(self) -> Rect:
        return self.left, self.top, self.right, self.bottom

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2


def built(latex: str, members: Sequence[Atom], like: Atom, kind: Kind = "built") -> Atom:
    """One atom in place of several, with the baseline and size of `like`."""
    spans = [span for member in members for span in member.spans]
    return Atom(kind, latex, *union(atom.rect for atom in members), like.baseline, like.size, spans, True, like.tall)


def atoms_of(page: Page, words: Sequence[Word]) -> list[Atom]:
    """In content order. There are none unless something among the words is mathematics."""
    maths = [word.text for word in words if is_maths_font(word.font) or _SURELY_MATHS.search(word.text)]
    if len(words) > _MOST_WORDS or not "".join(maths).strip("•·\uf0b7 \t\r\n"):
        return []
    # Some typefaces for mathematics borrow the text's italic for their variables.
    borrowed = not any(
        has_variables(word.font) and not hangs(word.font) and re.search("[a-z]{1}", word.text) and word.italic
        for word in words
    ) and not re.search("[\U0001d44e-\U0001d467]", "".join(maths))
    atoms: list[Atom] = []
    measured = 0
    for index, word in enumerate(words):
        if word.size > 0 and not word.angle and math.isfinite(sum(word.box) + word.baseline + word.size):
            for atom in _cut(word, index, borrowed):
                if atom.tall and (measured := measured + 1) <= _MOST_MEASURED:
                    _measure(atom, page, hangs(word.font))
                if atoms and _continues(atoms[-1], atom):
                    atoms[-1] = replace(atoms[-1] if atoms[-1].latex else atom, spans=atoms[-1].spans + atom.spans)
                else:
                    atoms.append(atom)
    return atoms


def _cut(word: Word, index: int, borrowed: bool) -> Iterator[Atom]:
    """The layer has no box for a character, so each gets an equal share of its word's."""
    maths = is_maths_font(word.font)
    by_glyph = has_variables(word.font) or (maths and word.garbled)
    step = (word.box[2] - word.box[0]) / max(len(word.text.rstrip(" \t\r\n\xa0")), 1)
    top, bottom = word.baseline - _ASCENT * word.size, word.baseline + _DESCENT * word.size
    for token in (_GLYPH if by_glyph else _TOKEN).finditer(word.text):
        text = token[0]
        kind: Kind
        if token.lastgroup == "number":
            kind, latex = "number", text
        elif token.lastgroup == "letters":
            kind, latex = _letters(text, word, borrowed)
        else:
            kind, latex = symbol(text, word.font, word.garbled and maths)
            latex = latex.translate(_SPECIAL) if kind == "word" else latex
        strong = kind not in ("word", "number") and (maths or bool(_SURELY_MATHS.match(text)))
        tall = kind != "accent" and (hangs(word.font) or kind in ("large", "radical") or text in _PIECES)
        left, right = (word.box[0] + step * edge for edge in token.span())
        spans = [(index, *token.span())]
        yield Atom(kind, latex, left, top, right, bottom, word.baseline, word.size, spans, strong, tall)


def _letters(text: str, word: Word, borrowed: bool) -> tuple[Kind, str]:
    if text in FUNCTIONS and not word.italic:
        return "name", "\\" + text
    if not text.isascii():
        symbols = [symbol(letter, word.font, False) for letter in text]
        if (is_maths_font(word.font) or len(text) == 1) and all(kind == "variable" for kind, _ in symbols):
            # Prose takes its Greek letters from Symbol or the text's font: "5 μm", "α-helix".
            in_prose = not is_maths_font(word.font) or "sym" in word.font.lower()
            return "letter" if in_prose else "variable", " ".join(latex for _, latex in symbols)
    elif word.bold and len(text) == 1:
        return "letter", f"\\{'boldsymbol' if word.italic else 'mathbf'}{{{text}}}"
    elif word.italic and borrowed and len(text) <= 3 and text.lower() not in _SHORT_WORDS:
        return "letter", " ".join(text)
    return "word", text


def _measure(atom: Atom, page: Page, hanging: bool) -> None:
    """A font gives all its glyphs one height, so that of a large symbol has to come from the ink."""
    inside = atom.baseline + (AXIS if hanging else -AXIS) * atom.size
    if hanging:
        atom.top, atom.bottom = atom.baseline, atom.baseline + atom.size
    top, bottom = max(round(inside - _TALLEST * atom.size), 0), min(inside + _TALLEST * atom.size, page.image.height)
    left, right = max(round(atom.left), 0), min(round(atom.right), page.image.width)
    if left < right and top + 1 < bottom:
        bands = runs(ink(page.image.crop((left, top, right, round(bottom)))).any(axis=1)) + top
        if len(bands):
            nearest = np.maximum(bands[:, 0] - inside, inside - bands[:, 1]).argmin()
            atom.top, atom.bottom = map(float, bands[nearest])
    atom.baseline = (atom.top + atom.bottom) / 2 + AXIS * atom.size


def _continues(bracket: Atom, piece: Atom) -> bool:
    """Whether both are pieces of one very tall bracket."""
    same_ink = bracket.tall and piece.tall and abs(bracket.top - piece.top) + abs(bracket.left - piece.left) < 3
    return same_ink and UNKNOWN not in piece.latex
