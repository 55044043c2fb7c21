"""Documents made straight from blocks, on pages of 1200 by 1600 pixels."""

from markdown_it import MarkdownIt

from pagerush.document import Usage
from pagerush.document.blocks import Block, Cell, Face, TextLine
from pagerush.export.results import Document, PageResult

RENDERER = MarkdownIt("commonmark").enable("table")
TOP, BOTTOM = (100, 200, 1100, 300), (100, 1300, 1100, 1400)
BEGUN = "The ferry leaves the north quay at seven and calls at both islands before"
ENDED = "it turns for the mainland."


def page(*blocks, number=1, status="ok", **fields):
    return PageResult(number, 1200, 1600, status, "", list(blocks), Usage(), **fields)


def document(*pages):
    """Each page is a list of blocks, or a `page`."""
    made = [each if isinstance(each, PageResult) else page(*each, number=n) for n, each in enumerate(pages, 1)]
    return Document("a.pdf", "a model", made)


def markdown(*pages, **options):
    return document(*pages).to_markdown(**options)


def text(content, box=None, label="text", **fields):
    return Block(label, box, content, **fields)


def set_in(content, box, label="text", size=20, lines=4, indent=0, slack=0, bold=False):
    """As a text layer gives it. `indent` is that of its first line, and `slack` what is left of its last."""
    left, top, right, _ = box
    rows = (
        (left + indent * (n == 0), top + n * size, right - slack * (n == lines - 1), top + (n + 1) * size)
        for n in range(lines)
    )
    own = tuple(TextLine(*row, size, Face(size / 2, "Serif", bold=bold), first_word=60) for row in rows)
    return Block(label, box, content, source="text_layer", lines=own)


def item(content, depth=0, box=None, **fields):
    return Block("list_item", box, content, depth=depth, **fields)


def table(*rows, box=None, **fields):
    """As a model gives it, with the first row for a header whatever that holds. Bars part a row's cells."""
    cells = (
        Cell(content, r, c, header=None if r else "column")
        for r, row in enumerate(rows)
        for c, content in enumerate(row.split("|"))
    )
    return Block("table", box, cells=tuple(cells), **fields)
