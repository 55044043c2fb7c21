"""Tells the maths that a model writes between dollar signs from the text between two prices.

Models pad a formula, as in `$ p > 0 $`, and let it touch a word, as in `10$\\mu$m`. A page's own signs are unescaped.
"""

import re

from pagerush.document.scripts import GREEK

_LATEX = re.compile(r"\\[A-Za-z%,;]|[_^] ?\{|^ ?[_^]")
_AMOUNT = re.compile(r"[0-9]| (?:\(?[0-9]|[-–—](?!\S))")  # accounts write a loss in brackets, and nil as a dash
_ENDS_IN_AMOUNT = re.compile(r"[0-9] ?\Z")
_RELATION = re.compile(r" ?[A-Za-z]\w? ?[=<>]")
_SUFFIX = re.compile(r"(?:th|st|nd|rd|s)\b")
_FUNCTION = re.compile(r"\b(?:sin|cos|tan|log|ln|exp|min|max|lim|det|dim|mod|gcd)\b")
_WORD = re.compile(r"[A-Za-z][a-z]{2}|^(?:or|to|in|of|is|as|at|vs|et|ou|ve)$")  # `dx` and `mn` are products
# A word beside another or beside a number, letters that are neither ASCII nor Greek, or the wrong end of a phrase.
_PHRASE = re.compile(rf"[A-Za-z]{{2}} +\w|\w +[A-Za-z]{{2}}|[^\W\d_\x00-\x7f{GREEK}]|^[),.;:/]|[(/-]$")


def is_maths(line: str, start: int, end: int) -> bool:
    """Whether `line[start:end]`, which has its dollar signs at both ends, is a formula."""
    inside = line[start:end].strip("$")
    before, after = line[max(0, start - 2) : start], line[end : end + 4]
    latex, padded = inside.strip(), inside.startswith(" ")
    is_uneven = padded != inside.endswith(" ")
    between_prices = bool(
        (_AMOUNT.match(inside) and _AMOUNT.match(after))
        or (_ENDS_IN_AMOUNT.search(before) and _ENDS_IN_AMOUNT.search(inside) and not _RELATION.match(inside))
    )
    if _LATEX.search(inside):
        return not (between_prices and is_uneven)
    if between_prices or is_uneven or _is_alphanumeric(before[-1:]):
        return False
    if _is_alphanumeric(after[:1]):
        return len(latex) == 1 and latex.isalpha() and bool(_SUFFIX.match(after))
    symbols = _FUNCTION.sub("f", latex)
    if _PHRASE.search(symbols) or (latex.endswith(",") and not padded):
        return False
    return bool(re.search(r"[=^<>]", latex)) or (any(map(str.isalnum, latex)) and not _WORD.search(symbols))


def _is_alphanumeric(character: str) -> bool:
    """Chinese and Japanese have no spaces, so their characters touch formulas and prices alike."""
    return character.isascii() and character.isalnum()
