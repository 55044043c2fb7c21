"""An HTML table, as models write them, to cells."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace

from pagerush.document.blocks import Block, Cell, Run
from pagerush.document.geometry import Box
from pagerush.models.markup.inline import LESS_THAN, STYLE_TAGS, read_inline

# Models do not escape what the page says, so `a<b` is text. Only these names make a tag.
_TAG = re.compile(
    r"<(/?)(table|thead|tbody|tfoot|caption|colgroup|col|tr|td|th|br|p|div|span|b|i|u|em|strong|sup|sub"
    r"|ul|ol|li|font|small|center|figure|img)"
    r"""((?:\s+[\w-]+\s*=\s*(?:"[^"<>]*"|'[^'<>]*'|[\w%#.-]+))*)\s*/?>""",
    re.IGNORECASE,
)
_ENTITY = re.compile(r"&#?\w+;")
_WITHIN_CELL = {"br": "\n", "/p": "\n", "/div": "\n", "/li": "\n"}
_WITHIN_CELL |= {end + name: f"<{end}{name}>" for name in (*STYLE_TAGS, "sub", "sup") for end in ("", "/")}
_MAX_COLUMNS_SPANNED = 200


def read_tables(text: str, box: Box | None = None) -> Iterator[Block]:
    """A block for each table, and for any text outside the cells. Closing tags may be missing."""
    rows: list[list[Cell]] = []
    outside: list[str] = []
    pieces, in_cell, position = outside, False, 0
    for tag in [*_TAG.finditer(text), None]:
        pieces.append(text[position : tag.start() if tag else None])
        name = (tag[1] + tag[2]).lower() if tag else "/table"
        position = tag.end() if tag else position
        if name.lstrip("/") not in ("table", "tr", "td", "th"):
            pieces.append(_WITHIN_CELL.get(name, ""))
            continue
        if in_cell:
            words, runs = _content(pieces, heading=len(rows) == 1 or bool(rows[-1][-1].header))
            rows[-1][-1] = replace(rows[-1][-1], text=words, runs=runs)
        in_cell = name in ("td", "th")
        pieces = [] if in_cell else outside
        if name == "tr" or (in_cell and not rows):
            rows.append([])
        if tag and in_cell:
            spans = (_span(tag[3], attribute) for attribute in ("rowspan", "colspan"))
            rows[-1].append(Cell("", 0, 0, next(spans), next(spans), "column" if name == "th" else None))
        if name in ("table", "/table"):
            words, runs = _content(outside)
            if words:
                yield Block("text", box, words, runs=runs)
            if any(rows):
                yield Block("table", box, cells=tuple(_placed(rows)))
            rows.clear()
            outside.clear()


def _content(pieces: list[str], heading: bool = False) -> tuple[str, tuple[Run, ...]]:
    markup = _ENTITY.sub(lambda entity: html.unescape(entity[0]).replace("<", LESS_THAN), "".join(pieces))
    return read_inline(markup, heading, html=True)


def _span(attributes: str, name: str) -> int:
    found = re.search(rf"""{name}\s*=\s*["']?([0-9]{{1,6}})""", attributes, re.IGNORECASE)
    return max(1, int(found[1])) if found else 1


def _placed(rows: list[list[Cell]]) -> list[Cell]:
    cells = []
    covered_until: dict[int, int] = {}  # by column, the first row that no cell from above reaches
    for row, members in enumerate(rows):
        column = 0
        for cell in members:
            while covered_until.get(column, 0) > row:
                column += 1
            down, across = min(cell.rowspan, len(rows) - row), min(cell.colspan, _MAX_COLUMNS_SPANNED)
            cells.append(replace(cell, row=row, column=column, rowspan=down, colspan=across))
            covered_until |= dict.fromkeys(range(column, column + across), row + down)
            column += across
    return cells
