"""The parts of a whole document, which can reach over several pages."""

from dataclasses import dataclass

from pagerush.document.blocks import Block
from pagerush.document.content import LeftOut
from pagerush.document.geometry import Box

NOTE_LINK = "#note-"
"""A footnote's mark is a run whose `link` is this and the footnote's id."""


@dataclass(frozen=True, slots=True)
class Place:
    """Where a part of an element is printed."""

    page: int
    index: int  # of the block on that page
    box: Box | None
    start: int = 0  # where this part begins in the element's text
    row: int = 0  # and, in a table, the first row that begins in it, or else the one that ends in it


@dataclass(frozen=True, slots=True)
class Element:
    """A block of the document: one page's, or several that were joined. A heading's level holds for the document."""

    block: Block
    places: tuple[Place, ...]
    note: str | None = None  # the id of a footnote whose mark was found. Its text then lacks the mark.
    anchor: str | None = None  # of a heading to which a link leads


@dataclass(frozen=True, slots=True)
class PageStart:
    """It follows the elements that begin on earlier pages, even those that reach into this one."""

    page: int


@dataclass(frozen=True, slots=True)
class Omitted:
    """What a join left out of a page, such as a table's repeated header."""

    page: int
    what: LeftOut


@dataclass(frozen=True, slots=True)
class Notice:
    """A sentence that says what is missing here."""

    page: int
    text: str
    incomplete: bool = False  # it is about the page's status
    doubt: Place | None = None  # the block whose words the joins lost or doubled
