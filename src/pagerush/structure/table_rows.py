"""What the wording of a table's row shows: whether it is a header, data, or the rest of the row above."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pagerush.document.blocks import Cell
from pagerush.layout.text.hyphens import HYPHENS

Row = list[Cell]
Kind = Literal["text", "date", "number", "code"]

USUAL = 0.8  # of a column's cells
_LONGEST_VALUE = 40  # characters
_SENTENCE = 5  # words, more than a label or a value has
_YEAR_STEP = 10  # between the years that head two columns, at most
_DATE = re.compile(r"[0-9]{1,4}([-/.])[0-9]{1,2}\1[0-9]{1,4}")
_NUMBER = re.compile(r"[^\w]*[0-9][0-9 .,'’]*[^\w]*")
_YEAR = re.compile(r"(?:19|20)[0-9][0-9]")
_AMOUNT = re.compile(r"[0-9][.,][0-9]")
_OPEN_END = re.compile(r"(?:\w[,，、]| (?:&|an|and|for|of|or|the|with))$")  # a cell may end with "in" or "on"
_BROKEN_WORD = re.compile(rf"[^\W\d_]{{2}}[{HYPHENS}]$")


def written(row: Row) -> Row:
    return [cell for cell in row if cell.text.strip()]


def kind_of(text: str) -> Kind | None:
    """None for a cell that is empty or has only a dash."""
    text = text.strip()
    if not any(map(str.isalnum, text)):
        return None
    if len(text) > _LONGEST_VALUE or not _has_digit(text):
        return "text"
    if _DATE.fullmatch(text):
        return "date"
    return "number" if _NUMBER.fullmatch(text) else "text" if len(text.split()) > 2 else "code"


def usual_kinds(rows: Sequence[Row]) -> dict[int, Kind]:
    """The kind of most cells, for each column that has such a kind."""
    seen: dict[int, Counter[Kind]] = {}
    for cell in (cell for row in rows for cell in row if cell.colspan == 1):
        if kind := kind_of(cell.text):
            seen.setdefault(cell.column, Counter())[kind] += 1
    usual = {column: (counts.most_common(1)[0], counts.total()) for column, counts in seen.items()}
    return {column: kind for column, ((kind, count), total) in usual.items() if count >= max(2, USUAL * total)}


def has_amount(row: Row) -> bool:
    return any(kind_of(cell.text) == "number" and _AMOUNT.search(cell.text) for cell in row)


def role_of(row: Row, body: Sequence[Row]) -> Literal["header", "data"] | None:
    """By whether more of its cells differ from those under them or are like them. None if none of them tells."""
    body = [other for other in body if [cell.text for cell in other] != [cell.text for cell in row]]
    kinds, unlike, alike = usual_kinds(body), 0, 0
    columns: dict[int, list[str]] = {}
    for cell in (cell for other in body for cell in other if any(map(str.isalnum, cell.text))):
        columns.setdefault(cell.column, []).append(cell.text)
    years = {int(cell.text) for cell in row if _YEAR.fullmatch(cell.text)}
    is_series = len(years) > 1 and max(years) - min(years) <= _YEAR_STEP * (len(years) - 1)
    for cell in row:
        kind, usual, column = kind_of(cell.text), kinds.get(cell.column), columns.get(cell.column, [])
        if not kind:
            continue
        if is_series and _YEAR.fullmatch(cell.text) and not (column and all(map(_YEAR.fullmatch, column))):
            unlike += 1
        elif cell.text in column:
            alike += 1
        elif usual not in (None, "text", kind) and not (kind != "date" and _AMOUNT.search(cell.text)):
            unlike += 1
        elif _has_digit(cell.text):
            alike += 2 * sum(map(_has_digit, column)) > len(column) or (not column and kind in ("number", "date"))
    return "header" if unlike > alike else "data" if alike else None


def is_rest_of(above: Row, row: Row, body: Sequence[Row]) -> bool:
    """Whether a break has cut one row into these two. An empty first cell does not show it, but running text does."""
    begun, rests = {cell.column: cell for cell in written(above)}, written(row)
    if not rests or any(cell.rowspan > 1 for cell in row):
        return False
    if any(cell.column not in begun or begun[cell.column].colspan != cell.colspan for cell in rests):
        return False
    pairs = [(begun[cell.column].text.strip(), cell.text.strip()) for cell in rests]
    if any(kind_of(start) in ("number", "date", None) for start, _ in pairs):
        return False
    # Running text alone beside several columns that are otherwise never empty has nothing that makes a row.
    is_alone = len(rests) == 1 and rests[0].column > 0 and len(begun) > 2
    is_prose = all(len(text.split()) >= _SENTENCE for text in pairs[0]) or _runs_on(*pairs[0], is_capitalised=True)
    if is_alone and is_prose and all(begun.keys() <= {cell.column for cell in written(other)} for other in body):
        return True
    lower = Counter(cell.column for other in body for cell in other if cell.text[:1].islower())
    runs_on = [
        _runs_on(start, rest, lower[cell.column] < (1 - USUAL) * len(body))
        for cell, (start, rest) in zip(rests, pairs, strict=True)
    ]
    # A first cell, a value, and each cell of a full row would otherwise make a row of their own.
    is_full = len(rests) >= len(begun.keys() - {0})
    needed = [is_full or not cell.column or kind_of(cell.text) != "text" for cell in rests]
    return any(runs_on) and all(does for does, must in zip(runs_on, needed, strict=True) if must)


def _runs_on(start: str, rest: str, is_capitalised: bool) -> bool:
    """`is_capitalised` is whether the column's cells seldom begin in lower case."""
    lower = rest[0].islower() and rest.split()[0].islower() and kind_of(rest) == "text"
    return bool(_OPEN_END.search(start)) or (lower and (is_capitalised or bool(_BROKEN_WORD.search(start))))


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))
