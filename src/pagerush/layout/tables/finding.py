"""Finds a page's tables: by their rules, then by their tags, then by white space alone."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from pagerush.blocks import Block, Cell, Reason, Source
from pagerush.layout.geometry import shared_area, whole_pixels
from pagerush.layout.hyphens import vocabulary
from pagerush.layout.tables.doubt import is_in_doubt
from pagerush.layout.tables.formulas import with_formulas
from pagerush.layout.tables.grid import Grid, read_grid
from pagerush.layout.tables.impostors import impostor
from pagerush.layout.tables.phrases import Phrase, em_of, is_sideways, lines_of, phrases_of, within
from pagerush.layout.tables.pictured import pictured_rules
from pagerush.layout.tables.ruled import Region, region_at, ruled_regions
from pagerush.layout.tables.rulings import Rulings, is_finite, point, rulings_of
from pagerush.layout.tables.spans import Area, areas_of
from pagerush.layout.tables.spelling import spell_cell
from pagerush.layout.tables.unruled import aligned_boxes, tagged_boxes
from pagerush.pages.layer import Rect, Word
from pagerush.pages.source import Page

_MOST_WORDS = 20_000


def find_tables(page: Page, words: Sequence[Word]) -> list[tuple[Block, list[Word]]]:
    """Each table with the words that it took, from the top. `words` are the visible upright ones, in content order."""
    words = [w for w in words if w.text.strip() and 0 < w.size < 1e6 and is_finite(w.box) and abs(w.baseline) < 1e9]
    if not 2 < len(words) <= _MOST_WORDS:
        return []
    rulings = rulings_of(page, pictured_rules(page, words))
    sideways = phrases_of(w for w in page.words if is_sideways(w) and w.visibility != "hidden" and w.text.strip())
    free = phrases_of(words, rulings.vertical)
    tables: list[tuple[Block, list[Word]]] = []
    boxes = []
    for evidence, region in _candidates(page, rulings, free):
        inside = within(free, region.box)
        if len(inside) < 3 or any(shared_area(box, region.box) > 0.1 * shared_area(box, box) for box in boxes):
            continue
        if _cuts_text(region.box, free, inside):
            continue
        inside += within(sideways, region.box) if region.rulings.vertical else ()
        grid = read_grid(region.box, inside, region.rulings)
        if grid and not impostor(page, grid, areas := areas_of(grid), evidence):
            taken = {id(word) for phrase in inside for word in phrase.words}
            own = [word for word in (*words, *(w for phrase in sideways for w in phrase.words)) if id(word) in taken]
            tables.append((_table(page, region, own, grid, areas), own))
            boxes.append(region.box)
            free[:] = [phrase for phrase in free if id(phrase.words[0]) not in taken]
    return sorted(tables, key=lambda table: (table[0].box or ())[1::-1])


def _candidates(page: Page, rulings: Rulings, free: list[Phrase]) -> Iterator[tuple[str, Region]]:
    yield from (("rules", region) for region in ruled_regions(rulings, free, point(page)))
    yield from (("tags", region_at(box, rulings)) for box in tagged_boxes(free))
    if free:
        yield from (("space", region_at(box, rulings)) for box in aligned_boxes(list(free)))


def _cuts_text(box: Rect, phrases: Sequence[Phrase], inside: Sequence[Phrase]) -> bool:
    """Whether lines of text run on beyond its sides, as they do around the boxes of links."""
    left, top, right, bottom = box
    margin, own = em_of(inside) / 2, set(inside)
    level = within(phrases, (-math.inf, top, math.inf, bottom))
    cut = sum(phrase not in own and phrase.left < right + margin and phrase.right > left - margin for phrase in level)
    return cut >= max(1, 0.3 * len(lines_of(inside)))


def _table(page: Page, region: Region, words: Sequence[Word], grid: Grid, areas: Sequence[Area]) -> Block:
    """A formula's glyphs lie on several lines, so the grid is read again with each formula as one word."""
    if merged := with_formulas(page, grid, words):
        grid = read_grid(region.box, phrases_of(merged, region.rulings.vertical), region.rulings) or grid
        areas = areas_of(grid)
    known, cells = vocabulary(words), []
    for area in areas:
        text, runs = spell_cell(area.phrases, known)
        header: Literal["column"] | None = "column" if area.top < grid.header_rows else None
        rows, columns = area.bottom - area.top + 1, area.right - area.left + 1
        cells.append(Cell(text, area.top, area.left, rows, columns, header, runs))
    source: Source = "ocr" if words[0].visibility == "ocr" else "text_layer"
    reason: Reason | None = "table" if is_in_doubt(grid, areas) else None
    return Block("table", whole_pixels(grid.box), cells=tuple(cells), source=source, reason=reason)
