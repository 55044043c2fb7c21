"""The lines above and below a table's core that keep to its columns. Distances are in ems."""

import math
import re
from collections.abc import Sequence

from pagerush.document.geometry import Rect
from pagerush.layout.tables.columns import find_columns, span_of
from pagerush.layout.tables.phrases import OVERLAP, Line, Phrase, em_of, extent, lines_of, within
from pagerush.layout.tables.rulings import Segment

_TABLE = r"(?:Table|Tab\.|Tabl[ao]|Tableau|Tabel+[ae]?|Таблица|表|표)"
_NUMBER = r" ?(?:[A-Z]?[-.]?\d|[IVX]+\b|:)"
_TABLE_CAPTION = re.compile(rf"(?i:{_TABLE}){_NUMBER}[\d.-]*+(?! [a-z])")
_CAPTION = re.compile(
    rf"(?:{_TABLE}|Figure|Fig\.|Exhibit|Example|Algorithm|Listing|图){_NUMBER}|(?:Sources?|Notes?) ?:", re.IGNORECASE
)
_CAPTION_REACH = 4
_LEAST_REACH, _MOST_REACH = 2.2, 3.5  # from one row to the next, whatever the height of the core's rows
_LEADING = 1.45  # between the lines of a cell
_HEADING = 1.3  # text so much larger than the cells' is no part of the table
_HEADER_HEIGHT = 10
_GROUP_LINES = 2  # of headings over groups of columns
_BLANK_LINE = 2.2  # from one line to the next, with room for a third between them
_LONE_LINES = 2  # with text in one column, between fuller ones


def is_caption(line: Line) -> bool:
    """Or a note."""
    return len(line) <= 2 and bool(_CAPTION.match(line[0].text))


def is_captioned(box: Rect, phrases: Sequence[Phrase]) -> bool:
    """Whether a table's caption is just above or below."""
    left, top, right, bottom = box
    if not (inside := within(phrases, box)):
        return False
    reach = _CAPTION_REACH * em_of(inside)
    near = within(phrases, Rect(-math.inf, top - reach, math.inf, top)) + within(
        phrases, Rect(-math.inf, bottom, math.inf, bottom + reach)
    )
    return any(_TABLE_CAPTION.match(phrase.text) and phrase.left < right and phrase.right > left for phrase in near)


def extended(box: Rect, walls: Sequence[Segment], phrases: Sequence[Phrase], downward: bool = True) -> Rect:
    """With a header over the first rule, and rows under the last."""
    left, top, right, bottom = box
    inside = within(phrases, box)
    if not inside or not (dividers := find_columns(box, inside, walls)):
        return box
    em = em_of(inside)
    if any(wall.drawn and wall.at < left + em and wall.end - wall.start > 0.9 * (bottom - top) for wall in walls):
        return box
    columns: dict[int, list[Phrase]] = {}
    for phrase in inside:
        first, last = span_of(phrase, dividers)
        if first == last:
            columns.setdefault(first, []).append(phrase)
    if len(columns) < 2:
        return box
    step = max(_LEAST_REACH * em, min(_MOST_REACH * em, 1.2 * (bottom - top) / len(lines_of(inside))))
    core = _Core(box, [extent(columns[index])[::2] for index in sorted(columns)], step, em)
    above = lines_of(within(phrases, Rect(left - em, top - _HEADER_HEIGHT * em, right + em, top)))
    first_line = lines_of(inside)[0]
    taken = core.header(above[::-1], any(phrase.is_value for phrase in first_line[1:]))
    body = within(phrases, Rect(left, top, right, max(bottom, top + _HEADER_HEIGHT * em)))  # the core may be one band
    headed = len(first_line) >= len(columns) and are_headings(first_line, body)
    if taken and (not headed or _are_group_headings(above[::-1], len(taken), first_line)):
        top = extent(taken[-1]).top - 0.2 * em
    if downward and (taken := core.rows(lines_of(within(phrases, Rect(left - em, bottom, right + em, math.inf))))):
        bottom = extent(taken[-1]).bottom + 0.2 * em
    return Rect(left, top, right, bottom)


