"""Where a stack of lines divides into paragraphs: at a change of type, extra space, an indent or a short line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

from pagerush.layout import markers
from pagerush.layout.hyphens import HYPHENS
from pagerush.layout.lines import Line
from pagerush.layout.parts import Part, Style, style_of
from pagerush.layout.tagged import element_of
from pagerush.layout.text import is_right_to_left, plain

# In ems.
_SIZE_STEP = 0.06  # 10 and 11 points differ by more, and a line's rounding by less
_EXTRA_SPACE = 0.25  # more than the usual pitch: three points between paragraphs of 11
_LOOSEST_GUESS = 1.6  # the pitch of a paragraph, where the page has no wrapped lines of that size to go by
_INDENT = 0.6
_SLACK = 1.5  # by which the next word must have fitted, since ragged setting also evens out its lines
_LONG_LINE, _ADDRESS_WIDTH = 12, 20
_WINDOW = 4  # lines on either side, which show where the margins are

_Break = Literal["none", "line", "paragraph"]


@dataclass(frozen=True, slots=True)
class _Row:
    """A line, with its edges measured in the direction of reading."""

    line: Line
    text: str
    style: Style
    start: float
    end: float
    first_word: float  # its width
    hang: float  # where the text begins after a bullet or a number
    element: int | None  # in a tagged PDF


def paragraphs_of(stacks: Sequence[list[Line]]) -> list[Part]:
    columns = [_rows(stack) for stack in stacks]
    pitches = _usual_pitches(columns)
    return [part for rows in columns for part in _divide(rows, pitches)]


def _rows(stack: list[Line]) -> list[_Row]:
    backwards = is_right_to_left(word for line in stack for word in line.words)
    rows = []
    for line in stack:
        words = line.words[::-1] if backwards else line.words
        spans = [(-word.box[2], -word.box[0]) if backwards else (word.box[0], word.box[2]) for word in words]
        text = " ".join(word.text.strip() for word in words) if backwards else plain(line)
        last = next((n for n, word in enumerate(words) if word.text[-1:].isspace()), len(words) - 1)
        unspaced = len(text.split(" ", 1)[0]) > 3 and text[0] >= "\u2e80"  # such a line can break after any character
        first_word = line.size if unspaced else spans[last][1] - spans[0][0]
        marked = len(words) > 1 and markers.is_marker(words[0].text.strip()) and not words[0].text.strip().isalpha()
        start, end = (-line.right, -line.left) if backwards else (line.left, line.right)
        rows.append(
            _Row(
                line, text, style_of([line]), start, end, first_word, spans[1][0] if marked else start, element_of(line)
            )
        )
    return rows


def _usual_pitches(columns: Sequence[list[_Row]]) -> dict[int, float]:
    """For each size of type, the distance between lines where a sentence runs on."""
    found: defaultdict[int, list[float]] = defaultdict(list)
    for rows in columns:
        for upper, lower in pairwise(rows):
            if _same_size(upper, lower) and _wraps(upper, lower):
                found[round(lower.line.size)].append(_pitch(upper, lower))
    return {size: sorted(pitches)[len(pitches) // 2] for size, pitches in found.items()}


def _divide(rows: list[_Row], pitches: dict[int, float]) -> Iterator[Part]:
    start, breaks = 0, []
    for index in range(1, len(rows) + 1):
        kind = _break_before(index, rows, start, pitches) if index < len(rows) else "paragraph"
        if kind == "line":
            breaks.append(index - start)
        elif kind == "paragraph":
            if breaks and all(_is_entry(row) for row in rows[start:index]):  # so its longest line is no full one
                breaks = list(range(1, index - start))
            yield Part.of([row.line for row in rows[start:index]], breaks=breaks)
            start, breaks = index, []


def _break_before(index: int, rows: list[_Row], start: int, pitches: dict[int, float]) -> _Break:
    """`start` is the first line of the paragraph so far."""
    first, upper, lower = rows[start], rows[index - 1], rows[index]
    em = lower.line.size
    if not _same_size(upper, lower) or _spaced_apart(index, rows, start, pitches):
        return "paragraph"
    if markers.TICK.match(lower.text) or (markers.BULLET.match(lower.text) and lower.text[0] not in "-–—*o"):
        return "paragraph"
    if upper.line.words[-1].font == markers.FIELD_FONT or _is_ornament(upper) or _is_ornament(lower):
        return "paragraph"
    if _ends_element(first, upper, lower):
        return "paragraph"
    window = [row for row in rows[max(0, index - _WINDOW) : index + _WINDOW] if _same_size(row, lower)]
    centred = abs(upper.start + upper.end - lower.start - lower.end) < em < abs(upper.start - lower.start) * 2
    room = max(row.end for row in window) - upper.end
    short = room * (1 + centred) > lower.first_word + _SLACK * em and upper.text[-1:] not in HYPHENS
    finished = bool(markers.SENTENCE_END.search(upper.text)) or upper.text.endswith(":")
    runs_on = _runs_on(upper, lower) and not short
    could_be_heading = index - start <= 2 and not lower.style.monospace
    if _changes_type(upper.style, lower.style) and not runs_on and (short or finished or could_be_heading):
        return "paragraph"
    if _starts_item(first, upper, lower, short or finished) or (markers.is_caption(lower.text) and (short or finished)):
        return "paragraph"
    step = (lower.start - upper.start) / em
    flush_right = abs(lower.end - upper.end) < 0.2 * em and abs(step) > 4
    if abs(step) > _INDENT and not (centred or flush_right or runs_on):
        # Only a paragraph's first line differs from the others, by an indent or by hanging.
        if index - start > 1 or short:
            return "paragraph"
        following = rows[index + 1] if index + 1 < len(rows) else None
        returns = following is not None and abs(following.start - upper.start) < _INDENT * em
        if step > 0 and finished and returns and first.hang == first.start and _runs_on(lower, following or lower):
            return "paragraph"
    if short and not (lower.text[:1].islower() and not finished and upper.line.width > 2 * room):
        return "paragraph" if finished and not centred else "line"
    return "none"


def _spaced_apart(index: int, rows: list[_Row], start: int, pitches: dict[int, float]) -> bool:
    upper, lower = rows[index - 1], rows[index]
    pitch = _pitch(upper, lower)
    around = [(rows[n - 1], rows[n]) for n in (index - 1, index + 1) if 0 < n < len(rows)]
    local = [_pitch(*pair) for pair in around if _same_size(*pair)]
    if _runs_on(upper, lower):  # a tall symbol can push a line down
        return pitch > min(local, default=pitch) + 3 * _EXTRA_SPACE
    if index - start > 1:
        return pitch > _pitch(rows[index - 2], upper) + _EXTRA_SPACE
    if around and around[-1][0] is lower and _same_size(*around[-1]) and _wraps(*around[-1]):
        return pitch > local[-1] + _EXTRA_SPACE
    if upper.element and upper.element == lower.element:
        return False
    return pitch > pitches.get(round(lower.line.size), _LOOSEST_GUESS - _EXTRA_SPACE) + _EXTRA_SPACE


def _starts_item(first: _Row, upper: _Row, lower: _Row, after_end: bool) -> bool:
    """A number or a dash at a line's start may be only where a sentence happened to wrap."""
    em = lower.line.size
    in_list = first.hang > first.start and lower.start < first.hang - 0.3 * em
    if markers.BULLET.match(lower.text) or markers.ENUMERATOR.match(lower.text):
        hanging = upper is first or abs(upper.start - lower.start) > _INDENT * em
        return after_end or (in_list and hanging) or bool(re.search(r"[;,](?: and| or)?$", upper.text) and in_list)
    if markers.NOTE_MARK.match(lower.text) and markers.NOTE_MARK.match(first.text):
        raised = lower.line.words[0].size < 0.88 * em
        return raised or (in_list and after_end)
    return False


