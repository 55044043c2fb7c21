"""Counts a table's rows in its ink. One skipped row, such as the totals, has too few letters to be missed."""

from collections.abc import Sequence
from dataclasses import replace

from pagerush.document.blocks import Block
from pagerush.document.geometry import Rect, shared_height
from pagerush.ink.lettering import Line
from pagerush.reading.checks.accounting import letters
from pagerush.reading.checks.unread import PROSE_LINE

_SHORTFALL = 0.02  # of a table's width, from its box to the nearer end of a cell
_INDENT = 2  # heights of its letters, within which a line belongs to the first column
_ONE_LINE = 1.4  # times the letters that the ink shows in the longest line. Small type is undercounted.


def with_edge_cells(block: Block, lines: Sequence[Line]) -> Block:
    """Widens a model's box, which is apt to stop short of a table's outer cells. They would then seem unread."""
    if not (block.cells and block.box and block.source == "model"):
        return block
    left, top, right, bottom = block.box
    reach = _SHORTFALL * (right - left)
    short = (line.box for line in lines if line.letters < PROSE_LINE)  # a longer one is the next column's prose
    near = (box for box in short if box.right > left - reach and box.left < right + reach)
    own = [box for box in near if top <= (box.top + box.bottom) / 2 <= bottom]
    sides = [left, right, *(x for box in own for x in box[::2])]
    return replace(block, box=Rect(min(sides), top, max(sides), bottom))


def labelled_rows(table: Block) -> int:
    return sum(cell.column == 0 and bool(cell.text.strip()) for cell in table.cells)


def lacks_rows(table: Block, lines: Sequence[Line]) -> bool:
    """Whether its first column has more lines than cells, although no cell is long enough to wrap."""
    if not (lines and labelled_rows(table)):
        return False
    left = min(line.box.left for line in lines)
    first = [line for line in lines if line.box.left - left < _INDENT * line.height]
    longest = max(letters(cell.text) for cell in table.cells if cell.column == 0)
    rows = sum(not any(shared_height(line.box, other.box) > 0 for other in first[:n]) for n, line in enumerate(first))
    return longest <= _ONE_LINE * max(line.letters for line in first) + 1 and rows > labelled_rows(table)
