"""A page's rules, shapes and images."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from pagerush.document.geometry import Rect
from pagerush.document.layer import Graphics, Shape
from pagerush.pdf.bulk import Floats, each, outputs
from pagerush.pdf.canvas import Canvas, moved_points, shared_boxes
from pagerush.pdf.objects import Objects, segment_points
from pagerush.pdf.pdfium import raw

# In points.
_THICKEST_RULE = 3.2  # word processors offer borders up to 3
_THINNEST_RULE = 0.25  # a hairline has no width of its own
_SHORTEST_RULE = 1.4  # a fraction bar in a subscript is 2 long
_SLANT = 0.3  # how far the ends of a level line may differ

_LEAST_ASPECT = 2  # of a rule; a dot or a square bullet is not one
_PAPER = 250  # a colour with every channel above this does not show on white
_MOST_SEGMENTS = 60_000  # for a page; the further paths of a map or a dense plot are known by their bounds alone

_Point = tuple[float, float]


def read_graphics(canvas: Canvas, objects: Objects) -> Graphics:
    found = _Collector(canvas)
    found.add_paths(objects)
    for box in _shown_bounds(objects, raw.FPDF_PAGEOBJ_IMAGE):
        # TeX draws a rule as an image of one pixel.
        (found.rules if found.is_rule(box) else found.images).append(box)
    found.shapes += [Shape(box, False, True) for box in _shown_bounds(objects, raw.FPDF_PAGEOBJ_SHADING)]
    return Graphics(list(dict.fromkeys(found.rules)), list(dict.fromkeys(found.shapes)), found.images)


def _shown_bounds(objects: Objects, kind: int) -> list[Rect]:
    if not (handles := objects.of_kind(kind)):
        return []
    boxes = shared_boxes(objects.bounds(handles), objects.clips(handles))
    return [Rect(*box) for box in boxes[(boxes[:, :2] < boxes[:, 2:]).all(axis=1)].tolist()]


class _Collector:
    def __init__(self, canvas: Canvas) -> None:
        self.rules: list[Rect] = []
        self.shapes: list[Shape] = []
        self.images: list[Rect] = []
        self._canvas, self._scale = canvas, canvas.scale
        self._clip: Sequence[float] = ()
        self._white = False

    def is_rule(self, box: Rect) -> bool:
        thickness, length = sorted((box.width, box.height))
        shortest = max(_SHORTEST_RULE * self._scale, _LEAST_ASPECT * thickness)
        return thickness <= _THICKEST_RULE * self._scale and length >= shortest

    def add_paths(self, objects: Objects) -> None:
        if not (paths := objects.of_kind(raw.FPDF_PAGEOBJ_PATH)):
            return
        matrices = objects.matrices(paths)
        modes = outputs("FPDFPath_GetDrawMode", paths, kind=np.int32, count=2)
        fills, white_fills = _paints("FPDFPageObj_GetFillColor", paths, modes[:, 0])
        strokes, white_strokes = _paints("FPDFPageObj_GetStrokeColor", paths, modes[:, 1])
        widths = outputs("FPDFPageObj_GetStrokeWidth", paths, kind=np.float32)[:, 0]
        widths = np.maximum(widths * np.sqrt(abs(np.linalg.det(matrices[:, :2, :2]))), _THINNEST_RULE * self._scale)
        bounds, clips = objects.bounds(paths).tolist(), objects.clips(paths).tolist()
        for index, outlines in enumerate(self._outlines(paths, matrices)):
            self._clip = clips[index]
            if fills[index]:
                self._white = white_fills[index]
                self._add_fill(outlines, Rect(*bounds[index]))
            if strokes[index]:
                self._white = white_strokes[index]
                self._add_stroke(outlines, Rect(*bounds[index]), float(widths[index]))

    def _outlines(self, paths: list[int], matrices: Floats) -> Iterator[list[tuple[list[_Point], list[int]]]]:
        """For each path, the points of each subpath and the kinds of segment that lead to them."""
        counts = np.array(each("FPDFPath_CountSegments", paths)).clip(0)
        counts[counts > _MOST_SEGMENTS] = 0
        counts[counts.cumsum() > _MOST_SEGMENTS] = 0
        owners, ends = np.repeat(np.arange(len(paths)), counts), counts.cumsum()
        places = np.arange(len(owners)) - (ends - counts)[owners]
        segments = each("FPDFPath_GetPathSegment", np.array(paths)[owners].tolist(), places.tolist())
        points = list(map(tuple, moved_points(segment_points(segments), matrices[owners]).tolist()))
        kinds = each("FPDFPathSegment_GetType", segments)
        for start, end in pairwise([0, *ends.tolist()]):
            cuts = [n for n in range(start, end) if n == start or kinds[n] == raw.FPDF_SEGMENT_MOVETO]
            yield [(points[a:b], kinds[a:b]) for a, b in pairwise([*cuts, end]) if b - a > 1]

    def _add_fill(self, outlines: list[tuple[list[_Point], list[int]]], bounds: Rect) -> None:
        boxes = [_around(points) for points, _ in outlines]
        square = [self._is_rectangle(*outline) for outline in outlines]
        if not outlines or not all(square):
            # Browsers mitre the ends of a border, and round those of a bar.
            whole = _around([corner for box in boxes for corner in (box[:2], box[2:])]) if boxes else bounds
            is_bar = len(boxes) == 1 and self.is_rule(whole) and _length(whole) > 4 * _THICKEST_RULE * self._scale
            self._add(whole, None if is_bar else (False, True))
        elif len(boxes) == 2 and (sides := self._frame(*boxes)):
            for side in sides:
                self._add(side)
        else:
            for box in boxes:
                self._add(box, None if self.is_rule(box) else (True, True))

    def _frame(self, one: Rect, other: Rect) -> list[Rect]:
        """The sides, if one rectangle is a hole that leaves only a thin edge of the other."""
        (x0, y0, x1, y1), (left, top, right, bottom) = sorted((one, other))
        sides = [Rect(x0, y0, x1, top), Rect(x0, bottom, x1, y1), Rect(x0, y0, left, y1), Rect(right, y0, x1, y1)]
        return sides if x0 < left < right < x1 and y0 < top < bottom < y1 and all(map(self.is_rule, sides)) else []

    def _add_stroke(self, outlines: list[tuple[list[_Point], list[int]]], bounds: Rect, width: float) -> None:
        half, slant = width / 2, _SLANT * self._scale
        others: list[_Point] = []
        for points, kinds in outlines:
            sides, slanted = [], False
            for ((x0, y0), (x1, y1)), kind in zip(pairwise(points), kinds[1:], strict=True):
                if kind != raw.FPDF_SEGMENT_LINETO:
                    continue
                if abs(y1 - y0) <= slant < abs(x1 - x0):
                    sides.append(Rect(min(x0, x1), y0 - half, max(x0, x1), y0 + half))
                elif abs(x1 - x0) <= slant < abs(y1 - y0):
                    sides.append(Rect(x0 - half, min(y0, y1), x0 + half, max(y0, y1)))
                elif abs(x1 - x0) > slant:
                    slanted = True
            # The level pieces of a plotted line are not rules. Those of a frame with round corners are.
            for side in () if slanted else sides:
                if width > _THICKEST_RULE * self._scale:
                    self._add(side, (True, True))
                elif _length(side) >= _SHORTEST_RULE * self._scale:
                    self._add(side)
            if slanted or raw.FPDF_SEGMENT_BEZIERTO in kinds:
                others += points
            elif len(sides) == 4 and self._is_rectangle(points, kinds):
                self._add(_around(points), (True, False))
        if others or not outlines:
            self._add(_around(others) if others else bounds, (False, False))

    def _is_rectangle(self, points: list[_Point], kinds: list[int]) -> bool:
        if raw.FPDF_SEGMENT_BEZIERTO in kinds:
            return False
        left, top, right, bottom = _around(points)
        slant = _SLANT * self._scale
        return all(
            (abs(x1 - x0) <= slant and min(x0 - left, right - x0) <= slant)
            or (abs(y1 - y0) <= slant and min(y0 - top, bottom - y0) <= slant)
            for (x0, y0), (x1, y1) in pairwise([*points, points[0]])
        )

    def _add(self, box: Rect, shape: tuple[bool, bool] | None = None) -> None:
        """A rule, or a shape that is or is not rectangular and filled."""
        left, top, right, bottom = self._clip
        box = Rect(max(box.left, left), max(box.top, top), min(box.right, right), min(box.bottom, bottom))
        if box.left >= box.right or box.top >= box.bottom or (self._white and self._lies_on_paper(box)):
            return
        if shape:
            self.shapes.append(Shape(box, *shape))
        else:
            self.rules.append(box)

    def _lies_on_paper(self, box: Rect) -> bool:
        """Word processors put white boxes behind paragraphs. White lines between coloured cells do count."""
        left, top, right, bottom = box
        width, height = self._canvas.size
        x, y, step = (left + right) / 2, (top + bottom) / 2, 1 + self._scale
        beside = ((x, top - step), (x, bottom + step), (left - step, y), (right + step, y))
        pixels = self._canvas.pixels
        inked = [0 <= x < width and 0 <= y < height and pixels[int(y), int(x)].min() <= _PAPER for x, y in beside]
        return not (all(inked[:2]) or all(inked[2:]))


def _paints(name: str, paths: list[int], modes: Floats) -> tuple[list[bool], list[bool]]:
    """Whether each path is painted in this way, and whether in white."""
    colours = outputs(name, paths, kind=np.uint32, count=4)
    return ((modes != 0) & (colours[:, 3] > 0)).tolist(), (colours[:, :3].min(axis=1) > _PAPER).tolist()


def _around(points: Sequence[_Point]) -> Rect:
    xs, ys = zip(*points, strict=True)
    return Rect(min(xs), min(ys), max(xs), max(ys))


def _length(box: Rect) -> float:
    return max(box.width, box.height)
