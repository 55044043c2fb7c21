"""One page from its words to its blocks.

words -> tables and formulas -> lines -> margins -> paragraphs -> figures -> reading order -> headings and lists
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from pagerush.document.blocks import Block
from pagerush.document.content import Concern, LeftOut, Review
from pagerush.document.geometry import Rect, union, whole_pixels
from pagerush.document.layer import Word
from pagerush.document.trace import Note, record
from pagerush.layout.figures.captions import mark_captions, with_whole_captions
from pagerush.layout.figures.pictures import with_pictures
from pagerush.layout.forms.drawn_ticks import with_drawn_ticks
from pagerush.layout.forms.fields import split_ticks, with_fields, with_plain_ticks, without_widgets
from pagerush.layout.marking import mark
from pagerush.layout.maths.display import find_formulas
from pagerush.layout.order import in_reading_order
from pagerush.layout.parts import Part, Style
from pagerush.layout.result import Layout
from pagerush.layout.shown import as_shown, source_of, usual_size
from pagerush.layout.tables import find_tables
from pagerush.layout.text.code import mark_code, merge_code, with_fixed_pitch
from pagerush.layout.text.contents import merge_contents
from pagerush.layout.text.footnotes import mark_footnotes
from pagerush.layout.text.headings import body_style, mark_headings
from pagerush.layout.text.hyphens import vocabulary
from pagerush.layout.text.items import mark_items
from pagerush.layout.text.joining import page_lines
from pagerush.layout.text.line_numbers import split_line_numbers
from pagerush.layout.text.lines import Line, pieces_of
from pagerush.layout.text.margins import split_margins
from pagerush.layout.text.markers import TYPED_RULE
from pagerush.layout.text.ornaments import add_drawn_bullets
from pagerush.layout.text.paragraphs import paragraphs_of
from pagerush.layout.text.redactions import with_bars_bridged
from pagerush.layout.text.sideways import sideways_parts, split_sideways, split_stamps
from pagerush.layout.text.spelling import is_right_to_left
from pagerush.layout.text.stacks import stacks_of
from pagerush.layout.text.vertical import is_vertical, laid_flat, stood_up
from pagerush.layout.text.watermarks import split_watermarks
from pagerush.layout.unread import find_unread
from pagerush.layout.writing import blocks_of
from pagerush.pages.source import DEFAULT_DPI, Page

_POINTS_WITHOUT_TEXT = 10  # the em by which to measure figures on a page that has no words

_Doubts = dict[Concern, list[Rect]]
_Found = Sequence[tuple[Block, list[Word]]]


def lay_out(page: Page) -> Layout:
    """The page must be upright, and have its words."""
    page = without_widgets(with_drawn_ticks(as_shown(page)))
    em = usual_size(page.words) or _POINTS_WITHOUT_TEXT * (page.dpi or DEFAULT_DPI) / 72
    doubts: _Doubts = {"over_limit": [], "doubtful_order": [], "possible_table": []}
    if is_vertical(page):
        flat = laid_flat(page)
        blocks, left_out = _blocks(flat, em, doubts)
        blocks, left_out = [stood_up(block, flat) for block in blocks], [stood_up(each, flat) for each in left_out]
        doubts = {reason: [Rect(0, 0, *page.image.size)] for reason, places in doubts.items() if places}
    else:
        blocks, left_out = _blocks(page, em, doubts)
    review = [Review("possible_table", whole_pixels(place)) for place in doubts.pop("possible_table", ())]
    review += [Review(reason, whole_pixels(union(places))) for reason, places in doubts.items() if places]
    return Layout(*mark(page, blocks), left_out=tuple(left_out), review=tuple(review))


def _blocks(page: Page, em: float, doubts: _Doubts) -> tuple[list[Block], list[LeftOut]]:
    """The page's blocks, and the watermarks and line numbers that are left out of them."""
    known = vocabulary(page.words)
    words, watermarks = split_watermarks(page.words, page.image, em)
    words, sideways = split_sideways(words)
    words, numbers = split_line_numbers(with_fixed_pitch(words), page)
    words = with_fields(with_plain_ticks(words), page.graphics.fields, em)

    tables = find_tables(page, words, doubts["over_limit"].append, doubts["possible_table"].append)
    formulas, prose = find_formulas(page, _left_by(tables, words))
    lines = page_lines(with_bars_bridged(prose, page.image))
    add_drawn_bullets(lines, page.graphics)
    record(Note("line", "words on one baseline", line.box, line.text) for line in lines)
    solids = _placed([*tables, *formulas], words, lines) + [Part.found(block) for block in find_unread(page)]
    headers, lines, footers = split_margins(lines, page, [part.rect for part in solids])

    parts = with_whole_captions(paragraphs_of(stacks_of(lines, page.graphics.rules)))
    _note("lines that read on", parts)
    _note("a row with a page number, or tagged as an artifact", headers + footers)
    _note("the search for tables, formulas and unread ink", solids)
    mark_code(parts)
    _note("fixed pitch", parts)
    tabled = cache(lambda: pieces_of(word for _, own in tables for word in own))
    body = body_style(parts, tabled)
    parts += solids + sideways_parts(_left_by(tables, sideways), known)
    parts = with_pictures(parts, page.graphics, page.image.size, body.size if body else em)
    _note("an image or a drawing, or sideways text", parts)
    # Where there is no running text, the labels of charts may have set the body's size so far.
    parts = _arranged(parts, page, body_style(parts, tabled), is_right_to_left(words), doubts)
    return blocks_of(headers + parts + footers, page, known), watermarks + numbers


def _arranged(parts: list[Part], page: Page, body: Style | None, right_to_left: bool, doubts: _Doubts) -> list[Part]:
    """In reading order, with their labels. Footnotes come last, so that they interrupt no paragraph."""
    first, parts, last = split_stamps(parts)
    mark_captions(parts)
    _note("a caption's number or place", parts)
    if body:
        mark_footnotes(parts, page.graphics.rules, body.size, page.image.height, doubts["over_limit"].append)
        _note("small type at the foot of a column", parts)
    parts = in_reading_order(parts, right_to_left, doubts["doubtful_order"].append)
    parts = sorted(parts, key=lambda part: part.label == "footnote")
    parts = merge_contents(split_ticks(merge_code(parts)))
    _note("a listing, tick boxes or a table of contents", parts)
    parts = [part for part in parts if part.label != "text" or not TYPED_RULE.fullmatch(part.text)]
    if body:
        mark_headings(parts, body, page)
        _note("type that stands out from the body", parts)
    mark_items(parts)
    _note("a bullet or a number", parts)
    return first + parts + last


def _note(rule: str, parts: Sequence[Part]) -> None:
    """The labels after a pass. The first pass after which a block has its label is the one that decided."""
    record(Note("block", rule, part.rect, part.label) for part in parts)


def _left_by(found: _Found, words: Sequence[Word]) -> list[Word]:
    taken = {id(word) for _, own in found for word in own}
    return [word for word in words if id(word) not in taken] if taken else list(words)


def _placed(found: _Found, words: Sequence[Word], lines: Sequence[Line]) -> list[Part]:
    """Tables and formulas as parts, each with its position in the content among the lines."""
    positions: dict[int, float | None] = {id(own[0]): None for _, own in found if own}
    in_lines, last = {id(word): line.position for line in lines for word in line.words} if found else {}, -1
    for each in map(id, words) if found else ():
        last = in_lines.get(each, last)
        if each in positions:
            positions[each] = last + 0.5
    return [
        Part.found(replace(block, source=source_of(own)), positions[id(own[0])] if own else None)
        for block, own in found
    ]
