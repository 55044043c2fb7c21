"""The lines above and below a proposed table that keep to its columns. Distances are in ems."""

import math
import re
from collections.abc import Sequence
from itertools import chain

from pagerush.document.geometry import Rect
from pagerush.document.scripts import is_right_to_left
from pagerush.layout.tables.columns import find_columns, span_of, text_extents
from pagerush.layout.tables.phrases import Phrase, TextLine, em_of, extent, within
from pagerush.layout.tables.rulings import Segment
from pagerush.layout.tables.thresholds import BLANK, BLANK_LINE, FLUSH, LEADING, ROW_STEP, SIDE_BY_SIDE, SOME, WHOLE
from pagerush.layout.text import markers
from pagerush.layout.text.lines import rows_of
from pagerush.layout.text.typography import DISPLAY, LARGER

_GROUP_LINES = 2  # of headings over groups of columns. More lines over a table's own headings are not part of it.
_HEADER_HEIGHT = 10  # how far above the first ruling a header may begin
_LONGEST_UNITS = 120  # characters
_UNITS = re.compile(
    r"^\W*(?:(?:all |unaudited\W+)?(?:amounts|figures|dollars|values|expressed|stated|beträge|angaben|montants|importes"
    r"|[$€£¥]|[A-Z]{3})(?: are| stated| shown)? )?(?:in|en|em) (?:\S+ )?"
    r"(?:thousand|million|billion|tausend|millier|miles|milh|migliaia|milioni|mio|tsd"
    r"|[$€£¥]|(?-i:[TM]?(?:EUR|USD|GBP|CHF))|euro|dollars|pounds|per ?cent|%)"
    r"|^\((?:unaudited|(?:thousands|millions|billions) of )",
    re.IGNORECASE,
)


def is_caption(line: TextLine) -> bool:
    """Whether it begins a caption or a note."""
    is_whole = len(line) <= 2 or len(line[0].words) > 2  # wide spaces may part a long one
    return is_whole and bool(markers.CAPTION.match(line[0].text) or markers.CREDIT.match(line[0].text))


def is_units(text: str) -> bool:
    """Whether it says what a table's figures count, as "(In millions)" does."""
    return len(text) < _LONGEST_UNITS and bool(_UNITS.search(text))


def is_captioned(box: Rect, phrases: Sequence[Phrase]) -> bool:
    """Whether a table's caption is just above or below."""
    left, top, right, bottom = box
    reach = BLANK * em_of(within(phrases, box) or phrases)
    near = within(phrases, Rect(-math.inf, top - reach, math.inf, bottom + reach))
    texts = (p.text for p in near if p.left < right and p.right > left and not top < p.y < bottom)
    return any((found := markers.CAPTION.match(text)) and found["table"] and markers.is_caption(text) for text in texts)


def cuts_text(box: Rect, phrases: Sequence[Phrase], inside: Sequence[Phrase]) -> bool:
    """Whether lines of text run on beyond its sides, as they do around the boxes of links."""
    left, top, right, bottom = box
    margin, own = em_of(inside) / 2, set(inside)
    level = within(phrases, Rect(-math.inf, top, math.inf, bottom))
    cut = sum(phrase not in own and phrase.left < right + margin and phrase.right > left - margin for phrase in level)
    return cut > 0 and cut >= SOME * len(rows_of(inside))


def running_out(box: Rect, phrases: Sequence[Phrase]) -> list[Phrase]:
    """Those that begin in a box, and lie mostly to the right of it."""
    return [
        p
        for p in within(phrases, box._replace(left=box.right, right=math.inf))
        if box.left < p.left < box.right - p.size
    ]


