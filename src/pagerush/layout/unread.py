"""Ink that looks like text and that no word of the text layer covers."""

import math
from collections.abc import Iterable, Iterator
from heapq import nlargest

from pagerush.document.blocks import Block, Reason
from pagerush.document.geometry import Box, Rect, area, common, grown, shared_area, union, whole_pixels
from pagerush.document.layer import Word
from pagerush.ink.components import clusters
from pagerush.ink.writing import TALLEST_BAND, Writing, writing_in
from pagerush.layout.maths.pictured import is_pictured_formula
from pagerush.pages.source import DEFAULT_DPI, Page

_LEAST_LENGTH = 14  # about 28 letters. A signature or a button has fewer.
_LONGEST_LABEL = 50  # of a logo at the head or foot of a page, or of the labels in a drawing
_HEAD, _FOOT = 0.2, 0.88  # of the page's height
# Beside other ink, as in a blurred or shaded table. A chart's labels come to a half at most.
_LEAST_LENGTH_BESIDE, _LEAST_SHARE = 30, 0.7
_MOST_PLACES = 24  # the largest that are looked at, which bounds the time
# In points.
_LETTERS_ACROSS, _LETTERS_DOWN = 14, 9  # the gaps between outlined words, and between their lines
_SMALL_PRINT = 6
_MARGIN = 3  # around outlined text


def find_unread(page: Page) -> list[Block]:
    """Pictures of text or of a formula, and text drawn as curves. They stay pictures unless the model reads them."""
    if all(word.visibility == "hidden" for word in page.words):
        return []  # `mark` sends the whole page to the model
    found: list[Block] = []
    for reason, place in _places(page):
        if reason == "picture_of_text" and is_pictured_formula(page, place):
            found.append(Block("picture", place, source="text_layer", reason="formula"))
            continue
        writing = unread_writing(page, place, *(block.box for block in found if block.box))
        is_text = writing.is_alone or (reason == "picture_of_text" and writing.share >= _LEAST_SHARE)
        if not is_text or writing.length < (_LEAST_LENGTH if writing.is_alone else _LEAST_LENGTH_BESIDE):
            continue
        is_label = is_in_margin(page, place) or (reason == "outlined_text" and _in_drawing(page, place))
        if writing.length >= _LONGEST_LABEL or not is_label:
            found.append(Block("picture", place, source="text_layer", reason=reason))
    return found


def _in_drawing(page: Page, place: Box) -> bool:
    """Whether it touches a curve that is no letter: one that is too tall, or only stroked."""
    tallest = TALLEST_BAND * dpi_of(page) / 72
    drawn = (s.box for s in page.graphics.shapes if not s.rectangular and (not s.filled or s.box.height > tallest))
    return any(shared_area(box, place) for box in drawn)


def _places(page: Page) -> Iterator[tuple[Reason, Box]]:
    """Images, groups of curves as small as letters, and larger curves, which may be whole paragraphs."""
    point = dpi_of(page) / 72
    curves = list(on_page(page, (s.box for s in page.graphics.shapes if s.filled and not s.rectangular)))
    letters = [box for box in curves if box.height <= TALLEST_BAND * point]
    larger = [box for box in curves if box.height > TALLEST_BAND * point]
    kinds: list[tuple[Reason, Iterable[Box]]] = [("picture_of_text", pictures(page))]
    for rects in _joined(page, letters, _LETTERS_ACROSS * point, _LETTERS_DOWN * point), larger:
        kinds.append(("outlined_text", on_page(page, (grown(rect, _MARGIN * point) for rect in rects))))
    for reason, boxes in kinds:
        room = page.image.width * page.image.height  # so that overlapping shapes cannot make this slow
        for box in nlargest(_MOST_PLACES, boxes, key=area):
            if _LEAST_LENGTH * (_SMALL_PRINT * point) ** 2 <= area(box) <= room:
                room -= area(box)
                yield reason, box


def pictures(page: Page) -> list[Box]:
    """The page's images, with those that touch as one, since some programs cut a picture into strips."""
    return _joined(page, list(on_page(page, page.graphics.images)), 0, 0)


def _joined(page: Page, boxes: list[Box], across: float, down: float) -> list[Box]:
    """One box around each group that has no wider gaps than these."""
    reaches = [Rect(left, top, right + across, bottom + down) for left, top, right, bottom in boxes]
    return [whole_pixels(union(boxes[n] for n in group)) for group in clusters(reaches, page.image.size)]


def unread_writing(page: Page, place: Box, *known: Box) -> Writing:
    """The lines of text in a box that neither a word nor one of the `known` boxes covers."""
    words = on_page(page, (grown(word.box, 1) for word in words_near(page, place)))
    return writing_in(page.image, place, [*words, *known], dpi_of(page))


def words_near(page: Page, place: Box) -> list[Word]:
    """Those that are not hidden, and lie level with some of the box."""
    top, bottom = place.top - 1, place.bottom + 1
    return [w for w in page.words if w.box.bottom > top and w.box.top < bottom and w.visibility != "hidden"]


def is_in_margin(page: Page, box: Box) -> bool:
    """Whether it lies at the head or the foot of the page, as a logo does."""
    return box.bottom < _HEAD * page.image.height or box.top > _FOOT * page.image.height


def on_page(page: Page, rects: Iterable[Rect]) -> Iterator[Box]:
    """The part of each that is on the page, if any."""
    whole = Rect(0, 0, *page.image.size)
    return filter(area, (common(whole_pixels(rect), whole) for rect in rects if math.isfinite(sum(rect))))


def dpi_of(page: Page) -> float:
    return page.dpi or DEFAULT_DPI
