"""Garbled text that the model passed over on a page that it read whole. The layer still shows where it is."""

from collections.abc import Sequence
from dataclasses import replace

from rapidfuzz import fuzz

from pagerush.blocks import Block, area, common

_LEAST_COVER = 0.2  # of a block's area. The model's boxes are rough, but mostly hold a block that it has read.
_SAME_TEXT = 85  # of 100: the model did read it, and gave it a wrong box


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
    """Each goes after the last block that begins above it in its column, unless the page has its text already."""
    blocks, text = list(read), " ".join(block.text for block in read)
    for new in found:
        if new.box and (len(new.text) > len(text) or fuzz.partial_ratio(new.text, text) < _SAME_TEXT):
            left, top, right, _ = new.box
            above = (
                n for n, b in enumerate(blocks) if b.box and b.box[1] <= top and b.box[0] < right and left < b.box[2]
            )
            place = max(above, default=-1) + 1
            blocks = [b if b.parent is None or b.parent < place else replace(b, parent=b.parent + 1) for b in blocks]
            blocks.insert(place, replace(new, parent=None))
    return blocks
