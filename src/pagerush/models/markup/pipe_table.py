"""A Markdown table, as models write them, to cells."""

import re
from itertools import pairwise

from pagerush.document.blocks import Block, Cell
from pagerush.document.geometry import Box
from pagerush.models.markup.inline import read_inline
from pagerush.models.markup.literals import find_literals


def read_pipe_table(text: str, box: Box | None) -> Block:
    head, rule, *body = text.strip().split("\n")
    width, cells = len(re.findall("-+", rule)), []
    for row, line in enumerate([head, *body]):
        for column, cell in enumerate(_split(line, width)):
            words, runs = read_inline(re.sub(r" *<br ?/?> *", "\n", cell.replace("\\|", "|")), heading=not row)
            cells.append(Cell(words, row, column, header=None if row else "column", runs=runs))
    return Block("table", box, cells=tuple(cells))


def _split(line: str, width: int) -> list[str]:
    """Models leave the bars of `$|x|$` unescaped. They divide no cells if the row has the right width without them."""
    line = re.sub(r"^\||(?<!\\)\|$", "", line.strip())
    bars = [found.start() for found in re.finditer(r"(?<!\\)\|", line)]
    within = {place for piece in find_literals(line) for place in range(piece.start, piece.end)}
    if len(outside := [bar for bar in bars if bar not in within]) == width - 1:
        bars = outside
    return [line[start + 1 : end] for start, end in pairwise([-1, *bars, len(line)])]
