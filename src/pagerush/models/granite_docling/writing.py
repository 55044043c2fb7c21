"""Blocks as DocTags, for a page that the model did not read whole."""

from collections.abc import Iterator, Sequence

from pagerush.document.blocks import Block, Cell
from pagerush.models.granite_docling.doctags import GRID

_CELL_TAGS = {"column": "ched", "row": "rhed", "section": "srow"}
_NAMES = {"table": "otsl", "key_value": "text"}


def write(blocks: Sequence[Block], width: int, height: int) -> str:
    parts: list[str] = []
    lists: list[str] = []  # the names of those that are open

    for block in blocks:
        name = "unordered_list" if block.number is None else "ordered_list"
        depth = min(block.depth or 0, len(lists)) + 1 if block.label == "list_item" else 0
        while len(lists) > depth or (len(lists) == depth > 0 and lists[-1] != name):
            parts.append(f"</{lists.pop()}>")
        if len(lists) < depth:
            lists.append(name)
            parts.append(f"<{name}>")
        edges = zip(block.box or (), (width, height) * 2, strict=False)
        parts.append(_element(block, "".join(f"<loc_{round(GRID * max(0, min(e / side, 1)))}>" for e, side in edges)))
    return "<doctag>" + "\n".join([*parts, *(f"</{name}>" for name in reversed(lists))]) + "\n</doctag>"


def _element(block: Block, place: str) -> str:
    name, content = _NAMES.get(block.label, block.label), block.text
    match block.label:
        case "section_header":
            name = f"section_header_level_{min(block.level or 1, 6)}"
        case "checkbox":
            name = "checkbox_selected" if block.checked else "checkbox_unselected"
        case "code":
            content = f"<_{block.language or 'unknown'}_>{content}"
        case "table" if block.cells:
            content = "".join(_squares(block.cells))
        case "picture":
            content = content and f"<text>{place}{content}</text>"
    return f"<{name}>{place}{content}</{name}>"


def _squares(cells: Sequence[Cell]) -> Iterator[str]:
    grid = {}
    for cell in cells:
        for down in range(cell.rowspan):
            for across in range(cell.colspan):
                grid[cell.row + down, cell.column + across] = (
                    "<xcel>" if down and across else "<ucel>" if down else "<lcel>"
                )
        grid[cell.row, cell.column] = (
            f"<{_CELL_TAGS.get(cell.header or '', 'fcel' if cell.text else 'ecel')}>{cell.text}"
        )
    rows, columns = (max(track) + 1 for track in zip(*grid, strict=True))
    for row in range(rows):
        yield from (grid.get((row, column), "<ecel>") for column in range(columns))
        yield "<nl>"
