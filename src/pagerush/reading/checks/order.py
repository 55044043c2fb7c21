"""The order of a reading's blocks, where their boxes leave no doubt about it."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from pagerush.document.blocks import Block
from pagerush.document.geometry import Box, shared_height, shared_width

_HEADINGS = ("title", "section_header")
_MARGINS = ("page_header", "page_footer")
# A model may give these early or late without being wrong.
_FLOATING = ("picture", "caption", "footnote", *_MARGINS)
_ONE_LINE, _COLUMN_GAP = 2.5, 4  # in heights of a line's letters
_COLUMN = 0.5  # of the narrower box's width, which two in one column share
_SURE_BOX = 40  # characters. The box of a word or two is too often wrong to overrule the model's order.
_TOUCH = 0.3  # of the lower box's height, by which rough boxes may overlap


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


def place_for(box: Box, blocks: Sequence[Block], line_height: float) -> int:
    """After what lies higher in its column or to the left, and after the rest of a column that runs beside it."""
    boxes = [(index, block.box) for index, block in enumerate(blocks) if block.box and block.label not in _MARGINS]
    below = min((index for index, other in boxes if _is_over(box, other)), default=len(blocks))
    above = max((index for index, other in boxes if index < below and _is_over(other, box)), default=-1)
    place, beside = above + 1, None
    for index, other in boxes:
        if not place <= index < below:
            continue
        on_left = other.left + other.right < 2 * box.left and not _same_column(other, box)
        is_label = max(other.bottom - other.top, box.height) < _ONE_LINE * line_height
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
            if sum(len(blocks[index].text) for index in order[position:end]) >= _SURE_BOX:
                place = _with_heading([blocks[index] for index in order[:place]], box)
                order[place:end] = order[position:end] + order[place:position]
        position = end
    return arranged(blocks, order)


def _with_heading(before: Sequence[Block], last: Box) -> int:
    """Where the section begins that these blocks end in, if all of it lies below `last`."""
    for index in reversed(range(len(before))):
        if not (box := before[index].box) or not _is_higher(last, box):
            break
        if before[index].label in _HEADINGS:
            return index
    return len(before)


def _is_higher(upper: Box, lower: Box) -> bool:
    return (
        upper.bottom - lower.top <= _TOUCH * min(upper.bottom - upper.top, lower.bottom - lower.top)
        and upper.top < lower.top
    )


def _same_column(a: Box, b: Box) -> bool:
    return shared_width(a, b) > _COLUMN * min(a.right - a.left, b.right - b.left)


def _is_over(upper: Box, lower: Box) -> bool:
    return _is_higher(upper, lower) and _same_column(upper, lower)
