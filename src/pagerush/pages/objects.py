"""What a page draws, with its form XObjects opened up."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from pagerush.pages.bulk import Floats, address, bounded, each, function, outputs
from pagerush.pages.canvas import Canvas, moved_boxes, moved_points, shared_boxes
from pagerush.pages.pdfium import raw

_MOST_CLIP_POINTS = 256  # a longer outline is taken not to clip


class Group(NamedTuple):
    """The objects of the page itself, or of one form."""

    handles: list[int]
    kinds: list[int]
    matrix: Floats  # from their coordinates to pixels
    clip: Floats
    forms: tuple[int, ...]  # those that they lie in, the outermost first

    def of_kind(self, kind: int) -> list[int]:
        return [handle for handle, own in zip(self.handles, self.kinds, strict=True) if own == kind]

    def bounds(self, handles: Sequence[int]) -> Floats:
        return moved_boxes(outputs("FPDFPageObj_GetBounds", handles, kind=np.float32, count=4), self.matrix)

    def matrices(self, handles: Sequence[int]) -> Floats:
        """From each object's own coordinates to pixels."""
        own = outputs("FPDFPageObj_GetMatrix", handles, kind=np.float32, fields=6).reshape(-1, 3, 2)
        return bounded(np.dstack([own, np.broadcast_to((0, 0, 1), (len(own), 3))]) @ self.matrix)

    def clips(self, handles: Sequence[int]) -> Floats:
        """The box around what each object may paint."""
        boxes = np.tile(self.clip, (len(handles), 1))
        known: dict[tuple[int, ...], Floats] = {}
        paths = each("FPDFPageObj_GetClipPath", handles)
        segment = function("FPDFClipPath_GetPathSegment")
        for index, (path, count) in enumerate(zip(paths, each("FPDFClipPath_CountPaths", paths), strict=True)):
            if count > 0:
                # Objects under one clip share its points.
                key = (count, segment(path, count - 1, 0))
                if key not in known:
                    known[key] = self._clip_box(path, count)
                boxes[index] = known[key]
        return boxes

    def _clip_box(self, path: int, count: int) -> Floats:
        box = self.clip
        for index, length in enumerate(each("FPDFClipPath_CountPathSegments", path, range(count))):
            if 0 < length <= _MOST_CLIP_POINTS:
                segments = each("FPDFClipPath_GetPathSegment", path, index, range(length))
                points = moved_points(segment_points(segments), self.matrix)
                box = shared_boxes(box, np.concatenate([points.min(axis=0), points.max(axis=0)]))
        return box


def groups(canvas: Canvas) -> list[Group]:
    page = address(canvas.page)
    handles = each("FPDFPage_GetObject", page, range(raw.FPDFPage_CountObjects(canvas.page)))
    return list(_opened(handles, canvas.matrix, np.array((0, 0, *canvas.size), np.float64), ()))


def segment_points(segments: Sequence[int]) -> Floats:
    return outputs("FPDFPathSegment_GetPoint", segments, kind=np.float32, count=2)


def _opened(handles: list[int], matrix: Floats, clip: Floats, outer: tuple[int, ...]) -> Iterator[Group]:
    group = Group(handles, each("FPDFPageObj_GetType", handles), matrix, clip, outer)
    yield group
    if forms := group.of_kind(raw.FPDF_PAGEOBJ_FORM):
        for form, inner, box in zip(forms, group.matrices(forms), group.clips(forms), strict=True):
            children = each("FPDFFormObj_GetObject", form, range(function("FPDFFormObj_CountObjects")(form)))
            yield from _opened(children, inner, box, (*outer, form))
