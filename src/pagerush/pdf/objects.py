"""What a page draws, with its form XObjects opened up."""

from collections.abc import Sequence

import numpy as np

from pagerush.pdf.bulk import FARTHEST_UNSCALED, Floats, Indices, address, bounded, each, function, outputs
from pagerush.pdf.canvas import Canvas, moved_boxes, shared_boxes
from pagerush.pdf.pdfium import raw

_MOST_CLIP_POINTS = 256  # a longer outline is taken not to clip


class Objects:
    """Objects are known by their addresses. A scatter plot has a form for each dot, so a depth is opened at once."""

    def __init__(self, canvas: Canvas) -> None:
        # The page has the number 0 and its forms follow, each after the one that it lies in.
        self._forms = [0]
        self._matrices = canvas.matrix[None]
        self._clips = np.array([(0, 0, *canvas.size)], np.float64)
        self._holders: dict[int, int] = {}
        self._by_kind: dict[int, list[int]] = {}
        handles = each("FPDFPage_GetObject", address(canvas.page), range(raw.FPDFPage_CountObjects(canvas.page)))
        holders = [0] * len(handles)
        while handles:
            self._holders.update(zip(handles, holders, strict=True))
            for handle, kind in zip(handles, each("FPDFPageObj_GetType", handles), strict=True):
                self._by_kind.setdefault(kind, []).append(handle)
            forms = self.of_kind(raw.FPDF_PAGEOBJ_FORM)[len(self._forms) - 1 :]
            self._matrices = np.concatenate([self._matrices, self.matrices(forms)])
            self._clips = np.concatenate([self._clips, self.clips(forms)])
            handles, holders = [], []
            for form, count in zip(forms, each("FPDFFormObj_CountObjects", forms), strict=True):
                handles += each("FPDFFormObj_GetObject", form, range(count))
                holders += [len(self._forms)] * count
                self._forms.append(form)

    def of_kind(self, kind: int) -> list[int]:
        """Those of the page itself come first, and then those of its forms, a depth at a time."""
        return self._by_kind.get(kind, [])

    def form_around(self, handle: int) -> int:
        """0 for an object of the page itself."""
        return self._forms[self._holders[handle]]

    def outermost(self, handle: int) -> int:
        """The object of the page itself that this one is, or lies in."""
        while form := self.form_around(handle):
            handle = form
        return handle

    def bounds(self, handles: Sequence[int]) -> Floats:
        own = outputs("FPDFPageObj_GetBounds", handles, kind=np.float32, count=4)
        return moved_boxes(own, self._matrices[self._numbers(handles)])

    def matrices(self, handles: Sequence[int]) -> Floats:
        """From each object's own coordinates to pixels."""
        own = outputs("FPDFPageObj_GetMatrix", handles, kind=np.float32, fields=6).reshape(-1, 3, 2)
        square = np.dstack([own, np.broadcast_to((0, 0, 1), (len(own), 3))])
        return bounded(square @ self._matrices[self._numbers(handles)])

    def clips(self, handles: Sequence[int]) -> Floats:
        """The box around what each object may paint."""
        numbers, paths = self._numbers(handles), each("FPDFPageObj_GetClipPath", handles)
        counts = np.array(each("FPDFClipPath_CountPaths", paths), np.intp)
        boxes, clipped = self._clips[numbers], np.flatnonzero(counts > 0)
        known: dict[tuple[int, int], list[float]] = {}
        own = []
        for index, count in zip(clipped.tolist(), counts[clipped].tolist(), strict=True):
            # Objects under one clip share its points.
            key = (count, function("FPDFClipPath_GetPathSegment")(paths[index], count - 1, 0))
            if key not in known:
                known[key] = _clip_box(paths[index], count)
            own.append(known[key])
        if own:
            boxes[clipped] = shared_boxes(boxes[clipped], moved_boxes(np.array(own), self._matrices[numbers[clipped]]))
        return boxes

    def _numbers(self, handles: Sequence[int]) -> Indices:
        return np.array([self._holders[handle] for handle in handles], np.intp)


def segment_points(segments: Sequence[int]) -> Floats:
    return outputs("FPDFPathSegment_GetPoint", segments, kind=np.float32, count=2)


def _clip_box(path: int, count: int) -> list[float]:
    """In the coordinates of the form that it lies in."""
    left = bottom = -FARTHEST_UNSCALED
    right = top = FARTHEST_UNSCALED
    for index, length in enumerate(each("FPDFClipPath_CountPathSegments", path, range(count))):
        if 0 < length <= _MOST_CLIP_POINTS:
            xs, ys = segment_points(each("FPDFClipPath_GetPathSegment", path, index, range(length))).T.tolist()
            left, bottom, right, top = max(left, min(xs)), max(bottom, min(ys)), min(right, max(xs)), min(top, max(ys))
    return [left, bottom, max(left, right), max(bottom, top)]
