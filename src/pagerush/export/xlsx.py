"""A document's tables as a workbook, with a sheet for each."""

import re
from collections.abc import Callable, Iterable
from contextlib import closing
from functools import cache
from typing import IO, Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.comments import Comment
from openpyxl.styles import Alignment, Font
from openpyxl.utils import get_column_letter
from openpyxl.worksheet.cell_range import CellRange

from pagerush.document import PageContent
from pagerush.document.blocks import Cell, spelt
from pagerush.errors import OutputError
from pagerush.export.decimal_marks import Habits, habits_of, numbers_in
from pagerush.export.numbers import Number
from pagerush.structure.tables import Table, header_rows

_LONGEST_CELL = 32_767  # characters, in Excel
_WIDEST_COLUMN = 60  # characters; longer cells wrap
_PADDING = 2  # characters, as a column's width counts digits and bold letters are wider
# XML cannot hold these, so the format spells them _xHHHH_, and an underscore that would begin such a code likewise.
_UNWRITABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff\ud800-\udfff]|_(?=x[0-9A-Fa-f]{4}_)")
_BOLD, _WRAPPED = Font(bold=True), Alignment(wrap_text=True, vertical="top")


def write_xlsx(tables: Iterable[Table], pages: Iterable[PageContent], file: IO[bytes]) -> None:
    """`pages` are asked for their decimal mark where a column does not show its own."""
    habits = cache(lambda: habits_of(pages))
    book = Workbook(write_only=True)
    book.properties.creator = "pagerush"
    for count, table in enumerate(tables, 1):
        with closing(book.create_sheet(f"Table {count}, page {table.pages[0]}")) as sheet:  # it holds a file open
            _fill(sheet, table, habits)
    if not book.sheetnames:  # a workbook must have a sheet
        book.create_sheet("No tables")
    book.save(file)


def _fill(sheet: Any, table: Table, habits: Callable[[], Habits]) -> None:
    rows, head = table.rows, header_rows(table.cells)
    for column, texts in enumerate(zip(*rows, strict=True), 1):
        longest = max(len(line) for text in texts for line in text.split("\n"))
        sheet.column_dimensions[get_column_letter(column)].width = min(longest + _PADDING, _WIDEST_COLUMN)
    for cell in table.cells:
        if cell.rowspan * cell.colspan > 1:
            corners = cell.column + 1, cell.row + 1, cell.column + cell.colspan, cell.row + cell.rowspan
            sheet.merged_cells.ranges.add(CellRange(None, *corners))
    numbers = [numbers_in(name, [row[n] for row in rows[head:]], habits) for n, name in enumerate(table.columns)]
    struck = {(cell.row, cell.column): cell for cell in table.cells if any(run.struck for run in cell.runs)}
    for index, row in enumerate(rows):
        cells = [_cell(sheet, text, index < head, numbers[n].get(text)) if text else None for n, text in enumerate(row)]
        for column, live in enumerate(cells):
            if printed := struck.get((index, column)):
                cells[column] = _with_note(live or WriteOnlyCell(sheet), printed)
        sheet.append(cells)


def _with_note(cell: Any, printed: Cell) -> Any:
    """Programs that read a workbook ignore a font's strike, so what is struck out is no part of the value."""
    words = spelt([run for run in printed.runs if run.struck])
    cell.comment = Comment(_writable(f"Struck out: {words}"), "pagerush")
    return cell


def _writable(text: str) -> str:
    return _UNWRITABLE.sub(lambda match: f"_x{ord(match[0]):04X}_", text)


def _cell(sheet: Any, text: str, in_header: bool, number: Number | None) -> Any:
    cell = WriteOnlyCell(sheet)
    if not in_header and number:
        cell.value, cell.number_format = number
        return cell
    if len(text := _writable(text)) > _LONGEST_CELL:
        raise OutputError(f"{sheet.title} has a cell of over {_LONGEST_CELL:,} characters, too long for XLSX; use CSV")
    cell.value = text
    # openpyxl would store =1+1 as a formula. The text format keeps it text when the cell is edited, too.
    cell.data_type, cell.number_format, cell.alignment = "s", "@", _WRAPPED
    if in_header:
        cell.font = _BOLD
    return cell
