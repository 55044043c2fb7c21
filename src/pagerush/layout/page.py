"""One page from its words to its blocks."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from pagerush.blocks import Block, Reason, Source
from pagerush.layout import gaps
from pagerush.layout.captions import mark_captions
from pagerush.layout.code import listing_text, mark_code, merge_code
from pagerush.layout.contents import merge_contents
from pagerush.layout.footnotes import mark_footnotes
from pagerush.layout.forms import split_ticks, with_fields, with_plain_ticks
from pagerush.layout.geometry import union, whole_pixels
from pagerush.layout.headings import body_style, mark_headings
from pagerush.layout.hyphens import vocabulary
from pagerush.layout.items import mark_items
from pagerush.layout.joining import page_lines
from pagerush.layout.line_numbers import without_line_numbers
from pagerush.layout.lines import Line
from pagerush.layout.margins import split_margins
from pagerush.layout.markers import DRAWN_FONT, TICKED, UNTICKED
from pagerush.layout.order import in_reading_order
from pagerush.layout.ornaments import add_drawn_bullets
from pagerush.layout.paragraphs import paragraphs_of
from pagerush.layout.parts import Part
from pagerush.layout.pictures import with_pictures
from pagerush.layout.shown import placed_graphics, shown_words, usual_size
from pagerush.layout.sideways import sideways_parts, split_sideways
from pagerush.layout.stacks import stacks_of
from pagerush.layout.tables import find_tables
from pagerush.layout.text import Spelling, is_right_to_left, spell
from pagerush.pages.layer import Word
from pagerush.pages.source import DEFAULT_DPI, Page

_POINTS_WITHOUT_TEXT = 10


@dataclass(frozen=True, slots=True)
class Layout:
    blocks: list[Block]  # in reading order
    reason: Reason | None = None  # why the model should read the whole page; the blocks are then only the best guess


def lay_out(page: Page) -> Layout:
    """The page must be upright, and have its words."""
    page = replace(page, graphics=placed_graphics(page.graphics))
    words, source = shown_words(page.words)
    known = vocabulary(words)
    em = usual_size(words) or _POINTS_WITHOUT_TEXT * (page.dpi or DEFAULT_DPI) / 72
    words, sideways = split_sideways(words, em)
    words = with_fields(with_plain_ticks(without_line_numbers(words, page.image.width)), page.graphics.fields, em)
    tables = find_tables(page, words)
    words, sideways = _left_by(tables, words), _left_by(tables, sideways)
    formulas = gaps.find_formulas(page, words)
    words = gaps.with_inline_maths(page, _left_by(formulas, words))
    found = [Part.found(replace(block, source=source)) for block, _ in tables + formulas]
    found += map(Part.found, gaps.find_unread(page))
    lines = page_lines(words)
    add_drawn_bullets(lines, page.graphics)
    headers, lines, footers = split_margins(lines, page, found)
    parts = paragraphs_of(stacks_of(lines, page.graphics.rules))
    mark_code(parts)
    body = body_style(parts)
    em = body.size if body else em
    parts += sideways_parts(sideways, known) + found
    parts = with_pictures(parts, page.graphics, page.image.size, em)
    mark_captions(parts)
    mark_footnotes(parts, page.graphics.rules, em, page.image.height)
    parts = sorted(in_reading_order(parts, is_right_to_left(words)), key=lambda part: part.label == "footnote")
    parts = merge_contents(list(split_ticks(list(merge_code(parts)))))
    if body:
        mark_headings(parts, body, page.number == 1)
    mark_items(parts)
    parts = headers + parts + footers
    places = {part: index for index, part in enumerate(parts)}
    return Layout(*gaps.mark(page, [_block(part, places, known, source) for part in parts]))


def _left_by(found: Sequence[tuple[Block, list[Word]]], words: Sequence[Word]) -> list[Word]:
    taken = {id(word) for _, own in found for word in own}
    return [word for word in words if id(word) not in taken]


def _block(part: Part, places: dict[Part, int], known: frozenset[str], source: Source) -> Block:
    if part.block:
        return part.block
    is_heading = part.label in ("title", "section_header")
    lines, checked = part.lines, None
    if part.label == "checkbox":
        checked = any(word.text.strip() == TICKED for word in part.words)
        lines = _without(lines, lambda word: word.text.strip() in (TICKED, UNTICKED))
    elif part.label != "list_item":
        lines = _without(lines, lambda word: word.font == DRAWN_FONT)
    if part.label == "code":
        text, runs = Spelling(listing_text(lines), ())
    else:
        text, runs = spell(lines, known, part.label == "picture" or (() if is_heading else part.breaks))
    return Block(
        part.label,
        whole_pixels(union([part.rect, *(line.box for line in part.lines)])),
        text,
        runs=runs,
        level=part.level if is_heading else None,
        depth=None if is_heading else part.level,
        parent=places.get(part.parent) if part.parent else None,
        checked=checked,
        source=source,
    )


def _without(lines: Sequence[Line], unwanted: Callable[[Word], bool]) -> list[Line]:
    return [replace(line, words=[word for word in line.words if not unwanted(word)]) for line in lines]
