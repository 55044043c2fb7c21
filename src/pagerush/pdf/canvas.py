"""A loaded page at one size in pixels: where its points land, and how it looks with some objects left out."""

import ctypes
from collections.abc import Sequence
from functools import cached_property
from itertools import starmap

import numpy as np
from numpy.typing import NDArray

from pagerush.document.geometry import Rect
from pagerush.pdf.bulk import Floats, bounded, each
from pagerush.pdf.pdfium import Handle, raw

Pixels = NDArray[np.uint8]
"""[rows, columns, 3], in blue, green and red."""


class Canvas:
    """Every use needs pdfium's lock."""

    def __init__(
        self,
        page: Handle,
        forms: Handle,
        size: tuple[int, int],
        unit: float,
        marks: Floats,
        paper: Pixels | None = None,
    ) -> None:
        """`unit` is its /UserUnit, and `marks` its redaction marks in its own coordinates. `paper` replaces white."""
        self.page, self.forms, self.size, self.unit, self.marks, self._paper = page, forms, size, unit, marks, paper
        self.scale: float = size[0] / raw.FPDF_GetPageWidthF(page) / unit  # pixels to the point

    @cached_property
    def redactions(self) -> list[Rect]:
        return list(starmap(Rect, moved_boxes(self.marks, self.matrix).tolist())) if len(self.marks) else []

    @cached_property
    def pixels(self) -> Pixels:
        return self.render()

    @cached_property
    def matrix(self) -> Floats:
        """From the page's coordinates to pixels, for rows of (x, y, 1)."""
        width, height = self.size
        x, y, corners = ctypes.c_double(), ctypes.c_double(), []
        for corner in ((0, 0), (width, 0), (0, height)):
            raw.FPDF_DeviceToPage(self.page, 0, 0, width, height, 0, *corner, x, y)
            corners.append((x.value, y.value, 1))
        inverse = np.linalg.pinv(bounded(np.array(corners)), rcond=0)
        return bounded(inverse @ np.array([(0, 0, 1), (width, 0, 1), (0, height, 1)], np.float64))

    def render(
        self, without: Sequence[int] = (), region: Sequence[int] | None = None, *, annotations: bool = True
    ) -> Pixels:
        """With pypdfium2's defaults, with which the reference transcripts were made.

        With a region, only that part of the result is drawn. Redaction marks are black, so that no reader of the
        pixels sees what is under them.
        """
        width, height = self.size
        left, top, right, bottom = region or (0, 0, width, height)
        pixels = np.empty((height, width, 3), np.uint8)
        part = pixels[top:bottom, left:right]
        part[:] = 255 if self._paper is None else self._paper[top:bottom, left:right]
        bitmap = raw.FPDFBitmap_CreateEx(right - left, bottom - top, raw.FPDFBitmap_BGR, part.ctypes.data, width * 3)
        each("FPDFPageObj_SetIsActive", without, 0)
        try:
            placement = (bitmap, self.page, -left, -top, width, height, 0, raw.FPDF_ANNOT * annotations)
            raw.FPDF_RenderPageBitmap(*placement)
            if self.forms and annotations:
                raw.FPDF_FFLDraw(self.forms, *placement)
        finally:
            each("FPDFPageObj_SetIsActive", without, 1)
            raw.FPDFBitmap_Destroy(bitmap)
        for box in self.redactions:
            left, top, right, bottom = (max(0, round(side)) for side in box)
            pixels[top:bottom, left:right] = 0
        return pixels


def moved_points(points: Floats, matrix: Floats) -> Floats:
    """Rows of (x, y) under one matrix, or under one each."""
    return bounded(points[:, :1] * matrix[..., 0, :2] + points[:, 1:] * matrix[..., 1, :2] + matrix[..., 2, :2])


def moved_boxes(boxes: Floats, matrix: Floats) -> Floats:
    """Rows of two opposite corners, as the left, top, right and bottom of what they become."""
    corners = np.array([moved_points(boxes[:, pair], matrix) for pair in ([0, 1], [2, 1], [0, 3], [2, 3])])
    return np.hstack([corners.min(axis=0), corners.max(axis=0)])


def shared_boxes(boxes: Floats, others: Floats) -> Floats:
    """The intersections. One that is empty has its sides crossed."""
    near, far = np.maximum(boxes[..., :2], others[..., :2]), np.minimum(boxes[..., 2:], others[..., 2:])
    return np.concatenate([near, far], axis=-1)


def joined_boxes(boxes: Floats, starts: Sequence[int] | NDArray[np.intp]) -> Floats:
    """The union of each stretch of boxes, from one start to the next."""
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])
