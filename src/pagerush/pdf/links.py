"""A page's links, and the glyphs that they cover. The caller holds pdfium's lock."""

import ctypes
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from pagerush.document.arrays import Floats, Indices, Mask, runs
from pagerush.document.geometry import Rect, area
from pagerush.document.layer import MAX_LINKS, Link
from pagerush.document.targets import Destination, web_target
from pagerush.pdf.annotations import marked_boxes
from pagerush.pdf.bulk import address, function, narrow_text, wide_text
from pagerush.pdf.canvas import Canvas, inside
from pagerush.pdf.glyphs import Glyphs, turned
from pagerush.pdf.pdfium import NOT_SHOWN, Document, Handle, annotations_of, raw
from pagerush.pdf.survey import Sheet

_FARTHEST = 14_400  # units: the side of the largest page
_LONGEST_NAME = 300
_MIDDLE = 0.3  # ems above the baseline: a link's box may stop short of the ink of a comma or a quote
_TWO_LINES = 0.9  # ems between baselines, which is more than a script is raised
_BLACK = 64  # of 255, in every channel
_DARK_TYPE = 128  # of 255, as the mean of the channels
_BAR_HEIGHTS, _SHORTEST_BAR = (0.1, 0.3, 0.5), 1.1  # ems above the baseline; ems, which is more than a square bullet


class Area(NamedTuple):
    """What can be clicked. A link has one for each of its lines."""

    box: Rect
    target: str


def read_areas(document: Document, canvas: Canvas) -> list[Area]:
    """It stops once it has more than `MAX_LINKS`."""
    areas: list[Area] = []
    for _, annotation in annotations_of(canvas.page):
        shown = not raw.FPDFAnnot_GetFlags(annotation) & NOT_SHOWN
        if len(areas) <= MAX_LINKS and shown and (target := _target(document, annotation)):
            areas += [Area(box, target) for box in marked_boxes(canvas, annotation)]
    return areas


def _target(owner: Document, annotation: Handle) -> str | None:
    document = owner.handle
    if not (link := function("FPDFAnnot_GetLink")(annotation)):
        return None
    action = function("FPDFLink_GetAction")(link)
    kind = function("FPDFAction_GetType")(action) if action else raw.PDFACTION_GOTO
    if kind == raw.PDFACTION_URI:
        return web_target(narrow_text("FPDFAction_GetURIPath", address(document), action))
    if kind != raw.PDFACTION_GOTO or not (destination := function("FPDFLink_GetDest")(document, link)):
        return None
    index, size = function("FPDFDest_GetDestPageIndex")(document, destination), raw.FS_SIZEF()
    if index < 0 or not raw.FPDF_GetPageSizeByIndexF(document, index, size):
        return None
    # Chromium leaves the page's margins out of its places, but names each after the element that it leads to.
    name = wide_text("FPDFAnnot_GetStringValue", annotation, b"Dest")[:_LONGEST_NAME]
    if name and wide_text("FPDF_GetMetaText", document, b"Producer").startswith("Skia/PDF"):
        return str(Destination(index + 1, name=unquote(name)))
    sheet = owner.sheet(index)
    left, top = _from_top_left(*_corner(destination), sheet, sheet.box or Rect(0, 0, size.width, size.height))
    if top is None or abs(top) > _FARTHEST:
        return str(Destination(index + 1))
    left = left if left and 0 < left <= _FARTHEST else 0
    return str(Destination(index + 1, round(left * sheet.unit), round(max(0, top) * sheet.unit)))


def _from_top_left(x: float | None, y: float | None, sheet: Sheet, box: Rect) -> tuple[float | None, float | None]:
    """From the page's coordinates to distances across and down it, as it is cropped and turned."""
    left, right = (None, None) if x is None else (x - box.left, box.right - x)
    bottom, top = (None, None) if y is None else (y - box.top, box.bottom - y)
    return {0: (left, top), 90: (bottom, left), 180: (right, bottom), 270: (top, right)}[sheet.rotation]


def _corner(destination: int) -> tuple[float | None, float | None]:
    """The left and top of what it shows, in the page's coordinates, as far as it says."""
    count, numbers = ctypes.c_ulong(), (ctypes.c_float * 4)()
    view = function("FPDFDest_GetView")(destination, ctypes.byref(count), numbers)
    if view in (raw.PDFDEST_VIEW_FITH, raw.PDFDEST_VIEW_FITBH, raw.PDFDEST_VIEW_FITR) and count.value:
        return numbers[0] if count.value > 1 else None, numbers[count.value - 1]
    return location_of(destination)


