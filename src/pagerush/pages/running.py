"""The lines in a page's top and bottom margins, by which its neighbours recognise running headers and footers."""

import numpy as np

from pagerush.pages.bulk import each
from pagerush.pages.canvas import Canvas
from pagerush.pages.glyphs import read_glyphs, turned_boxes
from pagerush.pages.layer import Word
from pagerush.pages.objects import Objects
from pagerush.pages.pdfium import raw
from pagerush.pages.spelling import spelled
from pagerush.pages.text_layer import SOFT_HYPHEN, load_characters
from pagerush.pages.words import join

_MARGIN = 0.15  # of the page's height; LaTeX's article class sets its page number at 0.12
_MOST_LINES = 4  # at either end; those further in are the body
_LONGEST_LINE = 400  # characters


def margin_lines(canvas: Canvas, turn: int) -> list[str]:
    """From top to bottom, on the page as it is once turned. They are not checked against the ink: never write them."""
    page = turned_boxes(np.array([(0, 0, *canvas.size)], np.float64), np.array([float(turn)]))[0]
    top, bottom = page[1] + _MARGIN * (page[3] - page[1]), page[3] - _MARGIN * (page[3] - page[1])
    objects = Objects(canvas)
    texts = objects.of_kind(raw.FPDF_PAGEOBJ_TEXT)
    boxes = turned_boxes(objects.bounds(texts), np.full(len(texts), float(turn)))
    body = [texts[place] for place in np.flatnonzero((boxes[:, 1] > top) & (boxes[:, 3] < bottom))]
    each("FPDFPageObj_SetIsActive", body, 0)
    try:
        with load_characters(canvas.page) as characters:
            glyphs, fonts = read_glyphs(canvas, characters)
    finally:
        each("FPDFPageObj_SetIsActive", body, 1)
    glyphs = spelled(glyphs, fonts)
    upright = abs((glyphs.angle + turn + 180) % 360 - 180) < 5
    glyphs = glyphs.take(upright & (glyphs.level > page[1]) & (glyphs.level < page[3]))
    none = np.zeros(len(glyphs), bool)
    words = join(glyphs, fonts, "visible", none, none, {})
    firsts = glyphs.index.searchsorted([index for index, _ in words])
    placed = zip(glyphs.level[firsts].tolist(), glyphs.start[firsts].tolist(), (w for _, w in words), strict=True)
    rows: list[tuple[float, list[tuple[float, Word]]]] = []
    for level, start, word in sorted(placed):
        if not rows or level - rows[-1][0] > word.size / 2:
            rows.append((level, []))
        rows[-1][1].append((start, word))
    above, below = [row for level, row in rows if level <= top], [row for level, row in rows if level >= bottom]
    lines = ("".join(word.text for _, word in sorted(row)) for row in above[:_MOST_LINES] + below[-_MOST_LINES:])
    return [" ".join(line.replace(SOFT_HYPHEN, "-").split())[:_LONGEST_LINE] for line in lines]
