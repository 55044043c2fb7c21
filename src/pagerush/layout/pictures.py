"""Figures: images and clusters of drawing, with the labels in and around them."""

import math
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from pagerush.layout import markers
from pagerush.layout.clusters import clusters
from pagerush.layout.geometry import area, grown, shared_area, shared_height, shared_width, union
from pagerush.layout.lines import Line, rows_of
from pagerush.layout.parts import Part
from pagerush.pages.layer import Graphics, Rect

# In ems of the body text.
_LEAST_SIDE, _LEAST_AREA = 2.0, 12.0  # below these it is an icon or an ornament
_REACH = 0.6  # around each stroke, so that the bars of a chart meet
_LABEL_REACH = 1.6  # from a chart to its axes' labels, and from those to its legend
_DISPLAY = 1.35  # larger type over a picture is a heading, and not a label
_LEAST_SHAPES = 3
_MOST_FIGURES, _MOST_TEXTS = 100, 2000  # beyond them, the smallest are passed over


def with_pictures(parts: list[Part], graphics: Graphics, size: tuple[int, int], em: float) -> list[Part]:
    """The same parts, with pictures in place of the text that labels them."""
    solid = [part for part in parts if part.block or not _may_be_label(part, em)]
    texts = np.array([part.rect for part in solid if part.label != "picture"][:_MOST_TEXTS], float).reshape(-1, 4)
    finished = [grown(part.rect, em / 2) for part in parts if part.block][:_MOST_FIGURES]

    def is_free(rect: Rect) -> bool:
        return not any(shared_area(rect, other) >= 0.7 * area(rect) for other in finished) and not _backs(rect, texts)

    page = (0, 0, *size)
    images = [rect for rect in graphics.images if area(rect) and is_free(rect) and area(rect) < 0.9 * area(page)]
    if not parts and not images:
        images = list(graphics.images)
    shapes = [shape for shape in graphics.shapes if area(shape.box) < 0.6 * area(page) and is_free(shape.box)]
    rules = [rule for rule in graphics.rules if is_free(grown(rule, 1))] if len(shapes) >= _LEAST_SHAPES else []
    marks = [*images, *(grown(rect, _REACH * em) for rect in [*(shape.box for shape in shapes), *rules])]
    rects = [*images, *(shape.box for shape in shapes), *rules]

    figures = []
    for members in clusters(marks, size):
        rect = _clipped(union(rects[index] for index in members), page)
        drawn = [shapes[index - len(images)] for index in members if 0 <= index - len(images) < len(shapes)]
        has_image = members[0] < len(images)
        if _backs(rect, texts):  # a frame or a rule has tied it to the text
            rect = _clipped(union(rects[n] for n in members if n < len(images) + len(shapes) or n == members[0]), page)
        is_drawing = len(drawn) >= _LEAST_SHAPES and not _backs(rect, texts)
        if (has_image or is_drawing) and _is_large(rect, em):
            figures.append((rect, is_drawing))

    loose = dict.fromkeys(part for part in parts if not part.block and _may_be_label(part, em))
    taken = set(loose)
    pictures = [_picture(rect, is_drawing, loose, em) for rect, is_drawing in _apart(figures)]
    return [part for part in parts if part in loose or part not in taken] + pictures


def _may_be_label(part: Part, em: float) -> bool:
    if (
        part.label != "text"
        or markers.TICK.search(part.text)
        or markers.is_caption(part.text)
        or markers.CREDIT.match(part.text)
    ):
        return False
    is_display = part.style.size > _DISPLAY * em and sum(map(str.isalpha, part.text)) > 3
    return not is_display and not (part.is_prose and (part.style.size > 0.8 * em or len(part.text) > 200))


def _backs(rect: Rect, texts: NDArray[np.float64]) -> bool:
    """Whether it is the background or the frame of some text."""
    widths = np.minimum(texts[:, 2], rect[2]) - np.maximum(texts[:, 0], rect[0])
    heights = np.minimum(texts[:, 3], rect[3]) - np.maximum(texts[:, 1], rect[1])
    areas = (texts[:, 2] - texts[:, 0]) * (texts[:, 3] - texts[:, 1])
    return bool(((widths > 0) & (widths * heights > 0.8 * areas)).any())


def _clipped(rect: Rect, page: Rect) -> Rect:
    return max(rect[0], 0), max(rect[1], 0), min(rect[2], page[2]), min(rect[3], page[3])


def _is_large(rect: Rect, em: float) -> bool:
    return min(rect[2] - rect[0], rect[3] - rect[1]) >= _LEAST_SIDE * em and area(rect) >= _LEAST_AREA * em * em


def _apart(figures: list[tuple[Rect, bool]]) -> list[tuple[Rect, bool]]:
    """Without those that lie inside a larger one."""
    kept: list[tuple[Rect, bool]] = []
    for rect, is_drawing in sorted(figures, key=lambda figure: -area(figure[0]))[:_MOST_FIGURES]:
        if all(shared_area(rect, other) < 0.7 * area(rect) for other, _ in kept):
            kept.append((rect, is_drawing))
    return kept


def _picture(rect: Rect, is_drawing: bool, loose: dict[Part, None], em: float) -> Part:
    """Takes its labels out of `loose`."""
    labels: list[Part] = []
    for reach in (0, _LABEL_REACH * em, _LABEL_REACH * em) if is_drawing else (0,):
        found = [part for part in loose if _labels(part, rect, reach, em)]
        for part in found:
            del loose[part]
        labels += found
        rect = union([rect, *(part.rect for part in found)])
    return Part("picture", rect, _as_rows(labels))


def _labels(part: Part, figure: Rect, reach: float, em: float) -> bool:
    if shared_area(part.rect, figure) > 0.5 * area(part.rect):
        return True
    across, down = shared_width(part.rect, figure), shared_height(part.rect, figure)
    is_small = part.style.size < 0.92 * em or not any(map(str.isalpha, part.text))
    return is_small and math.hypot(min(across, 0), min(down, 0)) < reach and not part.is_prose


def _as_rows(labels: Sequence[Part]) -> list[Line]:
    """Labels that are level with each other make one line, and one of several lines stays together."""
    by_first = {part.lines[0]: part for part in labels}
    lines = []
    for row in rows_of(by_first):
        if all(len(by_first[first].lines) == 1 for first in row):
            lines.append(Line.joined(row))
        else:
            lines += [line for first in row for line in by_first[first].lines]
    return lines
