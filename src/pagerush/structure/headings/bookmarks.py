"""Finding on a page the heading that an entry of the outline names."""

from collections import deque
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from pagerush.document.blocks import HEADINGS, Block
from pagerush.document.layer import Bookmark
from pagerush.layout.text.block_lines import face_of
from pagerush.layout.text.typography import LARGER
from pagerush.layout.text.wording import key, number_of
from pagerush.structure.headings.editing import as_heading, join, length_of, split
from pagerush.structure.headings.faces import Faces, stands_out

_MISTAKEN_FOR = ("text", "list_item", "key_value", "code", "footnote", "page_header")
_ALIKE = 0.8  # a formula, a footnote's mark or a misread letter makes a heading differ from its entry
_LEAST_LETTERS = 6  # that an entry and a heading must share, where one is only the start of the other
_NEAR = 0.05  # of the page's height, between an entry's destination and its heading
_CARRIED_BLOCKS = 6  # at the start of a page, among which is a heading whose anchor stayed on the page before
_MOST_LETTERS = 400  # of a block, that are compared

# From the best to the worst.
_SAME, _IN_TWO, _MISSED, _RUN_IN, _SIMILAR = range(5)


class _Match(NamedTuple):
    how: int
    distance: float
    place: int  # of the block
    length: int = 0  # of a run-in heading


def mark_bookmarked(blocks: list[Block], bookmarks: list[Bookmark], faces: Faces) -> None:
    """Each block that has an entry becomes a heading, with the entry's depth as its `outline`."""
    spellings: dict[str, tuple[str, str]] = {}
    # An entry with no exact match gets another turn at the end, so that it cannot take a later entry's heading.
    turns = deque((bookmark, _RUN_IN) for bookmark in sorted(bookmarks, key=lambda each: each.carried))
    while turns:
        bookmark, worst = turns.popleft()
        spellings |= {block.text: _keys(block.text) for block in blocks if block.text not in spellings}
        if not (match := min(_matches(bookmark, blocks, spellings, faces), default=None)):
            continue
        if match.how > worst:
            turns.append((bookmark, _SIMILAR))
            continue
        block = blocks[match.place]
        if match.how == _IN_TWO:
            join(blocks, match.place)
        elif match.how == _RUN_IN:
            split(blocks, match.place, match.length, faces.first_words(block, match.length), faces.page)
        blocks[match.place] = replace(as_heading(blocks[match.place]), outline=bookmark.depth)


def _keys(text: str) -> tuple[str, str]:
    """With its number and without, since an entry may have either."""
    number = number_of(text := text[:_MOST_LETTERS])
    return key(text), key(number.title if number and number.title else text)


def _matches(
    bookmark: Bookmark, blocks: list[Block], spellings: dict[str, tuple[str, str]], faces: Faces
) -> Iterator[_Match]:
    titles = [title for title in _keys(bookmark.title) if title]
    free = [b.label in HEADINGS + _MISTAKEN_FOR and b.outline is None and b.parent is None for b in blocks]
    for place, block in enumerate(blocks[:_CARRIED_BLOCKS] if bookmark.carried else blocks):
        if not free[place] or not titles:
            continue
        whole, bare = spellings[block.text]
        placed = block.box and bookmark.top is not None
        distance = abs(block.box.top - (bookmark.top or 0)) / faces.page.image.height if placed and block.box else 1
        following = blocks[place + 1] if any(free[place + 1 : place + 2]) else None
        if whole in titles or bare in titles:
            if block.label in HEADINGS:
                yield _Match(_SAME, distance + (whole != titles[0]) * _NEAR, place)
            elif _is_set_off(block, faces, distance < _NEAR):
                yield _Match(_MISSED, distance, place)
        elif following and whole and any(own + spellings[following.text][0] in titles for own in (whole, bare)):
            if spellings[following.text][0] and {block.label, following.label} & set(HEADINGS):
                yield _Match(_IN_TWO, distance, place)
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
    """Unlike a sentence that begins with the same words."""
    lead, after = faces.first_words(block, length), block.text[length:]
    if not lead or not key(after) or (after[0].isalnum() and after[0].isascii()):
        return False
    face, rest = face_of(lead, faces.page), face_of(faces.words_of(block)[len(lead) :], faces.page)
    return stands_out(face, rest) or (near and (lead[-1].text.endswith("\n") or block.text[length - 1] in ".:。："))
