"""From the lines of each page to the labels and levels that hold for the document."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pagerush.document import PageContent
from pagerush.document.blocks import Block
from pagerush.structure.headings.editing import as_heading, joined
from pagerush.structure.headings.facts import Heading, gather
from pagerush.structure.headings.nesting import nest
from pagerush.structure.headings.ranking import rank
from pagerush.structure.headings.sifting import sift
from pagerush.structure.headings.titles import mark_title


def with_heading_tree(pages: Sequence[PageContent]) -> Iterator[PageContent]:
    """The same pages, with one title at most and no level skipped. It goes over them twice.

    Every block keeps its index, so one that is joined to the next is left empty.
    """
    lines, sheets = gather(pages)
    rank(lines)
    sift(lines)
    mark_title(lines, sheets)
    is_excerpt = any(sheet.page != place for place, sheet in enumerate(sheets, 1))
    title = next((place for place, line in enumerate(lines) if line.label == "title"), 0)
    for part in (lines[:title], lines[title:]):  # no section goes on past the title
        nest([line for line in part if line.label == "section_header" and not line.labels], is_excerpt)
    # "Appendix A" alone may be a whole heading. Where several such have a heading under them, that is their title.
    joins_labels = sum(line.labels is not None for line in lines) > 1

    by_sheet: defaultdict[int, list[Heading]] = defaultdict(list)
    for line in lines:
        if line.is_heading or line.was_heading:
            by_sheet[line.sheet].append(line)
    for sheet, page in enumerate(pages):
        yield replace(page, blocks=_settled(page.blocks, by_sheet.pop(sheet, []), joins_labels))


def _settled(own: Sequence[Block], headings: Sequence[Heading], joins_labels: bool) -> list[Block]:
    blocks = list(own)
    for heading in reversed(headings):
        block, title = as_heading(blocks[heading.index]), heading.labels
        level = (title or heading).level if heading.label == "section_header" else None
        blocks[heading.index] = block = replace(block, label=heading.label, level=level)
        if title and title.is_heading and heading.is_heading and joins_labels:
            blocks[heading.index], blocks[title.index] = (
                Block("text", source=block.source),
                joined(block, blocks[title.index]),
            )
    return blocks
