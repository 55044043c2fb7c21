"""A page's headings as it is read: those that its outline and tags add, and the cues that the document will need."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from pagerush.document.blocks import HEADINGS, Block, Cues
from pagerush.document.layer import Word
from pagerush.pages.source import Page
from pagerush.structure.headings.bookmarks import mark_bookmarked
from pagerush.structure.headings.editing import as_heading, join, length_of, split
from pagerush.structure.headings.faces import Faces, stands_out
from pagerush.structure.headings.wording import key, number_of

_MOST_CHARACTERS = 160
_LEADING = 1.4  # ems between the lines of one heading; two headings have more
_LOOK_AHEAD = 3  # blocks
_OFF_CENTRE = 0.08  # of a column, whose ragged lines stop short of its edge
_COVER_WORDS = 40
_LONGEST_LABEL = 24  # characters, as in "Chapter Seventeen"
_LABEL_LINES = 2  # Sphinx sets "CHAPTER" over "THREE"
_TAGS = {"Title": 0, "H": 1} | {f"H{level}": level for level in range(1, 7)}
_OTHER_TAGS = frozenset({"P", "LI", "Caption", "TOCI", "TD", "TH"})
_NO_HEADING = re.compile(r"https?:|www\.|\S@\S|[,;]$|(?:\. ?){4}|…|^\W*$|^[•◦▪·*-]")


def with_cues(blocks: Sequence[Block], page: Page, turn: int = 0) -> list[Block]:
    """The page is upright, having been turned by `turn` degrees."""
    marked, faces = list(blocks), Faces(page, blocks)
    bookmarks = [each._replace(top=None) if turn else each for each in page.bookmarks]
    mark_bookmarked(marked, bookmarks, faces, page.image.height)
    if any(map(_tag, page.words)):
        _mark_tagged(marked, faces)
    _join_lines(marked, faces)
    _join_labels(marked, faces)
    title = key(page.title)
    is_cover = page.number == 1 and len(page.words) < _COVER_WORDS
    return [_cued(block, faces, title, is_cover, _is_centred(marked, n)) for n, block in enumerate(marked)]


def _join_lines(blocks: list[Block], faces: Faces) -> None:
    """A heading that its author broke into lines, as titles often are."""
    for index in reversed(range(len(blocks) - 1)):
        upper, lower = blocks[index : index + 2]
        if not (upper.label in HEADINGS and lower.label in HEADINGS and upper.box and lower.box) or lower.cues:
            continue
        if _has_number(lower) or ((number := number_of(upper.text)) and not number.title):
            continue
        face, other = faces.of(upper), faces.of(lower)
        if face and face.font and face == other and _are_one_heading(upper, lower, faces):
            blocks[index + 1] = replace(lower, label=upper.label, level=upper.level, cues=upper.cues)
            join(blocks, index)


def _are_one_heading(upper: Block, lower: Block, faces: Faces) -> bool:
    above, below = (_without_marks(faces.words_of(block)) for block in (upper, lower))
    last, first = max(above, key=lambda word: word.baseline), min(below, key=lambda word: word.baseline)
    is_under = first.box.left < max(word.box.right for word in above) and above[0].box.left < max(
        word.box.right for word in below
    )
    return is_under and 0 < first.baseline - last.baseline < _LEADING * first.size and _tag(last) == _tag(first)


def _without_marks(words: Sequence[Word]) -> list[Word]:
    sizes = sorted(word.size for word in words for _ in word.text or " ")
    return [word for word in words if word.size >= sizes[len(sizes) // 2]]


def _join_labels(blocks: list[Block], faces: Faces) -> None:
    """A label such as "Chapter 3" joins the heading under it, unless it is a heading itself and no outline says so."""
    for index in reversed(range(1, len(blocks))):
        if index >= len(blocks) or (title := blocks[index]).label not in HEADINGS or _has_number(title):
            continue
        for start in range(index - 1, max(index - 1 - _LABEL_LINES, -1), -1):
            label = blocks[start:index]
            kinds = (*HEADINGS, "text", "page_header") if label[1:] else (*HEADINGS, "text")
            if any(block.label not in kinds or block.cues or len(block.text) > _LONGEST_LABEL for block in label):
                break
            number = number_of(" ".join(block.text for block in label))
            if number and not number.title and (title.cues or label[1:] or label[0].label == "text"):
                cues = replace(title.cues or Cues(), face=faces.of(title))
                blocks[index] = replace(title, label="section_header", level=1, cues=cues)
                for place in reversed(range(start, index)):
                    join(blocks, place)
                break


def _has_number(block: Block) -> bool:
    return bool((number := number_of(block.text)) and number.sure)


def _tag(word: Word) -> str:
    return next((kind for kind, _ in word.tags if kind in _TAGS), "")


def _mark_tagged(blocks: list[Block], faces: Faces) -> None:
    """Authors also give a heading's style to sentences and pictures, so the text must have the length of one."""
    for index in reversed(range(len(blocks))):
        block = blocks[index]
        if block.label not in ("text", "list_item", "code") or block.parent is not None:
            continue
        words = faces.words_of(block)
        lead = list(takewhile(_tag, words))
        length = length_of(block.text, len(key("".join(word.text for word in lead)))) if lead else 0
        face = faces.of_words(lead)
        if not 0 < length <= _MOST_CHARACTERS or _NO_HEADING.search(block.text[:length]):
            continue
        if block.text[length - 1] in ".。" and not stands_out(face, faces.body):
            continue
        if key(block.text[length:]):
            split(blocks, index, length, lead)
        blocks[index] = replace(as_heading(blocks[index]), cues=Cues(face))


def _cued(block: Block, faces: Faces, title: str, is_cover: bool, centred: bool | None) -> Block:
    if block.label not in HEADINGS and not _might_be_heading(block):
        return block
    cues, words, number = block.cues or Cues(), faces.words_of(block), number_of(block.text)
    if block.label not in HEADINGS and not words:
        return block
    face = cues.face or faces.of(block)
    if block.label not in HEADINGS and not (is_cover or stands_out(face, faces.body) or (number and number.path[1:])):
        return block
    tag = _TAGS.get(_tag(words[-1])) if words else None
    paragraph = tag is None and any(kind in _OTHER_TAGS for word in words[-1:] for kind, _ in word.tags)
    named = bool(title) and key(block.text) == title
    block = replace(block, cues=Cues(face, faces.body, cues.outline, tag, paragraph, named, centred))
    if block.label != "section_header":
        return block
    # H1 is as often the title as a section, so on a page by itself both it and H2 are the outermost.
    by_file = (tag or 0) - 1 if cues.outline is None else cues.outline
    by_number = len(number.path) if number else 0
    return replace(block, level=max(by_file, by_number) or block.level) if by_file > 0 or by_number > 1 else block


def _is_centred(blocks: Sequence[Block], index: int) -> bool | None:
    """Over the paragraph under it. None if there is none, or the heading is as wide."""
    box, following = blocks[index].box, blocks[index + 1 : index + 1 + _LOOK_AHEAD]
    column = next((each.box for each in following if each.label == "text" and len(each.text) > _MOST_CHARACTERS), None)
    if not box or not column or column.top < box.top:
        return None
    left, right, slack = box.left - column.left, column.right - box.right, _OFF_CENTRE * (column.right - column.left)
    return None if max(left, right) < slack else abs(left - right) < slack


def _might_be_heading(block: Block) -> bool:
    is_line = len(block.text) <= _MOST_CHARACTERS and "\n" not in block.text and block.parent is None
    return block.label in ("text", "list_item") and is_line and not _NO_HEADING.search(block.text)
