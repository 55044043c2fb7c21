"""A page that tesseract has read, in whole or in part: its words settled and scored, and its doubts marked."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from pagerush.document import Review
from pagerush.document.blocks import FURNITURE, Block
from pagerush.document.confidence import scored
from pagerush.document.content import OcrWord
from pagerush.document.geometry import Box, Rect, holds_centre, union, whole_pixels
from pagerush.document.layer import Word
from pagerush.document.review import Content
from pagerush.ink.components import clusters
from pagerush.layout import Layout
from pagerush.layout.unread import pictures
from pagerush.ocr.blocks import blocks_of_picture, without_reasons
from pagerush.ocr.languages import Scripts, is_beyond
from pagerush.ocr.words import SURE, confidence, lines_of, mean_confidence, read_by_tesseract
from pagerush.options import Options
from pagerush.pages import Page
from pagerush.reading.settling.mending import settled
from pagerush.reading.settling.prose import is_doubtful_number, unread_lines


def checked(result: Content, page: Page, layout: Layout, options: Options, scripts: Scripts) -> Content:
    """The page is upright. `scripts` are those that the model reads."""
    words = read_by_tesseract(page.words)
    is_beyond_model = layout.by_tesseract and is_beyond(words, scripts)
    if is_beyond_model and options.read == "model":
        removed = (*result.removed, *(replace(b, removal="script") for b in result.blocks if b.source == "model"))
        result = replace(result, status="ok", blocks=without_reasons(layout.blocks), removed=removed, review=())
    elif options.read != "text":
        result = _settled(result, page, words, layout, options, scripts)
    if options.read == "text" or is_beyond_model:
        result = replace(result, review=(*result.review, *_unread(result.blocks, page, layout)))
    doubts = (each for block in result.blocks for each in _doubts(block, words, page))
    lines = enumerate(lines_of(words))
    return replace(
        result,
        blocks=[_scored(block, words) if block.source == "ocr" else block for block in result.blocks],
        review=(*result.review, *doubts),
        ocr_words=tuple(OcrWord(w.text.strip(), whole_pixels(w.box), number) for number, line in lines for w in line),
    )


def _settled(
    result: Content, page: Page, words: Sequence[Word], layout: Layout, options: Options, scripts: Scripts
) -> Content:
    if layout.by_tesseract and not layout.reason:  # the model was not asked
        return result
    if result.status == "truncated" and options.max_tokens:  # the rest is not wanted
        laid_out = []
    else:
        laid_out = layout.blocks if layout.by_tesseract else blocks_of_picture(page, words)
    blocks, review = settled(result.blocks, words, without_reasons(laid_out), options.languages, bool(scripts))
    return replace(result, blocks=blocks, review=(*result.review, *review))


def _unread(blocks: Sequence[Block], page: Page, layout: Layout) -> list[Review]:
    """Marks the ink that tesseract passed over, where it is the only reader."""
    if layout.reason and not any(block.source == "ocr" and not block.reason for block in blocks):
        return []  # all of the page is marked
    if layout.by_tesseract:
        figures = [block.box for block in blocks if block.box and block.label == "picture"]
        lines = unread_lines(page, Rect(0, 0, *page.image.size))
        lines = [line for line in lines if not any(holds_centre(figure, line) for figure in figures)]
    else:
        own = [block.box for block in blocks if block.box and block.source == "ocr"]
        places = [box for box in pictures(page) if any(holds_centre(box, each) for each in own)]
        lines = [line for box in places for line in unread_lines(page, box)]
    return [Review("unread_text", box) for box in _joined(lines, page)]


def _scored(block: Block, words: Sequence[Word]) -> Block:
    inside = [word for word in words if block.box and holds_centre(block.box, word.box)]
    return scored([block], [(word.text.removesuffix("-\n").encode(), confidence(word)) for word in inside])[0]


def _doubts(block: Block, words: Sequence[Word], page: Page) -> Iterator[Review]:
    """Marks the lines of which tesseract is unsure, in a block that it alone has read."""
    if block.source != "ocr" or block.reason or not block.box or block.label in (*FURNITURE, "picture"):
        return
    if block.label == "table":  # it reads cells badly, and misses short ones
        yield Review("doubtful_table", block.box)
        return
    lines = [line for line in lines_of(words) if holds_centre(block.box, line[0].box)]
    doubtful = [line for line in lines if mean_confidence(line) < SURE or any(map(is_doubtful_number, line))]
    for box in _joined([whole_pixels(union(word.box for word in line)) for line in doubtful], page):
        yield Review("doubtful_text", box)


def _joined(lines: Sequence[Box], page: Page) -> list[Box]:
    """One box around each group of lines that follow each other."""
    reaches = [Rect(left, top, right, 2 * bottom - top) for left, top, right, bottom in lines]
    return [whole_pixels(union(lines[n] for n in group)) for group in clusters(reaches, page.image.size)]
