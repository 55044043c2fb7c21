"""Sets the letters that blocks hold against those of the lines of ink in their boxes."""

import re
from collections.abc import Iterable, Sequence
from statistics import median

import numpy as np

from pagerush.document.blocks import Block
from pagerush.document.geometry import Box, Rect, area, common, grown, union, whole_pixels
from pagerush.document.scripts import CJK_LETTER
from pagerush.ink.lettering import Lettering, Line

_COMMAND = re.compile(r"\\[A-Za-z]+|<br>")
_LETTER = re.compile(r"[^\W_]|[()\[\]/%&@#?<>]")
MISCOUNT = 1.5  # the factor by which the ink's count of a block's letters may be off. Blurred type is undercounted.
UNINKED = 0.4  # of a passage's letters. If the ink lacks room for so many, it is not printed there a second time.
LINE_LETTERS = 40  # in a short line of prose. Fewer are a label or a note.
SPARE_LETTERS = 15  # that a block may lack and still be whole
_COVERED = 0.4  # of a line's box. The model's boxes are rough.
_SAMPLE, _ENOUGH_SAMPLES = 30, 3  # letters in a block, and blocks, that tell how this type is miscounted
_LEAST_SCALE, _LEAST_UNSURE_SCALE, _MOST_SCALE = 0.6, 0.9, 2.2  # thin type breaks up, and blurred type runs together
_TOLERANCE = 0.13  # of the letters of a long block, which it may lack besides
_OVERFULL = 1.7  # times the letters of the ink around a block, beyond which it is read again
_NEARBY = 4  # line heights by which a box may have slipped
_FAR = 0.05  # of the page: the same for a word that stands alone
_SPECK = 0.3  # letters


def letters(text: str) -> int:
    """Counts a text's letters as the ink does: LaTeX commands are left out, and a CJK character is two."""
    text = _COMMAND.sub("", text)
    return len(_LETTER.findall(text)) + len(CJK_LETTER.findall(text))


def ink_of(lines: Iterable[Line]) -> float:
    return sum(line.letters for line in lines)


def box_of(lines: Iterable[Line]) -> Box:
    return whole_pixels(union(line.box for line in lines))


def shares(lines: Sequence[Line], boxes: Sequence[Rect]) -> "np.ndarray[tuple[int, int], np.dtype[np.float64]]":
    """For each line and each box, the part of the line that lies in it."""
    own, others = np.array([line.box for line in lines], float).reshape(-1, 1, 4), np.reshape(boxes, (1, -1, 4))
    sides = np.minimum(own[..., 2:], others[..., 2:]) - np.maximum(own[..., :2], others[..., :2])
    return np.asarray(sides.clip(0).prod(2) / (own[..., 2:] - own[..., :2]).prod(2).clip(1))