def are_headings(line: Line, body: Sequence[Phrase]) -> bool:
    """Whether it is all words, and either bolder than the body or over its figures."""
    if any(phrase.is_value for phrase in line):
        return False
    below = [phrase for phrase in body if phrase.top > line[0].y]
    bolder = all(phrase.bold for phrase in line) and not all(phrase.bold for phrase in below)
    return bolder or any(phrase.is_value and phrase.left > line[0].right for phrase in below)


def _are_group_headings(above: Sequence[Line], count: int, headings: Line) -> bool:
    """Whether the nearest `count` of the lines above are: a table has nothing else over its columns' headings.

    Addresses are deeper, stand off by a blank line, or lie closer to more of their own lines than to the headings.
    """
    gap = headings[0].y - above[0][0].y
    goes_on = any(len(line) > 1 and above[count - 1][0].y - line[0].y < gap for line in above[count : count + 1])
    return count <= _GROUP_LINES and gap < _BLANK_LINE * headings[0].size and not goes_on


def _has_company(lines: Sequence[Line], index: int) -> bool:
    """Whether another cell's line lies beside it, half a line higher or lower."""
    own = lines[index][0]
    return any(0 < abs(line[0].y - own.y) < OVERLAP * own.size for line in lines[max(0, index - 1) : index + 2])


class _Core:
    def __init__(self, box: Rect, columns: Sequence[tuple[float, float]], step: float, em: float) -> None:
        self._box, self._columns, self._step, self._em = box, columns, step, em

    def header(self, lines: Sequence[Line], wanted: bool) -> list[Line]:
        """From the lines above, nearest first. One is `wanted` if the core begins with figures."""
        taken, count = self._near(lines, self._box.top), 0
        for index, line in enumerate(taken):
            phrase, em = line[0], line[0].size
            close = index > 0 and taken[index - 1][0].y - phrase.y < _LEADING * em
            in_stub = phrase.left < self._columns[0][1]
            title = abs(2 * phrase.x - self._box.left - self._box.right) < 2 * em and len(self._touched(phrase)) != 1
            if len(line) > 1 or _has_company(taken, index):
                count = index + 1
            elif in_stub or title:
                if close and count == index and not title and phrase.bold == taken[index - 1][0].bold:
                    count += taken[index - 1][0].left < self._columns[0][1] and taken[index - 1][0].text[0].islower()
            elif (count == index > 0 or (wanted and index == 0)) and phrase.text[0] != "(":
                count = index + 1
        return taken[:count]

    def rows(self, lines: Sequence[Line]) -> list[Line]:
        taken, count = self._near(lines, self._box.bottom), 0
        for index, line in enumerate(taken):
            if any(len(self._touched(phrase)) > 1 for phrase in line) or index - count > _LONE_LINES:
                break
            close = count == index > 0 and line[0].y - taken[index - 1][0].y < _LEADING * line[0].size
            goes_on = line[0].left > self._columns[0][1] or line[0].text[0].islower()
            if (
                len({column for phrase in line for column in self._touched(phrase)}) > 1
                or (close and goes_on)
                or _has_company(taken, index)
            ):
                count = index + 1
        return taken[:count]

    def _near(self, lines: Sequence[Line], edge: float) -> list[Line]:
        """Up to a blank, a caption, or a line that runs from the first column into the next as prose does."""
        reach = 0.75 * self._step
        for index, line in enumerate(lines):
            first, em = line[0], line[0].size
            outside = first.left < self._box.left - em or line[-1].right > self._box.right + em
            prose = first.left < self._columns[0][1] and first.right > self._columns[1][0]
            crowded = len(line) > len(self._columns) + 1 or em > _HEADING * self._em
            if abs(first.y - edge) > reach or outside or prose or crowded or is_caption(line):
                return list(lines[:index])
            edge, reach = first.y, self._step
        return list(lines)

    def _touched(self, phrase: Phrase) -> list[int]:
        return [n for n, (left, right) in enumerate(self._columns) if phrase.left < right and phrase.right > left]
