"""Finds a page's tables: by their rules, then by their tags, then by white space alone."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal

from pagerush.document.blocks import Block, Cell, Reason, Source, TableGrid
from pagerush.document.geometry import Rect, area, shared_area, union, whole_pixels
from pagerush.document.layer import Word
from pagerush.document.trace import Note, record
from pagerush.layout.tables.candidate import Candidate, Evidence
from pagerush.layout.tables.columns import MOST_COLUMNS
from pagerush.layout.tables.doubt import doubt_about
from pagerush.layout.tables.extending import is_captioned
from pagerush.layout.tables.formulas import with_formulas
from pagerush.layout.tables.grid import read_grid
from pagerush.layout.tables.judging import Verdict, judge
from pagerush.layout.tables.phrases import Phrase, em_of, extent, is_sideways, lines_of, phrases_of, within
from pagerush.layout.tables.pictured import pictured_rules
from pagerush.layout.tables.ruled import Region, region_at, ruled_regions
from pagerush.layout.tables.rulings import Rulings, Skip, is_finite, point, rulings_of
from pagerush.layout.tables.spelling import spell_cell
from pagerush.layout.tables.unruled import aligned_boxes, tagged_boxes
from pagerush.layout.text.block_lines import table_grid
from pagerush.layout.text.hyphens import vocabulary
from pagerush.layout.text.spelling import is_right_to_left
from pagerush.pages.source import Page

_MOST_WORDS = 10_000  # a page of a spreadsheet in 4-point type has fewer
_MOST_READINGS = 6  # of a page's phrases, over all the places that overlap
_OVERLAP = 0.1  # of a table's area, that another may share
_CUT_LINES = 0.3


def find_tables(
    page: Page, words: Sequence[Word], over_limit: Skip = lambda place: None
) -> list[tuple[Block, list[Word]]]:
    """Each table with the words that it took, from the top.

    `words` are the visible upright ones, in content order. A ruled table also takes the page's sideways words in it.
    `over_limit` is told where a limit may have cost a table. The words there are left to be read as text.
    """
    words = list(filter(_is_usable, words))
    if len(words) > _MOST_WORDS:
        over_limit(box := union(word.box for word in words))
        record([Note("table", "over the limit of words", box, "white space", False)])
    if not 3 <= len(words) <= _MOST_WORDS:
        return []
    turned = [word for word in page.words if is_sideways(word) and word.visibility != "hidden" and _is_usable(word)]
    if rest := turned[_MOST_WORDS:]:
        over_limit(union(word.box for word in rest))
    skipped: list[Rect] = []
    rulings = rulings_of(page, pictured_rules(page, words), skipped.append)
    free, sideways = phrases_of(words, rulings.vertical), phrases_of(turned[:_MOST_WORDS])
    tables: dict[Rect, tuple[Block, list[Word]]] = {}
    budget = _MOST_READINGS * len(free)
    for evidence, region in _places(page, rulings, free, skipped.append):
        inside = within(free, region.box)
        if any(shared_area(box, region.box) > _OVERLAP * area(box) for box in tables):
            verdict = Verdict(False, "overlaps an accepted table")
        elif len(inside) < 3:
            verdict = Verdict(False, "fewer than three texts")
        elif (budget := budget - len(inside)) < 0:
            skipped.append(extent(free))
            break
        elif _cuts_text(region.box, free, inside):
            verdict = Verdict(False, "lines of text run on beyond its sides")
        elif not (
            grid := read_grid(
                region.box, inside + within(sideways if region.rulings.vertical else (), region.box), region.rulings
            )
        ):
            verdict = Verdict(False, "over the limit of cells")
            over_limit(region.box)
        elif (verdict := judge(page, table := Candidate(grid, evidence))).accepted:
            if sum(not divider.rules for divider in grid.columns) >= MOST_COLUMNS:
                over_limit(region.box)
            taken = set(map(id, table.words))
            own = [word for word in (*words, *turned) if id(word) in taken]
            table = _with_formulas(page, table, region, own)
            if doubt := doubt_about(table):
                verdict = Verdict(True, f"{verdict.rule}; for the model, since {doubt}")
            tables[region.box] = _block(table, own, bool(doubt)), own
            free[:] = [phrase for phrase in free if id(phrase.words[0]) not in taken]
        record([Note("table", verdict.rule, region.box, _proposer(evidence, region), verdict.accepted)])
    record(Note("table", "over a limit of the search", box, "rules", False) for box in skipped)
    for box in skipped:
        if sum(len(line) > 1 for line in lines_of(within(free, box))) > 1:  # two rows of two cells
            over_limit(box)
    return [tables[box] for box in sorted(tables, key=lambda box: (box.top, box.left))]


def _is_usable(word: Word) -> bool:
    return bool(word.text.strip()) and word.size > 0 and is_finite((*word.box, word.size, word.baseline))


def _places(page: Page, rulings: Rulings, free: list[Phrase], skip: Skip) -> Iterator[tuple[Evidence, Region]]:
    """Each search sees only the phrases that are still `free`."""
    for region in ruled_regions(rulings, free, point(page), skip):
        yield "rules", region
    for box in tagged_boxes(free):
        yield "tags", region_at(box, rulings)
    for box in aligned_boxes(list(free)) if free else ():
        yield "caption" if is_captioned(box, free) else "space", region_at(box, rulings)


def _proposer(evidence: Evidence, region: Region) -> str:
    if evidence == "rules":
        return "rules" if any(line.drawn for lines in region.rulings for line in lines) else "shading"
    return "tags" if evidence == "tags" else "white space"


def _cuts_text(box: Rect, phrases: Sequence[Phrase], inside: Sequence[Phrase]) -> bool:
    """Whether lines of text run on beyond its sides, as they do around the boxes of links."""
    left, top, right, bottom = box
    margin, own = em_of(inside) / 2, set(inside)
    level = within(phrases, Rect(-math.inf, top, math.inf, bottom))
    cut = sum(phrase not in own and phrase.left < right + margin and phrase.right > left - margin for phrase in level)
    return cut >= max(1, _CUT_LINES * len(lines_of(inside)))


def _with_formulas(page: Page, table: Candidate, region: Region, words: Sequence[Word]) -> Candidate:
    """A formula's glyphs lie on several lines, so the grid is read again with each formula as one word."""
    merged = with_formulas(page, table.grid, words)
    grid = merged and read_grid(region.box, phrases_of(merged, region.rulings.vertical), region.rulings)
    return Candidate(grid, table.evidence) if grid else table


