"""The number that is printed on a page."""

import re
from collections.abc import Iterator, Sequence
from statistics import median_high

from pagerush.document import page_numbers
from pagerush.document.blocks import FURNITURE, Block
from pagerush.layout.text.lines import lines_of
from pagerush.layout.text.typography import DISPLAY, MARGIN, WIDE_GAP
from pagerush.pages.source import Page

_LONGEST_LABEL = 16  # characters; scanners also put the names of image files there

_COUNTED = re.compile(r"(?:chapter|part|section|vol(?:ume)?|no|issue|version|release|rev|table|figure)\.? \S+$", re.I)
_FILE_NAME = re.compile(r"\.[a-z]{3,4}$|[<>_\ufffd\x00-\x1f]", re.IGNORECASE)


def page_label(blocks: Sequence[Block], page: Page) -> str | None:
    """The file's own label, unless the margins show another number. The page is upright."""
    margins = [" ".join(block.text.split()) for block in blocks if block.label in FURNITURE]
    sure = _numbers(margins) or _numbers(list(_outermost(page)))
    likely = [
        number.printed
        for text in margins
        for number in page_numbers.at_ends(text)
        if not (number.start and _COUNTED.search(text))
    ]
    label = page.label.strip()
    if not label or len(label) > _LONGEST_LABEL or _FILE_NAME.search(label):
        return next(iter(sure + likely), None)
    # A label can have a prefix that is not printed, and a year can be a page's number in a thick book.
    printed = {word.casefold() for text in margins + sure for word in text.split()}
    return label if not sure or {label.casefold(), label.rpartition("-")[2]} & printed else sure[0]


def _numbers(texts: Sequence[str]) -> list[str]:
    """The numbers that can only be a page's. A lone one in the footer is likelier than one in the header."""
    found = [*map(page_numbers.named, texts), *map(page_numbers.alone, texts[::-1])]
    return [number.printed for number in found if number]


def _outermost(page: Page) -> Iterator[str]:
    """The first and the last line, if they stand in the margin and hold only a number. Models often pass over them."""
    height = page.image.height
    top, bottom = MARGIN * height, (1 - MARGIN) * height
    words = [w for w in page.words if not top < w.baseline < bottom and w.visibility != "hidden" and w.text.strip()]
    upper, lower = (lines_of([word for word in words if (word.baseline <= top) == side]) for side in (True, False))
    for line, *inner in filter(None, (upper[:2], lower[:-3:-1])):
        is_apart = not inner or abs(inner[0].baseline - line.baseline) >= WIDE_GAP * line.size
        is_number = is_apart and page_numbers.is_page_number(line.text)
        if is_number and line.size < DISPLAY * median_high(word.size for word in page.words):  # no chapter's number
            yield line.text
