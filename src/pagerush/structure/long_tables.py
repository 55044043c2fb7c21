"""Whether a table goes on in another, and the table that they make."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import accumulate

from pagerush.blocks import Cell
from pagerush.document import words
from pagerush.document.elements import Element
from pagerush.structure.continued import caption_number, says_continued
from pagerush.structure.paragraphs import joint_of
from pagerush.structure.pieces import Piece, is_break
from pagerush.structure.splicing import joined, sliced
from pagerush.structure.vocabulary import Vocabulary

Row = list[Cell]
Span = tuple[int, int]

_WIDTH_STEP = 0.15  # of a table's width. Without rules, its box follows its longest text.
_SAME_HEADER = 0.8  # of the words, since a model may misread one
_MOST_HEADER_ROWS = 4
_SAMPLE = 30  # rows that show what a column holds
_USUAL = 0.8  # of a column's cells
_DATE = re.compile(r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}")
_NUMBER = re.compile(r"[^\w]*[0-9][0-9 .,'’]*[^\w]*")


@dataclass
class LongTable:
    """A table that may go on."""

    pieces: list[Piece]
    rows: list[Row]
    starts: list[int] = field(default_factory=lambda: [0])  # the first row of each piece
    caption: str = ""

    @classmethod
    def of(cls, piece: Piece, caption: str) -> "LongTable":
        return cls([piece], _rows(piece.block.cells), caption=caption)

    @property
    def header(self) -> list[Row]:
        count = max(1, sum(any(cell.header == "column" for cell in row) for row in self.rows[:_MOST_HEADER_ROWS]))
        return self.rows[:count]

    def rest_in(self, piece: Piece, caption: str, announced: bool, doubted: bool) -> list[Row] | None:
        """The rows with which the piece continues this table, or None if it is another.

        It is `announced` if the page says that it goes on, and `doubted` if a caption or a note came between.
        """
        last, number = self.pieces[-1], caption_number(caption)
        named = bool(number) and number == caption_number(self.caption)
        announced = announced or named or says_continued(caption)
        boxless = not (last.box and piece.box)
        if not (is_break(last, piece) or (boxless and announced)) or (number and self.caption and not named):
            return None
        if (rows := self._fitted(piece)) is None:
            return None
        repeated = self._repeated_rows(rows)
        # Side by side under one header, two short tables are more often compared than continued.
        filled = last.is_low
        if announced or (repeated and not doubted and (filled or last.page != piece.page)):
            return rows[repeated:]
        if doubted or repeated or not self._lines_up(piece):
            return None
        return rows if self._reads_on(piece, rows, filled) else None

    def extend(self, piece: Piece, rows: list[Row], known: Vocabulary) -> None:
        self.pieces.append(piece)
        if len(self.rows) > 1 and says_continued(" ".join(cell.text for cell in self.rows[-1]).strip()):
            self.rows.pop()
        if rows and self._is_split(rows):
            rests = {cell.column: sliced(cell, 0) for cell in rows[0] if cell.text.strip()}
            self.rows[-1] = [_completed(cell, rests.get(cell.column), known) for cell in self.rows[-1]]
            rows = rows[1:]
        self.starts.append(len(self.rows) - (not rows))
        self.rows += _as_body(rows)

    def element(self) -> Element:
        cells = tuple(replace(cell, row=index) for index, row in enumerate(self.rows) for cell in row)
        lines = ["\t".join(cell.text.replace("\n", " ") for cell in row) for row in self.rows]
        offsets = list(accumulate((len(line) + 1 for line in lines), initial=0))
        block = replace(self.pieces[0].block, text="\n".join(lines), cells=cells, scores=(), typeset=None)
        starts = (min(row, len(lines) - 1) for row in self.starts)
        return Element(block, tuple(piece.place(offsets[r], r) for piece, r in zip(self.pieces, starts, strict=True)))

    def under_header(self, piece: Piece, rows: list[Row]) -> Piece:
        """The piece as a table of its own."""
        head = self.header if any(cell.header == "column" for cell in self.rows[0]) else []
        cells = (replace(cell, row=index) for index, row in enumerate(head + _as_body(rows)) for cell in row)
        return replace(piece, block=replace(piece.block, text="", cells=tuple(cells) or piece.block.cells, scores=()))

    def _fitted(self, piece: Piece) -> list[Row] | None:
        """Its rows in this table's columns. A column that is empty on a page is not found there."""
        rows, width = _rows(piece.block.cells), _width(self.rows[:_SAMPLE])
        if _width(rows) == width:
            return rows
        wide = next((each for each in reversed(self.pieces[-_SAMPLE:]) if len(_columns(each)) == width), None)
        places = wide and _matched(wide, piece)
        if not places or len(places) != _width(rows) or any(cell.colspan > 1 for row in rows for cell in row):
            return None
        empty = sorted(set(range(width)) - set(places))
        moved = ([replace(cell, column=places[cell.column]) for cell in row] for row in rows)
        return [
            sorted([*row, *(Cell("", 0, column) for column in empty)], key=lambda cell: cell.column) for row in moved
        ]

    def _repeated_rows(self, rows: list[Row]) -> int:
        """How many of the first rows repeat the header, or say that the table goes on."""
        notice = says_continued(" ".join(cell.text for cell in rows[0]).strip())
        # A title in the first row need not be repeated with the header.
        titled = len(self.rows) > 1 and sum(bool(cell.text.strip()) for cell in self.rows[0]) == 1
        for skipped in range(1 + titled):
            own, count = self.rows[skipped : skipped + _MOST_HEADER_ROWS], 0
            for a, b in zip(own, rows[notice:], strict=False):
                if not _are_alike(a, b) or (count and skipped + count >= len(self.header) and _has_values(b)):
                    break
                count += 1
            if count:
                return notice + count
        return int(notice)

    def _lines_up(self, piece: Piece) -> bool:
        last = self.pieces[-1]
        if not (last.box and piece.box):
            return True
        a, b = last.block.typeset, piece.block.typeset
        if a and b and abs(a.size - b.size) > (0.25 if a.rough or b.rough else 0.1) * a.size:
            return False
        if _columns(last) and _columns(piece):
            return bool(_matched(*sorted((last, piece), key=lambda each: -len(_columns(each)))))
        widths = last.box[2] - last.box[0], piece.box[2] - piece.box[0]
        return max(widths) - min(widths) <= _WIDTH_STEP * max(widths)

    def _reads_on(self, piece: Piece, rows: list[Row], filled: bool) -> bool:
        """Whether it begins with data of the kinds that the columns hold, and not with a header of its own."""
        kinds = _usual_kinds(self.rows[len(self.header) :][-_SAMPLE:])
        later = _usual_kinds(rows[1 : _SAMPLE + 1])
        if any(kinds.get(column, kind) != kind for column, kind in later.items()):
            return False
        first = {cell.column: _kind(cell.text) for cell in rows[0] if cell.colspan == 1 and _kind(cell.text)}
        typed = [
            first[column] == kind for column, kind in (later | kinds).items() if kind != "text" and column in first
        ]
        whole = 2 * len(first) > _width(rows)
        if whole and piece.block.typeset and piece.block.typeset.headed:
            return False
        if typed and whole:
            return 2 * sum(typed) > len(typed) or (filled and 2 * sum(typed) == len(typed))
        # Words alone say little. It must then have run out of room, and lack what sets this table's header apart.
        own = self.pieces[0].block.typeset
        if own and own.headed and piece.block.typeset:
            return filled or bool(_columns(piece))
        return filled and not (whole and self._is_titled_like_header(rows))

    def _is_titled_like_header(self, rows: list[Row]) -> bool:
        """Whether the first row has a header's short capitalised words, over cells of another shape."""

        def is_label(cell: Cell) -> bool:
            return cell.text[:1].isupper() and len(cell.text.split()) <= 2 and not any(map(str.isdigit, cell.text))

        body = [*self.rows[len(self.header) :][-_SAMPLE:], *rows[1:_SAMPLE]]
        shares_word = bool({cell.text for cell in rows[0] if cell.text} & {cell.text for cell in self.rows[0]})
        labels = sum(all(map(is_label, row)) for row in body)
        return shares_word or (all(map(is_label, rows[0])) and labels < (1 - _USUAL) * len(body))

    def _is_split(self, rows: list[Row]) -> bool:
        """Whether the first row is the rest of one that the break has cut."""
        above = {cell.column: cell for cell in self.rows[-1] if cell.text.strip()}
        rests = [cell for cell in rows[0] if cell.text.strip()]
        if not rests or any(cell.rowspan > 1 for cell in rows[0]) or len(self.rows) <= len(self.header):
            return False
        if any(cell.column not in above or above[cell.column].colspan != cell.colspan for cell in rests):
            return False
        if any(_kind(cell.text) == _kind(above[cell.column].text) != "text" for cell in rests):
            return False
        body = [*self.rows[len(self.header) :][-_SAMPLE:], *rows[1:_SAMPLE]]
        filled = Counter(cell.column for row in body for cell in row if cell.text.strip())
        lower = Counter(cell.column for row in body for cell in row if cell.text[:1].islower())
        missing = [column for column in above if all(cell.column != column for cell in rests)]
        runs_on = [cell.text[0].islower() and lower[cell.column] < (1 - _USUAL) * len(body) for cell in rests]
        if 0 in missing and filled[0] == len(body):
            return True
        if not missing:
            return all(runs_on)
        # A row with its first cell alone may head a group of rows.
        return any(runs_on) or (rests[0].text[0].islower() and all(filled[column] == len(body) for column in missing))


