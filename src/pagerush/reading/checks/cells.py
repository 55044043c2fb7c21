"""A table's grid as the model saw it, filled with the text layer's own words."""

import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import groupby, pairwise
from statistics import median

from pagerush.document.blocks import Block, Cell
from pagerush.document.layer import Word
from pagerush.layout.tables.given import measured
from pagerush.layout.tables.phrases import Phrase, TextLine, phrases_of
from pagerush.layout.tables.writing import spell_cell, without_rows
from pagerush.layout.text.hyphens import vocabulary
from pagerush.layout.text.lines import rows_of
from pagerush.pages import Page

_LEAST_FIT = 0.85  # the share of the layer's characters that the model must have put in the same cells
_MOST_ADDED = 0.4  # of the rows: those that the model skipped
_ROW_LINES = 30  # the most lines of text in a row
_MOST_SKIPPED = 100  # characters and pairs: a row is not tried with more lines once they hold so much else
_MOST_PAIRS = 20_000  # of lines and rows. The model cannot write a table that has more.
_MARKUP = re.compile(r"\\[a-zA-Z]+|[\s$^_{}\\]")

_Extents = dict[tuple[int, int], tuple[float, float]]


def filled(table: Block, guess: Block, page: Page, words: Sequence[Word]) -> Block | None:
    """The model's `table` with each of the `words` in one cell, in the place of the layer's `guess`.

    No character is the model's, so a cell that it invented is empty. None if the reply does not fit the words, or if
    the guess is a grid that measures as well.
    """
    lines = rows_of(phrases_of([word for word in words if word.text.strip() and word.size > 0]))
    height = max((cell.row + cell.rowspan for cell in table.cells), default=0)
    if not lines or len(table.cells) < 2 or len(lines) * height > _MOST_PAIRS:
        return None
    dealt = _dealt(lines, _rows(table.cells))
    grid, numbers, added = _with_skipped_rows(table.cells, dealt)
    rows = _rows(grid)
    placed = [(phrase, rows[number]) for (line, _), number in zip(dealt, numbers, strict=True) for phrase in line]
    if not placed or not all(row for _, row in placed):
        return None
    pieces = [(piece, row) for phrase, row in placed for piece in _pieces(phrase, row)]
    extents = _extents(pieces)
    contents: dict[Cell, list[Phrase]] = {cell: [] for cell in grid}
    for piece, row in pieces:
        contents[_cell_for(piece, row, extents)].append(piece)
    said = {cell: phrases for cell, phrases in contents.items() if cell.row not in added}
    if _fit(said) < _LEAST_FIT or len(added) > _MOST_ADDED * len(rows) or _lacks_a_column(said):
        return None
    fitted = measured(page, contents)
    if guess.grid and fitted.fit <= guess.grid.fit:
        return None
    known = vocabulary(words)
    spelt = {cell: spell_cell(phrases, known) for cell, phrases in contents.items()}
    cells = [replace(cell, text=text, runs=runs) for cell, (text, runs) in spelt.items()]
    invented = {cell.row for cell in grid if cell.text} - {
        row for cell in cells if cell.text for row in range(cell.row, cell.row + cell.rowspan)
    }
    return replace(guess, text="", cells=without_rows(cells, invented), source="model", scores=(), grid=fitted)


def _key(text: str) -> str:
    """The text without spaces, case and script markup, in which the model and the layer differ."""
    return _MARKUP.sub("", unicodedata.normalize("NFKC", text)).casefold().replace("−", "-").replace("–", "-")


def _pairs(text: str) -> Counter[str]:
    """Counts the text's characters and pairs of them, so that a misread word still matches in part."""
    keys = [_key(word) for word in text.split()]
    return Counter(key[start : start + size] for key in keys for size in (1, 2) for start in range(len(key) + 1 - size))


def _rows(cells: Sequence[Cell]) -> list[list[Cell]]:
    height = max(cell.row + cell.rowspan for cell in cells)
    return [[cell for cell in cells if cell.row <= row < cell.row + cell.rowspan] for row in range(height)]


def _dealt(lines: Sequence[TextLine], rows: Sequence[Sequence[Cell]]) -> list[tuple[TextLine, int]]:
    """Deals the lines to the rows in order, so that as much as can be of each row's text is on its lines."""
    printed = [_pairs(" ".join(phrase.text for phrase in line)) for line in lines]
    best: dict[int, tuple[int, tuple[int, ...]]] = {0: (0, ())}  # by lines dealt: the score, and where each row ends
    for row in rows:
        wanted = _pairs(" ".join(cell.text for cell in row))
        reached: dict[int, tuple[int, tuple[int, ...]]] = {}
        for start, (score, ends) in best.items():
            left, spare = dict(wanted), 0
            for end in range(start, min(start + _ROW_LINES, len(lines)) + 1):
                for pair, count in printed[end - 1].items() if end > start else ():
                    found = min(count, left.get(pair, 0))
                    left[pair] = left.get(pair, 0) - found
                    score, spare = score + found, spare + count - found
                if end not in reached or score > reached[end][0]:
                    reached[end] = score, (*ends, end)
                if spare > 2 * wanted.total() + _MOST_SKIPPED:
                    break
        best = reached
    if len(lines) not in best:
        return []
    ends = best[len(lines)][1]
    return [(line, row) for row, (start, end) in enumerate(pairwise((0, *ends))) for line in lines[start:end]]


