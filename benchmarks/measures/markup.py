"""The tables and figures in a reader's Markdown."""

import html
import re
from typing import NamedTuple

from bs4 import BeautifulSoup, Tag

_FIGURE = re.compile(r"!\[[^\]]*\]\([^)]*\)|<!-- figure\b.*?-->")
_EMPHASIS = re.compile(r"(?<![\\*])(\*{1,3})(?![\s*])([^*|\n]*[^\s*|\\])\1")
_RULE = re.compile(r":?-+:?")


class Cell(NamedTuple):
    text: str
    rowspan: int = 1
    colspan: int = 1
    header: bool = False


Table = list[list[Cell]]


def collapsed(text: str) -> str:
    return " ".join(text.split())


def without_figures(markdown: str) -> str:
    """Without figure links, or the comments that stand for them."""
    return _FIGURE.sub("", markdown)


def unstyled(markdown: str) -> str:
    """Without the stars of emphasis and the backslashes of escapes, but for that of a pipe."""
    return re.sub(r"\\([!-/:-@\[-`{}~])", r"\1", _EMPHASIS.sub(r"\2", markdown))


def with_html_tables(markdown: str) -> str:
    """With each pipe table as a line of HTML."""
    lines, written = markdown.splitlines(), []
    start = 0
    while start < len(lines):
        head = _pipe_cells(lines[start])
        rule = _pipe_cells(lines[start + 1]) if head and start + 1 < len(lines) else []
        if not (rule and all(map(_RULE.fullmatch, rule))):
            written.append(lines[start])
            start += 1
            continue
        width = max(len(head), len(rule))
        rows = [_html_row(head, width, "th")]
        start += 2
        while start < len(lines) and (cells := _pipe_cells(lines[start])):
            rows.append(_html_row(cells, width, "td"))
            start += 1
        written.append(f"<table>{''.join(rows)}</table>")
    return "\n".join(written)


def tables(markdown: str) -> list[Table]:
    """Pipe and HTML tables, in order."""
    found = re.findall(r"<table\b.*?</table>", with_html_tables(markdown), re.DOTALL | re.IGNORECASE)
    return [_table(each) for each in found]


def _pipe_cells(line: str) -> list[str]:
    cells = re.split(r"(?<!\\)\|", line.strip())
    if len(cells) < 2:
        return []
    return [cell.strip() for cell in cells[not cells[0] : len(cells) - (not cells[-1])]]


def _html_row(cells: list[str], width: int, tag: str) -> str:
    cells = (cells + [""] * width)[:width]
    return "<tr>" + "".join(f"<{tag}>{html.escape(cell)}</{tag}>" for cell in cells) + "</tr>"


def _table(source: str) -> Table:
    # A line break in a cell is a space, also where it came from a pipe table and so is escaped.
    soup = BeautifulSoup(re.sub(r"(?:<|&lt;)br ?/?(?:>|&gt;)", " ", source), "html.parser")
    return [[_cell(cell) for cell in row.find_all(["td", "th"])] for row in soup.find_all("tr")]


def _cell(tag: Tag) -> Cell:
    text = collapsed(html.unescape(tag.get_text()))  # a pipe table's own entities are escaped twice
    return Cell(text, _span(tag.get("rowspan")), _span(tag.get("colspan")), tag.name == "th")


def _span(attribute: object) -> int:
    return max(int(attribute), 1) if isinstance(attribute, str) and attribute.isdecimal() else 1
