"""Pins hold the places of a footnote's mark and of a page's start while the text around them is escaped."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from itertools import pairwise

from pagerush.document.blocks import Block, Run
from pagerush.document.elements import NOTE_LINK, Element, Place
from pagerush.document.scripts import HAN_AND_KANA
from pagerush.document.splicing import Styled, placed_runs, with_runs

# Noncharacters, which Unicode keeps for such use. After the semicolon, emphasis can close as it can before a bracket.
_NOTE, _PAGE = ";\ufdd0{}\ufdd1", "\ufdd2{}\ufdd3"
_NOTE_PIN, _PAGE_PIN = re.compile(_NOTE.format("([a-z0-9-]+)") + r"(\(?)"), re.compile(_PAGE.format("([0-9]+)"))
_REST_OF_WORD = re.compile(rf"[^\s${HAN_AND_KANA}]*")


def with_note_pins(block: Block) -> Block:
    if not (block.runs or any(cell.runs for cell in block.cells)):
        return block
    if block.cells:
        cells = tuple(map(_note_pins, block.cells))
        return block if cells == block.cells else replace(block, text="", cells=cells)
    return _note_pins(block)


def fill_notes(text: str, mark: Callable[[str, str], str]) -> str:
    """`mark` takes a footnote's id, and the opening bracket after its mark, if there is one."""
    return _NOTE_PIN.sub(lambda found: mark(found[1], found[2]), text)


def page_starts(element: Element, begun: int) -> Iterator[tuple[Place, range]]:
    """The places in it with which pages after `begun` start, and those pages. A footnote starts none."""
    for before, place in pairwise(() if element.block.label == "footnote" else element.places):
        if pages := range(max(begun, before.page) + 1, place.page + 1):
            yield place, pages


def with_page_pins(element: Element, begun: int) -> Block:
    """In a table a pin leads its row. In text it follows the word that the break is in or after."""
    block, cells = element.block, list(element.block.cells)
    firsts = {cell.row: index for index, cell in reversed(list(enumerate(cells)))}
    for place, pages in reversed(list(page_starts(element, begun))):
        pin = " ".join(map(_PAGE.format, pages))
        if not cells:
            block = _pinned(block, place.start, pin)
            continue
        cell = cells[index := firsts.get(place.row, len(cells) - 1)]
        runs = cell.runs and (Run("text", pin), replace(cell.runs[0], attached=False), *cell.runs[1:])
        cells[index] = replace(cell, text=f"{pin} {cell.text}".strip(), runs=runs)
    return replace(block, text="", cells=tuple(cells)) if cells else block


def fill_pages(text: str, marker: Callable[[int], str]) -> str:
    return _PAGE_PIN.sub(lambda found: marker(int(found[1])), text)


def _note_pins(styled: Styled) -> Styled:
    spans = [
        (start, start + len(run.text), Run("text", _NOTE.format(run.link.removeprefix(NOTE_LINK))))
        for start, run in (placed_runs(styled) if styled.runs else ())
        if run.link and run.link.startswith(NOTE_LINK) and _NOTE_PIN.fullmatch(_NOTE.format(run.link[len(NOTE_LINK) :]))
    ]
    return with_runs(styled, spans) if spans else styled


def _pinned(block: Block, start: int, pin: str) -> Block:
    text = block.text
    if text[start - 1].isspace():
        start -= 1
    elif rest := _REST_OF_WORD.match(text, start):
        start = rest.end()
    for first, run in placed_runs(block):
        end = first + len(run.text) + (run.kind == "formula")
        if first < start <= end and (run.kind != "text" or run.link):
            return with_runs(block, [(end, end, Run("text", pin))])
    return block.edited(start, start, " " * (not text[start : start + 1].strip()) + pin)
