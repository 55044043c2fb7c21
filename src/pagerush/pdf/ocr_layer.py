"""Telling a scan's hidden transcript from other text that does not show."""

from collections.abc import Sequence

import numpy as np

from pagerush.document.arrays import Indices, Mask, runs
from pagerush.document.geometry import Rect, area
from pagerush.document.layer import is_level
from pagerush.pdf.canvas import Canvas, Pixels, centres, inside, joined_boxes
from pagerush.pdf.glyphs import Glyphs, turned
from pagerush.pdf.objects import Objects

_SCAN_SHARE = 0.6  # of the page that images cover, if painted text beneath them is to be a transcript
_MOST_IMAGES = 256  # the largest ones; some scanners store a page in strips
_ABOVE, _BELOW = 0.7, 0.05  # ems around the baseline, in which the bodies of the letters lie
_DESCENT = 0.4  # ems by which a baseline is too low, where it is put at the bottom of a word with a comma
_FEET = (0.15, 0.6)  # the share of ink in such a word's box; descenders from above give less, and a blot more
_LEAST_CONTRAST = 32  # of 255; paper's grain and show-through have less
_MOST_INK, _LONGEST_STROKE = 0.8, 1.5  # columns so full, for so many times their height, are a bar over the word
_LEAST_STROKES = 0.5  # for each glyph, on the row that crosses most
_MOST_ROWS, _MOST_COLUMNS = 16, 512  # that are sampled in a word
_LEAST_GROUND, _GROUND_TONES = 0.24, 0.25  # of a word's pixels, at one end of its range; a dark scan has 0.35
_LEAST_AGREEMENT = 0.5  # the share of a picture's hidden words that lie on writing, if they are its transcript


def is_scan(canvas: Canvas, images: Sequence[Rect]) -> bool:
    return sum(map(area, images)) >= _SCAN_SHARE * canvas.size[0] * canvas.size[1]


def reads_ink(
    canvas: Canvas, objects: Objects, glyphs: Glyphs, unseen: Mask, firsts: Indices, images: Sequence[Rect]
) -> Mask:
    """Which of the unseen glyphs stand for writing in a picture. `firsts` are the places where words start."""
    if not images:
        return np.zeros(len(glyphs), bool)
    frames = np.stack([glyphs.start, glyphs.level - _ABOVE * glyphs.size, glyphs.end, glyphs.level], axis=1)
    frames[:, 3] += _BELOW * glyphs.size
    boxes = joined_boxes(turned(frames, glyphs.angle), firsts)
    frames[:, 1::2] -= _DESCENT * glyphs.size[:, None]
    raised = joined_boxes(turned(frames, glyphs.angle), firsts)
    lengths = np.diff(firsts, append=len(glyphs))
    candidates = np.logical_and.reduceat(unseen, firsts) & (is_scan(canvas, images) | ~glyphs.painted[firsts])
    middles, pictures = centres(boxes), np.full(len(boxes), -1)
    for number, image in enumerate(sorted(images, key=area)[-_MOST_IMAGES:]):
        pictures[inside(middles, image)] = number
    candidates &= pictures >= 0
    if not candidates.any():
        return np.zeros(len(glyphs), bool)
    pixels = canvas.pixels
    if (glyphs.painted & ~unseen).any():
        pixels = canvas.render(objects.texts)
    sideways = ~is_level(glyphs.angle[firsts])
    ground = np.zeros(len(firsts))
    for word in np.flatnonzero(candidates).tolist():
        share = _ground_share(pixels, boxes[word].clip(0).tolist(), lengths[word], sideways[word])
        if share is None:
            share = _ground_share(pixels, raised[word].clip(0).tolist(), lengths[word], sideways[word])
        ground[word] = share or 0
    written = ground > 0
    for picture in set(pictures[candidates].tolist()):
        own = candidates & (pictures == picture)
        # Painted text under a picture is often just covered by it, so it must agree more nearly.
        least = (1 + _LEAST_AGREEMENT) / 2 if glyphs.painted[firsts[own]].all() else _LEAST_AGREEMENT
        written[own] &= (ground[own] >= _LEAST_GROUND).mean() >= least
    return np.repeat(written, lengths)


def _ground_share(pixels: Pixels, box: Sequence[float], glyphs: int, sideways: bool) -> float | None:
    """How much of the box is of one tone, or 0 if it does not have the strokes of so many glyphs.

    None if it may hold only their feet.
    """
    left, top, right, bottom = map(int, box)
    grey = pixels[top : bottom + 1, left : right + 1, 1]
    grey = grey.T if sideways else grey
    down, across = 1 + len(grey) // _MOST_ROWS, 1 + grey.shape[1] // _MOST_COLUMNS
    grey = grey[::down, ::across]
    if not grey.size:
        return 0
    darkest, lightest = int(grey.min()), int(grey.max())
    if lightest - darkest < _LEAST_CONTRAST:
        return 0
    dark = grey < (darkest + lightest) / 2
    edges = (dark[:, 1:] != dark[:, :-1]).sum(axis=1).max()
    barred = np.diff(runs(dark.mean(axis=0) >= _MOST_INK)).max(initial=0) > _LONGEST_STROKE * len(grey) * down / across
    if barred or edges < 2 * _LEAST_STROKES * glyphs:
        return None if not barred and _FEET[0] <= dark.mean() <= _FEET[1] else 0
    tones = _GROUND_TONES * (lightest - darkest)
    return max(np.count_nonzero(grey <= darkest + tones), np.count_nonzero(grey >= lightest - tones)) / grey.size
