"""Scans that the tests draw, and a stand-in for the model that reads just what it is shown of them."""

import random

from PIL import Image, ImageDraw, ImageFont

from pagerush.document.blocks import Block
from pagerush.document.geometry import Rect, holds_centre, union
from pagerush.document.layer import Word
from pagerush.engine import Completion
from pagerush.options import Options
from pagerush.pages import Page
from pagerush.reading.page import read_page
from pagerush.reading.queries import Reply

_WORDS = "the bees fly over orchard garden while seven old keepers mend their hives before autumn brings cold rain"
_FONT, _LEADING = ImageFont.load_default(18), 25


def prose(seed, lines, words=6):
    chance = random.Random(seed)
    return [" ".join(chance.sample(_WORDS.split(), words)) for _ in range(lines)]


def reply(blocks, finish="stop", score=0.98):
    text = " ".join(block.text for block in blocks)
    return Reply(Completion(finish, text, [1] * (len(text) // 4), 5, scores=[(text.encode(), score)]), list(blocks))


class Scan:
    def __init__(self, paper="white", size=(800, 700)):
        self.image, self.lines, self.asked = Image.new("RGB", size, paper), [], []

    def write(self, lines, left, top, ink="black", label="text"):
        """Draws a paragraph, and returns the block that a faultless model would give for it."""
        draw, boxes = ImageDraw.Draw(self.image), []
        for number, line in enumerate(lines):
            draw.text(place := (left, top + _LEADING * number), line, ink, _FONT)
            boxes.append(draw.textbbox(place, line, _FONT))
        self.lines += zip(lines, boxes, strict=True)
        return Block(label, union(boxes), " ".join(lines))

    def layer(self):
        """The words of a faultless hidden OCR layer."""
        words = []
        for line, (left, top, _, bottom) in self.lines:
            for word in line.split():
                box = Rect(left, top, left + _FONT.getlength(word), bottom)
                words.append(Word(f"{word} ", left, top, box, "", 18, "ocr", bottom))
                left += _FONT.getlength(f"{word} ")
        return words

    def seen(self, query):
        """A faultless reply about a region."""
        shown = (text for text, box in self.lines if holds_centre(query.shown, box))
        return reply([Block("text", None, " ".join(shown))])

    def read(self, first, regions=None, turn=0, words=(), **options):
        """The page's result, if the whole page gets the reply `first`. The other queries are kept in `asked`."""
        story = read_page(Page(1, self.image, "", None, words=words, text_turn=turn), None, Options(**options), None)
        try:
            queries = next(story)
            while True:
                self.asked += [query for query in queries if query.box]
                queries = story.send([(regions or self.seen)(query) if query.box else first for query in queries])
        except StopIteration as end:
            return end.value
