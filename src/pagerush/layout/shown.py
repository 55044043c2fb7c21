"""The words that a reader would read, sorted by the direction that they run in."""

import math
from collections.abc import Sequence

from pagerush.blocks import Source
from pagerush.pages.layer import Word

_FAR = 1e6  # pixels: no page is as large


def shown_words(words: Sequence[Word]) -> tuple[list[Word], Source]:
    """The visible words, or those of a hidden OCR layer on a scan."""
    placed = [word for word in words if word.text.strip() and _is_placed(word)]
    visible = [word for word in placed if word.visibility == "visible"]
    recognised = [word for word in placed if word.visibility == "ocr"]
    return (visible, "text_layer") if visible or not recognised else (recognised, "ocr")


def usual_size(words: Sequence[Word]) -> float:
    """The median, or 0 if there are no words."""
    return sorted(word.size for word in words)[(len(words) - 1) // 2] if words else 0


def _is_placed(word: Word) -> bool:
    left, top, right, bottom = word.box
    return (
        math.isfinite(word.angle)
        and abs(left) + abs(top) + abs(right) + abs(bottom) + abs(word.baseline) + abs(word.size) < _FAR
    )