def location_of(destination: int) -> tuple[float | None, float | None]:
    """The x and y of a destination that is a point."""
    given, place = [ctypes.c_int() for _ in range(3)], [ctypes.c_float() for _ in range(3)]  # x, y and zoom
    function("FPDFDest_GetLocationInPage")(destination, *map(ctypes.byref, given), *map(ctypes.byref, place))
    return place[0].value if given[0] else None, place[1].value if given[1] else None


def covering(glyphs: Glyphs, areas: Sequence[Area]) -> Indices:
    """For each glyph, the index of the smallest area that covers it, or -1."""
    found = np.full(len(glyphs), -1)
    middles = _middles(glyphs)
    colours, counts = np.unique(glyphs.colour, return_counts=True)
    coloured = glyphs.colour != colours[counts.argmax()]
    for index in sorted(range(len(areas)), key=lambda index: -area(areas[index].box)):
        covered = inside(middles, areas[index].box)
        # Some programs put one box around all the lines that a link touches. Then only its colour tells its words.
        if (covered & coloured).any() and np.ptp(glyphs.level[covered]) > _TWO_LINES * glyphs.size[covered].max():
            covered &= coloured
        found[covered] = index
    return found


def harmless(areas: Sequence[Area], canvas: Canvas, glyphs: Glyphs, hidden: Mask) -> list[Area]:
    """Without the links that lie on hidden or blacked-out words, which their targets often spell out."""
    if not areas:
        return []
    middles, telling = _middles(glyphs), set()
    for box, target in areas:
        covered = inside(middles, box)
        shown, secret = ("".join(filter(str.isalnum, glyphs.text[covered & own])) for own in (~hidden, hidden))
        # A second, invisible copy of the words that show is no secret.
        if secret not in shown or _has_bar(canvas, box, glyphs, np.flatnonzero(covered & ~hidden)):
            telling.add(target)
    return [area for area in areas if area.target not in telling]


def _has_bar(canvas: Canvas, box: Rect, glyphs: Glyphs, shown: Indices) -> bool:
    """Whether a black bar lies on one of its lines. A true redaction removes the words, and may leave their link."""
    left, top, right, bottom = (max(0, round(side)) for side in box)
    red, green, blue, _ = canvas.pixels[top:bottom, left:right].T
    black = (np.maximum(np.maximum(red, green), blue) < _BLACK).T
    if not (black.any() and len(shown)):
        return bool(2 * black.sum() > black.size)
    # Light letters lie on a dark button, which is no bar.
    shown = shown[(glyphs.colour[shown, None] >> (16, 8, 0) & 255).mean(axis=1) < _DARK_TYPE]
    for glyph in shown[np.unique(glyphs.level[shown].round(), return_index=True)[1]].tolist():
        angle, size = glyphs.angle[glyph : glyph + 1], glyphs.size[glyph]
        start, _, end, _ = turned(np.array([(left, top, right, bottom)], np.float64), -angle)[0]
        along, down = np.meshgrid(np.arange(start, min(end, start + sum(black.shape))), _BAR_HEIGHTS)
        points = turned(np.stack([along, glyphs.level[glyph] - down * size], 2).reshape(-1, 2), angle)
        xs, ys = (points - (left, top)).astype(np.intp).T
        solid = black.take(ys * black.shape[1] + xs, mode="clip").reshape(along.shape).all(0)
        if np.diff(runs(solid)).max(initial=0) >= _SHORTEST_BAR * size:
            return True
    return False


def _middles(glyphs: Glyphs) -> Floats:
    return turned(np.stack([(glyphs.start + glyphs.end) / 2, glyphs.level - _MIDDLE * glyphs.size], 1), glyphs.angle)


def links_within(texts: Sequence[str], covered: Sequence[int], areas: Sequence[Area]) -> Iterator[Link]:
    """Those of one word, from its glyphs' texts and what `covering` says of them."""
    end = 0
    for index, group in groupby(zip(covered, texts, strict=True), lambda glyph: glyph[0]):
        start, end = end, end + sum(len(text) for _, text in group)
        if index >= 0:
            yield Link(start, end, areas[index].target)
