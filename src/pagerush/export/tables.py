"""Tables: pipes where Markdown can say it, HTML where cells span."""

import html
from collections.abc import Callable, Sequence

from pagerush.blocks import Cell, Run
from pagerush.export import escaping


def write_table(cells: Sequence[Cell]) -> str:
    if not cells:
        return ""
    if any(cell.rowspan > 1 or cell.colspan > 1 for cell in cells):
        return html_table(cells)

    # A pipe table must have a header. Its width is the table's: shorter rows are padded, longer ones cut.
    rows = _rows(cells)
    head, *rest = [[_pipe_cell(cell) for cell in row] or [""] for row in rows]
    width = max(map(len, rows))
    head += [""] * (width - len(head))
    return "\n".join("| " + " | ".join(row) + " |" for row in [head, ["---"] * width, *rest])


def _escaped(cell: Cell) -> str:
    # An empty line would end the HTML block, and Markdown would resume in the middle of the table.
    return "<br>".join(html.escape(escaping.shorten_leaders(cell.text), quote=False).splitlines())


def html_table(cells: Sequence[Cell], content: Callable[[Cell], str] = _escaped) -> str:
    def element(cell: Cell) -> str:
        tag = "th" if cell.header else "td"
        spans = (("rowspan", cell.rowspan), ("colspan", cell.colspan))
        attributes = "".join(f' {name}="{span}"' for name, span in spans if span > 1)
        return f"<{tag}{attributes}>{content(cell)}</{tag}>"

    return "\n".join(["<table>", *("<tr>" + "".join(map(element, row)) + "</tr>" for row in _rows(cells)), "</table>"])


def _rows(cells: Sequence[Cell]) -> list[list[Cell]]:
    rows: list[list[Cell]] = [[] for _ in range(max(cell.row + cell.rowspan for cell in cells))]
    for cell in cells:
        rows[cell.row].append(cell)
    return rows


def _pipe_cell(cell: Cell) -> str:
    return "<br>".join(escaping.inline([Run("text", cell.text)])).replace("|", "\\|")
