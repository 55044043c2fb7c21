"""Finding on a page the heading that an entry of the outline names."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

from pagerush.document.blocks import HEADINGS, Block
from pagerush.document.layer import Bookmark
from pagerush.layout.text.block_lines import face_of
from pagerush.layout.text.typography import LARGER, MOST_COMPARED
from pagerush.layout.text.wording import key, number_of
from pagerush.structure.headings.editing import as_heading, length_of, split
from pagerush.structure.headings.faces import Faces, stands_out

_MAY_BE_HEADINGS = (*HEADINGS, "text", "list_item", "key_value", "code", "footnote", "page_header")
_ALIKE = 0.8  # a formula, a footnote's mark or a misread letter makes a heading differ from its entry
_LEAST_LETTERS = 6  # that an entry and a heading must share, where one is only the start of the other
_NEAR = 0.05  # of the page's height, between an entry's destination and its heading
_CARRIED_BLOCKS = 6  # at the start of a page, among which is a heading whose anchor stayed on the page before
_MOST_LETTERS = 400  # of a block, that are compared

# From the best to the worst.
_SAME, _MISSED, _RUN_IN, _SIMILAR = range(4)


class _Match(NamedTuple):
    how: int
    distance: float
    place: int  # of the block
    length: int = 0  # of a run-in heading


def mark_bookmarked(blocks: list[Block], bookmarks: list[Bookmark], faces: Faces) -> None:
    """Each block that has an entry becomes a heading, with the entry's depth as its `outline`."""
    # An entry with no exact match gets another turn at the end, so that it cannot take a later entry's heading.
    turns = deque((bookmark, _RUN_IN) for bookmark in sorted(bookmarks, key=lambda each: each.carried))
    while turns:
        bookmark, worst = turns.popleft()
        if not (match := min(_matches(bookmark, blocks, faces), default=None)):
            continue
        if match.how > worst:
            turns.append((bookmark, _SIMILAR))
            continue
        block = blocks[match.place]
        if match.how == _RUN_IN:
            split(blocks, match.place, match.length, faces.first_words(block, match.length), faces.page)
        blocks[match.place] = replace(as_heading(blocks[match.place]), outline=bookmark.depth)


@lru_cache(MOST_COMPARED)
def _keys(text: str) -> tuple[str, str]:
    """With its number and without, since an entry may have either."""
    number = number_of(text)
    return key(text), key(number.title if number and number.title else text)


def _matches(bookmark: Bookmark, blocks: list[Block], faces: Faces) -> Iterator[_Match]:
    titles = [title for title in _keys(bookmark.title[:_MOST_LETTERS]) if title]
    for place, block in enumerate(blocks[:_CARRIED_BLOCKS] if bookmark.carried else blocks):
        if not titles or block.label not in _MAY_BE_HEADINGS or block.outline is not None or block.parent is not None:
            continue
        whole, bare = _keys(block.text[:_MOST_LETTERS])
        top, height = bookmark.top, faces.page.image.height
        distance = abs(block.box.top - top) / height if block.box and top is not None else 1
        if whole in titles or bare in titles:
            if block.label in HEADINGS:
                yield _Match(_SAME, distance + (whole != titles[0]) * _NEAR, place)
            elif _is_set_off(block, faces, distance < _NEAR):
                yield _Match(_MISSED, distance, place)
        elif bookmark.carried:
            continue
        elif block.label in HEADINGS:
            if _is_similar(bare, titles[-1]):
                yield _Match(_SIMILAR, distance, place)
        elif block.label in ("text", "list_item") and bare.startswith(titles[-1]):
            length = length_of(block.text, len(whole) - len(bare) + len(titles[-1]))
            if _is_run_in(block, length, faces, distance < _NEAR):
                yield _Match(_RUN_IN, distance, place, length)


def _is_similar(heading: str, title: str) -> bool:
    from rapidfuzz.distance import Indel  # a PDF without an outline need not load it

    shorter, longer = sorted((heading, title), key=len)
    is_start = len(shorter) >= _LEAST_LETTERS and longer.startswith(shorter)
    return is_start or Indel.normalized_similarity(heading, title) >= _ALIKE


def _is_set_off(block: Block, faces: Faces, near: bool) -> bool:
    """A running header repeats a heading's words, and a line of a list of contents does too."""
    face, body = faces.with_face(block).face, faces.body
    if block.label == "page_header":
        return bool(face and body and (face.size > LARGER * body.size or (near and face.bold)))
    return near or stands_out(face, body) or block.label == "text"


def _is_run_in(block: Block, length: int, faces: Faces, near: bool) -> bool:
    """Whether the first `length` characters are a run-in heading, and not just the start of a sentence."""
    lead, after = faces.first_words(block, length), block.text[length:]
    if not lead or not key(after) or (after[0].isalnum() and after[0].isascii()):
        return False
    face, rest = face_of(lead, faces.page), face_of(faces.words_of(block)[len(lead) :], faces.page)
    return stands_out(face, rest) or (near and (lead[-1].text.endswith("\n") or block.text[length - 1] in ".:。："))
