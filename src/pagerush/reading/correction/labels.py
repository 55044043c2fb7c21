"""What a block is, where the model and the layout differ. The model judges by looks, and the layout by measure.

The layout calls a block plain text for want of evidence, and anything else for a reason: its type, a marker, a widget
or a page number beside it. So its other labels win, and the model's label settles its plain text.
"""

from collections.abc import Sequence
from dataclasses import replace

from pagerush.document.blocks import FURNITURE, HEADINGS, Block
from pagerush.layout.text.typography import DISPLAY
from pagerush.layout.text.wording import LONGEST_HEADING

_FOUND_BY_LAYOUT = ("table", "formula", "checkbox")


def labelled(block: Block, read: Sequence[Block], index: int, following: Block | None) -> Block:
    """`block` has the layout's label, and the model's is that of `read[index]`. `following` is the layout's next."""
    said = read[index]
    if said.label in FURNITURE and block.label not in FURNITURE:
        is_said = block.label == "text"
    elif block.label == "footnote":
        is_said = _is_listed_under_heading(read, index)
    elif block.label in ("text", "picture"):
        is_said = _can_head(block, following) if said.label in HEADINGS else said.label not in _FOUND_BY_LAYOUT
    else:
        is_said = False
    if not is_said:
        return replace(block, label="text" if block.label == "picture" else block.label, language=said.language)
    return replace(
        block, label=said.label, level=said.level, depth=said.depth, number=said.number, language=said.language
    )


def _can_head(block: Block, following: Block | None) -> bool:
    """A heading is no sentence, no affiliation over an email address, and no small line over a much larger heading."""
    is_affiliation = following is not None and "@" in following.text[:LONGEST_HEADING]
    if len(block.text) > LONGEST_HEADING or block.text.endswith((".", ",", ";")) or is_affiliation:
        return False
    if not (following and following.label in HEADINGS and following.size and block.size):
        return True
    return following.size < DISPLAY * block.size or any(map(str.isdigit, block.text))


def _is_listed_under_heading(read: Sequence[Block], index: int) -> bool:
    """References are numbered and in small type, as footnotes are, but footnotes have no heading."""
    above = next((block for block in reversed(read[:index]) if block.label != "list_item"), None)
    return read[index].label == "list_item" and above is not None and above.label in HEADINGS
