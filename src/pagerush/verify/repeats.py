"""Blocks that the model has read a second time, which a page cannot hold: the same words in the same place."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from pagerush.blocks import Block, Box, overlap

_SAME_PLACE = 0.8


def without_repeats(blocks: Sequence[Block]) -> list[Block]:
    """A box that holds other text too is a whole region's, in which a line may well come twice."""
    texts: defaultdict[Box | None, set[str]] = defaultdict(set)
    for block in blocks:
        texts[block.box].add(block.text)
    kept: list[Block] = []
    places: list[int] = []  # in `kept`, of each block or of its first reading
    earlier: defaultdict[str, list[int]] = defaultdict(list)
    for block in blocks:
        candidates = earlier[block.text] if block.text and len(texts[block.box]) == 1 else []
        places.append(next((place for place in candidates if _coincide(kept[place].box, block.box)), len(kept)))
        if places[-1] == len(kept):
            candidates.append(len(kept))
            kept.append(block)
    return [block if block.parent is None else replace(block, parent=places[block.parent]) for block in kept]


def _coincide(a: Box | None, b: Box | None) -> bool:
    return a is not None and b is not None and overlap(a, b) > _SAME_PLACE
