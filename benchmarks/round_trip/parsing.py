"""Markdown as GitHub renders it: CommonMark with tables, footnotes and anchors for headings."""

import re
import unicodedata

from bs4 import BeautifulSoup, Comment
from markdown_it import MarkdownIt
from mdit_py_plugins.footnote import footnote_plugin

_PARSER = MarkdownIt("commonmark").enable(["table", "strikethrough"]).use(footnote_plugin)


def parse(markdown: str) -> BeautifulSoup:
    """A footnote's mark becomes an empty `<note text="...">`. The footnotes themselves stay at the end."""
    soup = BeautifulSoup(_PARSER.render(markdown), "html.parser")
    for each in [*soup.select(".footnote-backref"), *soup.find_all(string=lambda node: isinstance(node, Comment))]:
        each.extract()
    for mark in soup.select("sup.footnote-ref"):
        note = soup.find(id=mark.a["href"][1:])
        mark.replace_with(soup.new_tag("note", text=plain(note.get_text()) if note else ""))
    for each in soup.find_all("br"):
        each.replace_with(" ")
    return soup


def plain(text: str) -> str:
    """With ligatures spelt out and white space collapsed."""
    return " ".join(unicodedata.normalize("NFKC", text).split())


def anchor(heading: str) -> str:
    return re.sub(r"[^\w -]", "", plain(heading).lower()).replace(" ", "-")
