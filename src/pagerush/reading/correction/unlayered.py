"""Ink that the text layer does not account for, which the model alone can have read."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import numpy as np

from pagerush.document.arrays import Mask
from pagerush.document.geometry import Box, Rect, grown
from pagerush.document.layer import Word
from pagerush.ink.writing import Writing, writing_in
from pagerush.layout.unread import dpi_of, on_page
from pagerush.pages import Page

_EDGE = 24  # grey levels over two pixels, which even pale or blurred type has
# In points.
_HALO = 1.5  # of smoothing, italics and accents around a box
_EDGES_A_LETTER = 8  # the height of all the upright edges in a letter of the smallest print
_ROUGH_BOX = 2  # by which a model's box may miss its text


class Unlayered:
    """It errs towards finding ink, since text is removed where it finds none."""

    def __init__(self, page: Page, sound: Sequence[Word]) -> None:
        self._page, self._sound, self._point = page, sound, dpi_of(page) / 72

    def room(self, box: Box | None) -> int:
        """The most letters that such ink could be, within a box or on the whole page."""
        edges = self._edges
        if box:
            left, top, right, bottom = (max(round(side), 0) for side in grown(box, _ROUGH_BOX * self._point))
            edges = edges[top:bottom, left:right]
        return int(np.count_nonzero(edges) / (2 * _EDGES_A_LETTER * self._point))  # each edge is counted twice

    def lines(self, box: Box | None) -> Writing:
        """Measures the lines of print in the ink that the layer lacks, within a box or on the whole page."""
        whole = Rect(0, 0, *self._page.image.size)
        words = on_page(self._page, (grown(word.box, 1) for word in self._sound))
        place = next(on_page(self._page, [grown(box or whole, _ROUGH_BOX * self._point)]), None)
        return writing_in(self._page.image, place, words, dpi_of(self._page)) if place else Writing(0, 0, whole)

    @cached_property
    def _edges(self) -> Mask:
        grey = np.asarray(self._page.image.convert("L"), np.int16)
        edges = np.zeros(grey.shape, np.bool_)
        edges[:, 1:-1] = np.abs(grey[:, 2:] - grey[:, :-2]) > _EDGE
        graphics = self._page.graphics
        # The box of a slanting word, such as a watermark, covers much that is not the word.
        words = (word.box for word in self._sound if min(word.angle % 90, -word.angle % 90) < 1)
        frames = _sides(shape.box for shape in graphics.shapes if shape.rectangular)
        known = (*words, *graphics.rules, *frames, *(field.box for field in graphics.fields))
        for left, top, right, bottom in on_page(self._page, (grown(rect, _HALO * self._point) for rect in known)):
            edges[top:bottom, left:right] = False
        return edges


def _sides(rects: Iterable[Rect]) -> Iterator[Rect]:
    for left, top, right, bottom in rects:
        yield from (Rect(left, top, left, bottom), Rect(right, top, right, bottom))
