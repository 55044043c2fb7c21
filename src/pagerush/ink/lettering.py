"""Where a page's lines of text are, and about how many letters each has, from its pixels alone.

Ink is what differs from the paper just around it, so shadows, stains and dark bands do not count. Its connected
components are marks. Marks of one size that stand side by side on even paper are a line.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageFilter

from pagerush.document.arrays import Indices, Mask, groups
from pagerush.document.geometry import Box, Rect, holds_centre, whole_pixels
from pagerush.ink.components import Components, components
from pagerush.ink.filters import dilated, opened

# The page is scaled to between these areas, where small print has strokes of a pixel. Lengths are in those pixels.
_FEWEST_PIXELS, _MOST_PIXELS, _MOST_ZOOM = 1_200_000, 2_400_000, 2
_STROKE = 12  # half the width of the boldest stroke
_RULE = 40  # half the length of a straight stroke that is no part of a letter
LOWEST_MARK, LOWEST_LINE, _TALLEST_MARK = 4, 6, 120
_LEAST_DEPTH = 9  # grey levels from the paper, beyond its noise

_WORD_GAP = 1.3  # times the taller mark. A gutter is wider.
_MOST_STEP = 2.6  # between the heights of neighbours, as of an "a" and a bracket
_MOST_RISE = 0.4  # between their middles, in heights of the taller
_MOST_WAVER = 0.3  # of the marks' middles about their line, on average, in heights
_MOST_SLOPE = 0.2
_USUAL_HEIGHTS = 0.75, 1.5  # times the median: marks that neither join two lines nor lie between them
_DENSEST = 0.6  # the share of a line's box that blurred bold capitals ink
# The share of their own boxes that letters ink. Curves and slanted rules have less; dots, bars and dashes have more.
_LEAST_SOLID, _MOST_SOLID = 0.12, 0.78
_FEWEST_STROKES = 0.6  # that a row of pixels crosses in a stretch as long as the marks are tall. Print has 1 to 2.5.
_MOST_CLUTTER = 0.35  # of the depth of a line's ink: how uneven its paper may be
_FAINT = 0.2  # of full contrast: show-through, or pencil
_FAINT_BESIDE = 0.3  # of the contrast of the page's strong ink
_DIM, _DIM_ON_DARK, _DARK_PAPER = 55, 95, 170  # grey levels. Grey print on white has a depth of 70 or more.
PASSAGE = 40  # letters. Fewer are a stamp or a note.
STROKES_IN_A_LETTER = 1.5  # that a row of pixels crosses, on average
_FEWEST_LETTERS = 1.8  # in a line: two


class Line(NamedTuple):
    """A line of text, or a piece of one between wide gaps."""

    box: Box
    letters: float  # a Chinese character counts as two or three
    height: float  # of its taller letters
    contrast: float  # from 0 to 1
    depth: float  # grey levels between its ink and its paper

    @property
    def is_dim(self) -> bool:
        return self.depth < (_DIM_ON_DARK if self.depth < _DARK_PAPER * self.contrast else _DIM)


@dataclass(frozen=True, eq=False)
class Lettering:
    lines: list[Line]
    marks: Indices  # the boxes of all the ink, in lines or not
    letters: NDArray[np.float64]  # about how many each mark holds

    @property
    def is_faint(self) -> bool:
        return bool(self.lines) and all(line.contrast < _FAINT for line in self.lines)

    @property
    def is_dim(self) -> bool:
        """Whether most of the text is hard to see, on dark paper or in pale ink."""
        dim, bright = (sum(line.letters for line in self.lines if line.is_dim == side) for side in (True, False))
        return dim > max(PASSAGE, 3 * bright)

    def without_lines(self) -> "Lettering":
        apart = ~self.within(*(line.box for line in self.lines))
        return Lettering([], self.marks[apart], self.letters[apart])

    def within(self, *boxes: Box) -> Mask:
        """Which marks have their middles in any of the boxes."""
        middles, found = (self.marks[:, :2] + self.marks[:, 2:]) / 2, np.zeros(len(self.marks), np.bool_)
        for box in boxes:
            found |= ((middles >= box[:2]) & (middles <= box[2:])).all(1)
        return found

    def letters_in(self, box: Box) -> float:
        """How many letters the ink in the box could hold, whether or not it is in lines."""
        return float(self.letters[self.within(box)].sum())


class _Ink(NamedTuple):
    """The page, its paper and which pixels are ink. Dark print is inverted first, so that ink is always bright."""

    plane: NDArray[np.uint8]
    paper: NDArray[np.uint8]
    mask: Mask


def find_lettering(image: Image.Image) -> Lettering:
    pixels = image.width * image.height
    zoom = min(math.sqrt(min(max(pixels, _FEWEST_PIXELS), _MOST_PIXELS) / pixels), _MOST_ZOOM)
    size = max(round(image.width * zoom), 1), max(round(image.height * zoom), 1)
    scaled = image.convert("L").resize(size, Image.Resampling.BICUBIC)
    grey, around = np.asarray(scaled), np.asarray(scaled.filter(ImageFilter.BoxBlur(_STROKE)))
    dark, light = _lettering(_ink(~grey, ~around)), _lettering(_ink(grey, around))
    minor, major = sorted((light, dark), key=lambda each: sum(line.letters for line in each.lines))
    # The paper between dark letters looks like light ones, and the reverse, so the rarer kind counts only elsewhere.
    own = [line for line in minor.lines if major.letters_in(line.box) < line.letters]
    own = [line for line in own if not any(holds_centre(other.box, line.box) for other in major.lines)]
    lines = _without_show_through(major.lines + own)
    boxes = (whole_pixels(Rect(*np.multiply(line.box, 1 / zoom))) for line in lines)
    return Lettering(
        [line._replace(box=box, height=line.height / zoom) for line, box in zip(lines, boxes, strict=True)],
        (np.vstack([major.marks, minor.marks]) / zoom).astype(np.intp),
        np.concatenate([major.letters, minor.letters * minor.within(*(line.box for line in own))]),
    )


def _ink(plane: NDArray[np.uint8], around: NDArray[np.uint8]) -> _Ink:
    paper = opened(plane, _STROKE, _STROKE)
    depth = plane - paper
    floor = min(_LEAST_DEPTH + 2 * int(np.percentile(depth[::7, ::7], 25)), 255)
    fifth = dilated(depth, _STROKE // 2, _STROKE // 2) // 5  # of the strongest ink nearby
    # Ink covers less than 60% of its surroundings. The paper between letters covers more.
    lesser = np.maximum(around, paper) - paper < 3 * fifth
    return _Ink(plane, paper, (depth > floor) & (depth > 2 * fifth) & lesser)


def _lettering(ink: _Ink) -> Lettering:
    rules = opened(ink.mask, 0, _RULE) | opened(ink.mask, _RULE, 0)
    marks = components(ink.mask & ~dilated(rules, 1, 1))
    marks = marks.chosen((marks.heights >= LOWEST_MARK) & (marks.heights <= _TALLEST_MARK))
    lines = (_line(chain, ink) for tangle in _chains(marks) for chain in _straight(tangle))
    return Lettering([line for line in lines if line], marks.boxes, _letters(marks))


def _letters(marks: Components) -> NDArray[np.float64]:
    """Counted by its strokes, or by its width where blur has run the strokes together."""
    return np.asarray(np.maximum(marks.runs / STROKES_IN_A_LETTER, marks.widths) / marks.heights)


def _chains(marks: Components) -> Iterator[Components]:
    """Each mark is linked to its neighbours in the row of pixels through its middle."""
    left, top, right, bottom = marks.boxes.T
    heights, middles = marks.heights, (top + bottom) // 2
    owners = np.repeat(np.arange(len(top)), heights)  # each mark, once for every row that it spans
    rows = np.arange(len(owners)) - np.repeat(heights.cumsum() - heights - top, heights)
    stride = int(right.max(initial=0)) + 1
    order = np.argsort(places := rows * stride + left[owners])
    owners, rows, own = owners[order], rows[order], np.searchsorted(places[order], middles * stride + left)
    ones, others = [], []
    for step in (-2, -1, 1, 2):  # the second skips a comma, or a part of a character
        other = owners[at := np.clip(own + step, 0, len(owners) - 1)]
        taller, lower = np.maximum(heights, heights[other]), np.minimum(heights, heights[other])
        gaps = np.maximum(left[other] - right, left - right[other])
        linked = (rows[at] == middles) & (gaps <= _WORD_GAP * taller) & (taller <= _MOST_STEP * lower)
        linked &= np.abs(middles - middles[other]) <= _MOST_RISE * taller
        ones.append(np.flatnonzero(linked))
        others.append(other[linked])
    labels = groups(len(top), np.concatenate(ones), np.concatenate(others))
    order, sizes = np.argsort(labels), np.bincount(labels)
    ends = sizes.cumsum()
    for label in np.flatnonzero(np.bincount(labels, _letters(marks)) >= _FEWEST_LETTERS):
        yield marks.chosen(order[ends[label] - sizes[label] : ends[label]])


def _straight(chain: Components) -> Iterator[Components]:
    """The chain if it runs straight. Else lines have touched, and their letters of usual height are chained anew."""
    if _is_straight(chain):
        yield chain
    else:
        low, high = np.median(chain.heights) * np.array(_USUAL_HEIGHTS)
        yield from filter(_is_straight, _chains(chain.chosen((chain.heights >= low) & (chain.heights <= high))))


def _height(chain: Components) -> float:
    return float(np.sort(chain.heights)[len(chain.boxes) * 3 // 4])


def _is_straight(chain: Components) -> bool:
    middles = (chain.boxes[:, :2] + chain.boxes[:, 2:]) / 2
    x, y = (middles - middles.mean(0)).T
    slope = min(max((x @ y) / max(x @ x, 1), -_MOST_SLOPE), _MOST_SLOPE)
    return bool(np.abs(y - slope * x).mean() <= _MOST_WAVER * _height(chain))


def _line(chain: Components, ink: _Ink) -> Line | None:
    boxes, widths, height = chain.boxes, chain.widths, _height(chain)
    (left, top), (right, bottom) = boxes[:, :2].min(0).tolist(), boxes[:, 2:].max(0).tolist()
    if height < LOWEST_LINE or right - left < height or chain.runs.sum() < _FEWEST_STROKES * widths.sum():
        return None
    if not _LEAST_SOLID <= chain.pixels.sum() / (chain.heights @ widths) <= _MOST_SOLID:
        return None
    rim = math.ceil(height / 8)
    window = np.s_[max(top - rim, 0) : bottom + rim, left:right]
    inked, values, paper = ink.mask[window], ink.plane[window], float(ink.paper[window].mean())
    if inked.mean() > _DENSEST:
        return None
    depth = max(float(values[inked].mean()) - paper, 1)
    if values[~inked].mean() - paper > _MOST_CLUTTER * depth:
        return None
    contrast = depth / max(255 - paper, depth)
    return Line(Rect(left, top, right, bottom), float(_letters(chain).sum()), height, contrast, depth)


def _without_show_through(lines: list[Line]) -> list[Line]:
    """Beside print, lines that are far fainter are those of the other side of the sheet."""
    if not lines:
        return []
    contrasts, letters = np.array([(line.contrast, line.letters) for line in lines]).T
    strong = np.quantile(contrasts, 0.9, weights=letters, method="inverted_cdf")
    return [line for line in lines if line.contrast >= min(_FAINT, _FAINT_BESIDE * strong)]
