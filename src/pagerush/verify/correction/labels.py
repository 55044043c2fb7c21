"""What a block is, where the model and the layout differ. The model judges by looks, and the layout by measure."""

from dataclasses import replace

from pagerush.blocks import Block

_HEADINGS = ("title", "section_header")
_MARGINS = ("page_header", "page_footer")


def labelled(block: Block, read: Block, laid: Block, is_part: bool) -> Block:
    """`block` has the layout's label. `is_part` tells that it is not all of `laid`."""
    if _layout_is_right(read, laid, is_part):
        return replace(block, language=read.language)
    label = read.label if read.label not in ("table", "formula", "checkbox", *_MARGINS) else "text"
    return replace(block, label=label, level=read.level, depth=read.depth, number=read.number, language=read.language)


def _layout_is_right(read: Block, laid: Block, is_part: bool) -> bool:
    if laid.label == "picture":
        return False
    return laid.label != "text"
