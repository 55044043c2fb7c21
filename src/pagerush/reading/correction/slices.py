"""Cutting blocks and joining them, with their runs."""

from collections.abc import Sequence
from dataclasses import replace

from pagerush.document import words
from pagerush.document.blocks import Block
from pagerush.document.geometry import shared_height, union, whole_pixels


def sliced(block: Block, start: int, end: int) -> Block:
    """A part of its text, with the scores of its words. A part of a table is plain text."""
    if (start, end) == (0, len(block.text)):
        return block
    part = block.text[start:end]
    start, end = end - len(part.lstrip()), start + len(part.rstrip())
    scored = zip(words.find(block.text), block.scores, strict=False)
    scores = tuple(score for word, score in scored if start <= word.start() < end)
    cut = replace(block, cells=()).edited(end, len(block.text), "").edited(0, start, "") if start < end else block
    runs = tuple(replace(run, text=run.text.strip()) for run in cut.runs if run.text.strip() and start < end)
    return replace(block, text=block.text[start:end], runs=runs, cells=(), scores=scores)


def joined(blocks: Sequence[Block], between: str = " ") -> Block:
    """The first, with the text and the place of them all."""
    if len(blocks) == 1:
        return blocks[0]
    boxes, written = [block.box for block in blocks if block.box], [block for block in blocks if block.text]
    styled = between == " " and any(block.runs for block in blocks)
    return replace(
        blocks[0],
        box=whole_pixels(union(boxes)) if boxes else None,
        text=between.join(block.text for block in written),
        runs=tuple(
            replace(run, attached=run.attached and n > 0) for b in written if styled for n, run in enumerate(b.pieces)
        ),
        cells=(),
        scores=tuple(score for block in blocks for score in block.scores),
    )


def in_rows(blocks: Sequence[Block]) -> Block:
    """As `joined`, from the top down. Those that are level with each other make one line, as a picture's labels do."""
    rows: list[list[Block]] = []
    for block in sorted(blocks, key=lambda block: block.box.top if block.box else 0):
        first = rows[-1][0].box if rows and "\n" not in rows[-1][0].text + block.text else None
        if first and block.box and block.box != first and 2 * shared_height(first, block.box) > block.box.height:
            rows[-1].append(block)
        else:
            rows.append([block])
    return joined([joined(sorted(row, key=lambda block: block.box or ())) for row in rows], "\n")
