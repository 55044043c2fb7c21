"""The number that is printed on a page."""

import re
from collections.abc import Iterator, Sequence

from pagerush.blocks import Block
from pagerush.pages.layer import Word
from pagerush.pages.source import Page

_MARGIN = 0.15  # of the page's height
_APART = 1.5  # ems between a page number and the rest of its line, or the text
_LONGEST_LABEL = 16  # characters; scanners also put the names of image files there

_NUMBER = r"(?P<number>(?:[A-Z]-|[0-9]{1,2}-|S)?[0-9]{1,4}|(?i:(?=[ivxl])(?:xl|l?x{0,3})(?:ix|iv|v?i{0,3})))"
_PAGE = r"(?:\bpage|\bseite|\bpágina|\bpagina|\bsayfa|\bстр\.?|第(?=.{1,6}[页頁]))"
_OF_ALL = r"(?: ?(?:/|of|von|de|sur) ?[0-9]{1,4})?"
_ALONE = re.compile(rf"(?:[-–—|\[(] ?)?(?:(?:{_PAGE}|p\.) ?)?{_NUMBER}{_OF_ALL}(?: ?[-–—|\])页頁])?", re.IGNORECASE)
_NAMED = re.compile(rf"{_PAGE} ?{_NUMBER}(?![0-9a-z])", re.IGNORECASE)
_AT_ENDS = (re.compile(rf"^{_NUMBER} (?![a-z])"), re.compile(rf"(?<![,/-]) {_NUMBER}{_OF_ALL}$"))
_COUNTED = re.compile(r"(?:chapter|part|section|vol(?:ume)?|no|issue|version|release|rev|table|figure)\.? \S+$", re.I)
_YEAR = re.compile(r"(?:19|20)[0-9][0-9]")
_FILE_NAME = re.compile(r"\.[a-z]{3,4}$|[<>_\ufffd\x00-\x1f]", re.IGNORECASE)


def page_label(blocks: Sequence[Block], page: Page) -> str | None:
    """The file's own label, unless the margins show another number. The page is upright."""
    margins = [" ".join(block.text.split()) for block in blocks if block.label in ("page_header", "page_footer")]
    sure = _numbers(margins) or _numbers(list(_outermost(page)))
    likely = [
        match["number"]
        for text in margins
        for pattern in _AT_ENDS
        if (match := pattern.search(text)) and not (match.start() and _COUNTED.search(text))
    ]
    likely = [number for number in likely if not _YEAR.fullmatch(number) and number not in "IVXL"]
    label = page.label.strip()
    if not label or len(label) > _LONGEST_LABEL or _FILE_NAME.search(label):
        return next(iter(sure + likely), None)
    # A label can have a prefix that is not printed, and a year can be a page's number in a thick book.
    printed = {word.casefold() for text in margins + sure for word in text.split()}
    return label if not sure or {label.casefold(), label.rpartition("-")[2]} & printed else sure[0]


def _numbers(texts: Sequence[str]) -> list[str]:
    """Those that can only be a page's. A lone number in the footer is likelier than one in the header."""
    named = [match["number"] for text in texts if (match := _NAMED.search(text))]
    alone = [match["number"] for text in texts[::-1] if (match := _ALONE.fullmatch(text)) and not _YEAR.fullmatch(text)]
    return named + alone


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
            text = " ".join(word.text.strip() for word in sorted(near, key=lambda word: word.box[0]))
            if _ALONE.fullmatch(text):
                yield text


def _middle(word: Word) -> float:
    return (word.box[1] + word.box[3]) / 2
