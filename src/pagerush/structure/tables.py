"""A document's tables as data."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from pagerush.document.blocks import Cell
from pagerush.document.elements import Element, Place
from pagerush.document.spans import live_text


@dataclass(frozen=True, slots=True)
class Table:
    """A whole table, also where it is printed over several pages."""

    cells: tuple[Cell, ...]
    places: tuple[Place, ...]
    caption: str | None = None

    @property
    def pages(self) -> list[int]:
        return list(dict.fromkeys(place.page for place in self.places))

    @property
    def rows(self) -> list[list[str]]:
        """Every row, all of one length. A span's text stands once, at its top left, so that sums stay true.

        What is struck out is left out. `cells` keep it, in their `runs`.
        """
        width = max(cell.column + cell.colspan for cell in self.cells)
        rows = [[""] * width for _ in range(max(cell.row + cell.rowspan for cell in self.cells))]
        for cell in self.cells:
            rows[cell.row][cell.column] = live_text(cell)
        return rows

    @property
    def columns(self) -> list[str]:
        """Each column's name: the header's cells above it, from the top."""
        count = header_rows(self.cells)
        head = [(cell, live_text(cell).split()) for cell in self.cells if cell.row < count]
        return [
            " ".join(word for cell, words in head if 0 <= column - cell.column < cell.colspan for word in words)
            for column in range(max(cell.column + cell.colspan for cell in self.cells))
        ]

    @property
    def body(self) -> list[list[str]]:
        """The rows below the header."""
        return self.rows[header_rows(self.cells) :]


def header_rows(cells: Sequence[Cell]) -> int:
    """The leading rows that are marked as naming columns. Where none is, the first does, as it does in Markdown."""
    marked = {cell.row for cell in cells if cell.header == "column"}
    count = 1
    for cell in cells:
        if cell.row < count or (cell.row == count and count in marked):
            count = max(count, cell.row + cell.rowspan)
    return count


def tables(elements: Iterable[Element]) -> Iterator[Table]:
    """A caption comes just before or after its table, and names a part of it as its parent."""
    before: Element | None = None
    rest = iter(elements)
    element = next(rest, None)
    while element:
        after = next(rest, None)
        if element.block.cells:
            captions = [live_text(each.block) for each in (before, after) if each and describes(each, element)]
            yield Table(element.block.cells, element.places, " ".join(captions).strip() or None)
        before, element = element, after


def describes(caption: Element, table: Element) -> bool:
    parent = caption.places[0].page, caption.block.parent
    return caption.block.label == "caption" and any((place.page, place.index) == parent for place in table.places)
