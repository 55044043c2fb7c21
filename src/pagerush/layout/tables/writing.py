"""An accepted table to its block."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Literal

from pagerush.document.blocks import Block, Cell, Source, TableGrid
from pagerush.document.confidence import SOUND_TABLE
from pagerush.document.geometry import whole_pixels
from pagerush.document.layer import Word
from pagerush.layout.tables.candidate import Candidate
from pagerush.layout.tables.cells import Area
from pagerush.layout.tables.faults import FUSED_COLUMNS, FUSED_ROWS, STACKED
from pagerush.layout.tables.header import is_datum
from pagerush.layout.tables.phrases import Phrase, is_sideways, set_upright, without_dots
from pagerush.layout.tables.thresholds import MOST
from pagerush.layout.text.block_lines import table_grid
from pagerush.layout.text.hyphens import Vocabulary, vocabulary
from pagerush.layout.text.lines import Line, rows_of
from pagerush.layout.text.spelling import Spelling, is_right_to_left, spell, spell_words

MOST_CELLS = 200  # beyond that the model loses count, and takes longer than for a page
_MISSED = 0.15  # of the text


def block_of(table: Candidate, words: Sequence[Word], is_doubted: bool) -> Block:
    known, mirrored, header_rows, cells = vocabulary(words), is_right_to_left(words), _header_rows(table), []
    sections = _sections(table)
    for part in table.areas:
        text, runs = spell_cell(part.phrases, known) if part.phrases else ("", ())
        header: Literal["column", "section"] | None = "section" if part in sections else None
        header = "column" if part.top < header_rows else header
        column = table.width - 1 - part.right if mirrored else part.left
        cells.append(Cell(text, part.top, column, part.bottom - part.top + 1, part.right - part.left + 1, header, runs))
    cells.sort(key=lambda cell: (cell.row, cell.column))
    spanned = set(range(table.height)) - {cell.row for cell in cells}  # rows in which no cell begins
    source: Source = "ocr" if words[0].visibility == "ocr" else "text_layer"
    box, grid = whole_pixels(table.grid.box), _table_grid(table, words, mirrored)
    grid = grid._replace(fit=table.fit.confidence(grid.rough, is_doubted))
    return Block(
        "table",
        box,
        cells=without_rows(cells, spanned) if spanned else tuple(cells),
        source=source,
        reason="table" if needs_the_model(table) else None,
        grid=grid,
    )


def without_rows(cells: Sequence[Cell], rows: set[int]) -> tuple[Cell, ...]:
    def moved(row: int) -> int:
        return row - sum(other < row for other in rows)

    kept = (replace(c, row=moved(c.row), rowspan=moved(c.row + c.rowspan) - moved(c.row)) for c in cells)
    return tuple(cell for cell in kept if cell.rowspan)


def needs_the_model(table: Candidate) -> bool:
    """Whether the grid is poor for a reason that the model can mend: rows or columns that were missed.

    Where wrapped lines, headings or spans are a matter of judgement, it did no better on tables of known structure.
    """
    missed = sum(table.fit.faults.get(name, 0) for name in (STACKED, FUSED_COLUMNS, FUSED_ROWS))
    is_drawn = table.row_rulings + table.column_rulings == table.height + table.width - 2
    return table.fit.score < SOUND_TABLE and missed > _MISSED and len(table.areas) <= MOST_CELLS and not is_drawn


def spell_cell(phrases: Sequence[Phrase], known: Vocabulary) -> Spelling:
    if len(phrases) == 1 and _is_plain(phrases[0]):
        return Spelling(phrases[0].text, ())
    phrases = list(map(without_dots, phrases))
    if any(not is_sideways(phrase.words[0]) for phrase in phrases):
        return spell([Line.joined(row) for row in rows_of(phrases)], known)
    return spell_words([set_upright(word) for phrase in phrases for word in phrase.words], known)


def _is_plain(phrase: Phrase) -> bool:
    """Whether its text is already its spelling, as with most cells: spaced ASCII in one size, with nothing to mark."""
    text, words = phrase.text, phrase.words
    simple = text.isascii() and text.isprintable() and "$" not in text and text.count(" ") == len(words) - 1
    return simple and not phrase.leader and not any(w.struck or w.rank or w.size != phrase.size for w in words)


def _table_grid(table: Candidate, words: Sequence[Word], mirrored: bool) -> TableGrid:
    columns = table.words_by_column
    first_row = [word for cell in table.rows[0] for word in cell.words]
    ruled_off = table.height > 2 and table.row_rulings == 1 and bool(table.grid.rows[0].rules)
    return table_grid(columns[::-1] if mirrored else columns, first_row, words, ruled_off)


def _sections(table: Candidate) -> set[Area]:
    """The labels that stand alone in their rows and have rows of cells under them, where most rows have cells."""
    rows = [row for row in table.rows[table.header_rows :] if row]
    last = max((n for n, row in enumerate(rows) if len(row) > 1), default=0)
    alone = [row[0] for row in rows[:last] if table.is_alone(row[0]) and not row[0].is_value]
    spanning = {cell for cell in alone if cell.left < cell.right and cell.left == 0}
    # Among cells that are often empty, a label with nothing beside it is a row like the others.
    is_full = len(table.cells) > MOST * len(table.areas) and 2 * len(alone) <= len(rows)
    return spanning | {cell for cell in alone if cell.left == 0 and (is_full or cell.bold or cell.text.endswith(":"))}


def _header_rows(table: Candidate) -> int:
    """A table that goes on from the page before may begin with a row like any other."""
    if table.grid.header_rows != 1 or table.has_bold_header:
        return table.grid.header_rows
    if len(table.written_rows) < 2 or not table.rows[0]:
        return 1
    first, second = table.written_rows[:2]
    values = [[cell.left for cell in row if cell.is_value] for row in (first, second)]
    all_ruled = table.row_rulings >= table.height - 2 and (table.row_rulings > 1 or table.height == 2)
    is_data = values[0] == values[1] and any(is_datum(cell.first) for cell in first)
    is_labelled = len(first) > 1 and (first[0].text.endswith(":") or first[0].bold) and not first[1].bold
    is_labelled = is_labelled and second[0].bold == first[0].bold and not first[1].text.endswith(":")
    return 0 if all_ruled and (is_data or is_labelled) else 1
