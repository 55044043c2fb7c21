"""Reading all that a PDF page holds besides its pixels. The caller holds pdfium's lock."""

from collections.abc import Sequence
from operator import itemgetter

import numpy as np

from pagerush.pages.annotations import Annotations, read_annotations, within
from pagerush.pages.appearances import as_shown
from pagerush.pages.canvas import Canvas
from pagerush.pages.garbling import garbled, restore_bullets
from pagerush.pages.glyphs import read_glyphs
from pagerush.pages.graphics import read_graphics
from pagerush.pages.layer import Field, Graphics, Word
from pagerush.pages.links import Area, read_areas
from pagerush.pages.objects import Objects
from pagerush.pages.overlaps import coats, repeats, unlisted_copies
from pagerush.pages.pdfium import Document, raw
from pagerush.pages.replacements import as_drawn
from pagerush.pages.spelling import spelled
from pagerush.pages.strikes import struck
from pagerush.pages.superiors import place_superiors
from pagerush.pages.tags import read_tags
from pagerush.pages.tex import restore_ligatures
from pagerush.pages.text_layer import Characters, load_characters
from pagerush.pages.visibility import VISIBILITIES, VISIBLE, judge
from pagerush.pages.words import join


def read_contents(
    document: Document, index: int, canvas: Canvas, characters: Characters
) -> tuple[list[Word], Graphics]:
    objects, annotations = Objects(canvas), read_annotations(canvas)
    graphics = read_graphics(canvas, objects)
    with as_drawn(document.handle, canvas.page, objects, characters) as drawn:
        words = _words(canvas, objects, drawn, graphics, annotations, areas=read_areas(document, canvas))
    return words, graphics._replace(fields=_fields(document, index, canvas, annotations))


def _fields(document: Document, index: int, canvas: Canvas, annotations: Annotations) -> list[Field]:
    """pdfium gives no text for an annotation, so a copy of the page is read with them all drawn into it."""
    if not annotations.drawn and not (annotations.fields and annotations.markup):
        return annotations.fields
    with document.flattened(index) as page, load_characters(page) as characters:
        flat = Canvas(page, None, canvas.size)
        objects = Objects(flat)
        added = objects.texts_from(raw.FPDFPage_CountObjects(canvas.page))
        return as_shown(annotations, flat, _words(flat, objects, characters, Graphics(), annotations, added))


def _words(
    canvas: Canvas,
    objects: Objects,
    characters: Characters,
    graphics: Graphics,
    annotations: Annotations,
    only: Sequence[int] | None = None,
    areas: Sequence[Area] = (),
) -> list[Word]:
    """Those of all the text objects, or of `only` these."""
    glyphs, fonts = read_glyphs(canvas, characters)
    glyphs = spelled(glyphs, fonts)
    place_superiors(glyphs)
    wanted = np.ones(len(glyphs), bool) if only is None else np.isin(glyphs.owner, only)
    if not wanted.any():
        return []

    # A browser draws a shadow's text first, and transparent.
    copies = unlisted_copies(objects, glyphs)
    glyphs.painted |= np.isin(glyphs.owner, list(copies.values()))
    middles = (glyphs.ink[:, :2] + glyphs.ink[:, 2:]) / 2
    coat = np.zeros(len(glyphs), np.intp)
    coat[glyphs.painted] = coats(glyphs.take(glyphs.painted))
    verdicts = judge(canvas, objects, glyphs, coat, copies, graphics.images, within(middles, annotations.redactions))
    repeated = repeats(glyphs, (coat > 0) & (verdicts == VISIBLE))
    crossed = struck(glyphs, graphics.rules) | within(middles, annotations.strikeouts)
    garbage, tags = garbled(glyphs, verdicts == VISIBLE), read_tags(canvas.page, objects)

    # Hidden glyphs are joined apart from the rest, so that they neither part nor join the words around them.
    words = []
    for verdict, visibility in enumerate(VISIBILITIES):
        if (own := (verdicts == verdict) & ~repeated & wanted).any():
            chosen, wrong = glyphs.take(own), garbage[own]
            restore_bullets(chosen, wrong)
            restore_ligatures(chosen, wrong, characters.codes[chosen.index])
            words += join(chosen, fonts, visibility, crossed[own], wrong, tags, areas)
    return [word for _, word in sorted(words, key=itemgetter(0))]
