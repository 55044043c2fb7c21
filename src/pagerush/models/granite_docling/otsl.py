"""OTSL, the table notation inside DocTags (Lysak et al., 2023): one tag for each square of the grid.

`fcel` and `ecel` start a full and an empty cell; `ched`, `rhed` and `srow` start a column, row and section
header. `lcel`, `ucel` and `xcel` continue the cell to the left, above, and both. `nl` ends a row.
"""

from collections.abc import Iterable
from typing import Literal

from pagerush.document.blocks import Cell

_HEADERS: dict[str, Literal["column", "row", "section"]] = {
    "ched": "column",
    "rhed": "row",
    "srow": "section",
}
_CONTINUATIONS = frozenset({"lcel", "ucel", "xcel"})
TAGS = frozenset({"fcel", "ecel", "nl", *_HEADERS, *_CONTINUATIONS})


def cells(squares: Iterable[tuple[str, str]]) -> tuple[Cell, ...]:
    """Turn (tag, text) pairs into cells that never overlap.

    A continuation that has text of its own, or that does not complete a rectangle, becomes a cell itself.
    """
    grid: list[list[tuple[str, str]]] = [[]]
    for tag, text in squares:
        if tag != "nl":
            grid[-1].append(("fcel" if text and tag in _CONTINUATIONS else tag, text))
        elif grid[-1]:
            grid.append([])

    covered: set[tuple[int, int]] = set()

    def continues(row: int, column: int, tags: Iterable[str]) -> bool:
        inside = row < len(grid) and column < len(grid[row])
        return inside and grid[row][column][0] in tags and (row, column) not in covered

    found = []
    for row, line in enumerate(grid):
        for column, (tag, text) in enumerate(line):
            if (row, column) in covered:
                continue
            right, bottom = column + 1, row + 1
            while continues(row, right, ["lcel"]):
                right += 1
            while continues(bottom, column, ["ucel"]) and all(
                continues(bottom, other, _CONTINUATIONS) for other in range(column + 1, right)
            ):
                bottom += 1
            covered.update((r, c) for r in range(row, bottom) for c in range(column, right))
            found.append(Cell(text, row, column, bottom - row, right - column, _HEADERS.get(tag)))
    return tuple(found)
