"""Tick boxes that a page only draws, as a flattened form or a printed web page does. They become its fields."""

from dataclasses import replace

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pagerush.document.geometry import Rect, common, grown, whole_pixels
from pagerush.document.layer import Field, Shape, Word
from pagerush.layout.shown import usual_size
from pagerush.pages.source import Page

# In ems.
_LEAST_SIDE, _LARGEST_SIDE = 0.6, 1.7  # a bullet is smaller
_LABEL_REACH = 1.5

_SQUARE = 0.15  # of a side, by which the other may differ
_FRAME = 0.28  # of a side, which leaves out the outline of a circle too
_CONTRAST = 80  # grey levels between a mark and what it lies on
_PAPER = 245  # the darkest grey of an empty box
_CHECKS, _CROSSES = frozenset("✓✔"), frozenset("xX×✕✖✗✘")


def with_drawn_ticks(page: Page) -> Page:
    """A box with something drawn in it could be an icon, so it counts only if an empty one has its size."""
    if not (page.graphics.shapes and (squares := _squares(page))):
        return page
    boxes = np.array([word.box for word in page.words])
    across, down = (boxes[:, 0] + boxes[:, 2]) / 2, (boxes[:, 1] + boxes[:, 3]) / 2
    others = np.array([square.box for square in squares] + [field.box for field in page.graphics.fields])
    found: list[tuple[Field, list[Word]]] = []
    for index, square in enumerate(squares):
        left, top, right, bottom = square.box
        if not (level := (top < down) & (down < bottom)).any():
            continue
        within = level & (left < across) & (across < right)
        gaps = np.maximum(boxes[:, 0] - right, left - boxes[:, 2])
        nearest = int(np.where(level & ~within, gaps, np.inf).argmin())
        typed = [page.words[n] for n in np.flatnonzero(within)[:2]]
        has_label = level[nearest] and _is_label(page.words[nearest], gaps[nearest], square.box)
        if has_label and len(typed) < 2 and all(map(_is_mark, typed)) and _stands_alone(index, others, len(squares)):
            checked = bool(typed) or _is_marked(square, page.image)
            if checked is not None:
                found.append((Field("tick", square.box, checked=checked), typed))
    signs = {word.text.strip() for _, typed in found for word in typed}
    if signs & _CHECKS and signs & _CROSSES:  # they mean yes and no, which a tick cannot tell apart
        return page
    sides = {round(field.box.height) for field, typed in found if typed or not field.checked}
    fields = [field for field, _ in found if any(abs(field.box.height - side) <= _SQUARE * side for side in sides)]
    marks = {id(word) for _, typed in found for word in typed}
    if len(fields) < 2 and not marks:  # such as the end of a proof
        return page
    words = [word for word in page.words if id(word) not in marks]
    return replace(page, words=words, graphics=page.graphics._replace(fields=[*page.graphics.fields, *fields]))


def _squares(page: Page) -> list[Shape]:
    """Squares and circles about as large as a letter, the largest first."""
    em = usual_size(page.words)
    sized = (shape for shape in page.graphics.shapes if _fits(shape.box, em))
    squares = (shape for shape in sized if abs(shape.box.width - shape.box.height) < _SQUARE * shape.box.height)
    return sorted(squares, key=lambda shape: -shape.box.height)


def _fits(box: Rect, em: float) -> bool:
    return _LEAST_SIDE * em < box.height < _LARGEST_SIDE * em


def _stands_alone(index: int, boxes: NDArray[np.float64], squares: int) -> bool:
    """Whether it touches nothing but what lies in it, unlike the cells of a comb. The squares come first in `boxes`."""
    left, top, right, bottom = grown(Rect(*boxes[index]), 1)
    near = np.flatnonzero((boxes[:, 0] < right) & (boxes[:, 2] > left) & (boxes[:, 1] < bottom) & (boxes[:, 3] > top))
    middles = (boxes[near, :2] + boxes[near, 2:]) / 2
    inside = ((boxes[index, :2] <= middles) & (middles <= boxes[index, 2:])).all(axis=1)
    return bool((inside & (index <= near) & (near < squares)).all())


def _is_label(word: Word, gap: float, box: Rect) -> bool:
    return not word.angle and _fits(box, word.size) and -1 < gap < _LABEL_REACH * word.size and not _is_mark(word)


def _is_mark(word: Word) -> bool:
    return word.text.strip() in _CHECKS | _CROSSES


def _is_marked(square: Shape, image: Image.Image) -> bool | None:
    """None for one flat colour, which is the key of a chart's legend."""
    inner = whole_pixels(grown(square.box, -_FRAME * square.box.height))
    if common(inner, Rect(0, 0, *image.size)) != inner:
        return None
    greys = np.asarray(image.crop(inner).convert("L"))
    if np.ptp(greys) > _CONTRAST:
        return True
    return False if greys.min() > _PAPER else None
