"""Ties a page's footnotes to their marks."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from pagerush.blocks import Block, Cell, Run
from pagerush.document import maths
from pagerush.document.elements import NOTE_LINK
from pagerush.structure.pieces import FURNITURE, Piece
from pagerush.structure.splicing import placed_runs, sliced, with_runs

_SIGNS = {"*": "star", "†": "dagger", "‡": "ddagger", "§": "section", "¶": "pilcrow", "‖": "bars"}
_SPELLINGS = {
    r"\ast": "*",
    r"\star": "*",
    "∗": "*",
    "⋆": "*",
    r"\ddagger": "‡",
    r"\dagger": "†",
    r"\S": "§",
    r"\P": "¶",
}
_DIGITS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹", "0123456789")
_SIGN = r"[*∗†‡§¶]{1,3}"
_RAISED = (
    r"(?:\$ ?(?:\{\})?\^ ?(?:\{[^${}]{1,24}\}|[^${}\s]{1,8}) ?\$)+|<sup>[^<]{1,12}</sup>|[⁰¹²³⁴-⁹]{1,3}|\[\^\w{1,8}\]"
)
_MARK = re.compile(rf"{_RAISED}|(?<=[^\s*]){_SIGN}(?![\w*])")
_LEADING = re.compile(
    rf"\s*(?:(?P<raised>{_RAISED})[.):]?|(?P<plain>{_SIGN}|[0-9]{{1,3}}(?![0-9%]|[.,][0-9]))[.)]?)\s*"
)
_NAME = re.compile(r"[0-9]{1,3}|[a-z]|[ivx]{2,5}|([*†‡§¶‖])\1{0,2}")
_NEXT_NOTE = re.compile(rf"(?<=\s)(?:{_RAISED})")
# What an exponent follows: a symbol, a unit, a function, a formula or its bracket.
_BASE = re.compile(
    r"(?:(?<![^\W\d_])(?:[A-Za-zΑ-ω]|[kcmdnµμ]m|ft|yd|mi|sin|cos|tan|log|mol|[kM]?pc|sec|min|rad|Hz|[GMk]?eV|mc|d[xyt]|[Cc]hi)"
    r"|\$|\([^() ]*[-+−/][^()]*\)|\([^()]{1,3} [-+−] [^()]{1,3}\))$"
)
_NUMBER = re.compile(r"[0-9][0-9.,]*(?<![.,])$")
_LEAST_CITATIONS = 2  # raised numbers without a note, which show that the page cites by number
_SMALLER = 0.94  # than the text that has the mark
_MOST_NOTES = 100  # on a page


@dataclass(frozen=True, slots=True)
class _Mark:
    piece: Piece
    cell: int | None
    start: int
    end: int
    names: tuple[str, ...]  # "1,2" has two
    likelihood: int  # 0 where an exponent would stand, 1 after a longer number, 2 after a word, 3 after a stop


class Footnotes:
    """Gives ids that are unique in the document: the printed mark, and "1-2" for the second note that has "1"."""

    def __init__(self) -> None:
        self._used: Counter[str] = Counter()

    def tied(self, pieces: list[Piece]) -> list[Piece]:
        """The page's pieces. A note whose mark is found has its `note`, and the mark is a link to it."""
        if not (candidates := _candidates(pieces)):
            return pieces
        marks = [mark for piece in pieces if piece not in candidates for mark in _marks(piece)]
        marked = {name for mark in marks if mark.likelihood for name in mark.names}
        parted = {piece: list(_parted(piece, marked)) for piece in candidates}
        notes = [(note, *leading) for own in parted.values() for note in own if (leading := _leading(note.block.text))]
        names = Counter(name for _, name, _ in notes)
        cited = {name for mark in marks if mark.likelihood > 1 for name in mark.names if name[0].isdigit()} - set(names)
        cites = len(cited) >= _LEAST_CITATIONS or any(not name.isdigit() for name in cited)
        ids: dict[_Mark, dict[str, str]] = {}
        for note, name, length in notes[:_MOST_NOTES]:
            own = [mark for mark in marks if name in mark.names and set(mark.names) <= set(names) and mark.likelihood]
            own = [mark for mark in own if _may_be_note(note, mark)]
            if not own or names[name] > 1 or (cites and name.isdigit() and not _stands_out(name, own, cited)):
                continue
            note.note, note.block = self._id(name), replace(sliced(note.block, length), label="footnote")
            for mark in own:
                if mark.likelihood == max(other.likelihood for other in own) or mark.likelihood > 1 < len(mark.names):
                    ids.setdefault(mark, {})[name] = note.note
        for piece in {mark.piece for mark in ids}:
            piece.block = _linked(piece.block, {mark: own for mark, own in ids.items() if mark.piece is piece})
        return [each for piece in pieces for each in parted.get(piece, (piece,))]

    def _id(self, name: str) -> str:
        name = _SIGNS[name[0]] + str(len(name)) * (len(name) > 1) if name[0] in _SIGNS else name
        self._used[name] += 1
        return name if self._used[name] == 1 else f"{name}-{self._used[name]}"


def printed_mark(note: str) -> str:
    """Of the footnote with this id."""
    name = note.split("-")[0]
    word = name.rstrip("23")
    return next((sign * int(name[len(word) :] or 1) for sign, own in _SIGNS.items() if own == word), name)


def begins_with_mark(text: str) -> bool:
    return _leading(text) is not None


