"""Mends the model's own order of blocks, and finds a place in it for those that were read later.

A model's boxes overlap and drift, so `layout.order` would find false gutters among them. These rules keep the
model's order, and go by a box only where it leaves no doubt.
"""

import math
from collections.abc import Sequence
from dataclasses import replace

from pagerush.document.arranging import arranged, spliced
from pagerush.document.blocks import FURNITURE, HEADINGS, Block
from pagerush.document.geometry import Box, area, holds_centre, shared_height, shared_width
from pagerush.reading.checks.accounting import LINE_LETTERS

_FLOATING = ("picture", "caption", "footnote", *FURNITURE)  # a model may give these early or late without being wrong
_LETTER_AREA = 0.65  # in squares of its height, with its share of the leading
_ONE_LINE, _COLUMN_GAP = 2.5, 4  # in heights of a line's letters
_TOUCH = 0.3  # of the lower box's height, by which rough boxes may overlap


def with_found(blocks: Sequence[Block], found: Sequence[Block]) -> list[Block]:
    """Each found block goes in at its place. One that lies within another follows that, and what is higher in it."""
    result = list(blocks)
    for new in found:
        box = new.box
        assert box
        higher = {n: block.box for n, block in enumerate(result) if block.box and block.box.top <= box.top}
        if holder := next((other for other in higher.values() if holds_centre(other, box)), None):
            place = max(n for n, other in higher.items() if holds_centre(holder, other)) + 1
        else:
            line_height = math.sqrt(area(box) / (_LETTER_AREA * max(len(new.text), 1)))
            place = place_for(box, result, min(box.height, line_height))
        result = spliced(result, place, place, [replace(new, parent=None)])
    return result


def place_for(box: Box, blocks: Sequence[Block], line_height: float) -> int:
    """After what lies higher in its column or to the left, and after the rest of a column that runs beside it."""
    boxes = [(index, block.box) for index, block in enumerate(blocks) if block.box and block.label not in FURNITURE]
    below = min((index for index, other in boxes if _is_over(box, other)), default=len(blocks))
    above = max((index for index, other in boxes if index < below and _is_over(other, box)), default=-1)
    place, beside = above + 1, None
    for index, other in boxes:
        if not place <= index < below:
            continue
        on_left = other.left + other.right < 2 * box.left and not _same_column(other, box)
        is_label = max(other.height, box.height) < _ONE_LINE * line_height
        if on_left and shared_height(other, box) > 0:
            place, beside = index + 1, None if is_label else other
        elif on_left and beside and other.top - beside.bottom < _COLUMN_GAP * line_height:
            place, beside = index + 1, other
        elif _is_higher(other, box):
            if other.left >= box.right and above >= 0:
                break  # the next column begins
            place = index + 1
    while place < len(blocks) and (blocks[place].parent is not None or blocks[place].label == "page_header"):
        place += 1
    return place


def in_order(blocks: Sequence[Block]) -> list[Block]:
    """A block that comes after one which lies under it moves up, with the rest of its column."""
    order = list(range(len(blocks)))
    boxes = {n: b.box for n, b in enumerate(blocks) if b.box and b.parent is None and b.label not in _FLOATING}
    position = 0
    while position < len(order):
        end, box = position + 1, boxes.get(order[position])
        under = (n for n in range(position) if box and order[n] in boxes and _is_over(box, boxes[order[n]]))
        if box and (place := next(under, None)) is not None:
            obstacle = boxes[order[place]]
            while end < len(order) and (other := blocks[order[end]].box) and _is_higher(other, obstacle):
                box, end = max(box, other, key=lambda each: each.bottom), end + 1
            # The box of a word or two is too often wrong to overrule the model's order.
            if sum(len(blocks[index].text) for index in order[position:end]) >= LINE_LETTERS:
                place = _with_heading([blocks[index] for index in order[:place]], box)
                order[place:end] = order[position:end] + order[place:position]
        position = end
    return arranged(blocks, order)


def _with_heading(before: Sequence[Block], last: Box) -> int:
    """Where the section begins that these blocks end in, if all of it lies below `last`."""
    for index in reversed(range(len(before))):
        if not (box := before[index].box) or not _is_higher(last, box):
            break
        if before[index].label in HEADINGS:
            return index
    return len(before)


def _is_higher(upper: Box, lower: Box) -> bool:
    return upper.top < lower.top and upper.bottom - lower.top <= _TOUCH * min(upper.height, lower.height)


def _same_column(a: Box, b: Box) -> bool:
    return 2 * shared_width(a, b) > min(a.width, b.width)


def _is_over(upper: Box, lower: Box) -> bool:
    return _is_higher(upper, lower) and _same_column(upper, lower)
