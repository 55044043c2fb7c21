"""Words cut into the pieces that formulas are made of. TeX calls them atoms."""

import math
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from operator import attrgetter

import numpy as np

from pagerush.document.arrays import runs
from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.document.scripts import MATHS_LETTERS
from pagerush.ink.filters import ink
from pagerush.layout.maths.brackets import bracket_in
from pagerush.layout.maths.symbols import (
    FUNCTIONS,
    UNKNOWN,
    Kind,
    hangs,
    has_variables,
    is_maths_font,
    is_piece,
    is_tex_symbol_font,
    symbol,
)
from pagerush.layout.text.typography import DESCENT, MOST_COMPARED
from pagerush.pages.source import Page

# In ems.
AXIS = 0.25  # above the baseline: the height of a minus sign, on which fractions and large symbols are centred
THIN = 0.2  # the thinnest word space. Glyphs whose centres or baselines differ by less are aligned.
SLACK = 0.3  # by which a glyph's box or inferred baseline may be off, since both are estimates
HALF_QUAD = 0.4  # at least this parts an equation from its number, and the columns of a matrix
QUAD = 0.8  # a gap that is meant, as between a formula and its condition
REACH = 2.5  # the farthest that a formula's parts lie from a bar, an operator or each other. A \qquad is 2.
_ASCENT = 0.7  # of a capital
_NARROWEST_SUIT = 0.6  # a club is 0.78 wide, and a bar 0.28
_TALLEST = 8  # the bracket of a matrix with six rows

_MOST_CHARACTERS = 30_000  # a page in the smallest type has half as many
LONGEST_PART = 200  # atoms in a matrix, a limit or a numerator, which bounds the time
MOST_PAIRS = 600_000  # that are compared, such as of a bar and an atom: enough for 200 fractions on a dense page
_MOST_FACTORS = 3  # a longer run of italic letters is a word
_ALPHANUMERIC = f"{MATHS_LETTERS}ℎℂℕℙℚℝℤℓ"
_SURELY_MATHS = re.compile(f"[{_ALPHANUMERIC}∑∏∫√]")
_SPACES = " \t\r\n\xa0\xad"  # not `str.isspace`, since TeX's fonts have glyphs at control codes
_SIGN = rf"(?P<sign>[^{_SPACES}])(?P<marks>[\u0300-\u0337\u20d7]*)[\ufe00-\ufe0f]?"
_GLYPH = re.compile(_SIGN)
_TOKEN = re.compile(
    rf"(?P<letters>[^\W\d_{_ALPHANUMERIC}ˆˇˉ]+)(?![\u0300-\u0337\u20d7])|(?P<number>[0-9]+(?:\.[0-9]+)?)|{_SIGN}"
)
_DOUBLED = re.compile(rf"([{MATHS_LETTERS}])\1")
_DOUBLED_TOKEN = re.compile(f"{_DOUBLED.pattern}|{_TOKEN.pattern}")
_ACCENTED = frozenset("\u0302\u0303\u0304\u0307")  # the accents of mathematics: hat, tilde, bar and dot
_SHORT_WORDS = re.compile("all|an[dy]?|are|as|at|be|but|by|for|has|iff?|i[nst]|let|not?|o[fnr]|our|set|so|the|to|we")
_SPECIAL = str.maketrans({sign: "\\" + sign for sign in "$&%#_{}"} | dict.fromkeys("\\^~", " "))
_SIDES = attrgetter("left", "top", "right", "bottom")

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
    piece: bool = False  # the font calls it part of a bracket, and its ink has not named it

    @property
    def centre(self) -> float:
        return (self.left + self.right) / 2

    @property
    def nesting(self) -> int:
        """What it adds to the depth of brackets."""
        return (self.kind == "open") - (self.kind == "close")


def built(latex: str, members: Sequence[Atom], like: Atom, kind: Kind = "built") -> Atom:
    """One atom in place of several, with the baseline and size of `like`."""
    spans = [span for member in members for span in member.spans]
    return Atom(kind, latex, *rect_of(members), like.baseline, like.size, spans, True, like.tall)


def neighbours(atoms: list[Atom], index: int, belongs: Callable[[Atom], bool]) -> list[Atom]:
    """The atom at `index`, and as many on each side as belong."""
    start, end = index, index + 1
    while start > 0 and index - start < LONGEST_PART and belongs(atoms[start - 1]):
        start -= 1
    while end < len(atoms) and end - index < LONGEST_PART and belongs(atoms[end]):
        end += 1
    return atoms[start:end]