def _candidates(pieces: Sequence[Piece]) -> dict[Piece, None]:
    """The notes, and the text at the page's end that begins like one. Not every reader labels them."""
    found = [piece for piece in pieces if piece.block.label == "footnote"]
    for piece in reversed(pieces):
        if piece.block.label in ("text", "list_item") and _leading(piece.block.text):
            found.append(piece)
        elif piece.block.label not in ("footnote", *FURNITURE) and not piece.at_edge:
            break
    return dict.fromkeys(sorted(found, key=lambda piece: piece.index))


def _may_be_note(note: Piece, mark: _Mark) -> bool:
    """Unlike a numbered item or a reference that ends the page."""
    leading = _LEADING.match(note.block.text)
    if note.block.label == "footnote" or (leading and (leading["raised"] or not leading["plain"].isdigit())):
        return True
    return bool(note.block.typeset and mark.piece.block.typeset) and note.em < _SMALLER * mark.piece.em


def _stands_out(name: str, marks: Sequence[_Mark], cited: set[str]) -> bool:
    """Among citations, a number is a note's only if it comes once and is not of their series."""
    numbers = [int(number) for each in cited for number in re.findall("[0-9]+", each)]
    return len(marks) == 1 and all(abs(int(name) - number) > 2 for number in numbers)


def _names(raised: str) -> tuple[str, ...]:
    """Empty if it is something else, such as "-1" or "th". A range of numbers stays whole."""
    for spelling, sign in _SPELLINGS.items():
        raised = raised.replace(spelling, sign)
    bare = re.sub(r"</?sup>|[$^{}\[\]() ]", "", raised).translate(_DIGITS)
    names = re.findall(r"[0-9]+[-–][0-9]+|[0-9]+|[a-z]+|\*+|†+|[^,]", bare)
    return tuple(names) if all(_NAME.fullmatch(name) or name[0].isdigit() for name in names) else ()


def _leading(text: str) -> tuple[str, int] | None:
    """The mark with which a note begins, and where its text does."""
    found = _LEADING.match(text)
    names = _names(found["raised"] or found["plain"]) if found else ()
    return (names[0], found.end()) if found and len(names) == 1 and found.end() < len(text) else None


def _parted(piece: Piece, marked: set[str]) -> Iterator[Piece]:
    """Short notes may share a line, and so a block."""
    text = piece.block.text
    starts = [found.start() for found in _NEXT_NOTE.finditer(text) if set(_names(found[0])[:1]) & marked]
    if not starts or piece.block.label != "footnote":
        yield piece
        return
    for start, end in zip([0, *starts], [*starts, len(text)], strict=True):
        yield replace(piece, block=sliced(piece.block, start, end))


def _marks(piece: Piece) -> Iterator[_Mark]:
    block = piece.block
    # Markdown has no footnotes within the HTML that a table with spans needs.
    if block.label in ("code", "formula", "picture", *FURNITURE) or any(c.rowspan * c.colspan > 1 for c in block.cells):
        return
    holders: list[tuple[int | None, Block | Cell]] = [*enumerate(block.cells)] or [(None, block)]
    for cell, holder in holders:
        text, spans = holder.text, [found.span() for found in _MARK.finditer(holder.text)]
        for word, name in block.typeset.raised if block.typeset else ():
            plain = re.search(rf"{re.escape(word)} ?({re.escape(name)})(?![0-9]|\}})", text)
            spans += [plain.span(1)] if plain and all(plain.start(1) != start for start, _ in spans) else []
        if not spans:
            continue
        closed = [(start, start + len(run.text)) for start, run in placed_runs(holder) if run.kind != "text"]
        closed += [(start, end) for start, end, latex in maths.find(text) if not latex.lstrip("{} ").startswith("^")]
        for start, end in spans:
            before = text[max(0, start - 40) : start].rstrip()
            if before and (names := _names(text[start:end])) and not any(a < end and start < b for a, b in closed):
                after_formula = any(0 <= start - b < 2 and text[b : b + 1] == "$" for _, b in closed)
                likelihood = 0 if after_formula else _likelihood(before, text[end : end + 2], names[0])
                yield _Mark(piece, cell, start, end, names, likelihood)


def _likelihood(before: str, after: str, name: str) -> int:
    if after[:1].isupper() or after == "$_":  # an isotope, or an index
        return 0
    if number := _NUMBER.search(before):
        return 2 if not name.isdigit() else int(len(number[0]) > 2 or (int(name) > 3 and number[0] != "10"))
    if _BASE.search(before):
        return int(name[0] in "†‡§¶")
    return 2 if before[-1].isalnum() else 3


def _linked(block: Block, ids: dict[_Mark, dict[str, str]]) -> Block:
    spans: dict[int | None, list[tuple[int, int, Run]]] = {}
    for mark in sorted(ids, key=lambda mark: mark.start):
        text = block.text if mark.cell is None else block.cells[mark.cell].text
        start = len(text[: mark.start].rstrip())
        for name in mark.names:
            link = NOTE_LINK + ids[mark][name] if name in ids[mark] else None
            spans.setdefault(mark.cell, []).append((start, mark.end, Run("text", f"$^{{{name}}}$", link=link)))
            start = mark.end
    if None in spans:
        return with_runs(block, spans[None])
    cells = tuple(with_runs(cell, spans[index]) if index in spans else cell for index, cell in enumerate(block.cells))
    return replace(block, text="", cells=cells, scores=())
