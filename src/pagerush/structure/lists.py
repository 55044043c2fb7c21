"""The depths and numbers of a list's items after a break, where a page alone takes its first item for the outermost."""

import re
from dataclasses import dataclass, replace

from pagerush.document.page_numbers import ROMANS
from pagerush.layout.text import markers
from pagerush.layout.text.typography import INDENT
from pagerush.structure.pieces import Piece, is_break, shift

_ORDINAL = re.compile(r"(.*?)([0-9]+|[A-Za-z]+)(\W*)")


@dataclass(frozen=True, slots=True)
class _Level:
    """The latest item at a depth."""

    marker: str
    number: int | None  # its place, where the model gave one
    left: float | None  # in the column where the list began


class Nesting:
    """Follows one list."""

    def __init__(self) -> None:
        self._levels: list[_Level] = []
        self._last: Piece | None = None
        self._resumed = False  # it has passed a break, so the page's own depths do not hold
        self._moved = 0.0  # how far right of the list's first column the present one is
        self._deeper = 0  # than the page says

    def follow(self, piece: Piece, interrupted: bool) -> None:
        """Corrects the item's block. `interrupted` is whether a figure or a table lies before it."""
        block, marker, last = piece.block, _marker(piece.block.text), self._last
        depth = block.depth or 0
        if last and (is_break(last, piece) or interrupted):
            self._resumed, self._deeper = True, self._resume(last, piece, marker) - depth
            depth += self._deeper
        elif self._resumed:
            depth = self._depth(piece, marker)
        depth, number = min(depth, len(self._levels)), block.number
        if self._resumed:
            is_printed = marker or block.text.startswith(f"{number} ")
            if number and not is_printed and depth < len(self._levels) and (earlier := self._levels[depth].number):
                number = earlier + 1
            piece.block = replace(block, depth=depth, number=number)
        self._levels[depth:] = [_Level(marker, number, self._left(piece))]
        self._last = piece

    def holds(self, piece: Piece) -> bool:
        """Whether a block that is no item is indented under one."""
        last, left, outermost = self._last, self._left(piece), self._levels[0].left
        if not last or left is None or outermost is None:
            return False
        moved = shift(last, piece) if is_break(last, piece) else 0
        return moved is not None and left - moved > outermost + INDENT * piece.em

    def _left(self, piece: Piece) -> float | None:
        return piece.box and (-piece.box.right if piece.backwards else piece.box.left) - self._moved

    def _resume(self, last: Piece, piece: Piece, marker: str) -> int:
        """The depth of the first item after a break, which also shows how far the column has moved."""
        between = shift(last, piece) if is_break(last, piece) else 0
        left, previous = self._left(piece), self._levels[-1].left
        placed = left is not None and previous is not None
        if between is None and left is not None and previous is not None:
            placed = last.page != piece.page and abs(left - previous) < piece.sheet.width / 4
        self._moved += between or 0
        by_place = self._by_place(piece) if placed else None
        alike = [depth for depth, level in enumerate(self._levels) if _follows(level.marker, marker)]
        if not marker and piece.block.label == "list_item":
            ordered = piece.block.number is not None
            alike = [depth for depth in alike if (self._levels[depth].number is not None) == ordered]
        if by_place is not None and (
            by_place in alike or not alike or (by_place == len(self._levels) and _may_begin(marker))
        ):
            depth = by_place
        elif alike:
            depth = alike[-1] if marker else alike[0]
        else:
            depth = len(self._levels) if marker and _may_begin(marker) else 0
        if (left := self._left(piece)) is not None and (known := self._levels[min(depth, len(self._levels) - 1)].left):
            expected = known + 2 * piece.em * (depth == len(self._levels))
            self._moved += 0 if depth == by_place else left - expected
        return depth

    def _depth(self, piece: Piece, marker: str) -> int:
        """The depth of an item that is not the first after a break."""
        counted = [depth for depth, level in enumerate(self._levels) if _is_next(level.marker, marker)]
        depth = self._by_place(piece)
        if depth is None:
            depth = max(0, (piece.block.depth or 0) + self._deeper)
            if counted and depth not in counted and not _may_begin(marker):
                depth, self._deeper = counted[-1], counted[-1] - (piece.block.depth or 0)
        return depth

    def _by_place(self, piece: Piece) -> int | None:
        lefts = [level.left for level in self._levels if level.left is not None]
        if (left := self._left(piece)) is None or len(lefts) < len(self._levels):
            return None
        before = self._last.box if self._last and not is_break(self._last, piece) else None
        if before and piece.box and piece.box.top < before.top + piece.em / 2:
            return len(lefts) - 1  # tick boxes in a row
        return sum(other < left - INDENT * piece.em for other in lefts)


def _marker(text: str) -> str:
    found = markers.ENUMERATOR.match(text) or markers.BULLET.match(text)
    return found[0] if found else ""


def _values(marker: str) -> set[tuple[str, int]]:
    """Each way to read it, as a kind and a count: "i." is the first or the ninth."""
    if not markers.ENUMERATOR.fullmatch(marker) or not (parts := _ORDINAL.fullmatch(marker)):
        return set()
    before, ordinal, after = parts.groups()
    if ordinal.isdigit():
        return {(f"{before}1{after}", int(ordinal))}
    letter, roman = ("a", "i") if ordinal.islower() else ("A", "I")
    values = {(before + letter + after, ord(ordinal) - ord(letter) + 1)} if len(ordinal) == 1 else set()
    return values | ({(before + roman + after, ROMANS.index(ordinal.lower()))} if ordinal.lower() in ROMANS else set())


def _is_next(before: str, after: str) -> bool:
    return any((kind, count + 1) in _values(after) for kind, count in _values(before))


def _follows(before: str, after: str) -> bool:
    return _is_next(before, after) if _values(after) else before == after


def _may_begin(marker: str) -> bool:
    return not _values(marker) or any(count == 1 for _, count in _values(marker))
