"""A black bar in a line of text leaves a hole among its words, which is no gutter."""

from collections.abc import Sequence
from itertools import pairwise

from PIL.Image import Image

from pagerush.document.layer import Word
from pagerush.layout.text.typography import SAME_BASELINE

_DARK = 80  # of 255, in every channel
_X_MIDDLE = 0.3  # ems over the baseline
# Across the hole. A bar ends a space short of the words, and two may meet in the middle.
_PROBES = (0.3, 0.4, 0.6, 0.7)


def with_bars_bridged(words: Sequence[Word], image: Image) -> list[Word]:
    """The word before each bar that is wider than an em reaches across it. They are in content order."""
    bridged = list(words)
    for index, (before, after) in enumerate(pairwise(words)):
        if after.box.left - before.box.right <= before.size:
            continue
        left, right, y = before.box.right, after.box.left, int(before.baseline - _X_MIDDLE * before.size)
        # Dark letters lie on light paper, so a dark hole is a bar.
        if (
            abs(after.baseline - before.baseline) < SAME_BASELINE * before.size
            and max(before.colour.to_bytes(3)) < _DARK
        ):
            pixels = (image.crop((x := int(left + share * (right - left)), y, x + 1, y + 1)) for share in _PROBES)
            if all(max(pixel.tobytes()) < _DARK for pixel in pixels):
                box = before.box._replace(right=right - _X_MIDDLE * before.size)
                bridged[index] = before._replace(text=before.text.rstrip() + " ", box=box)
    return bridged