def rect_of(atoms: Iterable[Atom]) -> Rect:
    lefts, tops, rights, bottoms = zip(*map(_SIDES, atoms), strict=True)
    return Rect(min(lefts), min(tops), max(rights), max(bottoms))


def has_mathematics(words: Sequence[Word]) -> bool:
    """Whether any of them is in a font, or has a character, that only mathematics uses."""
    fonts = set(filter(is_maths_font, {word.font for word in words}))
    in_fonts = "".join([word.text for word in words if word.font in fonts]) if fonts else ""
    return bool(in_fonts.strip("•·\uf0b7 \t\r\n") or _SURELY_MATHS.search("".join([word.text for word in words])))


def atoms_of(page: Page, words: Sequence[Word]) -> list[Atom]:
    """In content order."""
    if len(text := "".join([word.text for word in words])) > _MOST_CHARACTERS:
        return []
    # Some typefaces for mathematics borrow the text's italic for their variables.
    italics = (word.text for word in words if word.italic and has_variables(word.font) and not hangs(word.font))
    borrowed = not re.search("[a-z]", "".join(italics)) and not re.search("[\U0001d44e-\U0001d467]", text)
    atoms: list[Atom] = []
    measured = 0
    for index, word in enumerate(words):
        if word.angle or not (word.size > 0 and math.isfinite(sum(word.box) + word.baseline + word.size)):
            continue
        text, (x, _, end_x, _), size, baseline = _spelling(word), word.box, word.size, word.baseline
        # The layer has no box for a character, so each gets an equal share of its word's.
        step = (end_x - x) / (len(text.rstrip(_SPACES)) or 1)
        top, bottom = baseline - _ASCENT * size, baseline + DESCENT * size
        tokens = _cut(text, word.font, word.bold, word.italic, word.monospace, word.garbled, borrowed)
        for kind, latex, start, end, strong, tall in tokens:
            left, right, spans = x + step * start, x + step * end, [(index, start, end)]
            atom = Atom(kind, latex, left, top, right, bottom, baseline, size, spans, strong, tall)
            if tall and (measured := measured + 1) <= MOST_COMPARED:
                _measure(atom, page, word)
            if tall and atoms and _continues(atoms[-1], atom):
                atoms[-1] = replace(atoms[-1] if atoms[-1].latex else atom, spans=atoms[-1].spans + spans)
            else:
                atoms.append(atom)
    for atom in atoms:
        if atom.piece and len(atom.spans) == 1:  # a piece is never alone, so the font's map is wrong
            atom.kind, atom.latex = "mark", UNKNOWN
    return atoms


def _spelling(word: Word) -> str:
    """Ghostscript maps the bar of TeX's symbol font to the club, which has the bar's ASCII code in that font."""
    if "♣" not in word.text or not is_tex_symbol_font(word.font):
        return word.text
    glyphs = word.text.strip()
    is_suit = set(glyphs) <= set("♣♠♡♢♥♦") and word.box.width > _NARROWEST_SUIT * word.size * len(glyphs)
    return word.text if is_suit else word.text.replace("♣", "|")


@lru_cache(8192)
def _cut(
    text: str, font: str, bold: bool, italic: bool, monospace: bool, garbled: bool, borrowed: bool
) -> list[tuple[Kind, str, int, int, bool, bool]]:
    """A word's tokens, each with whether it is `strong` and `tall`. Most words of a page have been cut before."""
    word, tokens = Word(text, 0, 0, font=font, bold=bold, italic=italic, monospace=monospace, garbled=garbled), []
    for kind, latex, start, end in _tokens(word, borrowed):
        strong = kind not in ("word", "number") and (is_maths_font(font) or bool(_SURELY_MATHS.match(text, start)))
        tall = kind != "accent" and (hangs(font) or kind in ("large", "radical") or is_piece(text[start]))
        tokens.append((kind, latex, start, end, strong, tall))
    return tokens


