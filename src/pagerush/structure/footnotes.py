"""Ties footnotes to their marks on the same page, and endnotes to theirs on earlier ones."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from pagerush.document import PageContent
from pagerush.document.blocks import HEADINGS
from pagerush.document.splicing import sliced
from pagerush.layout.text.typography import SMALLER
from pagerush.structure.note_marks import After, Leading, Mark, leading, linked, marks_in, parted
from pagerush.structure.pieces import Piece, pieces_of

_SIGNS = {"*": "star", "†": "dagger", "‡": "ddagger", "§": "section", "¶": "pilcrow", "‖": "bars"}
_NOTES_HEADING = re.compile(
    r"\W*(?:[0-9.]+ )?(?:(?:end|foot) ?)?(?:notes?|notas|anmerkungen|fußnoten|notlar|примечания|注释?|주석)\W*",
    re.IGNORECASE,
)
_REFERENCE = re.compile(r"\b(?:1[89]|20)[0-9][0-9]\b|et al\.")
_BACK_LINK = re.compile(r"\s*↩[\ufe0e\ufe0f]?$")
_LEAST_CITATIONS = 2  # raised numbers without a note, which show that the page cites by number


@dataclass
class _Page:
    """What a page can settle alone."""

    pieces: list[Piece]  # in which each note is a piece of its own
    marks: list[Mark]
    ties: dict[Piece, tuple[Leading, list[Mark]]] = field(default_factory=dict)

    @property
    def loose_marks(self) -> list[Mark]:
        tied = {mark for _, marks in self.ties.values() for mark in marks}
        return [mark for mark in self.marks if mark not in tied and mark.after >= After.WORD]


class Footnotes:
    """`add` every page before tying any.

    An id is unique in the document: it is the printed mark, and "1-2" for the second note that has "1".
    """

    def __init__(self) -> None:
        self._waiting: dict[str, tuple[int, float]] = {}  # marks without a note: the page, and the size of type
        self._cites = False  # raised numbers have come in lists, in ranges or twice
        self._heading: str | None = None  # that the latest run of numbered blocks stands straight under
        self._far_marks: set[tuple[int, str]] = set()  # by page and name
        self._far_notes: dict[tuple[int, int], tuple[int, str]] = {}  # by page and index: its mark
        self._far_ids: dict[tuple[int, str], str] = {}
        self._noted: set[int] = set()  # the pages that have marks, or may have endnotes
        self._used: Counter[str] = Counter()

    def add(self, page: PageContent) -> None:
        own = _settled(pieces_of(page))
        tied, loose = {piece.index for piece in own.ties}, own.loose_marks
        if own.marks or self._waiting:
            self._noted.add(page.number)
        for piece in own.pieces:
            label, lead = piece.block.label, leading(piece.block.text)
            if label in HEADINGS:
                self._heading = piece.block.text
            elif label in ("text", "list_item", "footnote") and lead and not piece.is_marginal:
                if piece.index not in tied and lead.name in self._waiting and self._is_endnote(piece, lead):
                    self._far_notes[page.number, piece.index] = far = self._waiting.pop(lead.name)[0], lead.name
                    self._far_marks.add(far)
                    continue
            elif not piece.is_marginal and not piece.block.text[:1].islower():
                self._heading = self._heading if self._heading and _NOTES_HEADING.fullmatch(self._heading) else None
            for mark in (mark for mark in loose if mark.piece is piece and mark.names[0][0].isdigit()):
                name = mark.names[0]
                self._cites |= (
                    len(mark.names) > 1 or not name.isdigit() or (name in self._waiting and mark.after == After.STOP)
                )
                if name.isdigit() and (name not in self._waiting or mark.after == After.STOP):
                    self._waiting[name] = page.number, piece.block.size

    def tied(self, pieces: list[Piece]) -> list[Piece]:
        """A page's pieces. A note whose mark is found has its `note`, and the mark is a link to it."""
        if not pieces or pieces[0].page not in self._noted:
            return pieces
        own = _settled(pieces)
        ids: dict[Mark, dict[str, str]] = {}
        for mark in sorted(own.loose_marks, key=lambda mark: -mark.after):
            if (key := (mark.piece.page, mark.names[0])) in self._far_marks and key not in self._far_ids:
                self._far_ids[key] = self._id(key[1])
                ids[mark] = {key[1]: self._far_ids[key]}
        for piece in own.pieces:
            if piece in own.ties:
                lead, marks = own.ties[piece]
                _make_note(piece, lead, note := self._id(lead.name))
                for mark in marks:
                    ids.setdefault(mark, {})[lead.name] = note
            elif far := self._far_notes.get((piece.page, piece.index)):
                first = leading(piece.block.text)
                if first and first.name == far[1] and far in self._far_ids:
                    _make_note(piece, first, self._far_ids[far])
        for piece in {mark.piece for mark in ids}:
            piece.block = linked(piece.block, {mark: names for mark, names in ids.items() if mark.piece is piece})
        return own.pieces

    def _is_endnote(self, piece: Piece, lead: Leading) -> bool:
        """Whether a numbered block is an endnote, and not an item or an entry in a list of references."""
        if _BACK_LINK.search(piece.block.text) or (self._heading and _NOTES_HEADING.fullmatch(self._heading)):
            return True
        if self._cites or self._heading or (_REFERENCE.search(piece.block.text) and piece.block.text.count(",") > 1):
            return False
        page, size = self._waiting[lead.name]
        # On the mark's own page, the note has been judged already, unless it follows other endnotes.
        is_far = page < piece.page or (piece.page, piece.index - 1) in self._far_notes
        return is_far and _may_be_note(piece, lead, size)

    def _id(self, name: str) -> str:
        name = _SIGNS[name[0]] + str(len(name)) * (len(name) > 1) if name[0] in _SIGNS else name
        self._used[name] += 1
        return name if self._used[name] == 1 else f"{name}-{self._used[name]}"


