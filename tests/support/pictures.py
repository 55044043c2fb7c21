"""Pictures of text, for tests to paste into pages."""

from PIL import Image, ImageDraw

PASSAGE = [
    "The supply to the lower garden will be turned off on Monday",
    "between nine in the morning and four in the afternoon.",
    "We advise you to fill a watering can the evening before.",
]


def written(lines, paper="white", ink="black", leading=30):
    """Type of 11 points, at two pixels to the point."""
    picture = Image.new("RGB", (800, 30 + leading * len(lines)), paper)
    for n, line in enumerate(lines):
        ImageDraw.Draw(picture).text((16, 15 + leading * n), line, ink, font_size=22)
    return picture
