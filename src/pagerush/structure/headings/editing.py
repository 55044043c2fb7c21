"""Making a heading of a block, of the start of one, or of two."""

from collections.abc import Sequence
from dataclasses import replace

from pagerush.document import words
from pagerush.document.blocks import HEADINGS, Block
from pagerush.document.geometry import Rect, union
from pagerush.document.layer import Word
from pagerush.layout.text.block_lines import recorded
from pagerush.layout.text.lines import lines_of
from pagerush.layout.text.wording import key
from pagerush.pages.source import Page
from pagerush.structure.splicing import sliced

_CLOSING = ".:?!)]”’。：）"


def as_heading(block: Block) -> Block:
    """The bold or italic type that makes it one is no emphasis."""
    if block.label in HEADINGS:
        return block
    slanted = all(run.italic for run in block.runs if run.kind == "text")
    runs = tuple(replace(run, bold=False, italic=run.italic and not slanted) for run in block.runs)
    is_plain = not any(run.kind != "text" or run.italic or run.struck or run.link or run.literal for run in runs)
    block = replace(block, label="section_header", level=1, depth=None, number=None, language=None)
    return replace(block, runs=() if is_plain else runs)


def length_of(text: str, letters: int) -> int:
    """How much of the text holds so many characters of its key, with the punctuation that closes them."""
    end = 0
    while end < len(text) and (letters > 0 or text[end] in _CLOSING):
        letters -= len(key(text[end]))
        end += 1
    return end


def split(blocks: list[Block], index: int, end: int, lead: Sequence[Word], page: Page) -> None:
    """After `end` characters, which are the words `lead`."""
    block = blocks[index]
    count = len(words.find(block.text[:end]))
    left, top, right, bottom = union(word.box for word in lead)
    box = block.box and Rect(max(0, int(left)), max(0, int(top)), round(right), round(bottom))
    head = replace(sliced(block, 0, end), box=box, scores=block.scores[:count], lines=recorded(lines_of(lead), page))
    rest = replace(sliced(block, end), scores=block.scores[count:], label="text", level=None, depth=None, number=None)
    _put(blocks, index, 1, [replace(head, before=None), rest])


def join(blocks: list[Block], index: int) -> None:
    """With the next."""
    _put(blocks, index, 2, [joined(blocks[index], blocks[index + 1])])


def joined(first: Block, second: Block) -> Block:
    """With the second's label."""
    return replace(
        second,
        text=f"{first.text} {second.text}",
        box=union([first.box, second.box]) if first.box and second.box else None,
        lines=first.lines + second.lines if second.lines else (),
        runs=first.pieces + second.pieces if first.runs or second.runs else (),
        scores=first.scores + second.scores if first.scores and second.scores else (),
        before=(first.before or second.before) and f"{first.before or first.text} {second.before or second.text}",
    )


def _put(blocks: list[Block], index: int, count: int, new: list[Block]) -> None:
    blocks[index : index + count] = new
    for place, block in enumerate(blocks):
        if block.parent is not None and block.parent > index:
            blocks[place] = replace(block, parent=block.parent + len(new) - count)
