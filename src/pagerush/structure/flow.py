"""A document's blocks in one sequence."""

from collections.abc import Iterable, Iterator

from pagerush.document import PageContent
from pagerush.document.elements import Element, Place


def elements(pages: Iterable[PageContent], headers: bool = False) -> Iterator[Element]:
    """`headers` includes running headers and footers."""
    for page in pages:
        for index, block in enumerate(page.blocks):
            if headers or block.label not in ("page_header", "page_footer"):
                yield Element(block, (Place(page.number, index, block.box),))
