"""A wide, short page: one row of tiles, which the real model reads in a third of a whole page's time."""

from support.samples import pdf, text_at

LINES = (
    "The garden collects rain from three roofs and stores it in two covered tanks. In its first full year the",
    "system supplied most of the water used on the vegetable beds, and mains water was needed only in summer.",
)
TEXT = " ".join(LINES)
PDF = pdf(text_at(30, 70, LINES[0], 11) + text_at(30, 55, LINES[1], 11), size=(612, 130))
