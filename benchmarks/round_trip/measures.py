"""How much of a source came back. Each measure is what is right, over what the source has plus what was invented."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple
from urllib.parse import unquote

from bs4 import BeautifulSoup, Tag
from rapidfuzz.distance import Levenshtein

from round_trip.parsing import anchor, parse, plain

_HEADINGS = [f"h{level}" for level in range(1, 7)]
_STYLES = {"strong": "bold", "b": "bold", "em": "italic", "i": "italic", "code": "code"}

Fact = tuple[str, str]
"""A thing, and what must be so of it: a heading and its parent, or a link's target and its words."""


class Tally(NamedTuple):
    right: int
    total: int
    faults: list[str]


def tallies(markdown: str, source: str) -> dict[str, Tally]:
    """By the names in `MEASURES`."""
    found, true = parse(markdown), parse(source)
    compared = {name: _compared(list(facts(found)), list(facts(true))) for name, facts in _FACTS.items()}
    return {"words": _words(found, true), "cells": _cells(found, true)} | compared


def _compared(found: list[Fact], true: list[Fact]) -> Tally:
    """A thing that is there but wrong counts once. One that the source lacks, or has less often, is invented."""
    missed = Counter(true) - Counter(found)
    invented = Counter(thing for thing, _ in found) - Counter(thing for thing, _ in true)
    faults = [f"lacks {thing}: {value}" for thing, value in missed]
    faults += [f"has {thing}: {value}" for thing, value in Counter(found) - Counter(true)]
    return Tally(len(true) - missed.total(), len(true) + invented.total(), faults)


def _words(found: Tag, true: Tag) -> Tally:
    """Words are what lies between spaces, so case and punctuation count."""
    written, wanted = (plain(_spaced(each)).split() for each in (found, true))
    edits = Levenshtein.editops(wanted, written)
    kinds = Counter(edit.tag for edit in edits)
    faults = [
        f"{' '.join(wanted[each.src_start : each.src_end])!r} is {' '.join(written[each.dest_start : each.dest_end])!r}"
        for each in edits.as_opcodes()
        if each.tag != "equal"
    ]
    return Tally(len(wanted) - kinds["replace"] - kinds["delete"], len(wanted) + kinds["insert"], faults)


def _spaced(tag: Tag) -> str:
    """Its text, with space after each cell, which an HTML table on one line lacks."""
    inside = "".join(_spaced(child) if isinstance(child, Tag) else child for child in tag.children)
    return inside + " " * (tag.name in ("td", "th"))


def _cells(found: Tag, true: Tag) -> Tally:
    """Each table is compared with the one most like it, so the rest of a table that was left in pieces is lost."""
    written, wanted = ([_table(each) for each in soup.find_all("table")] for soup in (found, true))
    total = max(sum(table.total() for table in tables) for tables in (written, wanted))
    right, faults = 0, []
    for table in wanted:
        nearest = max(written, key=lambda other: (other & table).total(), default=Counter())
        if shared := (nearest & table).total():
            written.remove(nearest)
        right += shared
        if shared < table.total():
            faults.append(f"{shared} of {table.total()} are right, and not {next(iter(table - nearest))}")
    return Tally(right, total, faults)


def _table(table: Tag) -> Counter[tuple[str, int, str, str]]:
    """Each cell as its row's first text, its column, whether it is a header, and its text."""
    rows = [row.find_all(["th", "td"]) for row in table.find_all("tr")]
    return Counter((_text(row[0]), place, cell.name, _text(cell)) for row in rows for place, cell in enumerate(row))


def _text(tag: Tag) -> str:
    return plain(tag.get_text())


def _headings(soup: BeautifulSoup) -> Iterator[Fact]:
    above: list[Tag] = []
    for heading in soup.find_all(_HEADINGS):
        above = [each for each in above if each.name < heading.name]
        yield _text(heading), f"under {_text(above[-1])}" if above else "at the top"
        above.append(heading)


def _links(soup: BeautifulSoup) -> Iterator[Fact]:
    """A link within the document is known by the heading that it reaches."""
    headings = {f"#{anchor(each.get_text())}": _text(each) for each in soup.find_all(_HEADINGS)}
    for link in soup.find_all("a", href=True):
        target = unquote(link["href"])
        yield (f"to {headings[target]}" if target in headings else target), _text(link)


def _paragraphs(soup: BeautifulSoup) -> Iterator[Fact]:
    for paragraph in soup.find_all("p"):
        if not paragraph.find_parent("li") and (text := _text(paragraph)):
            yield "paragraph", text


def _items(soup: BeautifulSoup) -> Iterator[Fact]:
    """Each with the kinds of the lists that it lies in."""
    for item in soup.select("li:not(.footnote-item)"):
        own = "".join(child.get_text() for child in item.children if child.name not in ("ul", "ol"))
        yield "item", f"{' in '.join(each.name for each in item.find_parents(['ul', 'ol']))}: {plain(own)}"


def _code(soup: BeautifulSoup) -> Iterator[Fact]:
    """Lines with their indentation."""
    for block in soup.find_all("pre"):
        for line in filter(str.strip, block.get_text().splitlines()):
            yield "line", " " * (len(line) - len(line.lstrip())) + plain(line)


def _emphasis(soup: BeautifulSoup) -> Iterator[Fact]:
    for span in soup.find_all(list(_STYLES)):
        if not span.find_parent("pre"):
            yield _STYLES[span.name], _text(span)


def _footnotes(soup: BeautifulSoup) -> Iterator[Fact]:
    for mark in soup.find_all("note"):
        before = "".join(each.get_text() for each in reversed(list(mark.previous_siblings))).split()[-1:]
        yield "footnote", f"{mark['text']} (after {plain(''.join(before))})"


_FACTS: dict[str, Callable[[BeautifulSoup], Iterator[Fact]]] = {
    "headings": _headings,
    "links": _links,
    "paragraphs": _paragraphs,
    "items": _items,
    "code": _code,
    "emphasis": _emphasis,
    "footnotes": _footnotes,
}
MEASURES = ("words", "headings", "links", "cells", "paragraphs", "items", "code", "emphasis", "footnotes")