def _as_body(rows: list[Row]) -> list[Row]:
    return [[replace(cell, header=None) if cell.header == "column" else cell for cell in row] for row in rows]


def _completed(cell: Cell, rest: Cell | None, known: Vocabulary) -> Cell:
    return joined([sliced(cell, 0), rest], [joint_of(cell.text.strip(), rest.text, known)])[0] if rest else cell


def _rows(cells: Sequence[Cell]) -> list[Row]:
    rows: list[Row] = [[] for _ in range(max(cell.row + cell.rowspan for cell in cells))]
    for cell in cells:
        rows[cell.row].append(cell)
    return rows


def _width(rows: Sequence[Row]) -> int:
    return max((cell.column + cell.colspan for row in rows for cell in row), default=0)


def _are_alike(a: Row, b: Row) -> bool:
    """Numbers must be the same: a table for another year is another table."""
    first, second = (Counter(words.folded(w[0]) for cell in row for w in words.find(cell.text)) for row in (a, b))
    differing = (first - second) + (second - first)
    if any(character.isdigit() for word in differing for character in word):
        return False
    same_letters = "".join(first.elements()) == "".join(second.elements())
    return bool(first) and (
        same_letters or (first & second).total() > _SAME_HEADER * max(first.total(), second.total())
    )


def _kind(text: str) -> str | None:
    """None for a cell that is empty or has only a dash."""
    text = text.strip()
    if not any(map(str.isalnum, text)):
        return None
    if len(text) > 40 or not any(map(str.isdigit, text)):
        return "text"
    if _DATE.fullmatch(text):
        return "date"
    return "number" if _NUMBER.fullmatch(text) else "text" if len(text.split()) > 2 else "code"


