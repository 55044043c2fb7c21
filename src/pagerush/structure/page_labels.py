"""The number that is printed on a page."""

import re
from collections.abc import Iterator, Sequence

from pagerush.document import page_numbers
from pagerush.document.blocks import FURNITURE, Block
from pagerush.document.layer import Word
from pagerush.pages.source import Page

_MARGIN = 0.15  # of the page's height
_APART = 1.5  # ems between a page number and the rest of its line, or the text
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
    """Those that can only be a page's. A lone number in the footer is likelier than one in the header."""
    found = [*map(page_numbers.named, texts), *map(page_numbers.alone, texts[::-1])]
    return [number.printed for number in found if number]


def _outermost(page: Page) -> Iterator[str]:
    """The first and the last line, if they stand in the margin and hold only a number. Models often pass over them."""
    words = [word for word in page.words if word.visibility != "hidden" and word.text.strip()]
    if not words:
        return
    usual = sorted(word.size for word in words)[len(words) // 2]
    for edge, outermost in ((0, min(words, key=_middle)), (page.image.height, max(words, key=_middle))):
        level = _middle(outermost)
        if abs(level - edge) < _MARGIN * page.image.height and outermost.size < _APART * usual:
            near = [word for word in words if abs(_middle(word) - level) < _APART * outermost.size]
            text = " ".join(word.text.strip() for word in sorted(near, key=lambda word: word.box.left))
            if page_numbers.is_page_number(text):
                yield text


def _middle(word: Word) -> float:
    return (word.box.top + word.box.bottom) / 2
