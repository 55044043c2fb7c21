"""Counting the letters of the labels in a picture, where they lie among bars, curves and colours.

A label is a low, isolated group of upright edges with plain ground above and below it, which a photo's textures lack.
"""

from collections.abc import Iterable, Iterator

import numpy as np
from PIL.Image import Image

from pagerush.document.geometry import Box, Rect, grown, whole_pixels
from pagerush.ink.components import components
from pagerush.ink.filters import LEAST_CONTRAST, dilated, erase, opened
from pagerush.ink.lettering import LOWEST_LINE, STROKES_IN_A_LETTER

_PLAIN = 8  # grey levels by which the ground may vary, as JPEG makes it
_LEAST_PLAIN = 0.8  # of the ground along a label. Ticks and leaders cross the rest.
_WORD_GAP, _LONGEST_STROKE, _TALLEST = 6, 60, 100  # pixels at 144 dpi. A label may slant.
_FEWEST_STROKES = 1.2  # that a row of pixels crosses. A tick or a bar has one, and most digits more.


def labels_in(image: Image, box: Box, known: Iterable[Box], step: int) -> Iterator[float]:
    """About how many letters each has, apart from the `known` boxes. The picture is reduced by `step` first."""
    grey = np.asarray(image.crop(box).convert("L").reduce(step))
    edges = np.zeros(grey.shape, np.bool_)
    edges[:, 1:-1] = np.maximum(grey[:, :-2], grey[:, 2:]) - grey[:, 2:] > LEAST_CONTRAST
    reduced, *others = (Rect(*(side // step for side in rect)) for rect in (box, *known))
    erase(edges, reduced, (whole_pixels(grown(other, 1)) for other in others))
    edges &= ~opened(edges, _LONGEST_STROKE // 2, 0)
    words = components(dilated(edges, 0, _WORD_GAP))
    is_low = (words.heights >= LOWEST_LINE) & (words.heights <= _TALLEST) & (2 * words.widths > words.heights)
    for left, top, right, bottom in words.boxes[is_low].tolist():
        own = edges[top:bottom, left:right]
        if (strokes := np.count_nonzero(own[:, 1:] > own[:, :-1]) / len(own)) >= _FEWEST_STROKES:
            ground = np.sort(grey[[max(top - 2, 0), min(bottom + 1, len(grey) - 1)], left:right], None).astype(int)
            if np.count_nonzero(abs(ground - ground[len(ground) // 2]) <= _PLAIN) >= _LEAST_PLAIN * ground.size:
                yield strokes / STROKES_IN_A_LETTER