def extended(box: Rect, verticals: Sequence[Segment], phrases: Sequence[Phrase], downward: bool = True) -> Rect:
    """With a header over the first ruling, and rows under the last. A frame ends a table."""
    left, top, right, bottom = box
    if not (inside := within(phrases, box)):
        return box
    em = em_of(inside)
    if any(side.drawn and side.at < left + em and side.end - side.start > WHOLE * box.height for side in verticals):
        return box
    lines = rows_of(inside)
    step = max(BLANK_LINE * em, min(ROW_STEP * em, 1.2 * box.height / len(lines)))
    above = within(phrases, Rect(left - em, top - _HEADER_HEIGHT * em, right + em, top))
    below = within(phrases, Rect(left - em, bottom, right + em, math.inf)) if downward else []
    header, rows = _adjoining(rows_of(above)[::-1], top, step), _adjoining(rows_of(below), bottom, step)
    if not (header or rows) or not (dividers := find_columns(box, lines, verticals)):
        return box
    columns = list(text_extents((phrase, span_of(phrase, dividers)) for phrase in inside).values())
    if len(columns) < 2:
        return box
    if not any(map(is_item, lines)):
        header, rows = _up_to_a_list(header), _up_to_a_list(rows)
    body = within(phrases, Rect(left, top, right, max(bottom, top + _HEADER_HEIGHT * em)))  # the box may be one band
    header = _keeping_to(columns, header, box, em)
    if header and len(lines[0]) >= len(columns) and are_headings(lines[0], body):
        header = header if len(header) <= _GROUP_LINES else []
    while header and _is_title(header[-1], box, em):
        header.pop()
    if header:
        top = extent(header[-1]).top - FLUSH * em
    if rows := _keeping_to(columns, rows, box, em):
        bottom = extent(rows[-1]).bottom + FLUSH * em
    return Rect(left, top, right, bottom)


def _is_title(line: TextLine, box: Rect, em: float) -> bool:
    """Whether it stands over the middle of the whole table, and names its units or is in larger type."""
    is_centred = len(line) == 1 and abs(2 * line[0].x - box.left - box.right) < 2 * em
    return is_centred and (is_units(line[0].text) or line[0].size > LARGER * em)


def are_headings(line: TextLine, body: Sequence[Phrase]) -> bool:
    """Whether it is all words, and either bolder than the body or over its figures."""
    if any(phrase.is_value for phrase in line):
        return False
    below = [phrase for phrase in body if phrase.top > line[0].y]
    bolder = all(phrase.bold for phrase in line) and not all(phrase.bold for phrase in below)
    return bolder or any(phrase.is_value and phrase.left > line[0].right for phrase in below)


def _up_to_a_list(lines: list[TextLine]) -> list[TextLine]:
    return lines[: next((index for index, line in enumerate(lines) if is_item(line)), None)]


def is_item(line: TextLine) -> bool:
    """Whether it is a list's marker and one text, which can fall into two of a table's columns."""
    if len(line) != 2:
        return False
    first = line[-1] if is_right_to_left(line[0].text) else line[0]
    marker = "".join(word.text for word in sorted(first.words, key=lambda word: word.rank)).strip()
    return bool(markers.BULLET.fullmatch(marker) or markers.ENUMERATOR.fullmatch(marker))


def _adjoining(lines: Sequence[TextLine], edge: float, step: float) -> list[TextLine]:
    """From the line nearest to a table's edge, up to a caption or a step wider than its rows'."""
    reach = 0.75 * step
    for index, line in enumerate(lines):
        if abs(line[0].y - edge) > reach or is_caption(line):
            return list(lines[:index])
        edge, reach = line[0].y, step
    return list(lines)


def _ends_a_paragraph(text: str) -> bool:
    return text[0].islower() and markers.ends_sentence(text)


def _keeping_to(
    columns: Sequence[tuple[float, float]], lines: Sequence[TextLine], box: Rect, em: float
) -> list[TextLine]:
    """The lines up to the last that has cells side by side, heads columns, or ends a wrapped cell."""
    count = 0
    for index, line in enumerate(lines):
        first, above = line[0], line[0].y < box.top
        touched = [[n for n, (left, right) in enumerate(columns) if p.left < right and p.right > left] for p in line]
        outside = first.left < box.left - em or line[-1].right > box.right + em
        prose = first.left < columns[0][1] and first.right > columns[1][0]
        prose |= above and len(line) == 1 and first.left < box.left + FLUSH * em and _ends_a_paragraph(first.text)
        beyond_stub = first.left >= columns[0][1]
        if is_right_to_left(line[-1].text):
            prose = line[-1].right > columns[-1][0] and line[-1].left < columns[-2][1]
            beyond_stub = line[-1].right <= columns[-1][0]
        if outside or prose or first.size > DISPLAY * em or (not above and max(map(len, touched)) > 1):
            break
        parted = len(line) > 1 if above else len(set(chain.from_iterable(touched))) > 1
        staggered = any(0 < abs(other[0].y - first.y) < SIDE_BY_SIDE * em for other in lines[max(0, index - 1) :][:3])
        close = first.y - lines[index - 1][0].y < LEADING * first.size
        goes_on = beyond_stub if above else close and (beyond_stub or first.text[0].islower())
        if parted or staggered or (count == index > 0 and goes_on):
            count = index + 1
    return list(lines[:count])
