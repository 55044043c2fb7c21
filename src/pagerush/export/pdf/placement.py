"""Where each word of a block lies. A model gives only the block's box, so its words are fitted to the ink there.

The lines are laid end to end, and the words cut that strip at the gaps that best suit their expected widths.
"""

import re
import unicodedata
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL.Image import Image

from pagerush.document.arrays import Mask, runs
from pagerush.document.geometry import Box, Rect
from pagerush.document.scripts import HAN_AND_KANA, SOUTHEAST_ASIAN, is_right_to_left
from pagerush.ink.filters import ink

# A word, or a short piece of what has no spaces to wrap at.
_PIECE = re.compile(rf"([{HAN_AND_KANA}]|[{SOUTHEAST_ASIAN}]{{1,4}}|[^\s{HAN_AND_KANA}]{{1,32}})(\s*)")
# Widths in ems, about those of any proportional Latin face.
_WIDTHS = dict.fromkeys("iljI.,:;'’‘|!", 0.27) | dict.fromkeys('ftr()[]-/"', 0.35) | dict.fromkeys("mwMW%—", 0.85)
_SPACE = 0.28
_GAPS_PER_WORD = 3  # the widest gaps that are considered
_REACH = 24  # how many of them one word may span
# Times the width of the ink. Condensed type comes to 1.5, and lines that could not be parted to more.
_MOST_CROWDING = 5


class Placed(NamedTuple):
    text: str
    spaced: bool  # whether a space follows
    left: float
    top: float
    right: float
    bottom: float

    @property
    def box(self) -> Rect:
        return Rect(self.left, self.top, self.right, self.bottom)


def pieces_of(text: str) -> list[tuple[str, bool]]:
    """Each word, and whether a space follows it."""
    return [(found[1], bool(found[2])) for found in _PIECE.finditer(text + " ")]


def place(text: str, page: Image, box: Box) -> list[list[Placed]]:
    """The words of each line, from left to right. It is empty if the ink in the box cannot be so much text."""
    if not (pieces := pieces_of(text)):
        return []
    widths = np.array([max(0.2, sum(map(_width, word))) + _SPACE * spaced for word, spaced in pieces])
    mirrored = is_right_to_left(text)
    mask = _without_rules(ink(page.crop(box)))[:, :: -1 if mirrored else 1]
    if not (bands := _lines(mask, em=(mask.size / widths.sum() / 1.2) ** 0.5)):
        return []
    strip = _Strip(mask, bands)
    if widths.sum() > _MOST_CROWDING * strip.ems:
        return []
    lines: list[list[Placed]] = [[] for _ in bands]
    for (word, spaced), (start, end) in zip(pieces, pairwise(strip.cut(widths)), strict=True):
        line, left, right = strip.locate(start, end)
        left, right = (box.right - right, box.right - left) if mirrored else (box.left + left, box.left + right)
        lines[line].append(Placed(word, spaced, left, box.top + bands[line][0], right, box.top + bands[line][1]))
    return [line[::-1] if mirrored else line for line in lines if line]


def _width(character: str) -> float:
    if unicodedata.category(character) in ("Mn", "Cf"):
        return 0
    if unicodedata.east_asian_width(character) in "WF":
        return 1
    return _WIDTHS.get(character, 0.68 if character.isupper() else 0.5)


def _without_rules(mask: Mask) -> Mask:
    """The lines of a table would join its rows and its cells."""
    mask = mask.copy()
    if mask.shape[1] > 100:
        mask[mask.mean(axis=1) > 0.85] = False
    if mask.shape[0] > 100:
        mask[:, mask.mean(axis=0) > 0.85] = False
    return mask


def _lines(mask: Mask, em: float) -> list[tuple[int, int]]:
    profile = mask.sum(axis=1)
    bands = [band for top, bottom in runs(profile > 0) for band in _split(profile, top, bottom, max(3, int(0.6 * em)))]
    if not bands:
        return []
    # Specks, accents and what the box cut off the next line are thinner than the lines that hold most of the ink.
    usual = np.average(
        [end - start for start, end in bands], weights=[profile[start:end].sum() for start, end in bands]
    )
    return [(start, end) for start, end in bands if end - start >= 0.5 * usual]


def _split(profile: NDArray[np.intp], top: int, bottom: int, least: int) -> Iterator[tuple[int, int]]:
    """Lines that touch are parted where the ink is thinnest."""
    pending = [(int(top), int(bottom))]
    while pending:
        top, bottom = pending.pop()
        rows = profile[top:bottom]
        peaks = np.minimum(np.maximum.accumulate(rows), np.maximum.accumulate(rows[::-1])[::-1])
        depths = (rows / peaks)[least:-least]
        if len(depths) and depths.min() < 0.3:
            middle = top + least + int(depths.argmin())
            pending += [(middle, bottom), (top, middle)]
        else:
            yield top, bottom


class _Strip:
    """Every column of every line that has ink, in reading order."""

    def __init__(self, mask: Mask, bands: list[tuple[int, int]]) -> None:
        columns = [np.flatnonzero(mask[top:bottom].any(axis=0)) for top, bottom in bands]
        self._x = np.concatenate(columns)
        self._line = np.repeat(np.arange(len(bands)), [len(each) for each in columns])
        space = _SPACE * float(np.median([bottom - top for top, bottom in bands]))
        # Before each column and after the last, in spaces. A table's gutter is no wider a gap than a line's end.
        between = np.where(np.diff(self._line), 1.5, np.minimum((np.diff(self._x) - 1) / space, 1.5))
        self._gaps = np.concatenate([[0], between, [0]])
        self._along = np.concatenate([[0], np.cumsum(1 + np.minimum(self._gaps[1:], 1) * space)])
        self.ems = float(self._along[-1]) * _SPACE / space

    def cut(self, widths: NDArray[np.float64]) -> list[int]:
        """The column at which each word starts, and then the end."""
        count, total = len(widths), len(self._x)
        expected = widths * self._along[-1] / widths.sum()
        widest = np.argsort(-self._gaps, kind="stable")[: _GAPS_PER_WORD * count]
        # Joined-up writing has too few gaps, so the places that the widths alone would give are offered too.
        even = np.searchsorted(self._along, expected.cumsum()).clip(0, total)
        cuts = np.unique(np.concatenate([[0, total], widest[self._gaps[widest] > 0], even]))
        starts = (np.arange(len(cuts))[:, None] - np.arange(_REACH)).clip(0)
        spans = self._along[cuts][:, None] - self._along[cuts][starts]
        reward, em = 4 * self._gaps[cuts], expected.sum() / widths.sum()
        cost, choices = np.where(cuts == 0, 0, np.inf), []
        for width in expected:
            options = cost[starts] + np.log1p(((spans - width) / (0.12 * width + 0.25 * em)) ** 2) + 10 * (spans == 0)
            choices.append(options.argmin(axis=1).astype(np.uint8))
            cost = options.min(axis=1) - reward
        if cost[-1] == np.inf:
            return [0, *even.tolist()]
        path = [len(cuts) - 1]
        for choice in reversed(choices):
            path.append(starts[path[-1], choice[path[-1]]])
        return [int(cuts[index]) for index in reversed(path)]

    def locate(self, start: int, end: int) -> tuple[int, float, float]:
        """The line, left and right of a word. One that is hyphenated goes where most of it is."""
        start = min(start, len(self._x) - 1)
        lines, x = (values[start : max(end, start + 1)] for values in (self._line, self._x))
        line = int(np.bincount(lines).argmax())
        return line, float(x[lines == line][0]), float(x[lines == line][-1] + 1)
