"""A table's last row or two, which are too few on their page to be found as a table."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import takewhile
from typing import NamedTuple

from pagerush.blocks import Block, Cell, Typeset
from pagerush.layout.geometry import union, whole_pixels
from pagerush.structure.paragraphs import joint_of
from pagerush.structure.pieces import FURNITURE, Piece
from pagerush.structure.splicing import joined, sliced
from pagerush.structure.vocabulary import Vocabulary

_MOST_BLOCKS = 24
_ROW_STEP = 3  # ems from one line of a table to the next, at most
_SIZE_STEP = 0.1  # of the size of type
_MARGIN = 0.075  # of the page's height: most running headers lie above this, and most text below


class _Entry(NamedTuple):
    """Text in one column."""

    top: float
    column: int
    cell: Cell


def with_stray_rows(pieces: list[Piece], table: Piece, known: Vocabulary) -> list[Piece]:
    """`table` ends the page before. The text at the top of this one becomes a table, if it keeps to those columns."""
    fits = {piece: list(_entries(piece, table)) for piece in pieces[:_MOST_BLOCKS]}
    body = [piece for piece in fits if piece.block.label not in FURNITURE or _is_row(piece, fits, table)]
    if not (body and (first := body[0].box) and table.block.typeset):
        return pieces
    taken, bottom = [], first[3]
    for piece in takewhile(fits.get, body):
        if piece.box and piece.box[1] < bottom + (_ROW_STEP - 1) * table.em:
            taken.append(piece)
            bottom = max(bottom, piece.box[3])
    rows = _rows(
        sorted((entry for piece in taken for entry in fits[piece]), key=lambda entry: entry[:2]), table.em, known
    )
    width = len(table.block.typeset.columns)
    # A short line under the rows is in their first column only by chance.
    while rows and 2 * len(rows[-1][1]) <= width and 0 in rows[-1][1]:
        top, _ = rows.pop()
        if any(piece.box and piece.box[1] < top < piece.box[3] - table.em for piece in taken):
            return pieces
        taken = [piece for piece in taken if piece.box and piece.box[1] < top]
    if not rows:
        return pieces
    cells = tuple(
        replace(row.get(column, Cell("", 0, 0)), row=index, column=column)
        for index, (_, row) in enumerate(rows)
        for column in range(width)
    )
    box, printed = (
        whole_pixels(union(filter(None, boxes))) for boxes in zip(*((p.box, p.printed_box) for p in taken), strict=True)
    )
    typeset = Typeset(
        table.em,
        headed=all(p.block.typeset and p.block.typeset.bold for p in taken),
        columns=table.block.typeset.columns,
    )
    block = Block("table", printed, cells=cells, source=taken[0].block.source, typeset=typeset)
    made = replace(taken[0], block=block, box=box, printed_box=printed)
    return [made if piece is taken[0] else piece for piece in pieces if piece not in taken[1:]]


def _is_row(header: Piece, fits: dict[Piece, list[_Entry]], table: Piece) -> bool:
    """The page may have taken a row that ends in a number for its running header, which has fewer parts."""
    if not (header.box and table.block.typeset) or any(piece.block.cells for piece in fits):
        return False
    level = [own for piece, own in fits.items() if piece.box and abs(piece.box[1] - header.box[1]) < table.em / 2]
    width, count = len(table.block.typeset.columns), sum(map(len, level))
    return all(level) and (count > 2 or (count == width and header.box[1] > _MARGIN * header.sheet.height))


def _entries(piece: Piece, table: Piece) -> Iterator[_Entry]:
    """Nothing, unless each of its phrases lies under one of the columns."""
    block, box, own, wide = piece.block, piece.box, piece.block.typeset, table.block.typeset
    if not (box and own and wide) or block.cells or abs(own.size - wide.size) > _SIZE_STEP * wide.size:
        return
    phrases = own.phrases or ((box[1], box[0], box[2], ""),)
    starts, columns, position = [], [], 0
    for _, left, right, text in phrases:
        columns.append([n for n, span in enumerate(wide.columns) if span and left < span[1] and span[0] < right])
        starts.append(block.text.find(text, position))
        position = starts[-1] + len(text)
        if len(columns[-1]) != 1 or starts[-1] < 0:
            return
    for phrase, column, start, end in zip(phrases, columns, [0, *starts[1:]], [*starts[1:], None], strict=True):
        part = sliced(block, start, end)
        yield _Entry(phrase[0], column[0], Cell(part.text, 0, 0, runs=part.runs))


def _rows(entries: Sequence[_Entry], em: float, known: Vocabulary) -> list[tuple[float, dict[int, Cell]]]:
    """Each with its top. A line that has nothing in the first column belongs to the row above."""
    tops = [
        entry.top
        for entry in entries
        if entry.column == 0 and not (entry.cell.text[:1].islower() and entry is not entries[0])
    ]
    rows: list[tuple[float, dict[int, Cell]]] = [(top, {}) for top in tops or [entry.top for entry in entries[:1]]]
    for entry in entries:
        row = rows[max(0, sum(top < entry.top + em / 2 for top, _ in rows) - 1)][1]
        if entry.cell.text and (above := row.get(entry.column)):
            row[entry.column] = joined([above, entry.cell], [joint_of(above.text, entry.cell.text, known)])[0]
        elif entry.cell.text:
            row[entry.column] = entry.cell
    return rows
