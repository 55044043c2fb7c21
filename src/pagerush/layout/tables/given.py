"""The measure of a grid that the search did not make, as the model's is."""

from collections.abc import Mapping, Sequence

from pagerush.document.blocks import Cell, TableGrid
from pagerush.document.geometry import grown
from pagerush.layout.tables.cells import Area, Cells
from pagerush.layout.tables.measure import measure
from pagerush.layout.tables.phrases import Phrase, em_of, extent
from pagerush.layout.tables.pictured import pictured_rules
from pagerush.layout.tables.ruled import rulings_in
from pagerush.layout.tables.rulings import rulings_of
from pagerush.layout.text.block_lines import table_grid
from pagerush.pages.source import Page


def measured(page: Page, contents: Mapping[Cell, Sequence[Phrase]]) -> TableGrid:
    """`contents` has the page's phrases in each cell, in reading order. Some cell must have any."""
    areas = [
        Area(cell.row, cell.row + cell.rowspan - 1, cell.column, cell.column + cell.colspan - 1, list(own))
        for cell, own in contents.items()
    ]
    phrases = sorted((phrase for own in contents.values() for phrase in own), key=lambda phrase: phrase.position)
    words = [word for phrase in phrases for word in phrase.words]
    rulings = rulings_of(page, pictured_rules(page, words), lambda place: None)
    header_rows = max((cell.row + 1 for cell in contents if cell.header == "column"), default=0)
    table = Cells(areas, header_rows, rulings_in(grown(extent(phrases), em_of(phrases)), rulings))
    grid = table_grid(table.words_by_column, [word for cell in table.rows[0] for word in cell.words], words)
    return grid._replace(fit=measure(table).confidence(grid.rough))
