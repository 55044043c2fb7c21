"""Which glyphs a reader sees.

The page is rendered again without its text, and a glyph is seen if the two pictures differ where it stands. That
covers every way to hide text at once: its colour, clips, masks, optional content, and whatever is painted on top.
"""

from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from pagerush.document.arrays import Mask
from pagerush.document.geometry import Rect
from pagerush.document.layer import Visibility
from pagerush.pdf.bulk import Floats, Indices
from pagerush.pdf.canvas import Canvas, Pixels, joined_boxes
from pagerush.pdf.glyphs import Glyphs
from pagerush.pdf.objects import Objects
from pagerush.pdf.ocr_layer import is_scan, reads_ink
from pagerush.pdf.pdfium import raw
from pagerush.pdf.spelling import has_category
from pagerush.pdf.stencils import has_likeness

VISIBILITIES: tuple[Visibility, ...] = ("visible", "hidden", "ocr")
VISIBLE, HIDDEN, OCR = range(3)

_ABSENT, _UNSEEN, _GLIMPSED, _SEEN = range(4)  # what is absent changes no pixel at all
_LEAST_CONTRAST = 10  # of 255, in any channel; text in 5% grey has 13
_BLACK = 48  # darker colours all pass for black; a printer's black is 35 beside a screen's 0
_FIRST_BROKEN = 0x590  # the letters of the scripts before it have ink at half their height
_SMALLEST_POINTS = 2.0  # the labels of a reduced chart go down to 3
_SMALLEST_SHARE = 1 / 200  # of the page's longer side, which is the limit on a very small page
_NARROWEST = 0.03  # ems that a letter advances; less is text squeezed into a line
# Most glyphs are settled by a few points in the middle of their box.
_SAMPLES = np.reshape(np.meshgrid(np.linspace(0.12, 0.88, 6), [0.38, 0.5, 0.62]), (2, -1))
_LEAST_EXTENT = 0.45  # of a glyph's width and height; with less, only its tip shows past a cover
_MOST_SAMPLES = 96  # across or down one glyph
_MOST_IMAGES = 16  # that are worth leaving out of the second picture
# Blocks, squares and discs serve as a cover or a ground for other text.
_SOLIDS = list(map(ord, "█▉▊▇▆▓■▬▮●◆◼⬛⬤"))


def judge(
    canvas: Canvas,
    objects: Objects,
    glyphs: Glyphs,
    coats: Indices,
    copies: Mapping[int, int],
    images: Sequence[Rect],
    redacted: Mask,
) -> Indices:
    """For each glyph, its place in `VISIBILITIES`. `coats` keeps apart the glyphs that overlap."""
    middles = (glyphs.ink[:, :2] + glyphs.ink[:, 2:]) / 2
    letters = has_category(glyphs.code, "L", "N")
    smallest = min(_SMALLEST_POINTS * canvas.scale, _SMALLEST_SHARE * max(canvas.size)) * 0.99
    possible = ((middles >= 0) & (middles < canvas.size)).all(axis=1) & ~redacted
    legible = (glyphs.size >= smallest) & ~(letters & (_widths(glyphs) < _NARROWEST * glyphs.size))
    verdicts = np.full(len(glyphs), HIDDEN)
    if not possible.any():
        return verdicts
    firsts = _word_starts(glyphs)
    sight = np.full(len(glyphs), _UNSEEN)
    tested = possible & legible & glyphs.painted
    if tested.any():
        sight[tested] = _sight(canvas, objects, glyphs.take(tested), coats[tested], copies)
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


def _widths(glyphs: Glyphs) -> Floats:
    ink = glyphs.framed_ink()
    return np.maximum(glyphs.end - glyphs.start, ink[:, 2] - ink[:, 0])


def _word_starts(glyphs: Glyphs) -> Indices:
    moved = (abs(np.diff(glyphs.level)) > glyphs.size[1:] / 2) | (abs(np.diff(glyphs.start)) > 2 * glyphs.size[1:])
    changed = glyphs.painted[1:] != glyphs.painted[:-1]
    return np.flatnonzero(np.concatenate([[True], glyphs.spaced[1:] | glyphs.parted[1:] | moved | changed]))


