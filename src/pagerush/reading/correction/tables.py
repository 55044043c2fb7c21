"""A table of the model's, of the layout's, or of both."""

from collections.abc import Sequence
from dataclasses import replace

from pagerush.document.blocks import Block, Cell
from pagerush.document.geometry import holds_centre, shared_area
from pagerush.document.layer import Word
from pagerush.document.splicing import merged
from pagerush.layout.maths.inline import with_inline_maths
from pagerush.pages import Page
from pagerush.reading.checks.cells import filled
from pagerush.reading.correction.spelling import respelt
from pagerush.reading.correction.tokens import letters_of


def mended_table(read: Block, laid: Sequence[Block], page: Page, sound: Sequence[Word], room: int) -> Block | None:
    """The model's table with the layer's words. None if its grid does not fit them, and the layout's blocks stand.

    A grid that the layout measured without a doubt, from rules and gutters, outweighs one that the model counted.
    """
    if len(laid) == 1 and laid[0].cells and _grid(laid[0].cells) == _grid(read.cells):
        return _cell_by_cell(read, laid[0], room)
    boxes = [block.box for block in laid if block.box]
    has_fields = any(shared_area(box, field.box) for box in boxes for field in page.graphics.fields)
    if has_fields or any(block.label in ("checkbox", "code") or (block.cells and not block.reason) for block in laid):
        return None
    words = [word for word in sound if any(holds_centre(box, word.box) for box in boxes)]
    guess = replace(
        read, box=read.box or merged(laid).box, grid=laid[0].grid if len(laid) == 1 and laid[0].cells else None
    )
    return filled(read, guess, page, with_inline_maths(page, words))


def is_pictured(read: Block, laid: Sequence[Block], room: int) -> bool:
    """Whether most of the model's table is in the ink alone."""
    said, known = len(letters_of(read)), sum(len(letters_of(block)) for block in laid)
    return known < said - known <= room


def _grid(cells: Sequence[Cell]) -> list[tuple[int, int, int, int]]:
    return [(cell.row, cell.column, cell.rowspan, cell.colspan) for cell in cells]


def _cell_by_cell(read: Block, laid: Block, room: int) -> Block:
    """A cell that the layer leaves empty keeps the model's text only if there is ink for all such cells."""
    pairs = list(zip(read.cells, laid.cells, strict=True))
    printed = {cell.text for cell in laid.cells}
    extra = [mine for mine, theirs in pairs if not theirs.text and mine.text not in printed]
    kept = extra if sum(len(cell.text) for cell in extra) <= room else []
    cells = (mine if mine in kept else _respelt_cell(mine, theirs) for mine, theirs in pairs)
    return replace(read, box=read.box or laid.box, text="", cells=tuple(cells))


def _respelt_cell(mine: Cell, theirs: Cell) -> Cell:
    if "$" in mine.text:
        block = respelt(Block("text", None, mine.text), Block("text", None, theirs.text, runs=theirs.runs), (), 0)
        theirs = replace(theirs, text=block.text, runs=block.runs)
    return replace(theirs, header=mine.header or theirs.header)
