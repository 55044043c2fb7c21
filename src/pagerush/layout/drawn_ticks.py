"""Tick boxes that a page only draws, as a flattened form or a printed web page does. They become its fields."""

from dataclasses import replace

import numpy as np
from PIL import Image

from pagerush.layout.geometry import grown, holds_centre, shared_area, whole_pixels
from pagerush.layout.shown import usual_size
from pagerush.pages.layer import Field, Rect, Shape, Word
from pagerush.pages.source import Page

# In ems.
_LEAST_SIDE, _LARGEST_SIDE = 0.6, 1.7  # a bullet is smaller
_LABEL_REACH = 1.5

_SQUARE = 0.15  # of a side, by which the other may differ
_FRAME = 0.28  # of a side, which leaves out the outline of a circle too
_CONTRAST = 80  # grey levels between a mark and what it lies on
_PAPER = 245
_MOST = 300  # more are the points of a plot, or a grid
_MARKS = frozenset("xX×✓✔✕✖✗✘")


def with_drawn_ticks(page: Page) -> Page:
    """A box with something drawn in it could be an icon, so it counts only if an empty one has its size."""
    squares = _squares(page)
    if not squares:
        return page
    boxes = np.array([word.box for word in page.words])
    across, down = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    found: list[tuple[Field, list[Word]]] = []
    for square in squares:
        left, top, right, bottom = square.box
        level = (top < down) & (down < bottom)
        within = level & (left < across) & (across < right)
        gaps = np.maximum(boxes[:, 0] - right, left - boxes[:, 2])
        nearest = int(np.where(level & ~within, gaps, np.inf).argmin())
        typed = [page.words[n] for n in np.flatnonzero(within)[:2]]
        if level[nearest] and _is_label(page.words[nearest], gaps[nearest], square.box) and all(map(_is_mark, typed)):
            checked = bool(typed) or _is_marked(square, page.image)
            if checked is not None:
                found.append((Field("tick", square.box, checked=checked), typed))
    sides = {round(_side(field.box)) for field, typed in found if typed or not field.checked}
    fields = [field for field, _ in found if any(abs(_side(field.box) - side) <= _SQUARE * side for side in sides)]
    marks = {id(word) for _, typed in found for word in typed}
    if len(fields) < 2 and not marks:  # such as the end of a proof
        return page
    words = [word for word in page.words if id(word) not in marks]
    return replace(page, words=words, graphics=page.graphics._replace(fields=[*page.graphics.fields, *fields]))


def _squares(page: Page) -> list[Shape]:
    """Squares and circles about as large as a letter, which touch no other, unlike the cells of a comb."""
    em = usual_size(page.words)
    sized = [
        shape
        for shape in page.graphics.shapes
        if _LEAST_SIDE * em < _side(shape.box) < _LARGEST_SIDE * em
        and abs(shape.box[2] - shape.box[0] - _side(shape.box)) < _SQUARE * _side(shape.box)
    ]
    if len(sized) > _MOST:
        return []
    outer: list[Shape] = []
    for shape in sorted(sized, key=lambda shape: -_side(shape.box)):
        if not any(holds_centre(other.box, shape.box) for other in outer):
            outer.append(shape)
    taken = [shape.box for shape in outer] + [field.box for field in page.graphics.fields[:_MOST]]
    return [shape for shape in outer if sum(shared_area(grown(shape.box, 1), box) > 0 for box in taken) == 1]


def _side(rect: Rect) -> float:
    return rect[3] - rect[1]


def _is_label(word: Word, gap: float, box: Rect) -> bool:
    fits = _LEAST_SIDE * word.size < _side(box) < _LARGEST_SIDE * word.size
    return fits and -1 < gap < _LABEL_REACH * word.size and not _is_mark(word)


def _is_mark(word: Word) -> bool:
    return word.text.strip() in _MARKS


def _is_marked(square: Shape, image: Image.Image) -> bool | None:
    """None for one flat colour, which is the key of a chart's legend."""
    left, top, right, bottom = whole_pixels(grown(square.box, -_FRAME * _side(square.box)))
    if left < 0 or top < 0 or right > image.width or bottom > image.height:
        return None
    greys = np.asarray(image.crop((left, top, right, bottom)).convert("L"))
    if np.ptp(greys) > _CONTRAST:
        return True
    return False if greys.min() > _PAPER else None
