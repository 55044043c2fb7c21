"""The type that a block is set in: that of the layer's words in it, or on a scan the height of its letters."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import accumulate
from operator import attrgetter

import numpy as np
from PIL import Image

from pagerush.document.arrays import Mask, runs
from pagerush.document.blocks import Block, Face
from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.ink.filters import ink
from pagerush.pages.source import DEFAULT_DPI, Page
from pagerush.structure.headings.wording import key

LARGER, DISPLAY = 1.08, 1.28  # than the body: 12 on 11 points, and 14 on 11

_NEARLY_ALL = 0.85  # of the characters: a heading may hold a word in another style
_SMALL_CAPITALS = 0.7  # the least size of those that are made by scaling, against their initials
_CAP_HEIGHT = 0.7  # ems from the baseline to the top of capitals and ascenders
_STRIPS = 10  # across the page: each has a tall letter, and is narrow enough for a slanted scan
_LEAST_HEIGHT = 5  # pixels, of a line
_FINER = 4  # rows to a pixel, since sizes that must be told apart can differ by one pixel
_TALL, _SCATTER = 0.7, 0.08  # the quantile of the strips that have tall letters, and how far those differ
_SAMPLES = 10  # of so many parts of the page's height, one is enough of a paragraph to measure
_MOST_PLACES = 50  # at which a heading's text is looked for


class Faces:
    """Those of an upright page."""

    def __init__(self, page: Page, blocks: Sequence[Block]) -> None:
        self._page, self._blocks = page, blocks
        self._words = [word for word in page.words if word.visibility != "hidden" and word.size > 0]
        self._points = 72 / (page.dpi or DEFAULT_DPI)

    @cached_property
    def body(self) -> Face | None:
        shown = [word for word in self._words if word.visibility == "visible"]
        prose = max((b for b in self._blocks if b.label == "text"), key=lambda block: len(block.text), default=None)
        if prose and not any(word.visibility == "visible" for word in self.words_of(prose)):
            return self.of(prose)
        kinds = Counter(map(attrgetter("size", "font", "monospace"), shown))
        usual = max(
            kinds, key=lambda kind: (not kind[2] or kinds[kind] > _NEARLY_ALL * len(shown), kinds[kind]), default=None
        )
        return self.of_words([word for word in shown if (word.size, word.font, word.monospace) == usual])

    def of(self, block: Block) -> Face | None:
        words = self.words_of(block)
        if face := self.of_words(words):
            return face
        if block.box or not words:
            return block.box and self._measured(block.box)
        lefts, tops, rights, bottoms = zip(*(word.box for word in words), strict=True)
        return self._measured(Rect(min(lefts), min(tops), max(rights), max(bottoms)))

    def of_words(self, words: Sequence[Word]) -> Face | None:
        """Code, numbers and marks within a heading are often in other type than its words."""
        own = [word for word in words if word.visibility == "visible"]
        own = [word for word in own if any(map(str.isalpha, word.text))] or own
        if not (own := [word for word in own if not word.monospace] or own):
            return None
        kinds: Counter[tuple[float, str, int]] = Counter()
        for word in own:
            kinds[word.size, word.font, word.colour] += len(word.text)
        (size, font, colour), enough = kinds.most_common(1)[0][0], _NEARLY_ALL * kinds.total()
        if own[0].text.isupper() and _SMALL_CAPITALS * own[0].size < size < own[0].size:
            size = own[0].size
        bold = sum(len(word.text) for word in own if word.bold) >= enough
        italic = sum(len(word.text) for word in own if word.italic) >= enough
        return Face(round(size * self._points, 1), font or "?", colour, bold, italic, own[0].monospace)

    def words_of(self, block: Block) -> list[Word]:
        """In the order of the content."""
        if not block.box:
            return self._spelling(key(block.text))
        left, top, right, bottom = block.box
        rows, places = self._by_height
        within = (self._words[n] for n in sorted(places[bisect_left(rows, top) : bisect_right(rows, bottom)]))
        return [word for word in within if left <= (word.box.left + word.box.right) / 2 <= right]

    def first_words(self, block: Block, length: int) -> list[Word]:
        """Those of the first `length` characters of its text."""
        words, wanted = self.words_of(block), len(key(block.text[:length]))
        return words[: bisect_left(list(accumulate(len(key(word.text)) for word in words)), wanted) + 1]

    @cached_property
    def _by_height(self) -> tuple[list[float], list[int]]:
        middles = [(word.box.top + word.box.bottom) / 2 for word in self._words]
        return sorted(middles), sorted(range(len(middles)), key=middles.__getitem__)

    @cached_property
    def _letters(self) -> tuple[str, list[int]]:
        """The keys of all words in one string, and where each begins."""
        keys = [key(word.text) for word in self._words]
        return "".join(keys), [0, *accumulate(map(len, keys))]

    def _spelling(self, wanted: str) -> list[Word]:
        """A heading's words also come in the prose and the contents, so the most prominent place counts."""
        letters, starts = self._letters
        found: list[list[Word]] = []
        at = -1
        while wanted and len(found) < _MOST_PLACES and (at := letters.find(wanted, at + 1)) >= 0:
            found.append(self._words[bisect_right(starts, at) - 1 : bisect_left(starts, at + len(wanted))])
        return max(found, key=lambda words: min((word.size, word.bold, word.italic) for word in words), default=[])

    def _measured(self, box: Rect) -> Face | None:
        image = self._page.image
        left, top = max(0, int(box.left)), max(0, int(box.top) - 1)
        right, bottom = (
            min(image.width, int(box.right)),
            min(image.height, int(box.bottom) + 1, top + image.height // _SAMPLES),
        )
        if right <= left or bottom <= top:
            return None
        crop = image.crop((left, top, right, bottom)).convert("L")
        mask = ink(crop.resize((crop.width, _FINER * crop.height), Image.Resampling.BICUBIC))
        strips = np.array_split(mask, max(1, _STRIPS * crop.width // image.width), axis=1)
        if not (heights := [height for strip in strips for height in _letter_heights(strip)]):
            return None
        tall = sorted(heights)[int(_TALL * len(heights))]
        height = float(np.mean([height for height in heights if abs(height - tall) <= _SCATTER * tall])) / _FINER
        return Face(round(height / _CAP_HEIGHT * self._points, 1))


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
