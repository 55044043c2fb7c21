"""Text in a CJK font that neither the file nor the system has. A viewer brings its own, and pdfium draws nothing."""

import ctypes
from collections.abc import Iterator

import numpy as np

from pagerush.document.arrays import Floats, Indices, Mask
from pagerush.pdf.bulk import each, function, outputs, utf16
from pagerush.pdf.canvas import shared_boxes
from pagerush.pdf.objects import Objects
from pagerush.pdf.pdfium import raw

_SLIVER = 0.1  # units, of which pdfium wants 0.01
_MARGIN = 0.1  # of a bar's sides, since a hyphen's corners can be round
_MOST_ROUNDS = 12  # each costs two renders; a line of single glyphs needs four


def lacks_glyphs(font: int) -> bool:
    """Whether it has room for a full-width ideograph or syllable, but no outline for it."""
    if function("FPDFFont_GetIsEmbedded")(font):
        return False
    width = ctypes.c_float()
    for code in map(ord, "一가"):
        function("FPDFFont_GetGlyphWidth")(font, code, 1, ctypes.byref(width))
        if abs(width.value) >= 1 and lacks_outline(font, code):  # in vertical writing it is negative
            return True
    return False


def lacks_outline(font: int, code: int) -> bool:
    return not function("FPDFFont_GetGlyphPath")(font, code, 1)


def widen_undrawn(objects: Objects) -> None:
    """Gives an area to text without outlines. pdfium's text page would skip it, or take equal lines for copies."""
    fonts = each("FPDFTextObj_GetFont", objects.texts)
    if not (lacking := list(filter(lacks_glyphs, set(fonts.tolist())))):
        return
    texts = objects.texts[np.isin(fonts, lacking)]
    left, bottom, right, top = outputs("FPDFPageObj_GetBounds", texts, kind=np.float32, count=4).T
    texts = texts[np.minimum(right - left, top - bottom) < _SLIVER]
    modes = each("FPDFTextObj_GetTextRenderMode", texts)
    widths = outputs("FPDFPageObj_GetStrokeWidth", texts, kind=np.float32)[:, 0]
    each("FPDFTextObj_SetTextRenderMode", texts, raw.FPDF_TEXTRENDERMODE_STROKE)
    for text, width in zip(texts.tolist(), widths.tolist(), strict=True):
        # Bounds are measured when an object moves, and include its stroke.
        function("FPDFPageObj_SetStrokeWidth")(text, _SLIVER)
        function("FPDFPageObj_Transform")(text, 1, 0, 0, 1, 0, 0)
        function("FPDFPageObj_SetStrokeWidth")(text, width)
    each("FPDFTextObj_SetTextRenderMode", texts, modes)


def as_bars(objects: Objects, texts: Indices, boxes: Floats) -> Iterator[Mask]:
    """Turns each text object into a bar over its box, for good. Yields groups of them that do not overlap.

    A bar is a stretched hyphen. It keeps the object's colour, clip, mask, layer and depth, so it shows if that would.
    """
    boxes = boxes + np.hstack([boxes[:, :2] - boxes[:, 2:], boxes[:, 2:] - boxes[:, :2]]) * _MARGIN
    back = np.linalg.pinv(objects.frames(texts)).astype(np.float64)
    for text in texts.tolist():
        function("FPDFText_SetText")(text, utf16("-"))
        if function("FPDFTextObj_GetTextRenderMode")(text) % 4 == raw.FPDF_TEXTRENDERMODE_STROKE:
            colour = outputs("FPDFPageObj_GetStrokeColor", np.array([text]), kind=np.uint32, count=4)[0]
            function("FPDFPageObj_SetFillColor")(text, *map(int, colour))
        function("FPDFTextObj_SetTextRenderMode")(text, raw.FPDF_TEXTRENDERMODE_FILL)
    _place(texts, back)
    hyphens, stretch = objects.bounds(texts), np.tile(np.eye(3), (len(texts), 1, 1))
    scales = (boxes[:, 2:] - boxes[:, :2]) / np.maximum(hyphens[:, 2:] - hyphens[:, :2], 1e-6)
    stretch[:, [0, 1], [0, 1]], stretch[:, 2, :2] = scales, boxes[:, :2] - hyphens[:, :2] * scales
    _place(texts, stretch @ back)

    rounds = np.zeros(len(texts), np.intp)
    for place in range(len(texts)):
        shared = shared_boxes(boxes[:place], boxes[place])
        taken = rounds[:place][(shared[:, 0] < shared[:, 2]) & (shared[:, 1] < shared[:, 3])]
        rounds[place] = min(set(range(_MOST_ROUNDS)).difference(taken.tolist()), default=-1)
    return (rounds == number for number in range(rounds.max() + 1))


def _place(texts: Indices, matrices: Floats) -> None:
    for text, matrix in zip(texts.tolist(), matrices[..., :2].reshape(-1, 6).tolist(), strict=True):
        function("FPDFPageObj_SetMatrix")(text, ctypes.byref(raw.FS_MATRIX(*matrix)))
