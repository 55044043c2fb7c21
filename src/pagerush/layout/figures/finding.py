"""Where the figures are: images and clusters of drawing that are not the background of some text."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pagerush.document.geometry import Rect, area, grown, shared_area, union
from pagerush.document.layer import Graphics, Shape
from pagerush.ink.components import clusters

# In ems of the body text.
_LEAST_SIDE, _LEAST_AREA = 2.0, 12.0  # below these it is an icon or an ornament
_REACH = 0.6  # around each stroke, so that the bars of a chart meet
_SPECK = 0.25  # a smaller rectangle is the corner of a border

_LEAST_SHAPES, _LEAST_DASHES = 3, 8
_SPARSE = 0.1  # of a plot is text at most, unlike a table with dashed rules
_LARGEST_IMAGE, _LARGEST_SHAPE = 0.9, 0.6  # of the page; more is its background, or a scan
_MOSTLY = 0.75
_MOST_FIGURES, _MOST_TEXTS = 100, 300  # on a page, which bounds the time


class Figure(NamedTuple):
    rect: Rect
    is_drawing: bool  # so its labels may lie around it, and not only in it


def find_figures(
    graphics: Graphics,
    texts: Sequence[Rect],
    labels: Sequence[Rect],
    solids: Sequence[Rect],
    size: tuple[int, int],
    em: float,
) -> list[Figure]:
    """The largest first. A figure may hold `labels` but no `texts`, and `solids` have their own rules and shading."""
    page = Rect(0, 0, *size)
    prose, taken = _array(texts[:_MOST_TEXTS]), _array([grown(rect, em / 2) for rect in solids[:_MOST_FIGURES]])

    def free(rects: Sequence[Rect], largest: float) -> NDArray[np.intp]:
        boxes = _array(rects)
        return np.flatnonzero(~(_hold(boxes, prose) | _lie_in(boxes, taken)) & (_areas(boxes) < largest * area(page)))

    images = [graphics.images[n] for n in free(graphics.images, _LARGEST_IMAGE if texts or labels else np.inf)]
    shapes = [graphics.shapes[n] for n in free([shape.box for shape in graphics.shapes], _LARGEST_SHAPE)]
    shapes = [shape for shape in shapes if not shape.rectangular or area(shape.box) > (_SPECK * em) ** 2]
    rules = [grown(rule, 1) for rule in graphics.rules]
    strokes = [shape.box for shape in shapes] + [rules[n] for n in free(rules, 1)]
    rects = images + strokes

    figures = []
    for members in clusters(images + [grown(rect, _REACH * em) for rect in strokes], size):
        pictorial = [n for n in members if n < len(images)]
        drawn = [n for n in members if 0 <= n - len(images) < len(shapes)]
        is_drawing = _is_drawing([shapes[n - len(images)] for n in drawn], len(members) - len(pictorial))
        dashes = sum(_is_dash(rects[n], em) for n in members[len(pictorial) + len(drawn) :])
        is_plot = dashes >= _LEAST_DASHES and _is_sparse(union(rects[n] for n in members), labels[:_MOST_TEXTS])
        is_drawing |= is_plot
        # A frame or a rule can tie a figure to the text beside it.
        for kept in (members, pictorial + drawn, pictorial) if is_drawing else (pictorial,):
            rect = kept and _clipped(union(rects[n] for n in kept), page)
            if rect and _is_large(rect, em) and not _hold(_array([rect]), prose)[0]:
                figures.append(Figure(rect, is_drawing and kept is not pictorial))
                break
    return _apart(figures)


def _is_drawing(shapes: Sequence[Shape], strokes: int) -> bool:
    """Unlike the empty boxes of a form, or one shaded frame."""
    curves, bars = sum(not shape.rectangular for shape in shapes), sum(shape.filled for shape in shapes)
    return bars >= _LEAST_SHAPES or (curves > 0 and (len(shapes) >= _LEAST_SHAPES or strokes >= 3 * _LEAST_SHAPES))


def _is_dash(rule: Rect, em: float) -> bool:
    """A tick on an axis, or a step of a curve."""
    return _SPECK * em < max(rule.width, rule.height) < em


def _is_sparse(rect: Rect, labels: Sequence[Rect]) -> bool:
    return bool(_shared(_array(labels), np.array(rect)).sum() < _SPARSE * area(rect))


def _array(rects: Sequence[Rect]) -> NDArray[np.float64]:
    return np.array(rects, float).reshape(-1, 4)


def _areas(rects: NDArray[np.float64]) -> NDArray[np.float64]:
    return (rects[:, 2] - rects[:, 0]) * (rects[:, 3] - rects[:, 1])


def _shared(rects: NDArray[np.float64], other: NDArray[np.float64]) -> NDArray[np.float64]:
    sides = np.maximum(np.minimum(rects[:, 2:], other[2:]) - np.maximum(rects[:, :2], other[:2]), 0)
    shared: NDArray[np.float64] = sides[:, 0] * sides[:, 1]
    return shared


def _hold(rects: NDArray[np.float64], texts: NDArray[np.float64]) -> NDArray[np.bool_]:
    """Which of them are the background or the frame of some text."""
    found = np.zeros(len(rects), bool)
    for text, least in zip(texts, _MOSTLY * _areas(texts), strict=True) if len(rects) else ():
        found |= _shared(rects, text) > least
    return found


def _lie_in(rects: NDArray[np.float64], solids: NDArray[np.float64]) -> NDArray[np.bool_]:
    found, least = np.zeros(len(rects), bool), _MOSTLY * _areas(rects)
    for solid in solids:
        found |= _shared(rects, solid) > least
    return found


def _clipped(rect: Rect, page: Rect) -> Rect:
    return Rect(max(rect.left, 0), max(rect.top, 0), min(rect.right, page.right), min(rect.bottom, page.bottom))


def _is_large(rect: Rect, em: float) -> bool:
    return min(rect.width, rect.height) >= _LEAST_SIDE * em and area(rect) >= _LEAST_AREA * em * em


def _apart(figures: list[Figure]) -> list[Figure]:
    """Without those that lie inside a larger one."""
    kept: list[Figure] = []
    for figure in sorted(figures, key=lambda figure: -area(figure.rect))[:_MOST_FIGURES]:
        if all(shared_area(figure.rect, other.rect) < _MOSTLY * area(figure.rect) for other in kept):
            kept.append(figure)
    return kept
