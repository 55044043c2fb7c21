"""Figures whose labels are only in their pixels, so that no format but the picture itself has them."""

from collections.abc import Iterator, Sequence
from itertools import accumulate

from pagerush.document import Review
from pagerush.document.blocks import Block
from pagerush.document.geometry import area
from pagerush.ink.labels import labels_in
from pagerush.layout.unread import dpi_of, is_in_margin, on_page, words_near
from pagerush.pages import DEFAULT_DPI, Page

_FEWEST_LETTERS = 10  # in a figure. A scale bar or the letters of its panels have fewer.
_LARGEST_LOGO = 0.03  # of the page's area


def unread_figures(page: Page, blocks: Sequence[Block]) -> Iterator[Review]:
    """`page` is upright, as the blocks are."""
    for box in on_page(page, (block.box for block in blocks if block.label == "picture" and block.box)):
        if is_in_margin(page, box) and area(box) < _LARGEST_LOGO * page.image.width * page.image.height:
            continue
        said = " ".join(block.text for block in blocks)
        read = [block.box for block in blocks if block.box and block.label != "picture" and block.text.strip()]
        read += on_page(page, (word.box for word in words_near(page, box) if word.text.strip() in said))
        labels = labels_in(page.image, box, read, max(round(dpi_of(page) / DEFAULT_DPI), 1))
        if any(letters >= _FEWEST_LETTERS for letters in accumulate(labels)):
            yield Review("figure_text", box)
