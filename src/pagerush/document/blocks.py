"""What was found on a page, in terms that belong to no one model.

Text is plain text, apart from inline LaTeX between dollar signs that are in no `literal` run. A newline in it is a line
break on the page.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, TypeVar

from pagerush.document.geometry import Box, Rect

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

HEADINGS: tuple[Label, ...] = ("title", "section_header")
FURNITURE: tuple[Label, ...] = ("page_header", "page_footer")
"""A page's reader proposes these labels, and in a document they remain only where `structure.running` has proof."""

Source = Literal["text_layer", "ocr", "model"]

Reason = Literal[
    "formula", "inline_formula", "table", "picture_of_text", "outlined_text", "garbled_text", "scan", "layout_failed"
]
"""Why the text layer cannot give a block or a page."""

Removal = Literal["loop", "duplicate", "replaced", "no_ink", "script"]
"""Why a block that the model wrote is not among its page's."""

# For these reasons the text is only in the pixels, and the layer has no guess.
PIXELS_ONLY: tuple[Reason, ...] = ("picture_of_text", "outlined_text", "garbled_text", "scan", "layout_failed")


@dataclass(frozen=True, slots=True)
class Run:
    """A stretch of text in one style. A space comes before it, unless it is `attached` to the run before."""

    kind: Literal["text", "code", "formula"]
    text: str
    bold: bool = False
    italic: bool = False
    struck: bool = False
    link: str | None = None
    attached: bool = False
    literal: bool = False  # its dollar signs are printed on the page, and enclose no maths


@dataclass(frozen=True, slots=True)
class Cell:
    """A table cell, placed by its top left corner. Rows and columns count from 0."""

    text: str
    row: int
    column: int
    rowspan: int = 1
    colspan: int = 1
    header: Literal["column", "row", "section"] | None = None
    runs: tuple[Run, ...] = ()

    @property
    def pieces(self) -> tuple[Run, ...]:
        return self.runs or (Run("text", self.text),)


@dataclass(frozen=True, slots=True)
class Face:
    """The type that some text is set in."""

    size: float  # points
    font: str = ""  # empty where the size was measured on a scan, and so is rough
    colour: int = 0
    bold: bool = False
    italic: bool = False
    monospace: bool = False


@dataclass(frozen=True, slots=True)
class Cues:
    """What a page knows of a heading, or of a line that might be one, by which the document settles its level."""

    face: Face | None = None
    body: Face | None = None  # that of most of the page
    outline: int | None = None  # the depth of its entry, from 1, or 0 if that holds all the others
    tag: int | None = None  # 1 for H1 and so on, and 0 for Title
    paragraph: bool = False  # it is tagged as something other than a heading
    named: bool = False  # the file's metadata give it as the title
    centred: bool | None = None


@dataclass(frozen=True, slots=True)
class Typeset:
    """How a block is set, by which the document tells whether it goes on. Lengths are pixels of the upright page."""

    size: float  # of its type; in text, of its first line's
    rough: bool = False  # it was measured on a scan
    bold: bool = False
    lines: int = 0
    indent: int = 0  # of its first line, from the side of its box at which lines begin
    hang: int = 0  # the same for its last line
    slack: int = 0  # from its last line's end to the other side
    first_word: int = 0  # its width
    last_size: float = 0  # of its last line's type
    hyphens: tuple[tuple[str, str], ...] = ()  # the two parts of each word that a hyphen breaks at a line's end
    raised: tuple[tuple[str, str], ...] = ()  # where the model wrote it: each superscript, after the word before it
    phrases: tuple[tuple[int, int, int, str], ...] = ()  # in a few lines with wide gaps: the top, left, right and text
    headed: bool = False  # table: its first row is set apart from the others
    columns: tuple[tuple[int, int] | None, ...] = ()  # table: the left and right of each one's text


@dataclass(frozen=True, slots=True)
class Verdict:
    """What the document made of a block in a margin."""

    read_as: Label  # its label on its own page
    level: int | None = None  # likewise
    passed: bool = True  # paragraphs, lists and tables go on past it
    page_number: tuple[int, int] | None = None  # the start and end of that in its text, if only that is left out


