"""A black bar in a line of text leaves a hole among its words, which is no gutter."""

from collections.abc import Sequence
from itertools import pairwise

from PIL.Image import Image

from pagerush.document.geometry import Rect
from pagerush.document.layer import Word

_DARK = 80  # of 255, in every channel
_LEAST_HOLE, _SAME_BASELINE, _X_MIDDLE = 1.0, 0.2, 0.3  # ems
_PROBES = (
    0.3,
    0.4,
    0.6,
    0.7,
)  # across the hole. A bar ends a space short of the words, and two may meet in the middle.


def with_bars_bridged(words: Sequence[Word], image: Image) -> list[Word]:
    """The word before each bar reaches across it. They are in content order."""
    bridged = list(words)
    for index, (before, after) in enumerate(pairwise(words)):
        left, right, y = before.box.right, after.box.left, before.baseline - _X_MIDDLE * before.size
        on_one_line = abs(after.baseline - before.baseline) < _SAME_BASELINE * before.size
        # Dark letters lie on light paper, so a dark hole is a bar.
        if on_one_line and right - left > _LEAST_HOLE * before.size and max(before.colour.to_bytes(3)) < _DARK:
            pixels = (
                image.crop((x := int(left + share * (right - left)), int(y), x + 1, int(y) + 1)) for share in _PROBES
            )
            if all(max(pixel.tobytes()) < _DARK for pixel in pixels):
                box = Rect(before.box.left, before.box.top, right - _X_MIDDLE * before.size, before.box.bottom)
                bridged[index] = before._replace(text=before.text.rstrip() + " ", box=box)
    return bridged
