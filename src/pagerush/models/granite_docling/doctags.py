"""Turns granite-docling's DocTags into blocks."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby
from typing import Literal

from pagerush.document.blocks import Block, Label, Run, spelt
from pagerush.document.geometry import Box, Rect
from pagerush.models.granite_docling import otsl, tagtree
from pagerush.models.granite_docling.tagtree import LEAVES, LISTS, PICTURES, TABLES, Element

GRID = 500  # `<loc_N>` counts in 500ths of the page's width and height

_LABELS: dict[str, Label] = {
    "title": "title",
    "caption": "caption",
    "footnote": "footnote",
    "formula": "formula",
    "page_header": "page_header",
    "page_footer": "page_footer",
    "key_": "key_value",
    "value_": "key_value",
}
_RUN_KINDS: dict[str, Literal["code", "formula"]] = {"code": "code", "formula": "formula"}


def parse(raw: str, width: int, height: int) -> list[Block]:
    """The blocks of a page of `width` by `height` pixels, in reading order.

    Any string is accepted, and none of its text is lost. Captions, footnotes and a chart's data follow the
    block that they belong to, and name it as their `parent`.
    """
    page = _Page(width, height)
    page.add_children(tagtree.read(raw))
    return page.blocks


class _Page:
    def __init__(self, width: int, height: int) -> None:
        self.width, self.height = width, height
        self.blocks: list[Block] = []

    def add_children(self, element: Element, depth: int = 0, parent: int | None = None) -> None:
        """`depth` counts the lists around the children."""
        number = 0
        for child in _elements(element):
            count = len(self.blocks)
            if child.name == "list_item":
                place = number + 1 if element.name == "ordered_list" else None
                item = Block("list_item", depth=max(depth - 1, 0), number=place)
                # A nested list comes wrapped in an item of its own, which takes no number.
                number += self._add_text(child, item)
                self.add_children(child, max(depth, 1))
            else:
                self._add(child, depth)
            if parent is not None and len(self.blocks) > count:
                self.blocks[count] = replace(self.blocks[count], parent=parent)

    def _add(self, element: Element, depth: int) -> None:
        name, index = element.name, len(self.blocks)
        if name in PICTURES:
            kind = element.kind or ("chart" if name == "chart" else None)
            self.blocks.append(Block("picture", self._box(element), picture_class=kind))
            self._add_table(element, Block("table", parent=index))
        elif name in TABLES:
            self._add_table(element, Block("table", self._box(element)))
        elif name in ("code", "smiles"):
            self._add_code(element)
        elif name == "key_value_region":
            _join_pairs(element)
        else:
            self._add_text(element, _template(name))
        owns = len(self.blocks) > index and self.blocks[index].label in ("picture", "table", "code")
        if name != "inline":
            self.add_children(element, depth + (name in LISTS), index if owns else None)

    def _add_text(self, element: Element, block: Block) -> bool:
        runs = tuple(_runs(element))
        box = self._box(element)
        if all(run.kind == "text" for run in runs) or block.label == "formula":
            text, runs = " ".join(run.text for run in runs), ()
        else:
            text = spelt(runs)
        # Replies to "find all..." prompts are boxes without text, and a checkbox needs no label.
        wrapper = any(isinstance(child, Element) for child in element.children)
        keep = bool(text) or (not wrapper and (box is not None or block.label == "checkbox"))
        if keep:
            self.blocks.append(replace(block, box=box, text=text, runs=runs))
        return keep

    def _add_code(self, element: Element) -> None:
        text = "".join(child for child in element.children if isinstance(child, str))
        language = "smiles" if element.name == "smiles" else element.kind
        language = None if language == "unknown" else language
        box = self._box(element)
        if text.strip() or box:
            self.blocks.append(Block("code", box, text.rstrip().lstrip("\r\n"), language=language))

    def _add_table(self, element: Element, block: Block) -> None:
        squares = (c for c in element.children if isinstance(c, Element) and c.name in otsl.TAGS)
        cells = otsl.cells((square.name, _all_text(square)) for square in squares)
        if cells or block.box:
            self.blocks.append(replace(block, cells=cells))

    def _box(self, element: Element) -> Box | None:
        if len(element.locations) < 4:
            inline = (c for c in element.children if isinstance(c, Element) and c.name == "inline")
            return next((self._box(child) for child in inline), None)
        x0, y0, x1, y1 = (min(location, GRID) for location in element.locations[:4])
        left, right = sorted(round(x * self.width / GRID) for x in (x0, x1))
        top, bottom = sorted(round(y * self.height / GRID) for y in (y0, y1))
        return Rect(left, top, right, bottom)


def _template(name: str) -> Block:
    if name.startswith("section_header_level_"):
        return Block("section_header", level=int(name[-1]))
    if name.startswith("checkbox_"):
        return Block("checkbox", checked=name == "checkbox_selected")
    return Block(_LABELS.get(name, "text"))


def _elements(element: Element) -> Iterator[Element]:
    """The children that make blocks of their own. Cells do not, nor an inline group that is a leaf's text."""
    for child in element.children:
        if isinstance(child, Element) and child.name not in otsl.TAGS and not _is_content(child, element):
            yield child


def _is_content(child: Element, element: Element) -> bool:
    return child.name == "inline" and element.name in LEAVES and element.name not in ("code", "smiles")


def _runs(element: Element) -> Iterator[Run]:
    if element.name == "inline":
        for child in element.children:
            if isinstance(child, Element) and (text := _all_text(child)):
                yield Run(_RUN_KINDS.get(child.name, "text"), text)
        return
    for piece in _pieces(element):
        if isinstance(piece, str):
            yield Run("text", piece)
        elif _is_content(piece, element):
            yield from _runs(piece)


def _pieces(element: Element) -> Iterator[Element | str]:
    """The children, with neighbouring strings joined and their lines trimmed."""
    for is_text, group in groupby(element.children, key=lambda child: isinstance(child, str)):
        if not is_text:
            yield from group
        elif text := "".join(map(str, group)).strip():
            yield "\n".join(line.strip() for line in text.split("\n"))


def _all_text(element: Element) -> str:
    """The text of an element and everything in it, for places that hold no structure."""
    parts = []
    for piece in _pieces(element):
        text = piece if isinstance(piece, str) else _all_text(piece)
        if text:
            parts.append(f"${text}$" if isinstance(piece, Element) and piece.name == "formula" else text)
    return (" " if element.name == "inline" else "\n").join(parts)


def _join_pairs(region: Element) -> None:
    """Move each linked value into its key, so that the two read as `key: value` and share a box."""
    fields = list(_elements(region))
    values = {child.number: child for child in fields if child.name == "value_"}
    for key in (child for child in fields if child.name == "key_"):
        linked = [values.pop(link) for link in key.links if link in values]
        if not linked:
            continue
        name, answer = _all_text(key), ", ".join(filter(None, map(_all_text, linked)))
        key.children = [name, ": " if name and answer and not name.endswith(":") else " ", answer]
        if boxes := [part.locations for part in (key, *linked) if len(part.locations) >= 4]:
            key.locations = [edge(box[i] for box in boxes) for i, edge in enumerate((min, min, max, max))]
        for value in linked:
            value.children, value.locations = [], []
