"""The type of a block that has no lines from the text layer: by its spelling if it has no box, or by a scan's ink."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import accumulate

import numpy as np
from PIL import Image

from pagerush.document.arrays import Mask, runs
from pagerush.document.blocks import Block, Face, TextLine
from pagerush.document.geometry import Rect, union
from pagerush.document.layer import Word
from pagerush.ink.filters import ink
from pagerush.layout.text.block_lines import PageWords, points, recorded, usual_face
from pagerush.layout.text.lines import lines_of
from pagerush.layout.text.typography import LARGER, MOST_COMPARED
from pagerush.layout.text.wording import key
from pagerush.pages.source import Page

_CAP_HEIGHT = 0.7  # ems from the baseline to the top of capitals and ascenders
_STRIPS = 10  # across the page: each has a tall letter, and is narrow enough for a slanted scan
_LEAST_HEIGHT = 5  # pixels, of a line
_FINER = 4  # rows to a pixel, since sizes that must be told apart can differ by one pixel
_TALL, _SCATTER = 0.7, 0.08  # the quantile of the strips that have tall letters, and how far those differ
_SAMPLES = 10  # of so many parts of the page's height, one is enough of a paragraph to measure


class Faces(PageWords):
    """Finds the words and the type of an upright page's blocks."""

    def __init__(self, page: Page, blocks: Sequence[Block]) -> None:
        super().__init__(page)
        self._blocks = blocks

    @cached_property
    def body(self) -> Face | None:
        prose = max((b for b in self._blocks if b.label == "text"), key=lambda block: len(block.text), default=None)
        if prose and prose.is_rough and not any(word.visibility == "visible" for word in self.words_of(prose)):
            return self.with_face(prose).face
        return usual_face(self.page)

    def with_face(self, block: Block) -> Block:
        if block.face:
            return block
        lines = block.lines or recorded(lines_of(self.words_of(block)), self.page)
        box = block.box or (union(line.box for line in lines) if lines else None)
        if box and not any(line.face for line in lines) and (face := _measured(self.page, box)):
            lines = tuple(line._replace(face=face) for line in lines or [TextLine(*box, size=0)])
        return replace(block, lines=lines)

    def words_of(self, block: Block) -> list[Word]:
        """In the order of the content."""
        return self.within(block.box) if block.box else self._spelling(key(block.text))

    def first_words(self, block: Block, length: int) -> list[Word]:
        """The words of the first `length` characters of the block's text."""
        words, wanted = self.words_of(block), len(key(block.text[:length]))
        return words[: bisect_left(list(accumulate(len(key(word.text)) for word in words)), wanted) + 1]

    @cached_property
    def _letters(self) -> tuple[str, list[int]]:
        """The keys of all words in one string, and where each begins."""
        keys = [key(word.text) for word in self.words]
        return "".join(keys), [0, *accumulate(map(len, keys))]

    def _spelling(self, wanted: str) -> list[Word]:
        """The words that spell this key. The prose and the contents repeat a heading, so the largest type counts."""
        letters, starts = self._letters
        found: list[list[Word]] = []
        at = -1
        while wanted and len(found) < MOST_COMPARED and (at := letters.find(wanted, at + 1)) >= 0:
            found.append(self.words[bisect_right(starts, at) - 1 : bisect_left(starts, at + len(wanted))])
        return max(found, key=lambda words: min((word.size, word.bold, word.italic) for word in words), default=[])


def body_face(blocks: Sequence[Block], page: Page) -> Face | None:
    """The type of most of an upright page's text."""
    return Faces(page, blocks).body


def _measured(page: Page, box: Rect) -> Face | None:
    image = page.image
    left, top = max(0, int(box.left)), max(0, int(box.top) - 1)
    right = min(image.width, int(box.right))
    bottom = min(image.height, int(box.bottom) + 1, top + image.height // _SAMPLES)
    if right <= left or bottom <= top:
        return None
    crop = image.crop((left, top, right, bottom)).convert("L")
    mask = ink(crop.resize((crop.width, _FINER * crop.height), Image.Resampling.BICUBIC))
    strips = np.array_split(mask, max(1, _STRIPS * crop.width // image.width), axis=1)
    if not (heights := [height for strip in strips for height in _letter_heights(strip)]):
        return None
    tall = sorted(heights)[int(_TALL * len(heights))]
    height = float(np.mean([height for height in heights if abs(height - tall) <= _SCATTER * tall])) / _FINER
    return Face(points(height / _CAP_HEIGHT, page.dpi))


def _letter_heights(strip: Mask) -> Iterator[int]:
    """For each line, from the top of its tall letters to its baseline, which capitals and descenders do not change."""
    for start, end in runs(strip.sum(axis=1) > 0):
        if end - start >= _LEAST_HEIGHT * _FINER:
            # Few columns reach below the baseline, and many end on it.
            line = strip[start:end]
            feet = len(line) - line[::-1].argmax(axis=0)[line.any(axis=0)]
            near = np.convolve(np.bincount(feet), np.ones(_FINER), "same")
            yield int(np.flatnonzero(near >= 0.6 * near.max())[-1])


def stands_out(face: Face | None, body: Face | None) -> bool:
    if not face or not body:
        return False
    other = (face.font, face.colour) != (body.font, body.colour) and not face.monospace
    return face.size > LARGER * body.size or face.bold > body.bold or face.italic > body.italic or other
