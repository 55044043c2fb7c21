"""Garbled text that the model passed over on a page that it read whole. The layer still shows where it is."""

import math
from collections.abc import Sequence
from dataclasses import replace

from pagerush.document.blocks import Block
from pagerush.document.geometry import area, common, holds_centre
from pagerush.reading.checks.order import place_for, spliced

_LETTER_AREA = 0.65  # in squares of its height, with its share of the leading
_LEAST_COVER = 0.2  # of a block's area. The model's boxes are rough, but mostly hold a block that it has read.


def passed_over(laid_out: Sequence[Block], read: Sequence[Block]) -> list[Block]:
    """The layout's garbled blocks where the model wrote none. Nothing can be told of a reading without boxes."""
    written = [block for block in read if block.text.strip()]
    if not all(block.box for block in written if block.parent is None):
        return []
    return [
        replace(block, parent=None)
        for block in laid_out
        if block.box and block.reason == "garbled_text"
        if sum(area(common(block.box, other.box)) for other in written if other.box) < _LEAST_COVER * area(block.box)
    ]


def with_found(read: Sequence[Block], found: Sequence[Block]) -> list[Block]:
    """Each goes in at its place in the reading order. The caller knows that the page lacks them."""
    blocks = list(read)
    for new in found:
        place = _place(new, blocks)
        blocks = spliced(blocks, place, place, [replace(new, parent=None)])
    return blocks


def _place(new: Block, blocks: Sequence[Block]) -> int:
    """What lies within another block follows it, and whatever else was found higher within it."""
    assert new.box
    _, top, _, bottom = box = new.box
    higher = [(n, block.box) for n, block in enumerate(blocks) if block.box and block.box.top <= top]
    if holder := next((other for _, other in higher if holds_centre(other, box)), None):
        return max(n for n, other in higher if holds_centre(holder, other)) + 1
    height = min(bottom - top, math.sqrt(area(box) / (_LETTER_AREA * max(len(new.text), 1))))
    return place_for(box, blocks, height) if any(block.box for block in blocks) else 0