class Account:
    """Each line belongs to the block of text that covers most of it. Blocks that share a box count as the first."""

    def __init__(self, lettering: Lettering, blocks: Sequence[Block]) -> None:
        self.lettering, self.blocks = lettering, blocks
        self.boxes: dict[int, Box] = {}
        self.written: dict[int, int] = {}
        self.shared: set[int] = set()
        firsts: dict[Box, int] = {}
        for index, block in enumerate(blocks):
            if block.box and block.text.strip():
                first = firsts.setdefault(block.box, index)
                self.boxes[first], self.written[first] = block.box, self.written.get(first, 0) + letters(block.text)
                self.shared |= {first, index} if first != index else set()
        self.lines: dict[int, list[Line]] = {index: [] for index in self.boxes}
        self.uncovered: list[Line] = []
        owners = list(self.boxes)
        for line, parts in zip(lettering.lines, shares(lettering.lines, list(self.boxes.values())), strict=True):
            (self.lines[owners[parts.argmax()]] if parts.sum() >= _COVERED else self.uncovered).append(line)
        self.scale = self._scale()

    def _scale(self) -> float:
        """The letters that this page's blocks have for each that the ink shows."""
        prose = (index for index in self.boxes if self.blocks[index].label != "formula")
        ratios = [self.written[index] / ink for index in prose if (ink := ink_of(self.lines[index])) >= _SAMPLE]
        least = _LEAST_SCALE if len(ratios) >= _ENOUGH_SAMPLES else _LEAST_UNSURE_SCALE
        return min(max(median(ratios), least), _MOST_SCALE) if ratios else 1

    def expected(self, lines: Iterable[Line]) -> float:
        return self.scale * ink_of(lines)

    def _surplus(self, index: int) -> float:
        """What a block says beyond all that the ink in its box could be."""
        ink = max(ink_of(self.lines[index]), self.lettering.letters_in(self.boxes[index]))
        return self.written[index] - self.scale * ink

    def spare(self, index: int) -> float:
        """The letters that a block has beyond those of its own lines. Less than 0 if it has fewer."""
        return self.written.get(index, 0) - self.expected(self.lines.get(index, ()))

    def _near(self, lines: Sequence[Line]) -> list[int]:
        left, top, right, bottom = box_of(lines)
        reach = round(_NEARBY * median(line.height for line in lines))
        return [n for n, box in self.boxes.items() if area(common(box, Rect(left, top - reach, right, bottom + reach)))]

    def is_said_nearby(self, lines: Sequence[Line]) -> bool:
        """Whether the blocks around uncovered lines have the letters for them too, so that only a box is wrong."""
        return sum(map(self._surplus, self._near(lines))) >= 0.6 * self.expected(lines)

    def is_short(self, index: int) -> bool:
        """Whether a block has far too few letters for its lines, and its neighbours have not the rest."""
        expected = self.expected(lines := self.lines[index])
        allowed = SPARE_LETTERS + _TOLERANCE * expected * (2 if self.blocks[index].label in ("table", "code") else 1)
        if self.blocks[index].label == "formula" or (missing := expected - self.written[index]) <= allowed:
            return False
        return missing - max(sum(self._surplus(other) for other in self._near(lines) if other != index), 0) > allowed

    def is_overfull(self, index: int) -> bool:
        """Whether a block has far more letters than the ink in and around its box."""
        if not (lines := self.lines[index]) or self.blocks[index].label == "formula" or "$" in self.blocks[index].text:
            return False
        around = whole_pixels(grown(self.boxes[index], 2 * lines[0].height))
        return self.written[index] > 2 * SPARE_LETTERS + _OVERFULL * self.scale * self.lettering.letters_in(around)

    def fits(self, index: int) -> bool:
        """Whether a block lies on lines of about its own length."""
        expected = self.expected(self.lines.get(index, ()))
        return bool(expected) and abs(letters(self.blocks[index].text) - expected) <= 2 + 2 * _TOLERANCE * expected

    def is_borne_out(self, index: int) -> bool:
        """Whether a block fits its lines, or marks that are too few to be a line, such as a quantity's one digit."""
        block = self.blocks[index]
        if not block.box or shares(self.lettering.lines, [block.box]).any():
            return self.fits(index)
        ink = self.lettering.letters_in(block.box)
        return ink >= _SPECK and abs(letters(block.text) - ink) <= 1 and bool(block.text.strip())

    def has_ink(self, index: int) -> bool:
        """Whether a block's box, or the paper just around it, has any ink that no other block's lines explain."""
        if self.lines.get(index) or not (box := self.blocks[index].box):
            return True
        marks = self.lettering.marks
        around = grown(box, min(box.height, box.width) / 2)
        touching = (marks[:, :2] < around[2:]).all(1) & (marks[:, 2:] > around[:2]).all(1)
        return bool(self.lettering.letters[touching].sum() >= _SPECK or self.lettering.within(box).any())

    def is_invented(self, index: int, size: tuple[int, int]) -> bool:
        """Whether a block lies on bare paper, and no ink that is left over could be what it says."""
        block = self.blocks[index]
        if not (block.box and block.text.strip()) or self.has_ink(index):
            return False
        if letters(block.text) >= _SAMPLE:
            return self.expected(self.uncovered) < letters(block.text) / 2
        left_over = self.lettering.within(whole_pixels(grown(block.box, _FAR * max(size))))
        for other in self.blocks:
            if other.box and other is not block:
                left_over &= ~self.lettering.within(whole_pixels(grown(other.box, 2)))
        return bool(self.lettering.letters[left_over].sum() < letters(block.text) / 2)
