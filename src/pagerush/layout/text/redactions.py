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
    for index in [n for n, (a, b) in enumerate(pairwise(words)) if b.box.left - a.box.right > a.size]:
        before, after = words[index : index + 2]
        left, right, y = before.box.right, after.box.left, int(before.baseline - _X_MIDDLE * before.size)
        on_one_line = abs(after.baseline - before.baseline) < SAME_BASELINE * before.size
        # Dark letters lie on light paper, so a dark hole is a bar.
        is_hole = on_one_line and max(before.colour.to_bytes(3)) < _DARK
        if is_hole and all(_is_dark(image, int(left + share * (right - left)), y) for share in _PROBES):
            box = before.box._replace(right=right - _X_MIDDLE * before.size)
            bridged[index] = before._replace(text=before.text.rstrip() + " ", box=box)
    return bridged


def _is_dark(image: Image, x: int, y: int) -> bool:
    pixel = image.getpixel((x, y)) if 0 <= x < image.width and 0 <= y < image.height else None
    return pixel is not None and (max(pixel) if isinstance(pixel, tuple) else pixel) < _DARK