def _with_skipped_rows(
    cells: Sequence[Cell], dealt: Sequence[tuple[TextLine, int]]
) -> tuple[Sequence[Cell], list[int], set[int]]:
    """The grid with an empty row for each line that is one of its own. Then each line's row, and the new rows."""
    rows, width = _rows(cells), max(cell.column + cell.colspan for cell in cells)
    numbers: list[int] = []
    added: set[int] = set()
    for row, group in groupby(dealt, lambda each: each[1]):
        lines, said = [line for line, _ in group], Counter(_key(word) for c in rows[row] for word in c.text.split())
        printed = [Counter(_key(word) for phrase in line for word in phrase.text.split()) for line in lines]
        main = max(range(len(lines)), key=lambda n: (printed[n] & said).total())
        number = row + len(added)
        for n, line in enumerate(lines):
            unsaid = 2 * (printed[n] & (said - printed[main])).total() < printed[n].total()
            # The rest of a wrapped cell has few others beside it.
            if n != main and unsaid and 2 * len(line) > width and (n > main or number == row + len(added)):
                place = row + len(added) + (n > main)
                cells, number = _with_row(cells, place, width), number + (n < main)
                added.add(place)
                numbers.append(place)
            else:
                numbers.append(numbers[-1] if n > main else number)
    return cells, numbers, added


def _with_row(cells: Sequence[Cell], place: int, width: int) -> list[Cell]:
    spanning = [cell for cell in cells if cell.row < place < cell.row + cell.rowspan]
    taken = {column for cell in spanning for column in range(cell.column, cell.column + cell.colspan)}
    moved = (replace(c, row=c.row + (c.row >= place), rowspan=c.rowspan + (c in spanning)) for c in cells)
    new = (Cell("", place, column) for column in range(width) if column not in taken)
    return sorted([*moved, *new], key=lambda cell: (cell.row, cell.column))


def _lacks_a_column(contents: dict[Cell, list[Phrase]]) -> bool:
    """Whether several cells hold their own text, and beside it another that the model did not write."""
    crowded = (
        cell
        for cell, phrases in contents.items()
        for line in rows_of(phrases)
        if len(line) > 1 and {_key(phrase.text) == _key(cell.text) for phrase in line} == {True, False}
    )
    return len(list(crowded)) > 1


def _holders(text: str, row: Sequence[Cell]) -> list[Cell]:
    key = _key(text)
    return [cell for cell in row if _key(cell.text) == key] or [cell for cell in row if key in _key(cell.text)]


def _pieces(phrase: Phrase, row: Sequence[Cell]) -> list[Phrase]:
    """The phrase, or its parts if the model put them in different cells."""
    if _holders(phrase.text, row):
        return [phrase]
    owners: list[Cell | None] = []
    for word in phrase.words:
        holders, last = _holders(word.text, row), owners[-1] if owners else None
        owners.append(holders[0] if len(holders) == 1 else last)
    parts = groupby(zip(owners, phrase.words, strict=True), lambda pair: pair[0] or next(filter(None, owners), None))
    return [Phrase.of([word for _, word in part]) for _, part in parts]


def _extents(pieces: Sequence[tuple[Phrase, Sequence[Cell]]]) -> _Extents:
    """Where the text of each column lies, by the phrases that only one cell of their row holds."""
    anchors: dict[tuple[int, int], list[Phrase]] = {}
    for piece, row in pieces:
        if len(holders := _holders(piece.text, row)) == 1:
            anchors.setdefault((holders[0].column, holders[0].colspan), []).append(piece)
    return {key: (median(p.left for p in found), median(p.right for p in found)) for key, found in anchors.items()}


def _cell_for(phrase: Phrase, row: Sequence[Cell], extents: _Extents) -> Cell:
    """The nearest of the cells that hold its text, or else the nearest of all."""

    def distance(cell: Cell) -> float:
        left, right = extents.get((cell.column, cell.colspan), (float("inf"), float("inf")))
        return max(left - phrase.right, phrase.left - right, 0)

    holder = min(_holders(phrase.text, row) or row, key=distance)
    nearest = min(row, key=distance)
    strayed = distance(nearest) == 0 and 2 * phrase.size < distance(holder) < float("inf") and not nearest.text
    return nearest if strayed else holder


def _fit(contents: dict[Cell, list[Phrase]]) -> float:
    shared = total = 0
    for cell, phrases in contents.items():
        printed = _pairs(" ".join(phrase.text for phrase in phrases))
        shared, total = shared + (printed & _pairs(cell.text)).total(), total + printed.total()
    return shared / max(total, 1)
