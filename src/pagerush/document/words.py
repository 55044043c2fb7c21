"""What counts as a word, where scores are kept and texts are compared."""

import re
import unicodedata

# These scripts put no spaces between words, so each character stands for one.
UNSPACED = "\u2e80-\u2fdf\u3040-\u30ff\u3400-\u9fff\uf900-\ufaff\U00020000-\U000323af"
_LETTER = rf"[^\W_{UNSPACED}]"
_WORD = re.compile(rf"[{UNSPACED}]|{_LETTER}+(?:(?:(?<=\d)[.,](?=\d)|[\u0300-\u036f\u00ad]+){_LETTER}*)*")


def find(text: str) -> list[re.Match[str]]:
    """Runs of letters and digits. A number keeps its points and commas, and a word its soft hyphens."""
    return list(_WORD.finditer(text))


def folded(word: str) -> str:
    """The same for spellings that differ only in case, ligatures or soft hyphens."""
    return unicodedata.normalize("NFKC", word.replace("\u00ad", "")).casefold()
