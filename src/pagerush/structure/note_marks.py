"""The marks that refer to footnotes, and those with which the notes begin."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import IntEnum

from pagerush.document import maths
from pagerush.document.blocks import Block, Cell, Run
from pagerush.document.elements import NOTE_LINK
from pagerush.document.splicing import placed_runs, sliced, with_runs
from pagerush.structure.pieces import Piece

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
_MARK_SIGN = re.compile("[<^⁰¹²³⁴-⁹*∗†‡§¶]")  # each mark has one, and most text has none
_REST_OF_NUMBER = r"[0-9%°]|[-–.,:/][0-9]| 0[0-9][0-9]\b|(?:st|nd|rd|th)\b"  # "1.5", "1/2", "1 000", "1st"
_LEADING = re.compile(
    rf"\s*(?:(?P<raised>{_RAISED})[.):]?|(?P<plain>{_SIGN}|[0-9]{{1,3}}(?!{_REST_OF_NUMBER}))[.)]?)\s*"
)
_NAME = re.compile(r"[0-9]{1,3}|[a-z]|[ivx]{2,5}|([*†‡§¶‖])\1{0,2}")
_NEXT_NOTE = re.compile(rf"(?<=\s)(?:{_RAISED})")
# What an exponent follows: a symbol, a unit, a function, a formula or its bracket.
_BASE = re.compile(
    r"(?:(?<![^\W\d_])(?:[A-Za-zΑ-ω]|[kcmdnµμ]m|ft|yd|mi|sin|cos|tan|log|mol|[kM]?pc|sec|min|rad|Hz|[GMk]?eV|mc|d[xyt]|[Cc]hi)"
    r"|\$|\([^() ]*[-+−/][^()]*\)|\([^()]{1,3} [-+−] [^()]{1,3}\))$"
)
_NUMBER = re.compile(r"[0-9][0-9.,]*(?<![.,])$")


class After(IntEnum):
    """What a superscript follows. The later, the likelier it is a note's mark."""

    BASE = 0  # of an exponent
    NUMBER = 1
    WORD = 2
    STOP = 3


@dataclass(frozen=True, slots=True)
class Mark:
    piece: Piece
    cell: int | None
    start: int
    end: int
    names: tuple[str, ...]  # "1,2" has two
    after: After


@dataclass(frozen=True, slots=True)
class Leading:
    """The mark with which a note begins."""

    name: str
    end: int  # where the note's text begins
    plain: bool  # a number on the line, such as a list's item has too


def leading(text: str) -> Leading | None:
    found = _LEADING.match(text)
    names = _names(found["raised"] or found["plain"]) if found else ()
    if not found or len(names) != 1 or found.end() == len(text):
        return None
    return Leading(names[0], found.end(), not found["raised"] and names[0].isdigit())


def parted(piece: Piece, marked: set[str]) -> Iterator[Piece]:
    """Short notes may share a line, and so a block."""
    text = piece.block.text
    starts = [found.start() for found in _NEXT_NOTE.finditer(text) if set(_names(found[0])[:1]) & marked]
    if not starts or piece.block.label != "footnote":
        yield piece
        return
    for start, end in zip([0, *starts], [*starts, len(text)], strict=True):
        yield replace(piece, block=sliced(piece.block, start, end))


def marks_in(piece: Piece) -> Iterator[Mark]:
    block = piece.block
    raised = [each for line in block.lines for each in line.raised]
    if not (raised or _MARK_SIGN.search(block.text)):
        return
    # Markdown has no footnotes within the HTML that a table with spans needs.
    if (
        block.label in ("code", "formula", "picture")
        or piece.is_marginal
        or any(c.rowspan * c.colspan > 1 for c in block.cells)
    ):
        return
    holders: list[tuple[int | None, Block | Cell]] = [*enumerate(block.cells)] or [(None, block)]
    for cell, holder in holders:
        text = holder.text
        spans = [found.span() for found in _MARK.finditer(text)] if _MARK_SIGN.search(text) else []
        for word, name in raised:
            plain = re.search(rf"{re.escape(word)} ?({re.escape(name)})(?![0-9]|\}})", text)
            spans += [plain.span(1)] if plain and all(plain.start(1) != start for start, _ in spans) else []
        if not spans:
            continue
        formulas = maths.find(maths.masked(holder))
        closed = [
            (start, start + len(run.text)) for start, run in placed_runs(holder) if run.kind != "text" or run.literal
        ]
        closed += [(start, end) for start, end, latex in formulas if not latex.lstrip("{} ").startswith("^")]
        for start, end in spans:
            before = text[max(0, start - 40) : start].rstrip()
            if before and (names := _names(text[start:end])) and not any(a < end and start < b for a, b in closed):
                after_formula = any(0 <= start - b < 2 and text[b : b + 1] == "$" for _, b in closed)
                after = After.BASE if after_formula else _after(before, text[end : end + 2], names[0])
                if after > After.BASE:
                    yield Mark(piece, cell, start, end, names, after)


def _after(before: str, next: str, name: str) -> After:
    if next[:1].isupper() or next == "$_":  # an isotope, or an index
        return After.BASE
    if number := _NUMBER.search(before):
        is_power = name.isdigit() and (
            number[0] == "10" or len(number[0]) < 2 or (len(number[0]) < 3 and int(name) < 4)
        )
        return After.BASE if is_power else After.NUMBER if name.isdigit() else After.WORD
    if _BASE.search(before):
        return After.NUMBER if name[0] in "†‡§¶" else After.BASE
    return After.WORD if before[-1].isalnum() else After.STOP


def _names(raised: str) -> tuple[str, ...]:
    """Empty if it is something else, such as "-1" or "th". A range of numbers stays whole."""
    for spelling, sign in _SPELLINGS.items():
        raised = raised.replace(spelling, sign)
    bare = re.sub(r"</?sup>|[$^{}\[\]() ]", "", raised).translate(_DIGITS)
    names = re.findall(r"[0-9]+[-–][0-9]+|[0-9]+|[a-z]+|\*+|†+|[^,]", bare)
    return tuple(names) if all(_NAME.fullmatch(name) or name[0].isdigit() for name in names) else ()


def notes_in(holder: Block | Cell) -> bool:
    """Whether it has a mark that is tied to a note."""
    return any(run.link and run.link.startswith(NOTE_LINK) for run in holder.runs)


def linked(block: Block, ids: dict[Mark, dict[str, str]]) -> Block:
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
