"""The parts of a whole document, which can reach over several pages."""

from dataclasses import dataclass

from pagerush.blocks import Block, Box


@dataclass(frozen=True, slots=True)
class Place:
    """Where a part of an element is printed."""

    page: int
    index: int  # of the block on that page
    box: Box | None
    start: int = 0  # where this part begins in the element's text
    row: int = 0  # and, in a table, its first row


@dataclass(frozen=True, slots=True)
class Element:
    """A block of the document: one page's, or several that were joined. A heading's level holds for the document."""

    block: Block
    places: tuple[Place, ...]