_Part = TypeVar("_Part", Run, Cell)


@dataclass(frozen=True, slots=True)
class Block:
    """One element of a page. `text` is canonical: its runs and cells are slices of it, and `edited` changes them all.

    A block that is made from runs or cells alone spells its text from them.
    """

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
    runs: tuple[Run, ...] = ()  # where the text has more than one style
    parent: int | None = None  # index on the page of the table, picture or code that this belongs to
    # For each of `document.words.find(text)`, the probability of its least likely token.
    scores: tuple[float, ...] = field(default=(), compare=False, repr=False)
    source: Source = "model"
    reason: Reason | None = None  # why it needs the model. Unless that is its `source`, it is only the best guess.
    before: str | None = None  # the text that the model wrote, if a repair has changed it
    removal: Removal | None = None  # only in a page's `removed`
    cues: Cues | None = field(default=None, compare=False, repr=False)
    typeset: Typeset | None = field(default=None, compare=False, repr=False)
    verdict: Verdict | None = field(default=None, compare=False, repr=False)

    def __post_init__(self) -> None:
        if self.box is not None and type(self.box) is not Rect:
            object.__setattr__(self, "box", Rect(*self.box))
        if self.cells and _starts(self.text, self.cells) is None:
            rows = ([_flat(cell.text) for cell in row] for _, row in groupby(self.cells, lambda cell: cell.row))
            object.__setattr__(self, "text", "\n".join(map("\t".join, rows)))
        elif not self.cells and _starts(self.text, self.runs) is None:
            object.__setattr__(self, "text", spelt(self.runs))

    @property
    def pieces(self) -> tuple[Run, ...]:
        """Its runs, or its text as a single one."""
        return self.runs or (Run("text", self.text),)

    @property
    def read_as(self) -> Label:
        """Its label before the document judged its margins."""
        return self.verdict.read_as if self.verdict else self.label

    @property
    def confidence(self) -> float | None:
        """The mean score of its words, from 0 to 1."""
        return round(sum(self.scores) / len(self.scores), 3) if self.scores else None

    def edited(self, start: int, end: int, new: str) -> "Block":
        """With `new` for `text[start:end]`. It goes to the run and the cell in which that stretch begins.

        The scores are dropped, as they belong to the old words.
        """
        cells, runs = _edited(self.text, self.cells, start, end, new), _edited(self.text, self.runs, start, end, new)
        return replace(self, text=self.text[:start] + new + self.text[end:], cells=cells, runs=runs, scores=())


def spelt(runs: Sequence[Run]) -> str:
    """The text that runs make together."""
    texts = (f"${run.text}$" if run.kind == "formula" else run.text for run in runs)
    return "".join(" " * (n > 0 and not runs[n].attached) + text for n, text in enumerate(texts))


def _flat(text: str) -> str:
    return text.replace("\n", " ")


def _starts(text: str, parts: Sequence[_Part]) -> list[int] | None:
    """Where each part begins, or None if the text does not hold them in order. A separator precedes each later cell."""
    starts: list[int] = []
    text, position = _flat(text), 0
    for part in parts:
        if (start := text.find(_flat(part.text), position)) < 0:
            return None
        starts.append(start)
        position = start + len(part.text) + isinstance(part, Cell)
    return starts


def _edited(text: str, parts: Sequence[_Part], start: int, end: int, new: str) -> tuple[_Part, ...]:
    changed = list(parts)
    for index, (part, first) in enumerate(zip(parts, _starts(text, parts) or (), strict=False)):
        if first <= end and start <= first + len(part.text):
            own_start, own_end = max(start - first, 0), end - first
            if isinstance(part, Cell):
                part = replace(part, runs=_edited(part.text, part.runs, own_start, own_end, new))
            changed[index] = replace(part, text=part.text[:own_start] + new + part.text[own_end:])
            new = ""
    return tuple(changed)


def heading_level(text: str) -> int:
    """By its number, for a model that marks no levels: 2.1 and A.1 lie below 2."""
    number = re.match(r"(?:[0-9]{1,2}|[A-Z])((?:\.[0-9]{1,2})*)\.?\s", text)
    return 1 + (number[1].count(".") if number else 0)
