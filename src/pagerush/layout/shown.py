"""The words that a reader would read, sorted by the direction that they run in."""

import math
from collections.abc import Sequence

from pagerush.blocks import Source
from pagerush.pages.layer import Graphics, Word

_FAR = 1e6  # pixels: no page is as large


def shown_words(words: Sequence[Word]) -> tuple[list[Word], Source]:
    """The visible words, or those of a hidden OCR layer on a scan."""
    placed = [
        word for word in words if word.text.strip() and _are_places(*word.box, word.baseline, word.size, word.angle)
    ]
    visible = [word for word in placed if word.visibility == "visible"]
    recognised = [word for word in placed if word.visibility == "ocr"]
    return (visible, "text_layer") if visible or not recognised else (recognised, "ocr")


def usual_size(words: Sequence[Word]) -> float:
    """The median, or 0 if there are no words."""
    return sorted(word.size for word in words)[(len(words) - 1) // 2] if words else 0


def placed_graphics(graphics: Graphics) -> Graphics:
    return graphics._replace(
        rules=[rule for rule in graphics.rules if _are_places(*rule)],
        shapes=[shape for shape in graphics.shapes if _are_places(*shape.box)],
        images=[image for image in graphics.images if _are_places(*image)],
        fields=[field for field in graphics.fields if _are_places(*field.box)],
    )


def _are_places(*numbers: float) -> bool:
    return math.hypot(*numbers) < _FAR  # which NaN is not
