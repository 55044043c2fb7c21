"""Tables drawn from rows of texts, and what the search makes of them."""

from pagerush.layout.tables import find_tables
from support.pdfs import pdf, read, rule, text

BOLD = "Helvetica-Bold"
ROOFS = [["Roof", "Area", "Volume"], ["Barn", "48", "25,920"], ["Shed", "30", "15,300"], ["Porch", "6", "2,700"]]


def rows(texts, xs=(70, 190, 270, 350), top=100, step=16, size=10, **style):
    placed = ((x, top + step * n, cell) for n, row in enumerate(texts) for x, cell in zip(xs, row, strict=False))
    return sum(text(x, y, cell, size, **style) for x, y, cell in placed if cell)


def across(*ys, left=66, right=330):
    return sum(rule(left, y, right, y) for y in ys)


def found(drawing):
    page = read(pdf(drawing))
    return [table for table, _ in find_tables(page, [word for word in page.words if not word.angle])]


def tables(drawing):
    return [[row.split("\t") for row in table.text.split("\n")] for table in found(drawing)]


def spanning(drawing):
    [table] = found(drawing)
    return {cell.text: (cell.rowspan, cell.colspan) for cell in table.cells if cell.rowspan * cell.colspan > 1}
