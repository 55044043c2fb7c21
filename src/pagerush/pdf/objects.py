"""What a page draws, with its form XObjects opened up."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

import numpy as np

from pagerush.document.arrays import Floats, Indices
from pagerush.pdf.bulk import FARTHEST_UNSCALED, address, bounded, each, members, outputs
from pagerush.pdf.canvas import Canvas, moved, shared_boxes
from pagerush.pdf.pdfium import Handle, raw

_MOST_CLIP_POINTS = 256  # a longer outline is taken not to clip


class Objects:
    """Objects are known by their addresses. Those of the page itself come first, and then a depth at a time."""

    def __init__(self, canvas: Canvas) -> None:
        self._canvas = canvas
        self.handles, self.holders = with_descendants(page_objects(canvas.page))
        self.kinds = each("FPDFPageObj_GetType", self.handles)
        self._order = self.handles.argsort()

    def of_kind(self, kind: int) -> Indices:
        found: Indices = self.handles[self.kinds == kind]
        return found

    @cached_property
    def texts(self) -> Indices:
        return self.of_kind(raw.FPDF_PAGEOBJ_TEXT)

    def outermost(self, handles: Indices) -> Indices:
        """The object of the page itself that each is, or lies in."""
        places = self._places(handles)
        while ((holders := self.holders[places]) >= 0).any():
            places = np.where(holders < 0, places, holders)
        return self.handles[places]

    def frames(self, handles: Indices) -> Floats:
        """From the coordinates of the form that each lies in to pixels."""
        return self._forms[0][self.holders[self._places(handles)]]

    def bounds(self, handles: Indices) -> Floats:
        return moved(outputs("FPDFPageObj_GetBounds", handles, kind=np.float32, count=4), self.frames(handles))

    def matrices(self, handles: Indices) -> Floats:
        """From each object's own coordinates to pixels."""
        return _matrices(handles, self.frames(handles))

    def clips(self, handles: Indices) -> Floats:
        """The box around what each object may paint."""
        holders = self.holders[self._places(handles)]
        return _clips(handles, self._forms[0][holders], self._forms[1][holders])

    def _places(self, handles: Indices) -> Indices:
        return self._order[self.handles.searchsorted(handles, sorter=self._order)]

    @cached_property
    def _forms(self) -> tuple[Floats, Floats]:
        """The matrix and the clip of each form, by its place. The last are the page's, whose place is -1."""
        matrices, clips = np.zeros((len(self.handles) + 1, 3, 3)), np.zeros((len(self.handles) + 1, 4))
        matrices[-1], clips[-1, 2:] = self._canvas.matrix, self._canvas.size
        waiting = np.flatnonzero(self.kinds == raw.FPDF_PAGEOBJ_FORM)
        while len(waiting):
            depth, waiting = np.split(waiting, [np.count_nonzero(self.holders[waiting] < waiting[0])])
            forms, holders = self.handles[depth], self.holders[depth]
            matrices[depth] = _matrices(forms, matrices[holders])
            clips[depth] = _clips(forms, matrices[holders], clips[holders])
        return matrices, clips


def page_objects(page: Handle) -> Indices:
    return each("FPDFPage_GetObject", address(page), np.arange(raw.FPDFPage_CountObjects(page)))


def with_descendants(handles: Indices) -> tuple[Indices, Indices]:
    """These objects and all that their forms hold, with the place of each one's form, or -1."""
    holders, opened = np.full(len(handles), -1), 0
    while len(forms := opened + np.flatnonzero(each("FPDFPageObj_GetType", handles[opened:]) == raw.FPDF_PAGEOBJ_FORM)):
        owners, places = members(each("FPDFFormObj_CountObjects", handles[forms]))
        inner, opened = each("FPDFFormObj_GetObject", handles[forms[owners]], places), len(handles)
        handles, holders = np.append(handles, inner), np.append(holders, forms[owners])
    return handles, holders


@contextmanager
def in_render_mode(texts: Indices, mode: int) -> Iterator[None]:
    modes = each("FPDFTextObj_GetTextRenderMode", texts)
    each("FPDFTextObj_SetTextRenderMode", texts, mode)
    try:
        yield
    finally:
        each("FPDFTextObj_SetTextRenderMode", texts, modes)


def segment_points(segments: Indices) -> Floats:
    return outputs("FPDFPathSegment_GetPoint", segments, kind=np.float32, count=2)


def _matrices(handles: Indices, frames: Floats) -> Floats:
    own = np.tile(np.eye(3), (len(handles), 1, 1))
    own[..., :2] = outputs("FPDFPageObj_GetMatrix", handles, kind=np.float32, fields=6).reshape(-1, 3, 2)
    return bounded(own @ frames)


def _clips(handles: Indices, frames: Floats, outer: Floats) -> Floats:
    clips = each("FPDFPageObj_GetClipPath", handles)
    counts = each("FPDFClipPath_CountPaths", clips)
    if len(clipped := np.flatnonzero(counts > 0)):
        clips, counts = clips[clipped], counts[clipped]
        # Objects under one clip share its points, so those are read once.
        keys = each("FPDFClipPath_GetPathSegment", clips, counts - 1, 0) + (counts << 48)
        _, firsts, same = np.unique(keys, return_index=True, return_inverse=True)
        own = moved(_clip_boxes(clips[firsts], counts[firsts])[same], frames[clipped])
        outer[clipped] = shared_boxes(outer[clipped], own)
    return outer


def _clip_boxes(clips: Indices, counts: Indices) -> Floats:
    """What the paths of each clip have in common, in the coordinates of the form that it lies in."""
    owners, numbers = members(counts)
    lengths = each("FPDFClipPath_CountPathSegments", clips[owners], numbers)
    paths, places = members(lengths * (lengths <= _MOST_CLIP_POINTS))
    points = segment_points(each("FPDFClipPath_GetPathSegment", clips[owners[paths]], numbers[paths], places))
    starts = np.flatnonzero(places == 0)
    near, far = (np.full((len(clips), 2), side) for side in (-FARTHEST_UNSCALED, FARTHEST_UNSCALED))
    np.maximum.at(near, owners[paths[starts]], np.minimum.reduceat(points, starts))
    np.minimum.at(far, owners[paths[starts]], np.maximum.reduceat(points, starts))
    return np.hstack([near, np.maximum(near, far)])
