"""The tree of headings over a whole document."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pagerush.document import PageContent


def with_heading_tree(pages: Sequence[PageContent]) -> Iterator[PageContent]:
    """The same pages, whose headings have the labels and levels that hold for the document."""
    above: list[int] = []
    for page in pages:
        blocks = list(page.blocks)
        for index, block in enumerate(blocks):
            if block.label == "section_header":
                above = [*(level for level in above if level < (block.level or 1)), block.level or 1]
                blocks[index] = replace(block, level=len(above))
        yield replace(page, blocks=blocks)
