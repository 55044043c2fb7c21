"""The Markdown that models write, with the HTML in it, to blocks without boxes.

It is not CommonMark: maths holds bare underscores and asterisks, and little is escaped. So only the shape of lines is
read, and within a line what `read_inline` takes. A tag is markup only where a model would put it.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from pagerush.document.blocks import Block, Label
from pagerush.document.geometry import Box
from pagerush.models.markup.html_table import read_tables
from pagerush.models.markup.inline import read_inline
from pagerush.models.markup.latex import is_display
from pagerush.models.markup.pipe_table import read_pipe_table

_WRAPPERS: dict[str, Label] = {"header": "page_header", "footer": "page_footer", "figcaption": "caption"}
_WRAPPER = "|".join(_WRAPPERS)
_IMAGE = r"<img [^<>\n]*>"
_STRUCTURE = re.compile(
    r"^ {0,3}(?P<fence>`{3,}|~{3,}) *(?P<language>[^\s`]*)[^\n`]*\n(?P<code>.*?)(?:\n? {0,3}(?P=fence)[`~]* *$|\Z)"
    r"|(?P<html><table\b[^<>]*>?(?=\s*(?:<|\Z)).*?(?:</table>|\Z))"
    rf"|<(?P<wrapper>{_WRAPPER})>(?P<wrapped>(?:(?!</?(?P=wrapper)>).)*+)</(?P=wrapper)>"
    rf"|^<(?P<unclosed>{_WRAPPER})>\n?(?P<line>[^\s<][^\n]*)"
    rf"|(?P<figure><figure ?/>|^ *<figure(?: [^<>\n]*)?>(?! \w)(?:\s*{_IMAGE})?|^ *{_IMAGE} *$)"
    r"|(?<![^\n>])</figure>|(?<! )</figure> *$"
    r"|(?<![\\$])\$\$(?!\$)(?P<dollars>(?:(?!\$\$).)*+)(?:\$\$(?!\$)|\Z)"
    r"|(?<!\\)\\\[(?P<brackets>(?:(?!(?<!\\)\\[\[\]]).)*+)(?:\\\]|\Z)"
    r"|(?P<pipes>^[^\n]*\|[^\n]*\n(?=[^\n]*\|)[ |:]*-[-|: ]*(?:\n[^\n]*\|[^\n]*)*$)"
    r"|^ {0,3}(?P<hashes>#{1,6}) +(?P<heading>[^\n]*)"
    r"|^ *!\[(?P<picture>[^\]\n]*)\]\([^)\n]*\) *$"
    r"|^ {0,3}(?P<rule>-{3,}|\*{3,}) *$"
    r"|(?<![\w`])(?P<quoted>`[^\s`][^`\n]*(?<=\S)`)",
    re.DOTALL | re.MULTILINE,
)
_ITEM = re.compile(r"^( *)(?:(?:[-*]|[0-9]{1,3}[.)]) +|[•·] *)(?=[^\s•·])", re.MULTILINE)
_MARKDOWN_FENCE = re.compile(r"^ {0,3}(?:`{3,}|~{3,}) *(?:markdown|md)\b.*\n", re.MULTILINE)  # a loop repeats it
_TASK = re.compile(r" *[-*] +\[([ xX])\] +(?=\S)")


def read_markdown(text: str, box: Box | None = None) -> Iterator[Block]:
    text = text.replace("\r\n", "\n")
    done = position = 0
    while match := _STRUCTURE.search(text, position):
        position = match.end()
        if _is_block(match):
            yield from read_prose(text[done : match.start()], box)
            yield from _blocks(match, box)
            done = position
        elif "\n" in match[0]:  # what seemed to close it may open something else
            position = match.start() + 2
    yield from read_prose(text[done:], box)


def _is_block(match: re.Match[str]) -> bool:
    text, (start, end) = match.string, match.span()
    if match.lastgroup in ("dollars", "brackets"):
        return is_display(text, start, end, match[match.lastgroup])
    if match["wrapper"]:  # in the middle of a line, the page is speaking of the tags
        return text[start - 1 : start] in "\n>" or text[end : end + 1] in "\n<"
    return not match["quoted"]


def _blocks(match: re.Match[str], box: Box | None) -> Iterator[Block]:
    if match["language"] in ("markdown", "md"):
        yield from read_markdown(_MARKDOWN_FENCE.sub("", match["code"]), box)
    elif match["fence"]:
        yield Block("code", box, match["code"], language=match["language"] or None)
    elif match["html"]:
        yield from read_tables(match["html"], box)
    elif tag := match["wrapper"] or match["unclosed"]:
        # A table or a title in a letterhead is content, and would be left out as furniture.
        for block in read_markdown(match["wrapped"] or match["line"] or "", box):
            yield replace(block, label=_WRAPPERS[tag], depth=None) if block.label in ("text", "list_item") else block
    elif match["pipes"]:
        yield read_pipe_table(match["pipes"], box)
    elif match["hashes"]:
        level = len(match["hashes"]) - 1
        words, runs = read_inline(match["heading"], heading=True)
        yield Block("section_header" if level else "title", box, words, level or None, runs=runs)
    elif match["figure"] or match["picture"] is not None:
        yield Block("picture", box, match["picture"] or "")
    elif latex := (match["dollars"] or match["brackets"] or "").strip():
        yield Block("formula", box, latex)


def read_prose(text: str, box: Box | None) -> Iterator[Block]:
    """Paragraphs and list items."""
    indents: list[int] = []
    for paragraph in re.split(r"\n[ \t]*\n", text):
        items = list(_ITEM.finditer(paragraph))
        starts = [*(item.start() for item in items), len(paragraph)]
        if (lead := _prose("text", box, paragraph[: starts[0]])).text:
            indents.clear()
            yield lead
        for item, end in zip(items, starts[1:], strict=True):
            indents = [*(indent for indent in indents if indent < len(item[1])), len(item[1])]
            yield replace(_item(box, paragraph[item.start() : end]), depth=len(indents) - 1)


def _item(box: Box | None, markup: str) -> Block:
    if task := _TASK.match(markup):
        return replace(_prose("checkbox", box, markup[task.end() :]), checked=task[1] != " ")
    return _prose("list_item", box, markup)


def _prose(label: Label, box: Box | None, markup: str) -> Block:
    text, runs = read_inline(markup)
    return Block(label, box, text, runs=runs)
