"""Joins the blocks that a model found in each region into a page's."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pagerush.document.arranging import without
from pagerush.document.blocks import HEADINGS, Block, Label, heading_level
from pagerush.document.geometry import Box, Rect
from pagerush.regions.selection import Region

_LABELS: dict[str, Label] = {
    "doc_title": "title",
    "paragraph_title": "section_header",
    "figure_title": "caption",
    "footnote": "footnote",
    "vision_footnote": "footnote",
    "header": "page_header",
    "footer": "page_footer",
}
_PROSE = ("text", "list_item", *_LABELS.values())
_FENCED = re.compile(r"\$\$?(.*?)\$\$?", re.DOTALL)
_BULLET = re.compile(r"[-*] +(?=\S)")  # GLM-OCR writes some titles as items of a list
_NUMBER = re.compile(r"[(（]?\s*([\w.\- ]{1,12}?)\s*[)）]?")


def assemble(parts: Iterable[tuple[Region, Sequence[Block]]], page_height: int) -> list[Block]:
    """`parts` are in reading order, with boxes relative to their region. The detector's labels prevail."""
    blocks: list[Block] = []
    numbers = []
    for region, found in parts:
        first = len(blocks)
        if region.task is None:
            blocks.append(Block("picture", region.box, picture_class="chart" if region.label == "chart" else None))
        for block in found:
            box = region.box if len(found) == 1 else moved(block.box, region.box)
            parent = None if block.parent is None else first + block.parent
            blocks.append(_labelled(replace(block, box=box, parent=parent), region, page_height))
        if region.label == "formula_number" and len(found) == 1:
            numbers.append(first)
    for index in reversed(numbers):
        _attach_number(blocks, index)
    return blocks


def moved(box: Box | None, crop: Box) -> Box:
    """A box within a crop, on the page. None stands for all of the crop."""
    return Rect(box.left + crop.left, box.top + crop.top, box.right + crop.left, box.bottom + crop.top) if box else crop


def _labelled(block: Block, region: Region, page_height: int) -> Block:
    if block.label not in _PROSE:
        return block
    if region.task == "formula":
        fenced = _FENCED.fullmatch(block.text)
        return Block("formula", block.box, fenced[1].strip() if fenced and "$" not in fenced[1] else block.text)
    label = _LABELS.get(region.label, "list_item" if block.label == "list_item" else "text")
    if region.label == "number":
        label = "page_header" if region.box.bottom < page_height / 2 else "page_footer"
    if label == "list_item":
        return block
    if label in HEADINGS and (bullet := _BULLET.match(block.text)) and not block.text.endswith(bullet[0][0]):
        block = block.edited(0, bullet.end(), "")
        block = replace(block, runs=tuple(run for run in block.runs if run.text))
    level = heading_level(block.text) if label == "section_header" else None
    return replace(block, label=label, level=level, depth=None, number=None)


def _attach_number(blocks: list[Block], index: int) -> None:
    """A number on the same line as a formula becomes its tag. Any other stays as text."""
    number = blocks[index]
    text = _NUMBER.fullmatch(number.text.strip("$ "))
    for place in (index - 1, index + 1):
        formula = blocks[place] if 0 <= place < len(blocks) else number
        if not (text and formula.label == "formula" and "\\tag" not in formula.text and formula.box and number.box):
            continue
        if place != index and formula.box.top < number.box.bottom and number.box.top < formula.box.bottom:
            blocks[place] = replace(formula, text=f"{formula.text} \\tag{{{text[1]}}}")
            blocks[:] = without(blocks, {index: None})
            return
