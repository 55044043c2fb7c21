"""Whether a text is in the language that tesseract was told, and in a script that the model reads."""

import re
import unicodedata
from collections.abc import Collection, Iterable

from pagerush.document import words
from pagerush.document.layer import Word
from pagerush.ocr.words import SURE, confidence
from pagerush.options import Options

_ENGLISH = re.compile(
    "the|of|and|to|that|is|for|it|with|as|be|by|at|this|are|from|or|which|you|not|have|has|had|were|we|he|she|they"
    "|his|her|their|but|been|would|there|can"
)
_LEAST_ENGLISH = 0.12  # of the words in lower case. English prose has 0.3 and more, and its neighbours under 0.05.
_ENOUGH_WORDS = 12
_OTHER_SCRIPT = 0.2  # of the letters. Formulas and names come to less.

Scripts = Collection[str] | None
"""Each by the first word of its letters' Unicode names. None stands for all."""


def seems_foreign(text: str, languages: str) -> bool:
    """Told to read English, tesseract drops the accents of other languages, and is sure of what is left."""
    lower = [word[0] for word in words.find(text) if word[0].islower() and word[0].isalpha()]
    if languages != Options.languages or len(lower) < _ENOUGH_WORDS:
        return False
    return sum(bool(_ENGLISH.fullmatch(word)) for word in lower) < _LEAST_ENGLISH * len(lower)


def is_beyond(read: Iterable[Word], scripts: Scripts) -> bool:
    """Whether much of what tesseract is sure of is in other scripts than these."""
    text = "".join(word.text for word in read if confidence(word) >= SURE)
    if scripts is None or text.isascii():
        return False
    names = [unicodedata.name(letter, "").partition(" ")[0] for letter in text if letter.isalpha()]
    return sum(name not in scripts for name in names) > _OTHER_SCRIPT * len(names)
