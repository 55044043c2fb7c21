"""Pale slanted text behind a page's own. A stamp slants too, but it is bold, or small and in colour.

These are proposals. `structure.running` writes one after all unless it is tiled or stands on other pages too.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from PIL.Image import Image

from pagerush.document.content import LeftOut
from pagerush.document.geometry import union, whole_pixels
from pagerush.document.layer import Word
from pagerush.layout.text.sideways import is_diagonal, sideways_parts
from pagerush.layout.text.spelling import NO_WORDS

_LARGE = 1.6  # times the size of the page's text; the slanted labels of a chart are smaller
_WIDE = 0.4  # of the page's width and height; a stamp covers less
_TILES = 3  # copies of a word
_GREY = 24  # of 255, between a colour's channels
_FAINTEST, _PALE = 6, 130  # of 255, from the paper. Word's watermarks are at 32, and black at half strength is 128.


def split_watermarks(words: Sequence[Word], image: Image, em: float) -> tuple[list[Word], list[LeftOut]]:
    """The other words, and each line of a watermark."""
    styles: defaultdict[tuple[int, int, int], list[Word]] = defaultdict(list)
    for word in filter(is_diagonal, [word for word in words if word.angle]):
        styles[round(word.angle), round(word.size), word.colour].append(word)
    if not styles:
        return list(words), []
    marks = [own for own in styles.values() if _is_set_as_one(own, image, em) and _is_pale(own, words, image)]
    taken = {id(word) for own in marks for word in own}
    lines = (part for own in marks for part in sideways_parts(own, NO_WORDS))
    listed = [LeftOut("watermark", part.text, whole_pixels(part.rect)) for part in lines]
    return [word for word in words if id(word) not in taken], listed


def _is_set_as_one(own: Sequence[Word], image: Image, em: float) -> bool:
    left, top, right, bottom = union(word.box for word in own)
    is_wide = right - left > _WIDE * image.width
    if is_wide and bottom - top > _WIDE * image.height and max(Counter(w.text.strip() for w in own).values()) >= _TILES:
        return True
    channels = own[0].colour.to_bytes(3, "big")
    return own[0].size >= _LARGE * em and (is_wide or max(channels) - min(channels) < _GREY)


def _is_pale(own: Sequence[Word], words: Sequence[Word], image: Image) -> bool:
    """Whether its pixels are pale. Its colour does not tell, since a dark one may be drawn translucent."""
    grey = np.asarray(image.convert("L"))
    within = np.zeros(grey.shape, bool)
    for chosen, value in ((own, True), ([word for word in words if not is_diagonal(word)], False)):
        for word in chosen:
            left, top, right, bottom = (max(0, side) for side in whole_pixels(word.box))
            within[top:bottom, left:right] = value
    if not (samples := grey[within].astype(np.int16)).size:
        return False
    contrast = abs(samples - np.bincount(samples).argmax())
    inked = contrast[contrast >= _FAINTEST]
    return not inked.size or bool(np.percentile(inked, 75) < _PALE)
