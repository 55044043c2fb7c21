"""Which cells of a table a spreadsheet can hold as numbers and still show with the page's digits."""

import re
from decimal import Decimal
from typing import NamedTuple

MINUS_SIGNS = "-−"
MARKS = ".,"

_MOST_DIGITS = 15  # a spreadsheet rounds away any more
# With a decimal point. Digits are grouped in threes, or in India in twos before the last three.
_NUMBER = re.compile(
    rf"(?P<sign>[{MINUS_SIGNS}]?)"
    r"(?P<whole>0|[1-9][0-9]*|[1-9][0-9]{0,2}(?P<gap>[,'’ \u00a0\u2009\u202f])[0-9]{3}(?:(?P=gap)[0-9]{3})*"
    r"|(?P<indian>[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}))"
    r"(?:\.(?P<fraction>[0-9]+))?(?P<percent>[ \u00a0\u202f]?%)?"
)
_SWAPPED_MARKS = str.maketrans(",.", ".,")


class Number(NamedTuple):
    value: float
    format: str  # a spreadsheet's code for showing it


def number(text: str, mark: str) -> Number | None:
    """With this decimal mark. None for all else, such as 007, +44, a card's 16 digits or a date."""
    found = _NUMBER.fullmatch(text.translate(_SWAPPED_MARKS) if mark == "," else text)
    if not found or (found["indian"] and mark == ","):
        return None
    sign, whole, fraction, percent = (found[name] or "" for name in ("sign", "whole", "fraction", "percent"))
    digits = re.sub(r"\D", "", whole) + fraction
    # Without a fraction, "850 900" may as well be two numbers, or a telephone's.
    if len(digits) > _MOST_DIGITS or (sign and not int(digits)) or (found["gap"] == " " and not fraction):
        return None
    value = Decimal(f"{'-' * bool(sign)}{digits}e-{len(fraction) + 2 * bool(percent)}")
    shown = "#,##" * (not whole.isdigit()) + "0" + "." * bool(fraction) + "0" * len(fraction)
    return Number(float(value), shown + " " * (len(percent) > 1) + percent[-1:])
