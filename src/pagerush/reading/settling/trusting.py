"""Putting tesseract's blocks in the place of a scan or a picture, where the model is not needed or is no help."""

from collections.abc import Sequence
from dataclasses import replace

from pagerush.document.arranging import spliced
from pagerush.document.blocks import Block
from pagerush.document.geometry import Box, Rect, holds_centre
from pagerush.document.layer import Word
from pagerush.ink.writing import writing_in
from pagerush.layout import Layout
from pagerush.layout.unread import dpi_of
from pagerush.ocr.blocks import blocks_of_picture, without_reasons
from pagerush.ocr.languages import Scripts, is_beyond, seems_foreign
from pagerush.ocr.words import is_pictured_text, read_by_tesseract, text_of
from pagerush.options import Options
from pagerush.pages import Page
from pagerush.reading.settling.prose import is_plain_prose


def trusted(page: Page, layout: Layout, options: Options, scripts: Scripts) -> Layout:
    """The page is upright. `scripts` are those that the model reads."""
    read = read_by_tesseract(page.words)

    def will_do(box: Box, words: Sequence[Word], blocks: Sequence[Block]) -> bool:
        if options.read == "text":
            return not seems_foreign(text_of(words), options.languages)
        return is_beyond(words, scripts) or is_plain_prose(page, box, words, blocks, options.languages)

    if layout.by_tesseract:
        is_read = will_do(Rect(0, 0, *page.image.size), read, layout.blocks)
        return replace(layout, blocks=without_reasons(layout.blocks), reason=None) if is_read else layout
    blocks = list(layout.blocks)
    for index, block in reversed(list(enumerate(blocks))):
        box = block.box if is_pictured_text(block) else None
        if box and (words := [word for word in read if holds_centre(box, word.box)]):
            found = blocks_of_picture(page, words)
            if found and will_do(box, words, found):
                blocks = _spliced(blocks, index, box, without_reasons(found), page)
            elif found and options.read == "text":  # a guess, which stays marked
                blocks = _spliced(blocks, index, box, found, page)
    return replace(layout, blocks=blocks)


def _spliced(blocks: list[Block], index: int, box: Box, found: list[Block], page: Page) -> list[Block]:
    """The found blocks replace the picture at `index`, but follow a figure, such as a screenshot."""
    is_figure = any(b.parent == index for b in blocks) or not writing_in(page.image, box, (), dpi_of(page)).is_alone
    return spliced(
        blocks, index, index + 1, spliced(found, 0, 0, [replace(blocks[index], reason=None, parent=None)] * is_figure)
    )
