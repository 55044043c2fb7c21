"""Running headers and footers that only the whole document shows, on pages that have no text layer to compare."""

import re
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace

from pagerush.blocks import Block, Label
from pagerush.document import PageContent
from pagerush.layout.margins import has_figure, is_page_number, running_key
from pagerush.structure.pieces import FURNITURE, Piece, pieces_of

_MARGIN = 0.12  # of the page's height
_LONGEST = 160  # characters
_NEARBY = 4  # pages on either side: books alternate two headers, and change them with the chapter
_DRIFT = 0.02  # of the page's height, by which scans of two pages are out of register


@dataclass(frozen=True, slots=True)
class _Line:
    index: int
    edge: Label
    key: str  # empty for a number alone
    numbers: tuple[int, ...]
    middle: float | None  # of its box, as a share of the page's height
    labelled: bool  # its reader took it for a header or a footer
    settled: bool  # its label stays whatever the other pages have


class Running:
    """`add` every page before asking anything."""

    def __init__(self) -> None:
        self._lines: dict[int, list[_Line]] = {}
        self._bodies: dict[int, int] = {}  # a checksum of what each page has between its margins

    def add(self, page: PageContent) -> None:
        if all(block.source == "text_layer" for block in page.blocks):
            self._bodies |= {page.number: page.number} if page.blocks else {}
            return
        edges = {piece: _edge(piece, page.blocks) for piece in pieces_of(page)}
        if body := [piece.block.text for piece, edge in edges.items() if not edge]:
            self._bodies[page.number] = zlib.crc32(ascii(body).encode())
            lines = (_line(piece, edge) for piece, edge in edges.items() if edge)
            self._lines[page.number] = list(filter(None, lines))

    def relabelled(self, page: PageContent) -> PageContent:
        blocks = list(page.blocks)
        for line in self._lines.get(page.number, ()):
            if not line.settled and not line.labelled and self._repeats(line, page.number):
                blocks[line.index] = replace(blocks[line.index], label=line.edge)
            elif not line.settled and line.labelled and self._is_printed_once(line, page.number):
                blocks[line.index] = replace(blocks[line.index], label="text")
        return replace(page, blocks=blocks)

    def _nearby(self, number: int) -> list[int]:
        """Copies of one page say nothing about it."""
        own = self._bodies[number]
        return [page for page in range(number - _NEARBY, number + _NEARBY + 1) if self._bodies.get(page, own) != own]

    def _twins(self, line: _Line, number: int) -> dict[int, _Line]:
        """The same line on the pages nearby. Its numbers stay the same, or count the pages."""
        return {
            page: other
            for page in self._nearby(number)
            for other in self._lines.get(page, ())
            if (other.key, other.edge, len(other.numbers)) == (line.key, line.edge, len(line.numbers))
            and _are_level(line, other)
            and all(b - a in (0, page - number) for a, b in zip(line.numbers, other.numbers, strict=True))
        }

    def _repeats(self, line: _Line, number: int) -> bool:
        """Twice may be chance, unless the document is short or the reader knew the other for a header."""
        twins = self._twins(line, number)
        enough = 1 if len(self._nearby(number)) <= 2 or not line.key else 2
        return len(twins) >= enough or any(twin.labelled for twin in twins.values())

    def _is_printed_once(self, line: _Line, number: int) -> bool:
        """A header that changes with each section still has its like, or a page's number, level with it."""
        nearby = self._nearby(number)
        others = (other for page in (number, *nearby) for other in self._lines.get(page, ()) if other is not line)
        return (
            bool(line.key and nearby)
            and all(page in self._lines for page in nearby)
            and not any(
                other.edge == line.edge and (other.key == line.key or (other.labelled and _are_level(line, other)))
                for other in others
            )
        )


def _edge(piece: Piece, blocks: Sequence[Block]) -> Label | None:
    """The margin that it may lie in."""
    block, height = piece.block, piece.sheet.height
    if block.label in FURNITURE:
        return block.label
    if len(block.text) > _LONGEST or block.parent is not None or block.label in ("picture", "table"):
        return None
    if piece.box:
        top, bottom = piece.box[3] < _MARGIN * height, piece.box[1] > (1 - _MARGIN) * height
    else:
        # Without boxes, the second from either end counts only beside a page's number.
        first, last = (is_page_number(each.text) for each in (blocks[0], blocks[-1]))
        beside_number = is_page_number(block.text)
        top = piece.index <= (first or beside_number) and 2 * piece.index + 1 < len(blocks)
        bottom = len(blocks) - 1 - piece.index <= (last or beside_number)
        if block.text.endswith((".", ":", ",", "。")) and not (top and piece.index == 0 and block.text.isupper()):
            return None
    return "page_header" if top else "page_footer" if bottom else None


def _line(piece: Piece, edge: Label) -> _Line | None:
    block = piece.block
    key, labelled = running_key(block.text), block.label in FURNITURE
    numbers = tuple(map(int, re.findall(r"(?<![0-9])[0-9]{1,4}(?![0-9])", block.text)))
    middle = piece.box and (piece.box[1] + piece.box[3]) / 2 / max(1, piece.sheet.height)
    # The first page keeps an account or a reference that every page has, so that it is written once.
    is_kept = piece.page == 1 and not labelled and has_figure(block.text)
    settled = is_kept or block.source == "text_layer" or block.label not in ("text", "footnote", *FURNITURE)
    is_line = key or is_page_number(block.text)
    return _Line(piece.index, edge, key, numbers, middle, labelled, settled) if is_line else None


def _are_level(a: _Line, b: _Line) -> bool:
    return a.middle is None or b.middle is None or abs(a.middle - b.middle) < _DRIFT
