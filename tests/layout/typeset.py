"""Pages made straight from words, in a font whose characters are half an em wide. Places are in pixels."""

from PIL import Image

from pagerush.document.geometry import Rect
from pagerush.document.layer import Graphics, Word
from pagerush.layout import lay_out
from pagerush.pages.source import Page

_PAPER = Image.new("RGB", (1200, 1600), "white")

FILLER = [
    "The ferry leaves the north quay at seven and",
    "calls at both islands before it turns for the",
    "mainland, where a bus waits for the passengers",
    "who have booked to go on.",
]


def line(x, y, text, size=20, **style):
    """`y` is the baseline. Each space is half an em too, so several make a wide gap."""
    words, style = [], {"font": "Bold" if style.get("bold") else "Roman"} | style
    pieces = text.split(" ")
    for number, piece in enumerate(pieces, 1):
        right = x + len(piece) * size / 2
        if piece:
            # Only a monospaced font fills its advances exactly.
            slack = 0 if style["font"] in ("Mono", "Gothic") else 0.1 * size * (len(piece) < 4)
            after = "\n" if number == len(pieces) else " "
            words.append(
                Word(
                    piece + after,
                    x + 1,
                    y - 1,
                    Rect(x, y - 0.8 * size, right - slack, y + 0.2 * size),
                    size=size,
                    baseline=y,
                    **style,
                )
            )
        x = right + size / 2
    return words


def lines(x, y, texts, size=20, pitch=1.2, **style):
    return [word for n, text in enumerate(texts) for word in line(x, y + n * pitch * size, text, size, **style)]


def paragraph(x, y, name="The", **style):
    """Four lines, 460 pixels wide and 96 tall, that begin with `name`."""
    return lines(x, y, [FILLER[0].replace("The", name), *FILLER[1:]], **style)


def page(words, number=2, **graphics):
    return Page(number, _PAPER, "", 144, words, graphics=Graphics(**graphics))


def blocks(words, **settings):
    return lay_out(page(words, **settings)).blocks


def texts(words, **settings):
    return [block.text for block in blocks(words, **settings)]


def labels(words, **settings):
    return [block.label for block in blocks(words, **settings)]


def first_words(words, **settings):
    return [text.split()[0] for text in texts(words, **settings) if text]
