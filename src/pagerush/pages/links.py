"""A page's links, and the glyphs that they cover. The caller holds pdfium's lock."""

import ctypes
from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple
from urllib.parse import unquote

import numpy as np

from pagerush.pages.annotations import marked_boxes
from pagerush.pages.bulk import Indices, address, function, narrow_text, wide_text
from pagerush.pages.canvas import Canvas
from pagerush.pages.glyphs import Glyphs, turned_boxes
from pagerush.pages.layer import Link, Rect
from pagerush.pages.pdfium import NOT_SHOWN, Document, Handle, raw
from pagerush.targets import Destination, web_target

_MOST_AREAS = 2000  # of a page; an index has a few hundred
_FARTHEST = 14_400  # points: the side of the largest page
_LONGEST_NAME = 300
_MIDDLE = 0.3  # ems above the baseline: a link's box may stop short of the ink of a comma or a quote
_TWO_LINES = 0.9  # ems between baselines, which is more than a script is raised


class Area(NamedTuple):
    """What can be clicked. A link has one for each of its lines."""

    box: Rect
    target: str


def read_areas(document: Document, canvas: Canvas) -> list[Area]:
    areas: list[Area] = []
    for index in range(raw.FPDFPage_GetAnnotCount(canvas.page)):
        if len(areas) < _MOST_AREAS and (annotation := raw.FPDFPage_GetAnnot(canvas.page, index)):
            try:
                shown = not raw.FPDFAnnot_GetFlags(annotation) & NOT_SHOWN
                if shown and (target := _target(document.handle, annotation)):
                    areas += [Area(box, target) for box in marked_boxes(canvas, annotation)]
            finally:
                raw.FPDFPage_CloseAnnot(annotation)
    return areas[:_MOST_AREAS]


def _target(document: Handle, annotation: Handle) -> str | None:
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
    left, top = _corner(destination)
    if not (0 <= top <= _FARTHEST and size.height <= _FARTHEST):
        return str(Destination(index + 1))
    return str(Destination(index + 1, round(left) if 0 < left <= _FARTHEST else 0, round(max(0, size.height - top))))


def _corner(destination: int) -> tuple[float, float]:
    """The left and top of what it shows, in the page's coordinates, and -1 for what it does not say."""
    given, place = [ctypes.c_int() for _ in range(3)], [ctypes.c_float() for _ in range(3)]  # x, y and zoom
    function("FPDFDest_GetLocationInPage")(destination, *map(ctypes.byref, given), *map(ctypes.byref, place))
    count, numbers = ctypes.c_ulong(), (ctypes.c_float * 4)()
    view = function("FPDFDest_GetView")(destination, ctypes.byref(count), numbers)
    if view in (raw.PDFDEST_VIEW_FITH, raw.PDFDEST_VIEW_FITBH, raw.PDFDEST_VIEW_FITR) and count.value:
        return numbers[0] if count.value > 1 else -1, numbers[count.value - 1]
    return place[0].value if given[0] else -1, place[1].value if given[1] else -1


def covering(glyphs: Glyphs, areas: Sequence[Area]) -> Indices:
    """For each glyph, the index of the smallest area that covers it, or -1."""
    found = np.full(len(glyphs), -1)
    level = glyphs.level - _MIDDLE * glyphs.size
    cells = turned_boxes(np.stack([glyphs.start, level, glyphs.end, level], axis=1), glyphs.angle)
    xs, ys = ((cells[:, :2] + cells[:, 2:]) / 2).T
    colours, counts = np.unique(glyphs.colour, return_counts=True)
    coloured = glyphs.colour != colours[counts.argmax()]
    for index in sorted(range(len(areas)), key=lambda index: -_size(areas[index].box)):
        left, top, right, bottom = areas[index].box
        inside = (left <= xs) & (xs <= right) & (top <= ys) & (ys <= bottom)
        # Some programs put one box around all the lines that a link touches. Then only its colour tells its words.
        if (inside & coloured).any() and np.ptp(glyphs.level[inside]) > _TWO_LINES * glyphs.size[inside].max():
            inside &= coloured
        found[inside] = index
    return found


def _size(box: Rect) -> float:
    return (box[2] - box[0]) * (box[3] - box[1])


def links_within(texts: Sequence[str], covered: Sequence[int], areas: Sequence[Area]) -> Iterator[Link]:
    """Those of one word, from its glyphs' texts and what `covering` says of them."""
    end = 0
    for index, group in groupby(zip(covered, texts, strict=True), lambda glyph: glyph[0]):
        start, end = end, end + sum(len(text) for _, text in group)
        if index >= 0:
            yield Link(start, end, areas[index].target)