def printed_mark(note: str) -> str:
    """The mark that is printed for the footnote with this id."""
    name = note.split("-")[0]
    word = name.rstrip("23")
    return next((sign * int(name[len(word) :] or 1) for sign, own in _SIGNS.items() if own == word), name)


def _settled(pieces: list[Piece]) -> _Page:
    marks = [mark for piece in pieces for mark in marks_in(piece)]
    candidates = _candidates(pieces) if marks else {}
    marks = [mark for mark in marks if mark.piece not in candidates]
    if not (candidates and marks):
        return _Page(pieces, marks)
    marked = {name for mark in marks for name in mark.names}
    parts = {piece: list(parted(piece, marked)) for piece in candidates}
    page = _Page([part for piece in pieces for part in parts.get(piece, (piece,))], marks)
    notes = [(note, lead) for own in parts.values() for note in own if (lead := leading(note.block.text))]
    names = Counter(lead.name for _, lead in notes)
    cited = {name for mark in marks if mark.after >= After.WORD for name in mark.names if name[0].isdigit()}
    cited -= names.keys()
    cites = len(cited) >= _LEAST_CITATIONS or any(not name.isdigit() for name in cited)
    untied: dict[str, list[Mark]] = {}
    for mark in marks:
        for name in set(mark.names) if names.keys() >= set(mark.names) else ():
            untied.setdefault(name, []).append(mark)
    for note, lead in notes:
        own = [mark for mark in untied.get(lead.name, ()) if _may_be_note(note, lead, mark.piece.block.size)]
        # A number that comes again is an item within a note. A sign that does may be another table's.
        if not own or (names[lead.name] > 1 and not lead.name.isdigit()):
            continue
        if not (cites and lead.name.isdigit()) or _stands_out(lead.name, own, cited):
            del untied[lead.name]
            likeliest = max(mark.after for mark in own)
            page.ties[note] = lead, [mark for mark in own if mark.after == likeliest or len(mark.names) > 1]
    return page


def _make_note(piece: Piece, lead: Leading, note: str) -> None:
    back_link = _BACK_LINK.search(piece.block.text, lead.end)
    block = sliced(piece.block, lead.end, back_link and back_link.start())
    piece.note, piece.block = note, replace(block, label="footnote", depth=None, number=None)


def _candidates(pieces: Sequence[Piece]) -> dict[Piece, None]:
    """The notes, and the text at the page's end that begins like one. Not every reader labels them."""
    found = [piece for piece in pieces if piece.block.label == "footnote" or _is_set_as_note(piece)]
    for piece in reversed(pieces):
        if piece.block.label in ("text", "list_item") and not piece.is_marginal and leading(piece.block.text):
            found.append(piece)
        elif piece.block.label != "footnote" and not (piece.is_marginal or piece.at_edge):
            break
    return dict.fromkeys(sorted(found, key=lambda piece: piece.index))


def _is_set_as_note(piece: Piece) -> bool:
    """Higher on the page, text that begins with a raised number is an author's address."""
    is_low = piece.box is not None and piece.box.top > piece.sheet.height / 2
    lead = leading(piece.block.text) if is_low and piece.block.label == "text" and not piece.is_marginal else None
    return lead is not None and lead.name.isdigit() and not lead.plain


def _may_be_note(note: Piece, lead: Leading, marked_size: float) -> bool:
    """Whether its label, its raised mark or its smaller type tells it from a numbered item that ends the page."""
    smaller = 0 < note.block.size < SMALLER * marked_size
    return note.block.label == "footnote" or not lead.plain or smaller


def _stands_out(name: str, marks: Sequence[Mark], cited: set[str]) -> bool:
    """Whether a number among citations is a note's: it comes once, and is not of their series."""
    numbers = [int(number) for each in cited for number in re.findall("[0-9]+", each)]
    return len(marks) == 1 and all(abs(int(name) - number) > 2 for number in numbers)
