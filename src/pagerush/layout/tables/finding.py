"""Finds a page's tables: by their rules, then by their tags, then by white space alone."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from pagerush.blocks import Block, Cell
from pagerush.layout.geometry import shared_area, whole_pixels
from pagerush.layout.hyphens import vocabulary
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
            tables.append(_table(grid, areas, words))
            boxes.append(region.box)
            taken = set(inside)
            free[:] = [phrase for phrase in free if phrase not in taken]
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


def _table(grid: Grid, areas: Sequence[Area], words: Sequence[Word]) -> tuple[Block, list[Word]]:
    known, cells, taken = vocabulary(words), [], []
    for area in areas:
        own = [word for phrase in area.phrases for word in phrase.words]
        text, runs = spell_cell(area.phrases, known)
        header: Literal["column"] | None = "column" if area.top < grid.header_rows else None
        cells.append(
            Cell(text, area.top, area.left, area.bottom - area.top + 1, area.right - area.left + 1, header, runs)
        )
        taken += own
    source: Literal["ocr", "text_layer"] = "ocr" if taken[0].visibility == "ocr" else "text_layer"
    return Block("table", whole_pixels(grid.box), cells=tuple(cells), source=source), taken
