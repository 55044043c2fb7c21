"""A page's headings as it is read: those that its outline and its tags add, and the levels that it alone can tell."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from pagerush.document.blocks import HEADING_TAGS, HEADINGS, Block
from pagerush.layout.text.block_lines import face_of, with_lines
from pagerush.layout.text.tagged import kind_of
from pagerush.layout.text.typography import LEADING
from pagerush.layout.text.wording import key, number_of, reads_as_heading
from pagerush.pages.source import Page
from pagerush.structure.headings.bookmarks import mark_bookmarked
from pagerush.structure.headings.editing import as_heading, join, length_of, split
from pagerush.structure.headings.faces import Faces, stands_out
from pagerush.structure.headings.facts import might_be_heading

_LONGEST_LABEL = 24  # characters, as in "Chapter Seventeen"
_LABEL_LINES = 2  # Sphinx sets "CHAPTER" over "THREE"


def with_page_headings(blocks: Sequence[Block], page: Page, turn: int = 0) -> list[Block]:
    """The page is upright, having been turned by `turn` degrees."""
    marked = with_lines(blocks, page)
    faces, title = Faces(page, marked), key(page.title)
    marked = [_with_face(block, faces) for block in marked]
    mark_bookmarked(marked, [each._replace(top=None) if turn else each for each in page.bookmarks], faces)
    _mark_tagged(marked, faces)
    _join_lines(marked)
    _join_labels(marked)
    for index, block in enumerate(marked):
        if block.label in HEADINGS or (title and might_be_heading(block)):
            level, named = _level(block), bool(title) and key(block.text) == title
            marked[index] = replace(faces.with_face(block), level=level, named=named)
    return marked


def _with_face(block: Block, faces: Faces) -> Block:
    """On a scan, a line that is not a heading yet is measured only if it has words."""
    if block.is_rough and (block.label in HEADINGS or (might_be_heading(block) and faces.words_of(block))):
        return faces.with_face(block)
    return block


def _level(block: Block) -> int | None:
    """H1 is as often the title as a section, so on a page by itself both it and H2 are the outermost."""
    if block.label != "section_header":
        return block.level
    by_file = (block.tagged_level or 0) - 1 if block.outline is None else block.outline
    by_number = len(number.path) if (number := number_of(block.text)) else 0
    return max(by_file, by_number) if by_file > 0 or by_number > 1 else block.level


def _mark_tagged(blocks: list[Block], faces: Faces) -> None:
    """Authors also give a heading's style to sentences and pictures, so the text must read like a heading."""
    for index, block in reversed(list(enumerate(blocks))):
        if block.label not in ("text", "list_item", "code") or block.parent is not None:
            continue
        if block.lines and block.lines[0].tag not in HEADING_TAGS:
            continue
        lead = list(takewhile(lambda word: kind_of(word) in HEADING_TAGS, faces.words_of(block)))
        length = length_of(block.text, len(key("".join(word.text for word in lead)))) if lead else 0
        if not reads_as_heading(block.text[:length]):
            continue
        if block.text[length - 1] in ".。" and not stands_out(face_of(lead, faces.page), faces.body):
            continue
        if key(block.text[length:]):
            split(blocks, index, length, lead, faces.page)
        blocks[index] = as_heading(blocks[index])


def _join_lines(blocks: list[Block]) -> None:
    """Joins the parts of a heading that its author broke into lines, as titles often are."""
    for index in reversed(range(len(blocks) - 1)):
        upper, lower = blocks[index : index + 2]
        if upper.label in HEADINGS and lower.label in HEADINGS and _are_one_heading(upper, lower):
            blocks[index + 1] = replace(lower, label=upper.label, level=upper.level, outline=upper.outline)
            join(blocks, index)


def _are_one_heading(upper: Block, lower: Block) -> bool:
    if not (upper.box and lower.box) or upper.is_rough or upper.face != lower.face or lower.outline is not None:
        return False
    if _has_number(lower) or ((number := number_of(upper.text)) and not number.title):
        return False
    last, first = upper.lines[-1], lower.lines[0]
    is_under = first.left < upper.box.right and upper.lines[0].left < lower.box.right
    return is_under and 0 < first.bottom - last.bottom < LEADING * first.size and last.tag == first.tag


def _join_labels(blocks: list[Block]) -> None:
    """A label such as "Chapter 3" joins the heading under it, unless it is a heading itself and no outline says so."""
    for index in reversed(range(1, len(blocks))):
        if index >= len(blocks) or (title := blocks[index]).label not in HEADINGS or _has_number(title):
            continue
        for start in range(index - 1, max(index - 1 - _LABEL_LINES, -1), -1):
            label = blocks[start:index]
            kinds = (*HEADINGS, "text", "page_header") if label[1:] else (*HEADINGS, "text")
            if any(b.label not in kinds or b.outline is not None or len(b.text) > _LONGEST_LABEL for b in label):
                break
            number = number_of(" ".join(block.text for block in label))
            if number and not number.title and (title.outline is not None or label[1:] or label[0].label == "text"):
                blocks[index] = replace(title, label="section_header", level=1)
                for place in reversed(range(start, index)):
                    join(blocks, place)
                break


def _has_number(block: Block) -> bool:
    return bool((number := number_of(block.text)) and number.sure)