def _sight(canvas: Canvas, objects: Objects, glyphs: Glyphs, coats: Indices, copies: Mapping[int, int]) -> Indices:
    texts = set(objects.of_kind(raw.FPDF_PAGEOBJ_TEXT))
    boxes = _whole_pixels(glyphs.ink, canvas.size)
    idle = _images_apart(objects, boxes)
    ground = canvas.render([*texts, *idle], _region(boxes))
    letters = has_category(glyphs.code, "Lu", "Ll", "Nd") & (glyphs.code < _FIRST_BROKEN) & ~glyphs.unmapped
    unbroken = np.where(letters & (glyphs.angle % 90 == 0), glyphs.angle % 180 // 90, -1).astype(np.intp)
    sight = _compare(canvas.pixels, ground, boxes, unbroken)
    # Where texts overlap, the ink of one would vouch for the other, so each coat is drawn alone.
    contested = (coats > 0) & (sight > _UNSEEN)
    solids = set(glyphs.owner[coats > 0].tolist()) - set(glyphs.owner[~np.isin(glyphs.code, _SOLIDS)].tolist())
    if solids and contested.any():
        contested &= ~np.isin(glyphs.owner, list(solids))
        ground = canvas.render([*(texts - solids), *idle], _region(boxes))
    for coat in set(coats[contested].tolist()):
        own = contested & (coats == coat)
        others = set(glyphs.owner.tolist()) - set(glyphs.owner[own].tolist()) - solids
        others |= {copy for copy, first in copies.items() if first in others}
        sight[own] = _compare(canvas.render([*others, *idle], _region(boxes[own])), ground, boxes[own], unbroken[own])
    return sight


def _whole_pixels(boxes: Floats, size: tuple[int, int]) -> Indices:
    near = np.floor(boxes[:, :2]).clip(0, np.subtract(size, 1))
    return np.hstack([near, np.ceil(boxes[:, 2:]).clip(near + 1, size)]).astype(np.intp)


def _region(boxes: Indices) -> list[int]:
    return [int(side) for side in joined_boxes(boxes.astype(np.float64), [0])[0]]


def _images_apart(objects: Objects, boxes: Indices) -> list[int]:
    """The large images that no glyph touches, which need not be drawn again."""
    images = objects.of_kind(raw.FPDF_PAGEOBJ_IMAGE)
    bounds = objects.bounds(images)
    largest = (bounds[:, 2:] - bounds[:, :2]).prod(axis=1).argsort()[-_MOST_IMAGES:]
    return [
        images[place]
        for place in largest
        if not ((boxes[:, :2] < bounds[place, 2:] + 1) & (boxes[:, 2:] > bounds[place, :2] - 1)).all(axis=1).any()
    ]


def _compare(shown: Pixels, ground: Pixels, boxes: Indices, unbroken: Indices) -> Indices:
    """`unbroken` is the axis along which a glyph is known to have ink in its middle, or -1."""
    left, top, right, bottom = boxes.T[:, :, None]
    across, down = np.where((unbroken == 1)[:, None], _SAMPLES[::-1, None], _SAMPLES[:, None])
    places = (top + (bottom - top) * down).astype(np.intp) * shown.shape[1]
    places += (left + (right - left) * across).astype(np.intp)
    one, other = (pixels.reshape(-1, 3).take(places, axis=0) for pixels in (shown, ground))
    sight = np.where(_differ(one, other).any(axis=1), _SEEN, _UNSEEN)
    for place in np.flatnonzero(sight == _UNSEEN).tolist():
        sight[place] = _look_closely(shown, ground, boxes[place].tolist(), unbroken[place])
    return sight


def _look_closely(shown: Pixels, ground: Pixels, box: list[int], unbroken: int) -> int:
    left, top, right, bottom = box
    step = 1 + max(right - left, bottom - top) // _MOST_SAMPLES
    window = np.s_[top:bottom:step, left:right:step]
    touched = (shown[window] != ground[window]).any(axis=2)
    if not touched.any():
        return _ABSENT
    rows, columns = np.nonzero(changed := _differ(shown[window], ground[window]))
    if not len(rows):
        return _UNSEEN
    # A bar that is thinner than the line leaves the tops and the feet of its letters.
    if unbroken >= 0 and not touched.take(touched.shape[unbroken] // 2, axis=unbroken).any():
        return _UNSEEN
    extents = (rows[-1] - rows[0] + 1) / changed.shape[0], (columns.max() - columns.min() + 1) / changed.shape[1]
    return _SEEN if min(extents) >= _LEAST_EXTENT else _GLIMPSED


def _differ(one: Pixels, other: Pixels) -> Mask:
    """For each pixel."""
    lighter = np.maximum(one, other)
    differs = (lighter - np.minimum(one, other) >= _LEAST_CONTRAST) & (lighter >= _BLACK)
    found: Mask = differs[..., 0] | differs[..., 1] | differs[..., 2]
    return found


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
