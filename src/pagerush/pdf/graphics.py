"""A page's rules, shapes and images. A table can have thousands of paths, so all are judged at once, in arrays."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pagerush.document.arrays import Floats, Indices, Mask
from pagerush.document.layer import Graphics, Shape
from pagerush.pdf.bulk import each, members, outputs
from pagerush.pdf.canvas import Canvas, joined_boxes, moved, rects, shared_boxes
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

_COLOURS = ("FPDFPageObj_GetFillColor", "FPDFPageObj_GetStrokeColor")
_RULE, _RECTANGULAR, _FILLED = 1, 2, 4  # flags for what a box is


class _Found(NamedTuple):
    """Boxes that paths paint."""

    paths: Indices
    places: Indices  # their order within a path
    boxes: Floats
    flags: Indices


def read_graphics(canvas: Canvas, objects: Objects) -> Graphics:
    boxes, flags = _painted(canvas, objects)
    images, shadings = (_shown_bounds(objects, kind) for kind in (raw.FPDF_PAGEOBJ_IMAGE, raw.FPDF_PAGEOBJ_SHADING))
    thin = _is_rule(images, canvas.scale)  # TeX draws a rule as an image of one pixel
    rules = rects(boxes[flags == _RULE]) + rects(images[thin])
    boxes, flags = boxes[flags != _RULE], flags[flags != _RULE]
    shapes = list(map(Shape, rects(boxes), (flags & _RECTANGULAR > 0).tolist(), (flags & _FILLED > 0).tolist()))
    shapes += [Shape(box, False, True) for box in rects(shadings)]
    return Graphics(list(dict.fromkeys(rules)), list(dict.fromkeys(shapes)), rects(images[~thin]))


def _shown_bounds(objects: Objects, kind: int) -> Floats:
    if not len(handles := objects.of_kind(kind)):
        return np.zeros((0, 4))
    boxes = shared_boxes(objects.bounds(handles), objects.clips(handles))
    return boxes[_sides(boxes)[0] > 0]


def _painted(canvas: Canvas, objects: Objects) -> tuple[Floats, Indices]:
    """The boxes that show and their flags, in the order of painting."""
    if not len(paths := objects.of_kind(raw.FPDF_PAGEOBJ_PATH)):
        return np.zeros((0, 4)), paths
    # A path is filled and then stroked. These have a row for each of the two.
    colours = np.array([outputs(name, paths, kind=np.uint32, count=4) for name in _COLOURS])
    used = (outputs("FPDFPath_GetDrawMode", paths, kind=np.int32, count=2).T != 0) & (colours[..., 3] > 0)
    outlines = _Outlines(objects, paths, canvas.scale)
    fills, strokes = list(outlines.fills()), list(outlines.strokes() if used[1].any() else ())
    owners, places, boxes, flags = map(np.concatenate, zip(*fills, *strokes, strict=True))
    stroked = (np.arange(len(owners)) >= sum(len(part.paths) for part in fills)).astype(np.intp)
    boxes = shared_boxes(boxes, objects.clips(paths)[owners])
    shown = used[stroked, owners] & (_sides(boxes)[0] > 0)
    if (white := shown & (colours[stroked, owners, :3] > _PAPER).all(axis=1)).any():
        shown[white] = _parts_ink(canvas, boxes[white])
    order = np.lexsort((places, stroked, owners))
    return boxes[order[shown[order]]], flags[order[shown[order]]]


class _Outlines:
    """The subpaths of these paths that have more than one point."""

    def __init__(self, objects: Objects, paths: Indices, scale: float) -> None:
        self._paths, self._scale, self._matrices = paths, scale, objects.matrices(paths)
        counts = each("FPDFPath_CountSegments", paths).clip(0)
        counts[counts > _MOST_SEGMENTS] = 0
        counts[counts.cumsum() > _MOST_SEGMENTS] = 0
        owners, places = members(counts)
        segments = each("FPDFPath_GetPathSegment", paths[owners], places)
        kinds = each("FPDFPathSegment_GetType", segments)
        first = (places == 0) | (kinds == raw.FPDF_SEGMENT_MOVETO)
        kept = ~(first & np.append(first[1:], True))
        first, kinds, owners = first[kept], kinds[kept], owners[kept]
        points = moved(segment_points(segments[kept]), self._matrices[owners])

        # For each point, the edge that leads to it. That of a first point closes its subpath.
        self._starts, self._subpaths = np.flatnonzero(first), first.cumsum() - 1
        self._ends, before = np.append(self._starts, len(first))[1:], np.arange(len(first)) - 1
        before[self._starts] = self._ends - 1
        self._edges, self._drawn = np.hstack([points[before], points]), ~first & (kinds == raw.FPDF_SEGMENT_LINETO)

        # For each subpath.
        self._owners, self._boxes = owners[first], joined_boxes(np.hstack([points, points]), self._starts)
        self._curved = self._count(kinds == raw.FPDF_SEGMENT_BEZIERTO) > 0
        start, around = self._edges[:, :2], self._boxes[self._subpaths]
        self._straight = abs(points - start) <= _SLANT * scale  # whether its x and its y stay the same
        on_side = self._straight & (np.minimum(start - around[:, :2], around[:, 2:] - start) <= _SLANT * scale)
        self._rectangular = ~self._curved & (self._count(~(on_side[:, 0] | on_side[:, 1])) == 0)

        # For each path.
        self._sizes = np.bincount(self._owners, minlength=len(paths))
        self._wholes = np.zeros((len(paths), 4)) if self._sizes.all() else objects.bounds(paths)

    def fills(self) -> Iterator[_Found]:
        irregular = (np.bincount(self._owners, ~self._rectangular, len(self._paths)) > 0) | (self._sizes == 0)
        if irregular.any():
            paths, boxes = self._joined(irregular[self._owners])
            # Browsers mitre the ends of a border, and round those of a bar.
            long = _sides(boxes)[1] > 4 * _THICKEST_RULE * self._scale
            bars = (self._sizes[paths] == 1) & _is_rule(boxes, self._scale) & long
            yield _Found(paths, paths, boxes, np.where(bars, _RULE, _FILLED))
        plain = ~irregular[self._owners]
        if len(pairs := np.flatnonzero(plain & (self._sizes[self._owners] == 2)).reshape(-1, 2)):
            sides, framed = _frames(self._boxes[pairs[:, 0]], self._boxes[pairs[:, 1]], self._scale)
            plain[pairs[framed]], paths = False, self._owners[pairs[framed, 0]].repeat(4)
            yield _Found(paths, np.arange(len(paths)), sides[framed].reshape(-1, 4), np.full(len(paths), _RULE))
        flags = np.where(_is_rule(self._boxes[plain], self._scale), _RULE, _RECTANGULAR | _FILLED)
        yield _Found(self._owners[plain], self._starts[plain], self._boxes[plain], flags)

    def strokes(self) -> Iterator[_Found]:
        same_x, same_y = self._straight.T
        sides, slanted = self._drawn & (same_x != same_y), self._count(self._drawn & ~same_x & ~same_y) > 0
        # The level pieces of a plotted line are not rules. Those of a frame with round corners are.
        places = np.flatnonzero(sides & ~slanted[self._subpaths])
        paths, start, end = self._owners[self._subpaths[places]], self._edges[places, :2], self._edges[places, 2:]
        widths = outputs("FPDFPageObj_GetStrokeWidth", self._paths, kind=np.float32)[:, 0]
        widths *= np.sqrt(abs(np.linalg.det(self._matrices[:, :2, :2])))
        widths, across = np.maximum(widths, _THINNEST_RULE * self._scale)[paths, None], self._straight[places]
        near = np.where(across, start - widths / 2, np.minimum(start, end))
        boxes = np.hstack([near, np.where(across, start + widths / 2, np.maximum(start, end))])
        thick = widths[:, 0] > _THICKEST_RULE * self._scale
        kept = thick | (_sides(boxes)[1] >= _SHORTEST_RULE * self._scale)
        yield _Found(paths[kept], places[kept], boxes[kept], np.where(thick[kept], _RECTANGULAR | _FILLED, _RULE))
        frames = self._rectangular & ~slanted & (self._count(sides) == 4)
        yield _Found(self._owners[frames], self._ends[frames], self._boxes[frames], np.full(frames.sum(), _RECTANGULAR))
        paths, boxes = self._joined(slanted | self._curved)
        yield _Found(paths, np.full(len(paths), _MOST_SEGMENTS), boxes, np.zeros_like(paths))

    def _count(self, points: Mask) -> Indices:
        """How many of these each subpath has."""
        return np.bincount(self._subpaths[points], minlength=len(self._starts))

    def _joined(self, subpaths: Mask) -> tuple[Indices, Floats]:
        """The paths that have some of these and the box around them, and the paths that have only their bounds."""
        paths, firsts = np.unique(self._owners[subpaths], return_index=True)
        bare = np.flatnonzero(self._sizes == 0)
        return np.append(paths, bare), np.vstack([joined_boxes(self._boxes[subpaths], firsts), self._wholes[bare]])


def _frames(one: Floats, other: Floats, scale: float) -> tuple[Floats, Mask]:
    """For pairs of rectangles: four sides, and whether one is a hole that leaves only those of the other."""
    (x0, y0, x1, y1), (left, top, right, bottom) = np.where(one[:, 0] < other[:, 0], [one.T, other.T], [other.T, one.T])
    sides = np.array([(x0, y0, x1, top), (x0, bottom, x1, y1), (x0, y0, left, y1), (right, y0, x1, y1)])
    sides = sides.transpose(2, 0, 1)
    return sides, (_is_rule(sides, scale) & (_sides(sides)[0] > 0)).all(axis=1) & (left < right) & (top < bottom)


def _sides(boxes: Floats) -> tuple[Floats, Floats]:
    """The shorter and the longer."""
    width, height = boxes[..., 2] - boxes[..., 0], boxes[..., 3] - boxes[..., 1]
    return np.minimum(width, height), np.maximum(width, height)


def _is_rule(boxes: Floats, scale: float) -> Mask:
    thickness, length = _sides(boxes)
    return (thickness <= _THICKEST_RULE * scale) & (
        length >= np.maximum(_SHORTEST_RULE * scale, _LEAST_ASPECT * thickness)
    )


def _parts_ink(canvas: Canvas, boxes: Floats) -> Mask:
    """Whether each white box has ink on opposite sides, as a line between coloured cells has, and a paragraph's not."""
    (left, top, right, bottom), step = boxes.T, 1 + canvas.scale
    x, y = (left + right) / 2, (top + bottom) / 2
    xs, ys = np.array([x, x, left - step, right + step]), np.array([top - step, bottom + step, y, y])
    inked = canvas.holds(xs, ys)
    inked[inked] = (canvas.pixels[ys[inked].astype(np.intp), xs[inked].astype(np.intp)] <= _PAPER).any(axis=1)
    found: Mask = (inked[0] & inked[1]) | (inked[2] & inked[3])
    return found
