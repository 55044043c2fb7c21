"""Blocks that are one heading: the lines of a title, and a label such as "Chapter 3" or "2.1" with what it numbers."""

from collections.abc import Sequence
from dataclasses import replace

from pagerush.document.blocks import HEADINGS, Block
from pagerush.document.geometry import shared_height, shared_width
from pagerush.layout.text import markers
from pagerush.layout.text.typography import LEADING, SCRIPT_SIZE
from pagerush.layout.text.wording import number_of
from pagerush.structure.headings.editing import join

_LONGEST_LABEL = 24  # characters, as in "Chapter Seventeen"
_LABEL_BLOCKS = 2  # Sphinx sets "CHAPTER" over "THREE"
_NUMBER_GAP = 2  # ems between a bare number and its heading, at most


def join_headings(blocks: list[Block]) -> None:
    """Joins those of which the page leaves no doubt."""
    for index in reversed(range(1, len(blocks))):
        upper, lower = blocks[index - 1 : index + 1]
        if upper.label in HEADINGS and lower.label in HEADINGS and _are_one_heading(upper, lower):
            blocks[index] = replace(lower, label=upper.label, level=upper.level, outline=upper.outline)
            join(blocks, index - 1)
    for index in reversed(range(1, len(blocks))):
        if index >= len(blocks) or (heading := blocks[index]).label not in HEADINGS or _has_number(heading):
            continue
        starts = reversed(range(max(0, index - _LABEL_BLOCKS), index))
        if (start := next((n for n in starts if _is_label(blocks[n:index], heading)), None)) is not None:
            blocks[index] = replace(heading, label="section_header", level=1)
            for place in reversed(range(start, index)):
                join(blocks, place)


def _are_one_heading(upper: Block, lower: Block) -> bool:
    """Whether its author broke it into lines, as titles often are."""
    if not (upper.box and lower.box) or upper.is_rough or upper.face != lower.face or lower.outline is not None:
        return False
    if _has_number(lower) or _is_only_number(upper.text):
        return False
    last, first = upper.lines[-1], lower.lines[0]
    is_under = first.left < upper.box.right and upper.lines[0].left < lower.box.right
    return is_under and 0 < first.bottom - last.bottom < LEADING * first.size and last.tag == first.tag


def may_be_label(block: Block, heading: Block) -> bool:
    """Whether a heading such as "Appendix A" may be the label of the next. Only the document can tell that it is.

    It may also be a whole heading, over a first section in smaller type.
    """
    is_section = block.face and heading.face and heading.face.size < SCRIPT_SIZE * block.face.size
    return block.outline is None and _is_only_number(block.text) and not _has_number(heading) and not is_section


def _is_label(label: Sequence[Block], heading: Block) -> bool:
    kinds = (*HEADINGS, "text", "page_header") if label[1:] else (*HEADINGS, "text")
    if any(b.label not in kinds or b.outline is not None or len(b.text) > _LONGEST_LABEL for b in label):
        return False
    text, first = " ".join(block.text for block in label), label[0]
    if markers.SECTION_NUMBER.fullmatch(text):
        return _is_close(first, heading)
    return _is_only_number(text) and (len(label) > 1 or first.label == "text" or heading.outline is not None)


def _is_close(number: Block, heading: Block) -> bool:
    """A bare number that is small or far from the heading is that of a note or of the page."""
    if not (number.box and heading.box and number.size > SCRIPT_SIZE * heading.size):
        return False
    gap = -min(shared_width(number.box, heading.box), shared_height(number.box, heading.box))
    return gap < _NUMBER_GAP * heading.size


def _is_only_number(text: str) -> bool:
    return (number := number_of(text)) is not None and not number.title


def _has_number(block: Block) -> bool:
    return bool((number := number_of(block.text)) and number.sure)
