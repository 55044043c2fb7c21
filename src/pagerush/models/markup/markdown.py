"""The Markdown that models write, to blocks without boxes.

It is not CommonMark: maths holds bare underscores and asterisks, and nothing is escaped. So only the shape of lines is
read, and within a line what `read_inline` takes.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from pagerush.blocks import Block, Box, Cell, Label
from pagerush.models.markup.html_table import read_tables
from pagerush.models.markup.inline import read_inline

_STRUCTURE = re.compile(
    r"^ {0,3}(?P<fence>`{3,}|~{3,}) *(?P<language>[^\s`]*)[^\n`]*\n(?P<code>.*?)(?:\n? {0,3}(?P=fence)[`~]* *$|\Z)"
    r"|(?P<html><table\b.*?(?:</table>|\Z))"
    r"|^ *\$\$(?P<dollars>(?:(?!\$\$).)*)(?:\$\$ *$|\Z)"
    r"|^ *\\\[(?P<brackets>(?:(?!\\\]).)*)(?:\\\] *$|\Z)"
    r"|(?P<pipes>^[^\n]*\|[^\n]*\n(?=[^\n]*\|)[ |:]*-[-|: ]*(?:\n[^\n]*\|[^\n]*)*$)"
    r"|^ {0,3}(?P<hashes>#{1,6}) +(?P<heading>[^\n]*)"
    r"|^ *!\[(?P<picture>[^\]\n]*)\]\([^)\n]*\) *$"
    r"|^ {0,3}(?P<rule>-{3,}|\*{3,}) *$",
    re.DOTALL | re.MULTILINE,
)
_ITEM = re.compile(r"^( *)(?:[-*•]|[0-9]{1,3}[.)]) +(?=\S)", re.MULTILINE)


def read_markdown(text: str, box: Box | None = None) -> Iterator[Block]:
    position = 0
    for match in _STRUCTURE.finditer(text):
        yield from read_prose(text[position : match.start()], box)
        position = match.end()
        if match["language"] in ("markdown", "md"):
            yield from read_markdown(match["code"], box)
        elif match["fence"]:
            yield Block("code", box, match["code"], language=match["language"] or None)
        elif match["html"]:
            yield from read_tables(match["html"], box)
        elif match["pipes"]:
            yield _pipe_table(match["pipes"], box)
        elif match["hashes"]:
            level = len(match["hashes"]) - 1
            words, runs = read_inline(match["heading"], heading=True)
            yield Block("section_header" if level else "title", box, words, level or None, runs=runs)
        elif match["picture"] is not None:
            yield Block("picture", box, match["picture"])
        elif latex := (match["dollars"] or match["brackets"] or "").strip():
            yield Block("formula", box, latex)
    yield from read_prose(text[position:], box)


def read_prose(text: str, box: Box | None) -> Iterator[Block]:
    """Paragraphs and list items."""
    indents: list[int] = []
    for paragraph in re.split(r"\n[ \t]*\n", text):
        items = list(_ITEM.finditer(paragraph))
        starts = [*(item.start() for item in items), len(paragraph)]
        if lead := paragraph[: starts[0]].strip():
            indents.clear()
            yield _prose("text", box, lead)
        for item, end in zip(items, starts[1:], strict=True):
            indents = [*(indent for indent in indents if indent < len(item[1])), len(item[1])]
            yield replace(_prose("list_item", box, paragraph[item.start() : end]), depth=len(indents) - 1)


def _prose(label: Label, box: Box | None, markup: str) -> Block:
    text, runs = read_inline(markup)
    return Block(label, box, text, runs=runs)


def _pipe_table(text: str, box: Box | None) -> Block:
    head, _, *body = text.strip().split("\n")
    cells = []
    for row, line in enumerate([head, *body]):
        for column, cell in enumerate(re.split(r"(?<!\\)\|", re.sub(r"^\||(?<!\\)\|$", "", line.strip()))):
            words, runs = read_inline(re.sub(r"<br ?/?>", "\n", cell.replace("\\|", "|")), heading=not row)
            cells.append(Cell(words, row, column, header=None if row else "column", runs=runs))
    return Block("table", box, cells=tuple(cells))
