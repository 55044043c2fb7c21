"""Which glyphs a reader sees.

The page is rendered again without its text, and a glyph is seen if the two pictures differ where it stands. That
covers every way to hide text at once: its colour, clips, masks, optional content, and whatever is painted on top.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from pagerush.document.arrays import Floats, Indices, Mask
from pagerush.document.geometry import Rect
from pagerush.document.layer import Visibility
from pagerush.document.scripts import FIRST_COMPLEX
from pagerush.pdf._loops import differences
from pagerush.pdf.canvas import Canvas, Pixels, centres, rects, within
from pagerush.pdf.codes import among, has_category
from pagerush.pdf.glyphs import Glyphs
from pagerush.pdf.missing_fonts import put_stand_ins
from pagerush.pdf.objects import Objects
from pagerush.pdf.ocr_layer import is_scan, reads_ink
from pagerush.pdf.pdfium import raw
from pagerush.pdf.stencils import has_likeness

VISIBILITIES: tuple[Visibility, ...] = ("visible", "hidden", "ocr")
VISIBLE, HIDDEN, OCR = range(3)

_ABSENT, _UNSEEN, _GLIMPSED, _SEEN = range(4)  # what is absent changes no pixel at all
_LEAST_CONTRAST = 10  # of 255, in any channel; text in 5% grey has 13
_BLACK = 48  # darker colours all pass for black; a printer's black is 35 beside a screen's 0
_SMALLEST_POINTS = 2.0  # the labels of a reduced chart go down to 3
_SMALLEST_SHARE = 1 / 200  # of the page's longer side, which is the limit on a very small page
_NARROWEST = 0.03  # ems that a letter advances; less is text squeezed into a line
# Most glyphs are settled by a few points in the middle of their box.
_SAMPLES = np.reshape(np.meshgrid(np.linspace(0.12, 0.88, 6), [0.38, 0.5, 0.62]), (2, -1))
_LEAST_EXTENT = 0.45  # of a glyph's width and height; with less, only its tip shows past a cover
_MOST_SAMPLES = 96  # across or down one glyph
_MOST_IMAGES = 16  # that are worth leaving out of the second picture
# Blocks, squares and discs serve as a cover or a ground for other text.
_is_solid = among("█▉▊▇▆▓■▬▮●◆◼⬛⬤")


def judge(
    canvas: Canvas, objects: Objects, glyphs: Glyphs, groups: Indices, copies: Mapping[int, int], images: Sequence[Rect]
) -> Indices:
    """For each glyph, its place in `VISIBILITIES`. `groups` keeps apart the glyphs that overlap."""
    ink = glyphs.framed_ink()
    widths = np.maximum(glyphs.end - glyphs.start, ink[:, 2] - ink[:, 0])
    letters, middles = has_category(glyphs.code, "L", "N"), centres(glyphs.ink)
    smallest = min(_SMALLEST_POINTS * canvas.scale, _SMALLEST_SHARE * max(canvas.size)) * 0.99
    possible = canvas.holds(*middles.T) & ~within(middles, canvas.redactions)
    legible = (glyphs.size >= smallest) & ~(letters & (widths < _NARROWEST * glyphs.size))
    verdicts = np.full(len(glyphs), HIDDEN)
    if not possible.any():
        return verdicts
    firsts = _word_starts(glyphs)
    sight = np.full(len(glyphs), _UNSEEN)
    tested = possible & legible & glyphs.painted
    if (drawn := tested & ~glyphs.undrawn).any():
        sight[drawn] = _sight(canvas, objects, glyphs.take(drawn), groups[drawn], copies)
    if (undrawn := tested & glyphs.undrawn).any():
        sight[undrawn] = _sight_of_stand_ins(canvas, objects, glyphs.take(undrawn))
        solid = _is_solid(glyphs.code)
        covers = glyphs.ink + glyphs.size[:, None] * (-0.1, 0, 0.1, 0)  # a row of them has no gaps
        sight[within(middles, rects(covers[undrawn & solid])) & ~solid] = _ABSENT
    # An underscore can lie wholly within an underline.
    sight[(sight == _ABSENT) & (glyphs.code == ord("_"))] = _UNSEEN
    hidden = _settled(sight, letters | has_category(glyphs.code, "C"), firsts) | ~tested
    unpainted = possible & legible & ~glyphs.painted
    if unpainted.any() and not (is_scan(canvas, images) and unpainted.sum() > tested.sum()):
        hidden &= ~has_likeness(canvas, objects, glyphs, unpainted, firsts)
    verdicts[~hidden] = VISIBLE
    if (hidden & possible).any():
        verdicts[reads_ink(canvas, objects, glyphs, hidden & possible, firsts, images)] = OCR
    return verdicts


def _word_starts(glyphs: Glyphs) -> Indices:
    moved = glyphs.changes_line() | (abs(np.diff(glyphs.start)) > 2 * glyphs.size[1:])
    changed = glyphs.painted[1:] != glyphs.painted[:-1]
    return np.flatnonzero(np.concatenate([[True], glyphs.spaced[1:] | glyphs.parted[1:] | moved | changed]))


def _sight(canvas: Canvas, objects: Objects, glyphs: Glyphs, groups: Indices, copies: Mapping[int, int]) -> Indices:
    boxes = _whole_pixels(glyphs.ink, canvas.size)
    idle = _images_apart(objects, boxes)
    ground = canvas.render(np.append(objects.texts, idle), _region(boxes))
    # The letters of the alphabets have ink at half their height.
    letters = has_category(glyphs.code, "Lu", "Ll", "Nd") & (glyphs.code < FIRST_COMPLEX) & ~glyphs.unmapped
    unbroken = _axes(glyphs.angle, letters)
    sight = _compare(canvas.pixels, ground, boxes, unbroken)
    # Where texts overlap, the ink of one would vouch for the other, so each group is drawn alone.
    if not (contested := (groups > 0) & (sight > _UNSEEN)).any():
        return sight
    if len(solids := np.setdiff1d(glyphs.owner[groups > 0], glyphs.owner[~_is_solid(glyphs.code)])):
        contested &= ~np.isin(glyphs.owner, solids)
        ground = canvas.render(np.append(np.setdiff1d(objects.texts, solids), idle), _region(boxes))
    for group in set(groups[contested].tolist()):
        own = contested & (groups == group)
        others = set(np.setdiff1d(glyphs.owner, np.append(glyphs.owner[own], solids)).tolist())
        others |= {copy for copy, first in copies.items() if first in others}
        alone = canvas.render(np.array([*others, *idle], np.intp), _region(boxes[own]))
        sight[own] = _compare(alone, ground, boxes[own], unbroken[own])
    return sight


def _sight_of_stand_ins(canvas: Canvas, objects: Objects, glyphs: Glyphs) -> Indices:
    """For glyphs that pdfium cannot draw: whether other letters in their place would show."""
    sight, boxes = np.full(len(glyphs), _ABSENT), _whole_pixels(glyphs.ink, canvas.size)
    order = glyphs.owner.argsort()
    texts, firsts = np.unique(glyphs.owner[order], return_index=True)
    rounds = put_stand_ins(objects, texts, glyphs.ink[order], firsts)
    ground, unbroken = canvas.render(texts, _region(boxes)), _axes(glyphs.angle, glyphs.undrawn)
    for apart in rounds:
        own = np.isin(glyphs.owner, texts[apart])
        sight[own] = _compare(canvas.render(texts[~apart], _region(boxes[own])), ground, boxes[own], unbroken[own])
    return sight


def _axes(angles: Floats, chosen: Mask) -> Indices:
    """0 for the chosen glyphs that run across the page, 1 for those that run up or down, and otherwise -1."""
    return np.where(chosen & ((angles == 0) | (angles == 180)), 0, np.where(chosen & (abs(angles - 180) == 90), 1, -1))


def _whole_pixels(boxes: Floats, size: tuple[int, int]) -> Indices:
    sides, limits = np.ascontiguousarray(boxes.T), np.reshape(size, (2, 1))
    near = np.floor(sides[:2]).clip(0, limits - 1)
    return np.vstack([near, np.ceil(sides[2:]).clip(near + 1, limits)]).T.astype(np.intp, order="C")


def _region(boxes: Indices) -> list[int]:
    left, top, right, bottom = boxes.T
    return [int(side) for side in (left.min(), top.min(), right.max(), bottom.max())]


def _images_apart(objects: Objects, boxes: Indices) -> Indices:
    """The large images that no glyph touches, which need not be drawn again."""
    if not len(images := objects.of_kind(raw.FPDF_PAGEOBJ_IMAGE)):
        return images
    bounds, (left, top, right, bottom) = objects.bounds(images), boxes.T
    largest = (bounds[:, 2:] - bounds[:, :2]).prod(axis=1).argsort()[-_MOST_IMAGES:]
    x0, y0, x1, y1 = bounds[largest].T[..., None]
    touched = (left < x1 + 1) & (top < y1 + 1) & (right > x0 - 1) & (bottom > y0 - 1)
    apart: Indices = images[largest[~touched.any(axis=1)]]
    return apart


def _compare(shown: Pixels, ground: Pixels, boxes: Indices, unbroken: Indices) -> Indices:
    """`unbroken` is the axis along which a glyph is known to have ink in its middle, or -1.

    `differences` says of each box whether any pixel differs, whether one does along its middle, and how much of its
    width or height, whichever is less, the clear differences span. All three are 1 if a sample differs clearly.
    """
    found = np.empty((len(boxes), 3))
    differences(shown, ground, boxes, unbroken, _SAMPLES, _LEAST_CONTRAST, _BLACK, _MOST_SAMPLES, found)
    anywhere, in_middle, extent = found.T
    sight = np.where(extent >= _LEAST_EXTENT, _SEEN, _GLIMPSED)
    # A bar that is thinner than the line leaves the tops and the feet of its letters.
    sight[(extent == 0) | ((unbroken >= 0) & (in_middle == 0))] = _UNSEEN
    sight[anywhere == 0] = _ABSENT
    return sight


def _settled(sight: Indices, letters: Mask, firsts: Indices) -> Mask:
    """Which glyphs are hidden. A faint dot, or a letter whose box is wrong, goes with the rest of its word."""
    doubtful = sight != _SEEN
    hidden: Mask = sight == _ABSENT
    if not doubtful.any():
        return hidden
    first = np.zeros(len(sight) + 1, bool)
    first[firsts] = first[-1] = True
    cuts = np.flatnonzero(first | np.diff(doubtful, prepend=False, append=False))
    for start, end in pairwise(cuts.tolist()):
        if doubtful[start]:
            unseen, lettered = sight[start:end] <= _UNSEEN, letters[start:end]
            whole = first[start] and first[end]
            hidden[start:end] |= (unseen | lettered).any() if whole else (unseen & lettered).any()
    return hidden
