"""Which cells of a table a spreadsheet can hold as numbers and still show with the page's digits."""

import re
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

MINUS_SIGNS = "-−"

_MOST_DIGITS = 15  # a spreadsheet rounds away any more
_DECIMAL_COMMA = re.compile(r"[0-9],(?:[0-9]{1,2}|[0-9]{4,})\b|\.[0-9]{3}[.,][0-9]|\b0,[0-9]")
_SWAPPED_MARKS = str.maketrans(",.", ".,")
_NUMBER = re.compile(rf"([{MINUS_SIGNS}]?)(0|[1-9][0-9]*|[1-9][0-9]{{0,2}}(?:,[0-9]{{3}})+)(?:\.([0-9]+))?( ?%)?")


class Number(NamedTuple):
    value: float
    format: str  # a spreadsheet's code for showing it


def has_decimal_commas(texts: Iterable[str]) -> bool:
    """1,234 is a thousand or about one. A cell such as 12,5 or 1.234,50 tells which, for its whole table."""
    return any(_DECIMAL_COMMA.search(text) and _NUMBER.fullmatch(text.translate(_SWAPPED_MARKS)) for text in texts)


def number(text: str, decimal_commas: bool) -> Number | None:
    """None for all else, such as 007, +44, a card's 16 digits or a date."""
    if not (found := _NUMBER.fullmatch(text.translate(_SWAPPED_MARKS) if decimal_commas else text)):
        return None
    sign, whole, fraction, percent = found.groups("")
    digits = whole.replace(",", "") + fraction
    if len(digits) > _MOST_DIGITS or (sign and not int(digits)):
        return None
    value = Decimal(f"{'-' * bool(sign)}{digits}e-{len(fraction) + 2 * bool(percent)}")
    shown = "#,##" * ("," in whole) + "0" + "." * bool(fraction) + "0" * len(fraction) + percent
    return Number(float(value), shown)
