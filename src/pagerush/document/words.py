"""What counts as a word, where scores are kept and texts are compared."""

import re
import unicodedata
from collections import Counter
from typing import NamedTuple

from pagerush.document.scripts import ACCENTS, HAN_AND_KANA

CURRENCY_SIGNS = "$€£¥₹₩₽₺"

# Chinese and Japanese put no spaces between words, so each character stands for one.
_LETTER = rf"[^\W_{HAN_AND_KANA}]"
_WORD = re.compile(rf"[{HAN_AND_KANA}]|{_LETTER}+(?:(?:(?<=\d)[.,](?=\d)|[{ACCENTS}\u00ad]+){_LETTER}*)*")


class Token(NamedTuple):
    """A word, a sign or a formula, at its place in a text."""

    key: str  # by which it is compared
    start: int
    end: int
    is_maths: bool = False


def find(text: str) -> list[re.Match[str]]:
    """Runs of letters and digits. A number keeps its points and commas, and a word its soft hyphens."""
    return list(_WORD.finditer(text))


def count(text: str) -> int:
    return len(_WORD.findall(text))


def folded(word: str) -> str:
    """The same for spellings that differ only in case, ligatures or soft hyphens."""
    return unicodedata.normalize("NFKC", word.replace("\u00ad", "")).casefold()


def keys(text: str) -> list[str]:
    """Its words, folded."""
    return _WORD.findall(folded(text))


def key_of(word: str) -> str:
    """The same for two readings that differ only in case, accents, or a number's points and commas."""
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", folded(word).replace("ı", "i"))))


def counted(text: str) -> Counter[str]:
    """How often it has each word, folded."""
    return Counter(keys(text))


def unshared(one: str, other: str) -> tuple[Counter[str], Counter[str]]:
    """As `counted`, for each text without what the other spells just alike between spaces, which is quick to find."""
    mine, theirs = Counter(one.split()), Counter(other.split())
    differing = {chunk for chunk, _ in mine.items() ^ theirs.items()}
    return (
        counted(" ".join(f"{chunk} " * (mine[chunk] - theirs[chunk]) for chunk in differing)),
        counted(" ".join(f"{chunk} " * (theirs[chunk] - mine[chunk]) for chunk in differing)),
    )


def lacking(owed: Counter[str], written: Counter[str]) -> Counter[str]:
    """The words that are not written, not even joined to another or cut in two."""
    if not (missing := owed - written):
        return missing
    spare = Counter("".join((written - owed).elements()))
    for word in sorted(missing, key=len, reverse=True):
        letters = Counter(filter(str.isalnum, word))
        while missing[word] and all(spare[letter] >= count for letter, count in letters.items()):
            spare.subtract(letters)
            missing[word] -= 1
    return +missing
