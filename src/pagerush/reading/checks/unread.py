"""The lines of ink that a reading lacks, as opposed to those of pictures, logos and stains."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import median

from pagerush.document.blocks import Block
from pagerush.document.geometry import Box, Rect, area, common, grown, whole_pixels
from pagerush.ink.lettering import PASSAGE, Lettering, Line
from pagerush.ink.writing import writing_in
from pagerush.pages import Page
from pagerush.reading.checks.accounting import box_of, ink_of, shares

_COVERED = 0.4  # of a line, for it to count as lying in a box
_FEWEST_LETTERS = 5  # fewer are as likely to be a stain, an ornament or a signature
_SHORT = 12  # letters: a label in a chart, or a piece of a watermark
_PALE = 0.5  # of the page's usual contrast
_MOST_STRAY = 0.5  # letters' worth of ink that is in no line, for each that is. A photo or a QR code has several.
PROSE_LINE = 20  # letters. A label or a cell has fewer.
_PROSE_SHARE = 0.5  # of the ink in a picture of text
_LINE_POINTS = 7  # the height of the letters of body type


def beyond_layer(lettering: Lettering, page: Page) -> Lettering:
    """Without the lines that a sound text layer has, which are the layer's to correct."""
    words = [word.box for word in page.words if word.visibility == "visible" and not word.garbled]
    covered = shares(lettering.lines, words).sum(1) >= _COVERED
    return replace(lettering, lines=[line for line, known in zip(lettering.lines, covered, strict=True) if not known])


def figures_in(blocks: Sequence[Block], lettering: Lettering, page: Page) -> list[Box]:
    """The boxes of the pictures whose ink need not be read, which is all but the pictures of prose."""
    return [b.box for b in blocks if b.label == "picture" and b.box and not is_passage(b.box, lettering, page)]


def outside(lines: Sequence[Line], boxes: Sequence[Box]) -> list[Line]:
    return [line for line, inside in zip(lines, shares(lines, boxes).sum(1), strict=True) if inside < _COVERED]


def are_labels(lines: Sequence[Line], figures: Sequence[Box]) -> bool:
    """Whether they are short, and lie just outside a figure's rough box."""
    reaches = (whole_pixels(grown(line.box, 2 * line.height)) for line in lines)
    touching = all(any(area(common(reach, box)) for box in figures) for reach in reaches)
    return touching and all(line.letters < _SHORT for line in lines)


def lines_in(box: Box, lettering: Lettering) -> list[Line]:
    inside = shares(lettering.lines, [box])[:, 0] >= _COVERED
    return [line for line, wanted in zip(lettering.lines, inside, strict=True) if wanted]


def is_passage(box: Box, lettering: Lettering, page: Page) -> bool:
    """Whether a picture holds lines of prose, and nothing else."""
    prose = [line for line in lines_in(box, lettering) if line.letters >= PROSE_LINE]
    if ink_of(prose) < max(PASSAGE, _PROSE_SHARE * lettering.letters_in(box)):
        return False
    dpi = 72 * median(line.height for line in prose) / _LINE_POINTS
    return writing_in(page.image, common(box, Rect(0, 0, *page.image.size)), (), dpi).is_alone


def is_text(lines: Sequence[Line], lettering: Lettering) -> bool:
    """Whether neighbouring lines are worth reading: enough letters, in the page's ink, on clear paper."""
    if ink_of(lines) < _FEWEST_LETTERS or max(line.letters for line in lines) < _FEWEST_LETTERS - 2:
        return False
    if max(line.letters for line in lines) >= PROSE_LINE and ink_of(lines) >= 2 * PASSAGE:
        around = box_of(lines)
    else:
        usual = median(line.contrast for line in lettering.lines)
        if ink_of(lines) < _SHORT and max(line.contrast for line in lines) < _PALE * usual:
            return False
        around = whole_pixels(grown(box_of(lines), 1.5 * median(line.height for line in lines)))
    in_lines = shares(lettering.lines, [around])[:, 0] @ [line.letters for line in lettering.lines]
    return bool(lettering.letters_in(around) - in_lines <= _MOST_STRAY * ink_of(lines))