def _tokens(word: Word, borrowed: bool) -> Iterator[tuple[Kind, str, int, int]]:
    """The kind, LaTeX, start and end of each number, name and sign."""
    if word.monospace and not is_maths_font(word.font) and re.search(r"[\\_{}]", word.text):  # code
        yield "word", word.text.strip().translate(_SPECIAL), 0, len(word.text.rstrip())
        return
    by_glyph = has_variables(word.font) or (word.garbled and is_maths_font(word.font))
    # Word maps each of Cambria Math's letters to that letter twice.
    doubled = "cambria" in word.font.lower() and not re.search(f"[{MATHS_LETTERS}]", _DOUBLED.sub("", word.text))
    for token in (_GLYPH if by_glyph else _DOUBLED_TOKEN if doubled else _TOKEN).finditer(word.text):
        text, (start, end) = token[0], token.span()
        if doubled and (pair := _DOUBLED.fullmatch(text)):
            yield *_sign(pair[1], "", word), start, end
        elif word.garbled and not by_glyph and len(word.text.strip()) == 1:
            yield "mark", UNKNOWN, start, end
        elif token.lastgroup == "number":
            yield "number", text, start, end
        elif token.lastgroup != "letters":
            yield *_sign(token["sign"], token["marks"], word), start, end
        elif text in FUNCTIONS and not word.italic:
            yield "name", "\\" + text, start, end
        elif kind := _kind_of_letters(text, word, borrowed):
            style = "" if not word.bold else "\\boldsymbol" if word.italic or not text.isascii() else "\\mathbf"
            for place, letter in enumerate(text, start):
                latex = _sign(letter, "", word)[1]
                yield kind, f"{style}{{{latex}}}" if style else latex, place, place + 1
        else:
            yield "word", text, start, end


def _sign(character: str, marks: str, word: Word) -> tuple[Kind, str]:
    """A glyph with the accents on it, which the layer may have composed with it."""
    if character.isalpha() and not word.garbled:
        parts = unicodedata.normalize("NFD", character)
        character, marks = parts[0], parts[1:] + marks
    kind, latex = symbol(character, word.font, word.garbled and is_maths_font(word.font))
    for mark in marks:
        accent, command = symbol(mark, "", False)
        latex = f"{command}{{{latex}}}" if accent == "accent" else latex + (mark if kind == "word" else UNKNOWN)
    return kind, latex.translate(_SPECIAL) if kind == "word" else latex


def _kind_of_letters(text: str, word: Word, borrowed: bool) -> Kind | None:
    """What each letter is, or None if they spell a word."""
    if text.isascii():
        is_short = len(text) <= _MOST_FACTORS and not _SHORT_WORDS.fullmatch(text.lower())
        return "letter" if (word.bold and len(text) == 1) or (word.italic and borrowed and is_short) else None
    if len(text) == 1 and (word.italic or word.bold) and unicodedata.normalize("NFD", text)[-1] in _ACCENTED:
        return "letter"
    maths = is_maths_font(word.font)
    if (maths or len(text) == 1) and all(symbol(letter, word.font, False)[0] == "variable" for letter in text):
        # Prose takes its Greek letters from Symbol or from the text's font, as in "5 μm".
        return "variable" if maths and "sym" not in word.font.lower() else "letter"
    return None


def _measure(atom: Atom, page: Page, word: Word) -> None:
    """Takes a large symbol's top and bottom from its ink, since a font gives all its glyphs one height."""
    hanging, shape = hangs(word.font), None
    atom.piece = hanging and is_piece(word.text[atom.spans[0][1]])
    inside = atom.baseline + (AXIS if hanging else -AXIS) * atom.size
    if hanging:
        atom.top, atom.bottom = atom.baseline, atom.baseline + atom.size
    top, bottom = max(round(inside - _TALLEST * atom.size), 0), min(inside + _TALLEST * atom.size, page.image.height)
    left, right = max(round(atom.left), 0), min(round(atom.right), page.image.width)
    if left < right and top + 1 < bottom:
        mask = ink(page.image.crop((left, top, right, round(bottom))))
        bands = runs(mask.max(1)) + top
        if len(bands):
            nearest = np.maximum(bands[:, 0] - inside, inside - bands[:, 1]).argmin()
            atom.top, atom.bottom = map(float, bands[nearest])
            if atom.piece or (hanging and atom.latex == UNKNOWN):
                shape = bracket_in(mask[int(atom.top) - top : int(atom.bottom) - top])
    if shape:
        (atom.kind, atom.latex), atom.piece = symbol(shape, "", False), False
    atom.baseline = (atom.top + atom.bottom) / 2 + AXIS * atom.size


def _continues(bracket: Atom, piece: Atom) -> bool:
    """Whether both are pieces of one very tall bracket."""
    is_over = abs(bracket.centre - piece.centre) < THIN * piece.size
    return bracket.tall and is_over and abs(bracket.top - piece.top) < SLACK * piece.size
