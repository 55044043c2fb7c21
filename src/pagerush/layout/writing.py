"""Parts to blocks."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from pagerush.document.blocks import Block
from pagerush.document.geometry import union, whole_pixels
from pagerush.document.layer import Word
from pagerush.layout.parts import Part
from pagerush.layout.shown import source_of
from pagerush.layout.text.block_lines import WITHOUT_LINES, recorded
from pagerush.layout.text.code import listing_text
from pagerush.layout.text.hyphens import Vocabulary
from pagerush.layout.text.lines import Line
from pagerush.layout.text.markers import DRAWN_FONT, TICKED, UNTICKED
from pagerush.layout.text.spelling import Spelling, spell
from pagerush.pages.source import Page


def blocks_of(parts: Sequence[Part], page: Page, known: Vocabulary) -> list[Block]:
    places: dict[Part | None, int] = {part: index for index, part in enumerate(parts)}
    return [part.block or _block(part, places.get(part.parent), page, known) for part in parts]


def _block(part: Part, parent: int | None, page: Page, known: Vocabulary) -> Block:
    if part.label == "code" and any(word.struck for word in part.words):  # a fence cannot show a strike
        part = replace(part, label="text", breaks=frozenset(range(len(part.lines))))
    (text, runs), words = _spelling(part, known), part.words
    return Block(
        part.label,
        whole_pixels(union([part.rect, *[word.box for word in words]])),
        text,
        runs=runs,
        level=1 if part.label == "section_header" else None,
        depth=part.depth if part.label in ("list_item", "checkbox") else None,
        checked=any(word.text.strip() == TICKED for word in words) if part.label == "checkbox" else None,
        parent=parent,
        source=source_of(words),
        lines=() if part.label in WITHOUT_LINES else recorded(part.lines, page),
    )


def _spelling(part: Part, known: Vocabulary) -> Spelling:
    if part.label == "list_item":
        return spell(part.lines, known, part.breaks)
    lines = part.lines
    if DRAWN_FONT in [font for line in lines for font, *_ in line.looks]:
        lines = _without(lines, lambda word: word.font == DRAWN_FONT)
    match part.label:
        case "code":
            return Spelling(listing_text(lines), ())
        case "checkbox":
            return spell(_without(lines, lambda word: word.text.strip() in (TICKED, UNTICKED)), known)
        case "section_header" | "caption":
            return spell(lines, known)
        case "picture":
            return spell(lines, known, breaks=True)
        case _:
            return spell(lines, known, part.breaks)


def _without(lines: Sequence[Line], unwanted: Callable[[Word], bool]) -> list[Line]:
    return [replace(line, words=[word for word in line.words if not unwanted(word)]) for line in lines]
