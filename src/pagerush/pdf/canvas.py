"""A loaded page at one size in pixels: where its points land, and how it looks with some objects left out."""

import ctypes
from collections.abc import Sequence
from functools import cached_property
from itertools import repeat

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pagerush.document.arrays import Floats, Indices, Mask
from pagerush.document.geometry import Rect
from pagerush.pdf._loops import transform
from pagerush.pdf.bulk import FARTHEST, bounded, each
from pagerush.pdf.pdfium import Handle, raw

Pixels = NDArray[np.uint8]
"""[rows, columns, 4]: red, green, blue and a spare 255, which is how Pillow keeps them too."""

_NONE = np.zeros(0, np.intp)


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
        return rects(moved(self.marks, self.matrix)) if len(self.marks) else []

    @cached_property
    def pixels(self) -> Pixels:
        return self.render()

    def image(self) -> Image.Image:
        """It shares `pixels`, until something draws on it."""
        return Image.fromarrow(Image.frombuffer("RGBX", self.size, self.pixels, "raw", "RGBX", 0, 1), "RGB", self.size)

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

    def holds(self, x: Floats, y: Floats) -> Mask:
        return (x >= 0) & (x < self.size[0]) & (y >= 0) & (y < self.size[1])

    def render(
        self, without: Indices = _NONE, region: Sequence[int] | None = None, *, annotations: bool = True
    ) -> Pixels:
        """With pypdfium2's defaults, with which the reference transcripts were made.

        With a region, only that part of the result is drawn. Redaction marks are black, so that no reader of the
        pixels sees what is under them.
        """
        width, height = self.size
        left, top, right, bottom = region or (0, 0, width, height)
        pixels = np.empty((height, width, 4), np.uint8)
        part = pixels[top:bottom, left:right]
        part[:] = 255 if self._paper is None else self._paper[top:bottom, left:right]
        bitmap = raw.FPDFBitmap_CreateEx(right - left, bottom - top, raw.FPDFBitmap_BGRx, part.ctypes.data, width * 4)
        each("FPDFPageObj_SetIsActive", without, 0)
        try:
            flags = raw.FPDF_REVERSE_BYTE_ORDER | raw.FPDF_ANNOT * annotations
            placement = (bitmap, self.page, -left, -top, width, height, 0, flags)
            raw.FPDF_RenderPageBitmap(*placement)
            if self.forms and annotations:
                raw.FPDF_FFLDraw(self.forms, *placement)
        finally:
            each("FPDFPageObj_SetIsActive", without, 1)
            raw.FPDFBitmap_Destroy(bitmap)
        for box in self.redactions:
            left, top, right, bottom = (max(0, round(side)) for side in box)
            pixels[top:bottom, left:right, :3] = 0
        return pixels


def moved(rows: Floats, matrix: Floats) -> Floats:
    """Points, or boxes by two opposite corners, under one matrix or one each. A box becomes the one around it."""
    results = np.empty(rows.shape)
    transform(rows, matrix if matrix.ndim == 3 else matrix[None], FARTHEST, results)
    return results


def rects(boxes: Floats) -> list[Rect]:
    return list(map(tuple.__new__, repeat(Rect), boxes.tolist()))


def centres(boxes: Floats) -> Floats:
    return (boxes.T[:2] + boxes.T[2:]).T / 2


def inside(points: Floats, box: Rect) -> Mask:
    x, y = points.T
    found: Mask = (box.left <= x) & (x <= box.right) & (box.top <= y) & (y <= box.bottom)
    return found


def within(points: Floats, boxes: list[Rect]) -> Mask:
    """Whether each point lies in one of the boxes."""
    found = np.zeros(len(points), bool)
    if boxes:
        order = points[:, 1].argsort()
        xs, ys = points[order].T
        for left, top, right, bottom in boxes:
            band = slice(*ys.searchsorted([top, bottom]))
            found[order[band][(left <= xs[band]) & (xs[band] <= right)]] = True
    return found


def shared_boxes(boxes: Floats, others: Floats) -> Floats:
    """The intersections. One that is empty has its sides crossed."""
    near, far = np.maximum(boxes[..., :2], others[..., :2]), np.minimum(boxes[..., 2:], others[..., 2:])
    return np.concatenate([near, far], axis=-1)


def joined_boxes(boxes: Floats, starts: Sequence[int] | NDArray[np.intp]) -> Floats:
    """The union of each stretch of boxes, from one start to the next."""
    return np.hstack([np.minimum.reduceat(boxes[:, :2], starts), np.maximum.reduceat(boxes[:, 2:], starts)])
