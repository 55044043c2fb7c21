"""What was found on a page, in terms that belong to no one model.

Text is plain text, apart from inline LaTeX between dollar signs that are in no `literal` run. A newline in it is a line
break on the page.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import groupby
from typing import Literal, NamedTuple, TypeVar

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

HEADING_TAGS = {"Title": 0, "H": 1} | {f"H{level}": level for level in range(1, 7)}

Source = Literal["text_layer", "ocr", "model", "person"]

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


class Face(NamedTuple):
    """The type that some text is set in."""

    size: float  # points
    font: str = ""  # empty where the size was measured on a scan, and so is rough
    colour: int = 0
    bold: bool = False
    italic: bool = False
    monospace: bool = False


class TextLine(NamedTuple):
    """A printed line of a block, one em tall. Lengths are pixels of the upright page, even where that was turned."""

    left: int
    top: int
    right: int
    bottom: int
    size: float  # of its type, or 0 where the page has no words and only `face` was measured
    face: Face | None = None  # None for a scan's line that was not measured
    tag: str = ""  # in a tagged PDF: "H2", "P" and so on
    first_word: int = 0  # its width
    hyphen: tuple[str, str] | None = None  # the two parts of a word that a hyphen breaks at its end
    phrases: tuple[tuple[int, int, str], ...] = ()  # in a short block with wide gaps: the left, right and text of each
    raised: tuple[tuple[str, str], ...] = ()  # where the model wrote the block: each superscript, after its word
    hang: int = 0  # from its left to its second word, where an item's text begins

    @property
    def box(self) -> Box:
        return Rect(self.left, self.top, self.right, self.bottom)


class TableGrid(NamedTuple):
    """What a table keeps in place of its lines. Lengths are pixels of the upright page."""

    size: float  # of the type of its body
    rough: bool = False  # it was measured on a scan
    headed: bool = False  # its first row is set apart from the others
    columns: tuple[tuple[int, int] | None, ...] = ()  # the left and right of each one's text
    hyphens: tuple[tuple[str, str], ...] = ()  # the two parts of each word that a hyphen breaks at a line's end
    fit: float = 1.0  # the share of its text without a fault, and at most 0.9 if a cell or its extent is in doubt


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
    # The rest is private: `structure` judges the document by it, and the JSON does not show it.
    lines: tuple[TextLine, ...] = field(default=(), compare=False, repr=False)  # none where the page has no words
    grid: TableGrid | None = field(default=None, compare=False, repr=False)
    outline: int | None = field(default=None, compare=False, repr=False)  # the `Bookmark.depth` of its entry
    named: bool = field(default=False, compare=False, repr=False)  # the file's metadata give it as the title
    kept: bool = field(default=False, repr=False)  # a person wants all of it written, whatever proof there is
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
    def cell_spans(self) -> list[tuple[int, int]]:
        """The start and the end of each cell in its text."""
        starts = _starts(self.text, self.cells) or ()
        return [(start, start + len(cell.text)) for start, cell in zip(starts, self.cells, strict=False)]

    @property
    def size(self) -> float:
        """Of the type of its first line or of its table, in pixels. 0 if that is not known."""
        return self.lines[0].size if self.lines else self.grid.size if self.grid else 0

    @property
    def face(self) -> Face | None:
        """That of its last line that is not code, since a label such as "Chapter 3" may stand over a heading."""
        faces = [line.face for line in reversed(self.lines) if line.face]
        return next((face for face in faces if not face.monospace), faces[0]) if faces else None

    @property
    def is_rough(self) -> bool:
        """Whether its `size` is only a guess, or is not known."""
        if self.grid:
            return self.grid.rough
        return not (self.lines and (face := self.lines[0].face) and face.font)

    @property
    def is_bold(self) -> bool:
        return bool(self.lines) and all(line.face and line.face.bold for line in self.lines)

    @property
    def tagged_level(self) -> int | None:
        """1 if it is tagged as H1 and so on, and 0 for Title."""
        return HEADING_TAGS.get(self.lines[-1].tag) if self.lines else None

    @property
    def read_as(self) -> Label:
        """Its label before the document judged its margins."""
        return self.verdict.read_as if self.verdict else self.label

    @property
    def confidence(self) -> float | None:
        """The mean score of its words, times its `fit`, from 0 to 1."""
        return round(self.fit * sum(self.scores) / len(self.scores), 3) if self.scores else None

    @property
    def fit(self) -> float:
        """The score of a table's grid, from 0 to 1. It is 1 for other blocks, and for a grid that was not measured."""
        return self.grid.fit if self.grid else 1.0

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


def as_body(block: Block) -> Block:
    """For a block that was read in a crop, whose edges are not the page's margins."""
    return replace(block, label="text") if block.label in FURNITURE else block


def heading_level(text: str) -> int:
    """By its number, for a model that marks no levels: 2.1 and A.1 lie below 2."""
    number = re.match(r"(?:[0-9]{1,2}|[A-Z])((?:\.[0-9]{1,2})*)\.?\s", text)
    return 1 + (number[1].count(".") if number else 0)
