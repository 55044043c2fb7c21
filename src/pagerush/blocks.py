"""What a model found on a page, in terms that belong to no one model.

Text is plain text, apart from inline LaTeX between dollar signs. A newline in it is a line break on the page.
"""

import re
from dataclasses import dataclass, field
from typing import Literal

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in pixels of the rendered page."""

Label = Literal[
    "text",
    "title",
    "section_header",
    "list_item",
    "checkbox",
    "key_value",
    "code",
    "formula",
    "table",
    "picture",
    "caption",
    "footnote",
    "page_header",
    "page_footer",
]


@dataclass(frozen=True, slots=True)
class Cell:
    """A table cell, placed by its top left corner. Rows and columns count from 0."""

    text: str
    row: int
    column: int
    rowspan: int = 1
    colspan: int = 1
    header: Literal["column", "row", "section"] | None = None


@dataclass(frozen=True, slots=True)
class Run:
    """A stretch of a line that mixes prose with code or formulas. Spaces separate runs."""

    kind: Literal["text", "code", "formula"]
    text: str


@dataclass(frozen=True, slots=True)
class Block:
    """One element of a page. `text` holds all of its words; the later fields add structure."""

    label: Label
    box: Box | None = None
    text: str = ""
    level: int | None = None  # section_header: 1 is the outermost, just below the title
    depth: int | None = None  # list_item: 0 is the outermost
    number: int | None = None  # list_item: its place in an ordered list, from 1; None in an unordered one
    checked: bool | None = None  # checkbox
    language: str | None = None  # code
    picture_class: str | None = None  # picture: "logo", "bar_chart", "qr_code"...
    cells: tuple[Cell, ...] = ()  # table: in reading order; rows may differ in length
    runs: tuple[Run, ...] = ()  # `text` in pieces, where the model marked inline code or formulas
    parent: int | None = None  # index on the page of the table, picture or code that this belongs to
    # For each of `document.words.find(text)`, the probability of its least likely token.
    scores: tuple[float, ...] = field(default=(), compare=False, repr=False)

    @property
    def pieces(self) -> tuple[Run, ...]:
        """Its runs, or its text as a single one."""
        return self.runs or (Run("text", self.text),)

    @property
    def confidence(self) -> float | None:
        """The mean score of its words, from 0 to 1."""
        return round(sum(self.scores) / len(self.scores), 3) if self.scores else None


def common(a: Box, b: Box) -> Box:
    return max(a[0], b[0]), max(a[1], b[1]), min(a[2], b[2]), min(a[3], b[3])


def area(box: Box) -> int:
    return max(0, box[2] - box[0]) * max(0, box[3] - box[1])


def overlap(a: Box, b: Box) -> float:
    """Of two boxes' union, the part that they share."""
    shared = area(common(a, b))
    return shared and shared / (area(a) + area(b) - shared)


def heading_level(text: str) -> int:
    """By its number, for a model that marks no levels: 2.1 and A.1 lie below 2."""
    number = re.match(r"(?:[0-9]{1,2}|[A-Z])((?:\.[0-9]{1,2})*)\.?\s", text)
    return 1 + (number[1].count(".") if number else 0)