def _ends_element(first: _Row, upper: _Row, lower: _Row) -> bool:
    """By its tags, which some programs give to each line apart."""
    if not upper.element or not lower.element or upper.element == lower.element or _runs_on(upper, lower):
        return False
    return (upper is not first and upper.element == first.element) or bool(markers.SENTENCE_END.search(upper.text))


def _is_ornament(row: _Row) -> bool:
    """A rule that is typed."""
    return len(row.text) > 8 and not row.text.strip(" .·-–—_=*~")


def _changes_type(upper: Style, lower: Style) -> bool:
    if upper.bold != lower.bold or (upper.monospace != lower.monospace and upper.uniform and lower.uniform):
        return True
    both_uniform = upper.uniform and lower.uniform
    return both_uniform and (
        upper.capitals != lower.capitals or (upper.colour != lower.colour and upper.font != lower.font)
    )


def _runs_on(upper: _Row, lower: _Row) -> bool:
    """Whether a sentence plainly goes on from one line to the next."""
    if lower.hang != lower.start or upper.text.endswith((".", ":", "。")):
        return False
    if lower.text[0].islower():
        alike = upper.style.bold == lower.style.bold and upper.style.monospace == lower.style.monospace
        return upper.line.width > 0.7 * lower.line.width and (alike or upper.line.width > _LONG_LINE * upper.line.size)
    has_no_case = lower.text[0].isalpha() and not lower.text[0].isupper()
    is_full = upper.line.width > _LONG_LINE * upper.line.size and upper.end > lower.end - 2 * lower.line.size
    return has_no_case and is_full and upper.style.bold == lower.style.bold


def _wraps(upper: _Row, lower: _Row) -> bool:
    """The same, or they are both justified."""
    justified = abs(upper.end - lower.end) < 0.1 * lower.line.size and lower.line.width > _LONG_LINE * lower.line.size
    return _runs_on(upper, lower) or (justified and not lower.text[-1].isdigit())


def _is_entry(row: _Row) -> bool:
    """Whether it could be a line of an address."""
    return (row.text[0].isupper() or row.text[0].isdigit()) and row.line.width < _ADDRESS_WIDTH * row.line.size


def _same_size(upper: _Row, lower: _Row) -> bool:
    """A line can be mostly an address or code in another size."""
    step = _SIZE_STEP * lower.line.size
    return abs(upper.line.size - lower.line.size) <= step or (
        not (upper.style.uniform and lower.style.uniform)
        and abs(upper.line.words[-1].size - lower.line.words[0].size) <= step
        and abs(upper.line.size - lower.line.size) <= 3 * step
    )


def _pitch(upper: _Row, lower: _Row) -> float:
    return (lower.line.baseline - upper.line.baseline) / lower.line.size
