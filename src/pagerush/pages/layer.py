"""What a PDF page holds besides its pixels. Places and sizes are in pixels of the rendered page."""

from typing import Literal, NamedTuple

Rect = tuple[float, float, float, float]
"""Left, top, right and bottom."""

Visibility = Literal["visible", "hidden", "ocr"]
"""`ocr` is an invisible word that lies on the ink of a picture: a witness to that ink, and not the truth."""


class Word(NamedTuple):
    """A piece of the text layer in one style, with the white space after it. `x` and `y` lie in its first character."""

    text: str
    x: float
    y: float
    box: Rect = (0, 0, 0, 0)  # from the font's ascent to its descent, so it is as tall as its neighbours
    font: str = ""  # without a subset's prefix
    size: float = 0
    visibility: Visibility = "visible"
