"""Where the figures are: images and clusters of drawing that are not the background of some text."""

import math
from collections.abc import Sequence
from itertools import chain, compress
from typing import NamedTuple

import numpy as np

from pagerush.document.geometry import Rect, area, common, grown, shared_area, union
from pagerush.document.layer import Graphics, Shape
from pagerush.ink.components import clusters
from pagerush.layout.text.typography import MOST_COMPARED

# In ems of the body text.
_LEAST_SIDE, _LEAST_AREA = 2.0, 12.0  # below these it is an icon or an ornament
_REACH = 0.6  # around each stroke, so that the bars of a chart meet
_SPECK = 0.25  # a smaller rectangle is the corner of a border

_LEAST_SHAPES, _LEAST_DASHES = 3, 8
_SPARSE = 0.1  # of a plot is text at most, unlike a table with dashed rules
_LARGEST_IMAGE, _LARGEST_SHAPE = 0.9, 0.6  # of the page; more is its background, or a scan
_MOSTLY = 0.75  # of a box that counts as lying in another


class Figure(NamedTuple):
    rect: Rect
    is_drawing: bool  # so its labels may lie around it, and not only in it


def unclaimed(graphics: Graphics, solids: Sequence[Rect], em: float) -> Graphics | None:
    """Without specks, and the rules and shading of `solids` such as tables. None if the rest cannot make a figure."""
    shapes = [shape for shape in graphics.shapes if not shape.rectangular or area(shape.box) > (_SPECK * em) ** 2]
    taken = [grown(solid, em / 2) for solid in solids]
    flags = iter(_apart([*graphics.images, *(shape.box for shape in shapes), *graphics.rules], taken))
    images, shapes = list(compress(graphics.images, flags)), list(compress(shapes, flags))
    rules = [grown(rule, 1) for rule in compress(graphics.rules, flags)]
    may_draw = _is_drawing(shapes, len(shapes) + len(rules)) or _has_dashes(rules, em)
    return Graphics(rules, shapes, images) if images or may_draw else None


def find_figures(
    graphics: Graphics, texts: Sequence[Rect], labels: Sequence[Rect], size: tuple[int, int], em: float
) -> list[Figure]:
    """The largest first. A figure may hold `labels` but no `texts`."""
    page = Rect(0, 0, *size)

    def free(rects: Sequence[Rect], largest: float) -> list[bool]:
        apart = _apart(rects, texts, holding=True)
        return [is_apart and area(rect) < largest * area(page) for rect, is_apart in zip(rects, apart, strict=True)]

    images = list(compress(graphics.images, free(graphics.images, _LARGEST_IMAGE if texts or labels else math.inf)))
    shapes = list(compress(graphics.shapes, free([shape.box for shape in graphics.shapes], _LARGEST_SHAPE)))
    strokes = [*(shape.box for shape in shapes), *compress(graphics.rules, free(graphics.rules, 1))]
    rects = images + strokes
    figures = []
    for members in clusters(images + [grown(rect, _REACH * em) for rect in strokes], size):
        own = [rects[n] for n in members]
        pictorial = [rects[n] for n in members if n < len(images)]
        drawn = [shapes[n - len(images)] for n in members if 0 <= n - len(images) < len(shapes)]
        solid = own[: len(pictorial) + len(drawn)]
        is_plot = _has_dashes(own[len(solid) :], em) and _is_sparse(union(own), labels)
        is_drawing = is_plot or _is_drawing(drawn, len(own) - len(pictorial))
        # A frame or a rule can tie a figure to the text beside it.
        for kept in filter(None, (own, solid, pictorial) if is_drawing else (pictorial,)):
            if _is_large(rect := common(union(kept), page), em) and all(_apart([rect], texts, holding=True)):
                figures.append(Figure(rect, kept is not pictorial))
                break
    outermost: list[Figure] = []
    for figure in sorted(figures, key=lambda figure: -area(figure.rect))[:MOST_COMPARED]:
        if all(shared_area(figure.rect, other.rect) < _MOSTLY * area(figure.rect) for other in outermost):
            outermost.append(figure)
    return outermost


def _is_drawing(shapes: Sequence[Shape], strokes: int) -> bool:
    """Whether they are bars or curves, unlike the empty boxes of a form, or one shaded frame."""
    curves, bars = sum(not shape.rectangular for shape in shapes), sum(shape.filled for shape in shapes)
    return bars >= _LEAST_SHAPES or (curves > 0 and (len(shapes) >= _LEAST_SHAPES or strokes >= 3 * _LEAST_SHAPES))


def _has_dashes(rules: Sequence[Rect], em: float) -> bool:
    """Whether enough of them are as short as the ticks on an axis, or the steps of a curve."""
    return sum(_SPECK * em < max(rule.width, rule.height) < em for rule in rules) >= _LEAST_DASHES


def _is_sparse(rect: Rect, labels: Sequence[Rect]) -> bool:
    return sum(shared_area(label, rect) for label in labels[:MOST_COMPARED]) < _SPARSE * area(rect)


def _is_large(rect: Rect, em: float) -> bool:
    return min(rect.width, rect.height) >= _LEAST_SIDE * em and area(rect) >= _LEAST_AREA * em * em


def _apart(rects: Sequence[Rect], others: Sequence[Rect], holding: bool = False) -> list[bool]:
    """For each, whether it lies in none of the others. With `holding`, whether it holds none of them."""
    if not rects or not others:
        return [True] * len(rects)
    lefts, tops, rights, bottoms = np.fromiter(chain.from_iterable(rects), float).reshape(-1, 4).T
    apart = np.ones(len(rects), np.bool_)
    for other in others[:MOST_COMPARED]:
        across = np.minimum(rights, other.right) - np.maximum(lefts, other.left)
        down = np.minimum(bottoms, other.bottom) - np.maximum(tops, other.top)
        least = _MOSTLY * (area(other) if holding else (rights - lefts) * (bottoms - tops))
        apart &= (across < 0) | (down < 0) | (across * down < least)
    return list(apart.tolist())
