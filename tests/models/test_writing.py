"""A page that came from its text layer, written in a model's markup, reads back as the same blocks."""

from dataclasses import replace

import pytest

from pagerush.document.blocks import Block, Cell
from pagerush.models import find_family

CELLS = (
    Cell("Wide", 0, 0, colspan=2, header="column"),
    Cell("Tall", 0, 2, rowspan=2, header="column"),
    Cell("a < b", 1, 0),
    Cell("", 1, 1),
)
BLOCKS = [
    Block("page_header", text="Hives"),
    Block("section_header", text="1.1 Bees", level=2),
    Block("text", text="They fly."),
    Block("table", cells=CELLS),
    Block("formula", text="x^{2}"),
    Block("code", text="if a:\n    b()"),
    Block("picture"),
    Block("caption", text="Figure 1"),
]
LIST = [
    Block("list_item", text="one", depth=0),
    Block("list_item", text="deeper", depth=1),
    Block("list_item", text="two", depth=0),
    Block("checkbox", text="Yes", checked=True),
]


@pytest.mark.parametrize(("name", "blocks"), [("granite-docling", BLOCKS + LIST), ("unlimited-ocr", BLOCKS)])
def test_blocks_come_back(name, blocks):
    family = find_family(name)
    blocks = [replace(block, box=(0, 0, 1000, 500)) for block in blocks]
    again = family.parse(family.write(blocks, 1000, 500), 1000, 500)
    assert list(map(without_headers, again)) == list(map(without_headers, blocks))


def without_headers(block):
    return replace(block, cells=tuple(replace(cell, header=None) for cell in block.cells))
