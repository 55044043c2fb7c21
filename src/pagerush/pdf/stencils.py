"""Text that is not painted itself, but whose very shapes are on the page.

Browsers put transparent text over lettering that has a gradient, and design tools over outlines.
"""

from itertools import product

import numpy as np

from pagerush.document.arrays import Floats, Indices, Mask
from pagerush.pdf.bulk import each, outputs
from pagerush.pdf.canvas import Canvas, Pixels
from pagerush.pdf.codes import has_category
from pagerush.pdf.glyphs import Glyphs
from pagerush.pdf.objects import Objects, in_render_mode
from pagerush.pdf.pdfium import raw

_LEAST_LIKENESS = 0.8  # a correlation; a letter's outline has about 0.9 with its glyph, and most other letters 0.5
_SHIFTS = sorted(product((0, -1, 1), repeat=2), key=any)  # glyphs are snapped to whole pixels, and outlines are not
_LEAST_CONTRAST = 24  # of 255
_MOST_SAMPLES = 48  # across or down one glyph


def has_likeness(canvas: Canvas, objects: Objects, glyphs: Glyphs, unpainted: Mask, firsts: Indices) -> Mask:
    """Which glyphs are in a word whose every letter shows. `firsts` are the places where words start."""
    found = np.zeros(len(glyphs), bool)
    stencil = _stencil(canvas, objects, np.unique(glyphs.owner[unpainted]))
    # Painted text speaks for itself, and would be written twice.
    shown = canvas.render(np.unique(glyphs.owner[glyphs.painted]))[..., :3]
    boxes = np.hstack([np.floor(glyphs.ink[:, :2]) - 1, np.ceil(glyphs.ink[:, 2:]) + 1]).clip(0).astype(np.intp)
    letters, ends = has_category(glyphs.code, "L", "N"), np.append(firsts[1:], len(glyphs))
    whole = np.logical_and.reduceat(unpainted, firsts)
    for first, end in zip(firsts[whole].tolist(), ends[whole].tolist(), strict=True):
        judged = boxes[first:end][letters[first:end]] if letters[first:end].any() else boxes[first:end]
        found[first:end] = all(_is_alike(stencil, shown, *box) for box in judged.tolist())
    return found


def _stencil(canvas: Canvas, objects: Objects, texts: Indices) -> Pixels:
    """These text objects alone, in black."""
    colours = outputs("FPDFPageObj_GetFillColor", texts, kind=np.uint32, count=4).astype(np.intp)
    others = np.setdiff1d(objects.handles[objects.kinds != raw.FPDF_PAGEOBJ_FORM], texts)
    each("FPDFPageObj_SetFillColor", texts, 0, 0, 0, 255)
    try:
        with in_render_mode(texts, raw.FPDF_TEXTRENDERMODE_FILL):
            return canvas.render(others, annotations=False)
    finally:
        each("FPDFPageObj_SetFillColor", texts, *colours.T)


def _is_alike(stencil: Pixels, shown: Pixels, left: int, top: int, right: int, bottom: int) -> bool:
    step = 1 + max(right - left, bottom - top) // _MOST_SAMPLES
    place = np.s_[top:bottom:step, left:right:step]
    shape = stencil[place][..., 2].astype(float)
    if not shape.size or (shown[place] == shown[top, left]).all() or not np.ptp(shape):
        return False
    shape -= shape.mean()
    windows = (shown[top + y : bottom + y : step, left + x : right + x : step] for x, y in _SHIFTS)
    return any(window.shape[:2] == shape.shape and _follows(shape.ravel(), window) for window in windows)


def _follows(shape: Floats, window: Pixels) -> bool:
    """Whether some channel rises or falls with the shape, whose mean is 0."""
    colours = window.reshape(-1, 3).astype(float)
    slopes = abs(shape @ colours) / (shape @ shape)
    alike = slopes * shape.std() >= _LEAST_LIKENESS * colours.std(axis=0)
    return bool((alike & (slopes * 255 >= _LEAST_CONTRAST)).any())
