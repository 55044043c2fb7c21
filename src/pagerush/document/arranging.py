"""Reordering, replacing and dropping a page's blocks, whose `parent`s are indices and must follow."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from pagerush.document.blocks import Block


def arranged(blocks: Sequence[Block], order: Iterable[int]) -> list[Block]:
    """The blocks at these indices, which keep their parents if those are among them."""
    places = {index: place for place, index in enumerate(order)}
    chosen = (blocks[index] for index in places)
    return [block if block.parent is None else replace(block, parent=places.get(block.parent)) for block in chosen]


def spliced(blocks: Sequence[Block], start: int, end: int, new: Sequence[Block]) -> list[Block]:
    """With `new` for `blocks[start:end]`. Their parents count from the first of them, which adopts the old children."""
    count = len(blocks)
    old = [replace(b, parent=count) if b.parent is not None and start <= b.parent < end else b for b in blocks]
    added = [b if b.parent is None else replace(b, parent=count + b.parent) for b in new]
    return arranged(old + added, [*range(start), *range(count, count + len(new)), *range(end, count)])


def in_place_of(blocks: Sequence[Block], places: range, new: Sequence[Block]) -> list[Block]:
    """As `spliced`, where `new` is another reading of those blocks, and so belongs to what the first belonged to."""
    outer = blocks[places.start].parent
    result = spliced(blocks, places.start, places.stop, new if new[1:] else [replace(new[0], parent=None)])
    if outer is not None and outer not in places:
        outer += (len(new) - len(places)) * (outer > places.start)
        for index in range(places.start, places.start + len(new)):
            if result[index].parent is None:
                result[index] = replace(result[index], parent=outer)
    return result


def without(blocks: Sequence[Block], dropped: Mapping[int, int | None]) -> list[Block]:
    """The children of a dropped block go to the one that takes its place, if any does."""
    adopted = [b if b.parent is None else replace(b, parent=dropped.get(b.parent, b.parent)) for b in blocks]
    return arranged(adopted, (index for index in range(len(blocks)) if index not in dropped))
