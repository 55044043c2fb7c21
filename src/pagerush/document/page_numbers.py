"""What a page's printed number looks like."""

import re
from typing import NamedTuple

ROMANS = [
    tens + ones
    for tens in ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx")
    for ones in ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")
]
NUMERAL = r"(?:[0-9]{1,4}|(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3}))"
_NUMBER = rf"(?P<printed>(?P<section>[A-Z]{{1,3}}-|[0-9]{{1,2}}-|S)?(?P<numeral>{NUMERAL}))"
_NAME = r"(?P<name>\b(?:page|seite|página|pagina|sayfa|strona|sida|side|sivu|blatt|slide|стр\.?)|第(?=.{1,6}[页頁]))"
_OF = r"(?:/|of|von|de|sur|di|van|из|\((?=[0-9]+\)))"
_TOTAL = rf"(?: ?{_OF} ?(?P<total>[0-9]{{1,4}})(?:(?<=\([0-9])\)|(?<=\([0-9]{{2}})\))?)?"
_ALONE = re.compile(rf"(?:[-–—|\[(] ?)?(?:(?:{_NAME}|p\.):? ?)?{_NUMBER}{_TOTAL}(?: ?[-–—|\])页頁])?", re.IGNORECASE)
_NAMED = re.compile(rf"{_NAME}:? ?{_NUMBER}{_TOTAL}(?![0-9a-z]|[.,][0-9])(?: ?[页頁])?", re.IGNORECASE)
_FIRST = re.compile(rf"^{_NUMBER}(?: ?[|•·–—] ?| - | (?![a-z]))")
_LAST = re.compile(rf"(?: ?[|•·] ?| [–—-] |(?<![,/-]) ){_NUMBER}{_TOTAL}$")
_ENTRY_END = re.compile(rf"(?:(?:[^\W\d]|[)?]) |(?:\. ?\.|…) ?){NUMERAL}$")
_YEAR = re.compile(r"(?:19|20)[0-9][0-9]")


class PageNumber(NamedTuple):
    """Some text that may be a page's number."""

    printed: str  # such as "A-12" or "iv"
    value: int
    series: str  # what the numbers of the same count share: a prefix, and whether they are roman
    named: bool  # by a word such as "Page"
    total: int | None  # the 12 of "3 of 12"
    start: int  # in the text, with its name, its total and its ornaments
    end: int


def alone(text: str) -> PageNumber | None:
    """If the text is nothing else."""
    return _found(_ALONE.fullmatch(text))


def named(text: str) -> PageNumber | None:
    """Such as "Page 3 of 12", anywhere in the text."""
    return _found(_NAMED.search(text))


def at_ends(text: str) -> list[PageNumber]:
    """Numbers that begin or end the text."""
    return [number for pattern in (_FIRST, _LAST) if (number := _found(pattern.search(text)))]


def is_page_number(text: str) -> bool:
    return alone(text.strip()) is not None


def is_contents_entry(line: str) -> bool:
    """Whether it ends in a word or a dot leader, and then a page's number."""
    return bool(_ENTRY_END.search(line[-16:]))  # which holds the longest numeral


def is_contents(text: str) -> bool:
    """Whether it has three lines or more that are entries of a table of contents, and they are most of its lines."""
    lines = text.split("\n")
    return 2 * sum(map(is_contents_entry, lines)) > max(len(lines), 4)


def _found(match: re.Match[str] | None) -> PageNumber | None:
    parts = match.groupdict() if match else {}
    if not match or not parts["numeral"] or (_YEAR.fullmatch(parts["printed"]) and not parts.get("name")):
        return None
    numeral = parts["numeral"].casefold()
    if not numeral.isdecimal() and numeral not in ROMANS:  # a dotless i matches too
        return None
    value = int(numeral) if numeral.isdecimal() else ROMANS.index(numeral)
    series = (parts["section"] or "") + "i" * numeral.isalpha()
    total = int(parts["total"]) if parts.get("total") else None
    return PageNumber(parts["printed"], value, series, bool(parts.get("name")), total, *match.span())
