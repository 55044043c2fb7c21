"""From the lines of each page to the labels and levels that hold for the document."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

from pagerush.document import PageContent
from pagerush.document.blocks import Block
from pagerush.structure.headings.editing import as_heading, joined
from pagerush.structure.headings.facts import Heading, gather
from pagerush.structure.headings.nesting import nest
from pagerush.structure.headings.ranking import rank
from pagerush.structure.headings.sifting import sift
from pagerush.structure.headings.titles import mark_title


class HeadingTree:
    """A document's headings, with one title at most and no level skipped. It goes over the pages once."""

    def __init__(self, pages: Iterable[PageContent]) -> None:
        lines, sheets = gather(pages)
        if lines:
            rank(lines)
            sift(lines)
            mark_title(lines, sheets)
        is_excerpt = any(sheet.page != place for place, sheet in enumerate(sheets, 1))
        title = next((place for place, line in enumerate(lines) if line.label == "title"), 0)
        for part in filter(None, (lines[:title], lines[title:])):  # no section goes on past the title
            nest([line for line in part if line.label == "section_header" and not line.labels], is_excerpt)
        # "Appendix A" alone may be a whole heading. Where several such have a heading under them, that is their title.
        self._joins_labels = sum(line.labels is not None for line in lines) > 1
        self._by_sheet: defaultdict[int, list[Heading]] = defaultdict(list)
        for line in lines:
            if line.is_heading or line.was_heading:
                self._by_sheet[line.sheet].append(line)

    def applied(self, pages: Iterable[PageContent]) -> Iterator[PageContent]:
        """The same pages again. Every block keeps its index, so one that is joined to the next is left empty."""
        for sheet, page in enumerate(pages):
            blocks = list(page.blocks)
            for heading in reversed(self._by_sheet.get(sheet, ())):
                block, title = blocks[heading.index], heading.labels
                level = (title or heading).level if heading.label == "section_header" else None
                if (block.label, block.level) != (heading.label, level):
                    blocks[heading.index] = block = replace(as_heading(block), label=heading.label, level=level)
                if title and title.is_heading and heading.is_heading and self._joins_labels:
                    blocks[heading.index] = Block("text", source=block.source)
                    blocks[title.index] = joined(block, blocks[title.index])
            yield replace(page, blocks=blocks)
