"""Figures whose labels are only in their pixels, so that no format but the picture itself has them.

A label is a low, isolated group of upright strokes with plain ground above and below it, which a photo's textures lack.
This looks at every figure of every page, so it takes a few milliseconds where `pages.lettering` would take a hundred.
"""

from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from pagerush.document import Review
from pagerush.document.blocks import Block
from pagerush.document.geometry import Box, Rect, area, common, whole_pixels
from pagerush.ink.components import components
from pagerush.ink.filters import dilated, opened
from pagerush.pages import DEFAULT_DPI, Page

_EDGE = 24  # grey levels between pixels two apart, which small grey print reaches
_PLAIN = 8  # grey levels by which the ground may vary, as JPEG makes it
_LEAST_PLAIN = 0.8  # of the ground along a label. Ticks and leaders cross the rest.
# In pixels at 144 dpi.
_WORD_GAP, _LONGEST_STROKE = 6, 60
_LOWEST, _TALLEST = 6, 100  # of a label, which may slant
_FEWEST_STROKES = 1.2  # that a row of pixels crosses. A tick or a bar has one, and most digits more.
_FEWEST_LETTERS = 10  # in a figure. A scale bar or the letters of its panels have fewer.
_STROKES_IN_A_LETTER = 1.5
_LARGEST_LOGO, _HEAD, _FOOT = 0.03, 0.2, 0.85  # of the page's area and height


def unread_figures(page: Page, blocks: Sequence[Block]) -> Iterator[Review]:
    """`page` is upright, as the blocks are."""
    whole = Rect(0, 0, *page.image.size)
    if not (figures := [common(b.box, whole) for b in blocks if b.label == "picture" and b.box]):
        return
    said = " ".join(block.text for block in blocks)
    read = [block.box for block in blocks if block.box and block.label != "picture" and block.text.strip()]
    read += [whole_pixels(w.box) for w in page.words if w.visibility != "hidden" and w.text.strip() in said]
    for box in figures:
        if area(box) and not _is_logo(box, whole) and _letters_in(page, box, read) >= _FEWEST_LETTERS:
            yield Review("figure_text", box)


def _is_logo(box: Box, whole: Box) -> bool:
    return area(box) < _LARGEST_LOGO * area(whole) and (
        box.bottom < _HEAD * whole.bottom or box.top > _FOOT * whole.bottom
    )


def _letters_in(page: Page, box: Box, read: Iterable[Box]) -> float:
    """About how many there are in a figure, outside the boxes that have been read."""
    step = max(round((page.dpi or DEFAULT_DPI) / DEFAULT_DPI), 1)
    grey = np.asarray(page.image.crop(box).convert("L").reduce(step), np.int16)
    edges = np.zeros(grey.shape, np.bool_)
    edges[:, 1:-1] = grey[:, :-2] - grey[:, 2:] > _EDGE
    for other in read:
        left, top, right, bottom = ((side - box[n % 2]) // step for n, side in enumerate(common(box, other)))
        if left < right and top < bottom:
            edges[max(top - 1, 0) : bottom + 1, max(left - 1, 0) : right + 1] = False
    edges &= ~opened(edges, _LONGEST_STROKE // 2, 0)
    boxes = components(dilated(edges, 0, _WORD_GAP)).boxes
    heights = boxes[:, 3] - boxes[:, 1]
    labels = boxes[(heights >= _LOWEST) & (heights <= _TALLEST) & (boxes[:, 2] - boxes[:, 0] > heights / 2)]
    return sum(_letters(grey, edges, *label) for label in labels.tolist())


def _letters(grey: NDArray[np.int16], edges: NDArray[np.bool_], left: int, top: int, right: int, bottom: int) -> float:
    ground = grey[[max(top - 2, 0), min(bottom + 1, len(grey) - 1)], left:right]
    if np.mean(np.abs(ground - np.median(ground)) <= _PLAIN) < _LEAST_PLAIN:
        return 0
    own = edges[top:bottom, left:right]
    strokes = np.count_nonzero(own[:, 1:] & ~own[:, :-1]) / len(own)
    return strokes / _STROKES_IN_A_LETTER if strokes >= _FEWEST_STROKES else 0