def _block(table: Candidate, words: Sequence[Word], in_doubt: bool) -> Block:
    known, mirrored, header_rows, cells = vocabulary(words), is_right_to_left(words), _header_rows(table), []
    for part in table.areas:
        text, runs = spell_cell(part.phrases, known)
        header: Literal["column"] | None = "column" if part.top < header_rows else None
        column = table.width - 1 - part.right if mirrored else part.left
        cells.append(Cell(text, part.top, column, part.bottom - part.top + 1, part.right - part.left + 1, header, runs))
    cells.sort(key=lambda cell: (cell.row, cell.column))
    source: Source = "ocr" if words[0].visibility == "ocr" else "text_layer"
    reason: Reason | None = "table" if in_doubt else None
    box, grid = whole_pixels(table.grid.box), _table_grid(table, words, mirrored)
    return Block("table", box, cells=tuple(cells), source=source, reason=reason, grid=grid)


def _table_grid(table: Candidate, words: Sequence[Word], mirrored: bool) -> TableGrid:
    columns: list[list[Word]] = [[] for _ in range(table.width)]
    for cell in table.cells:
        if cell.left == cell.right:
            columns[cell.left] += (word for phrase in cell.phrases for word in phrase.words)
    first_row = [word for cell in table.rows[0] for phrase in cell.phrases for word in phrase.words]
    ruled = [bool(divider.rules) for divider in table.grid.rows]
    ruled_off = table.height > 2 and ruled[0] and not any(ruled[1:])
    return table_grid(columns[::-1] if mirrored else columns, first_row, words, ruled_off)


def _header_rows(table: Candidate) -> int:
    """A table that goes on from the page before may begin with a row like any other."""
    if table.grid.header_rows != 1 or table.has_bold_header:
        return table.grid.header_rows
    first, second = ([cell.left for cell in row if cell.phrases[0].is_value] for row in table.rows[:2])
    all_ruled = table.height > 3 and all(divider.rules for divider in table.grid.rows)
    return 0 if first and first == second and all_ruled else 1
