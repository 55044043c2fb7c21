"""Which number in a page's margins counts the pages."""

from collections.abc import Sequence
from typing import NamedTuple

from pagerush.document.page_numbers import PageNumber
from pagerush.structure.running.margins import Line, Margins
from pagerush.structure.running.wording import is_label, key

# From here a number that rises by one is likelier an invoice's than a page's: anywhere, and after words at the top.
_SERIAL, _SERIAL_AT_THE_TOP = 1000, 100
_LONGEST_PREFIX = 2  # characters, as in "A-12". With more, as in "INV-12", it must stand by itself.
_NEAR = 0.25  # of the page's width: a value stands this near its label, and a page number further from a title


class _Candidate(NamedTuple):
    line: Line
    number: PageNumber

    @property
    def rest(self) -> str:
        return self.line.without(self.number)

    @property
    def before(self) -> str:
        """The words to its left, in its block or in its row."""
        return self.line.text[: self.number.start] or (self.line.left.text if self.line.left else "")

    @property
    def is_plain(self) -> bool:
        """Whether it stands alone or is named, and so is not just the end of some words."""
        return self.line.is_number or self.number.named

    @property
    def is_parted(self) -> bool:
        """From the rest of its line by a sign, as in "Annual report | 12"."""
        return self.line.text[self.number.start : self.number.end].strip() != self.number.printed


def page_numbers_of(page: Margins, nearby: Sequence[Margins]) -> dict[Line, PageNumber]:
    """A page has one number, though it may be printed twice."""
    others = [each for sheet in nearby for each in _candidates(sheet)]
    found = [each for each in _candidates(page) if _counts(each, _witnesses(each, others), page.width)]
    chosen = [each for each in found if each.is_plain] or found[:1]
    best = max(chosen, key=lambda each: (each.number.named, len(_witnesses(each, others))), default=None)
    again = [each for each in found if each.number.total]
    return {line: number for line, number in chosen + again if best and number.printed == best.number.printed}


def _candidates(page: Margins) -> list[_Candidate]:
    return [_Candidate(line, number) for line in page.lines for number in line.numbers]


def _witnesses(own: _Candidate, others: Sequence[_Candidate]) -> list[_Candidate]:
    """The numbers on other pages that go on with its count."""
    return [
        other
        for other in others
        if other.number.series == own.number.series
        and other.number.value - own.number.value == other.line.page - own.line.page
    ]


def _counts(own: _Candidate, witnesses: Sequence[_Candidate], width: int) -> bool:
    line, number = own
    is_its_place = number.value == line.page and number.series in ("", "i")
    is_free = line.is_number and not (line.row or line.display)
    if number.named and not line.display:
        return bool(witnesses or is_its_place or is_free or number.total or number.value == 1)
    if line.display:  # a large "12 Ann Orr" on every other page is a running title, and "Question 2" is not
        return not (number.start or line.is_number) and _alternates(own, witnesses)
    is_inset = line.box is not None and line.box.left > _NEAR * width and line.outside
    if not witnesses:  # a 1 at the top left of the first page may number its first section
        return is_its_place and is_free and bool(number.total or line.edge == "bottom" or line.page > 1 or is_inset)
    if is_label(own.before) or is_label(line.over) or (len(number.series) > _LONGEST_PREFIX and not is_free):
        return False
    if number.total and len(own.rest.split()) == 1:  # such as "Box 2 of 3"
        return False
    is_set_off = own.is_parted or line.set_off or line.proposed
    if any((key(each.before), key(each.rest)) != (key(own.before), key(own.rest)) for each in witnesses):
        return line.is_number or is_set_off or _alternates(own, witnesses)
    # The same words stand beside it on every page, so it may be their value, as in "Invoice 1041" or "Week 2".
    serial = _SERIAL_AT_THE_TOP if own.before and line.edge == "top" else _SERIAL
    is_reached = number.value <= line.page and number.series in ("", "i")  # front matter puts the count behind
    is_serial = (number.value >= serial and not is_reached) or len(number.series) > _LONGEST_PREFIX
    if is_serial and (own.before or line.edge == "top"):
        return False
    if line.is_number:
        is_near = line.left and line.left.box and line.box and line.box.left - line.left.box.right < _NEAR * width
        return not (is_near and len(own.before.split()) == 1)
    return own.is_parted or _alternates(own, witnesses) or (is_set_off and len(own.rest.split()) > 1)


def _alternates(own: _Candidate, witnesses: Sequence[_Candidate]) -> bool:
    """Whether its words come with the count on every other page, as in a book."""
    pages = [each.line.page for each in witnesses if key(each.rest) == key(own.rest)]
    return bool(pages) and all((page - own.line.page) % 2 == 0 for page in pages)