def _has_values(row: Row) -> bool:
    return any(_kind(cell.text) in ("date", "number") for cell in row)


def _usual_kinds(rows: Sequence[Row]) -> dict[int, str]:
    """Of each column that has one."""
    seen: dict[int, Counter[str]] = {}
    for cell in (cell for row in rows for cell in row if cell.colspan == 1):
        if kind := _kind(cell.text):
            seen.setdefault(cell.column, Counter())[kind] += 1
    usual = {column: (counts.most_common(1)[0], counts.total()) for column, counts in seen.items()}
    return {column: kind for column, ((kind, count), total) in usual.items() if count >= max(2, _USUAL * total)}


def _columns(piece: Piece) -> Sequence[Span | None]:
    return piece.block.typeset.columns if piece.block.typeset else ()


def _matched(wide: Piece, narrow: Piece) -> list[int] | None:
    """For each column of the one, the other's that it lies under, if all line up. Facing pages' margins may differ."""
    if not (wide.box and narrow.box):
        return None
    for moved in (0, narrow.box[0] - wide.box[0], narrow.box[2] - wide.box[2]):
        places = []
        for index, span in enumerate(_columns(narrow)):
            under = [
                column
                for column, other in enumerate(_columns(wide))
                if span and other and span[0] - moved < other[1] and other[0] < span[1] - moved
            ]
            unknown = len(_columns(wide)) == len(_columns(narrow)) and not (span and _columns(wide)[index])
            places += [index] if unknown else under if len(under) == 1 else [-1]
        if places and places[0] >= 0 and places == sorted(set(places)):
            return places
    return None
