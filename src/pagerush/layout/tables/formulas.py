"""Mathematics in a table's cells."""

import re
from collections.abc import Sequence
from dataclasses import replace

from pagerush.document.geometry import grown, union
from pagerush.document.layer import Graphics, Word
from pagerush.layout.maths.inline import with_inline_maths
from pagerush.layout.tables.columns import Span
from pagerush.layout.tables.grid import Grid
from pagerush.pages.source import Page

_MATHS_FONT = re.compile(r"CM(?:MI|SY|EX)|MSBM|Math|MT(?:MI|SY|EX)|[tp]x(?:mi|sy|ex)|Symbol", re.IGNORECASE)
_BAR_OVERHANG = 0.25  # ems. A table's rules reach further beyond the text, by the cells' padding.


def is_maths(word: Word) -> bool:
    return word.garbled or bool(_MATHS_FONT.search(word.font))


def with_formulas(page: Page, grid: Grid, words: Sequence[Word]) -> list[Word] | None:
    """The table's words with each formula as one, or None if it has no formula.

    Each column is read by itself and without the table's rules, which would pass for the bars of fractions.
    """
    spans = {id(word): span for phrase, span in grid.spans.items() for word in phrase.words}
    columns: dict[Span, list[Word]] = {}
    for word in words:
        columns.setdefault(spans[id(word)], []).append(word)
    merged, changed = [], False
    for column in columns.values():
        read = column
        if any(map(is_maths, column)) and not any(word.angle for word in column):
            left, top, right, bottom = grown(union(word.box for word in column), _BAR_OVERHANG * grid.em)
            bars = [
                r
                for r in page.graphics.rules
                if left < r.left and r.right < right and top < r.top and r.bottom < bottom
            ]
            read = with_inline_maths(replace(page, graphics=Graphics(bars)), column)
        merged += read
        changed |= read != column
    return merged if changed else None
