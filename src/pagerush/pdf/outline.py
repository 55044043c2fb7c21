"""What a PDF says of its own structure: its outline, its title and its pages' labels. The caller holds the lock."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from pagerush.document.layer import Bookmark
from pagerush.pdf.bulk import address, function, wide_text
from pagerush.pdf.canvas import Canvas, moved
from pagerush.pdf.links import location_of
from pagerush.pdf.pdfium import Document, raw

_MOST_ENTRIES = 20_000  # a reference manual of 2,400 pages has 1,500
_MOST_ON_A_PAGE = 200
_LONGEST_TITLE = 300  # characters; word processors also list paragraphs that were given a heading's style
_CARRIED = 2  # LaTeX sets an anchor before it finds that the heading, and its first subheading, need a new page
_TITLE_PAGES = 3  # a cover and its back can come first


class _Entry(NamedTuple):
    title: str
    depth: int
    page: int  # from 1, or 0 if it leads to none
    top: float | None  # in the page's coordinates


class Outline:
    """Read once, and kept without any handle."""

    def __init__(self, document: Document) -> None:
        self.title = wide_text("FPDF_GetMetaText", address(document.handle), b"Title")[:_LONGEST_TITLE]
        entries = list(_entries(address(document.handle)))
        # Browsers and word processors put everything under an entry for the title.
        has_root = len(entries) > 1 and entries[0].page <= _TITLE_PAGES and all(e.depth > 1 for e in entries[1:])
        self._pages: defaultdict[int, list[_Entry]] = defaultdict(list)
        page = 0
        for entry in reversed(entries):
            page = entry.page or page  # one that only groups others begins where they do
            if 0 < len(entry.title) <= _LONGEST_TITLE:
                self._pages[page].append(entry._replace(depth=entry.depth - has_root))

    def bookmarks(self, number: int, canvas: Canvas) -> list[Bookmark]:
        """In the outline's order, beginning with the last ones of the page before."""
        carried = self._pages.get(number - 1, [])[:_CARRIED] if number > 1 else []
        own = self._pages.get(number, [])[-_MOST_ON_A_PAGE:]
        return [Bookmark(entry.title, entry.depth, carried=True) for entry in reversed(carried)] + [
            Bookmark(entry.title, entry.depth, _pixel_row(entry.top, canvas)) for entry in reversed(own)
        ]


def page_label(document: Document, number: int) -> str:
    return wide_text("FPDF_GetPageLabel", address(document.handle), number - 1)[:_LONGEST_TITLE]


def _entries(document: int) -> Iterator[_Entry]:
    """Depth first. A damaged outline can hold itself, so no entry is visited twice."""
    seen: set[int] = set()
    waiting = [(function("FPDFBookmark_GetFirstChild")(document, None), 1)]
    while waiting and len(seen) < _MOST_ENTRIES:
        bookmark, depth = waiting.pop()
        if bookmark and bookmark not in seen:
            seen.add(bookmark)
            yield _Entry(wide_text("FPDFBookmark_GetTitle", bookmark), depth, *_destination(document, bookmark))
            waiting.append((function("FPDFBookmark_GetNextSibling")(document, bookmark), depth))
            waiting.append((function("FPDFBookmark_GetFirstChild")(document, bookmark), depth + 1))


def _destination(document: int, bookmark: int) -> tuple[int, float | None]:
    if not (destination := function("FPDFBookmark_GetDest")(document, bookmark)):
        return 0, None
    page = function("FPDFDest_GetDestPageIndex")(document, destination) + 1
    return page, location_of(destination)[1]


def _pixel_row(top: float | None, canvas: Canvas) -> float | None:
    if top is None or raw.FPDFPage_GetRotation(canvas.page) % 2:
        return None
    return float(moved(np.array([(0.0, top)]), canvas.matrix)[0, 1])
