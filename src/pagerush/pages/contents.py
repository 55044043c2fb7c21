"""Reading all that a PDF page holds besides its pixels. The caller holds pdfium's lock."""

from operator import itemgetter

import numpy as np

from pagerush.pages.annotations import read_annotations, within
from pagerush.pages.canvas import Canvas
from pagerush.pages.garbling import garbled, restore_bullets
from pagerush.pages.glyphs import read_glyphs
from pagerush.pages.graphics import read_graphics
from pagerush.pages.layer import Graphics, Word
from pagerush.pages.objects import Objects
from pagerush.pages.overlaps import coats, repeats
from pagerush.pages.spelling import spelled
from pagerush.pages.strikes import struck
from pagerush.pages.tags import read_tags
from pagerush.pages.tex import restore_ligatures
from pagerush.pages.text_layer import Characters
from pagerush.pages.visibility import VISIBILITIES, VISIBLE, judge
from pagerush.pages.words import join


def read_contents(canvas: Canvas, characters: Characters) -> tuple[list[Word], Graphics]:
    objects, annotations = Objects(canvas), read_annotations(canvas)
    graphics = read_graphics(canvas, objects)._replace(fields=annotations.fields)
    glyphs, fonts = read_glyphs(canvas, characters)
    glyphs = spelled(glyphs, fonts)
    if not len(glyphs):
        return [], graphics

    middles = (glyphs.ink[:, :2] + glyphs.ink[:, 2:]) / 2
    coat = np.zeros(len(glyphs), np.intp)
    coat[glyphs.painted] = coats(glyphs.take(glyphs.painted))
    verdicts = judge(canvas, objects, glyphs, coat, graphics.images, within(middles, annotations.redactions))
    repeated = repeats(glyphs, (coat > 0) & (verdicts == VISIBLE))
    crossed = struck(glyphs, graphics.rules) | within(middles, annotations.strikeouts)
    garbage, tags = garbled(glyphs, verdicts == VISIBLE), read_tags(canvas.page, objects)

    # Hidden glyphs are joined apart from the rest, so that they neither part nor join the words around them.
    words = []
    for verdict, visibility in enumerate(VISIBILITIES):
        if (own := (verdicts == verdict) & ~repeated).any():
            chosen, wrong = glyphs.take(own), garbage[own]
            restore_bullets(chosen, wrong)
            restore_ligatures(chosen, wrong, characters.codes[chosen.index])
            words += join(chosen, fonts, visibility, crossed[own], wrong, tags)
    return [word for _, word in sorted(words, key=itemgetter(0))], graphics
