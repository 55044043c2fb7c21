"""Where a stack of lines divides into paragraphs: at a change of type, extra space, an indent or a short line."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Literal

from pagerush.layout.parts import Part
from pagerush.layout.text import markers
from pagerush.layout.text.hyphens import HYPHENS
from pagerush.layout.text.lines import Line
from pagerush.layout.text.wrapping import Row, measured, pitch_of, runs_on, same_size, wraps

# In ems.
_EXTRA_SPACE = 0.25  # more than the usual pitch: three points between paragraphs of 11
_LOOSEST_GUESS = 1.6  # the pitch of a paragraph, where the page has no wrapped lines of that size to go by
_INDENT, _DEEPEST_INDENT = 0.6, 4
_SLACK = 1.5  # by which the next word must have fitted, since ragged setting also evens out its lines
_ADDRESS_WIDTH = 24  # of a line of an address or of verse
_WINDOW = 4  # lines on either side, which show where the margins are

_OPEN_END = re.compile(
    r"(?:\b(?:an?|and|at|by|for|from|in|of|on|or|the|to|with)|[&/]|\w[-\u00ad\u2010])$", re.IGNORECASE
)
_CONTACT = re.compile(r"\S+@\S|www\.|https?:|[+(][0-9]|\w+: |--$")

_Break = Literal["none", "line", "paragraph"]


def paragraphs_of(stacks: Sequence[list[Line]]) -> list[Part]:
    columns = [measured(stack) for stack in stacks]
    pitches = _usual_pitches(columns)
    return [part for rows in columns for part in _divide(rows, pitches)]


def _usual_pitches(columns: Sequence[list[Row]]) -> dict[int, float]:
    """For each size of type, the distance between lines where a sentence runs on."""
    found: defaultdict[int, list[float]] = defaultdict(list)
    for rows in columns:
        for upper, lower in pairwise(rows):
            if same_size(upper, lower) and wraps(upper, lower):
                found[round(lower.line.size)].append(pitch_of(upper, lower))
    return {size: sorted(pitches)[len(pitches) // 2] for size, pitches in found.items()}


def _divide(rows: list[Row], pitches: dict[int, float]) -> Iterator[Part]:
    start, breaks = 0, []
    for index in range(1, len(rows) + 1):
        kind = _break_before(index, rows, start, pitches) if index < len(rows) else "paragraph"
        if kind == "line":
            breaks.append(index - start)
        elif kind == "paragraph":
            if _is_set_by_line(rows[start:index], bool(breaks)):
                breaks = list(range(1, index - start))
            yield Part.of([row.line for row in rows[start:index]], breaks=breaks)
            start, breaks = index, []


def _break_before(index: int, rows: list[Row], start: int, pitches: dict[int, float]) -> _Break:
    """`start` is the first line of the paragraph so far."""
    first, upper, lower = rows[start], rows[index - 1], rows[index]
    if _always_apart(upper, lower) or _spaced_apart(index, rows, start, pitches) or _ends_element(first, upper, lower):
        return "paragraph"
    em = lower.line.size
    window = [row for row in rows[max(0, index - _WINDOW) : index + _WINDOW] if same_size(row, lower)]
    centred = abs(upper.start + upper.end - lower.start - lower.end) < em < abs(upper.start - lower.start) * 2
    room = max(row.end for row in window) - upper.end
    short = room * (1 + centred) > lower.first_word + _SLACK * em and not _is_hyphenated(upper)
    finished = bool(markers.SENTENCE_END.search(upper.text)) or upper.text.endswith(":")
    if _starts_item(first, upper, lower, short or finished) or ((short or finished) and markers.is_caption(lower.text)):
        return "paragraph"
    if short or not runs_on(upper, lower):
        if _changes_type(upper, lower, index - start, short, finished):
            return "paragraph"
        if not centred and _is_indented(index, rows, start, short, finished):
            return "paragraph"
    if upper.text[0] == lower.text[0] == ">":  # quoted in an e-mail
        return "line"
    # A long line that stops short in the middle of a sentence has met a figure or a box.
    if short and not (
        lower.text[0].islower() and not finished and upper.line.width > min(2 * room, _ADDRESS_WIDTH * em)
    ):
        return "paragraph" if finished and not centred else "line"
    return "none"


def _always_apart(upper: Row, lower: Row) -> bool:
    is_bulleted = markers.TICK.match(lower.text) or (markers.BULLET.match(lower.text) and lower.text[0] not in "-–—*o")
    return (
        bool(is_bulleted)
        or not same_size(upper, lower)
        or upper.line.words[-1].font == markers.FIELD_FONT
        or _is_ornament(upper)
        or _is_ornament(lower)
    )


def _is_indented(index: int, rows: list[Row], start: int, short: bool, finished: bool) -> bool:
    """Only a paragraph's first line differs from the others, by an indent or by hanging."""
    upper, lower, em = rows[index - 1], rows[index], rows[index].line.size
    step = (lower.start - upper.start) / em
    flush_right = abs(lower.end - upper.end) < 0.2 * em and abs(step) > _DEEPEST_INDENT
    if abs(step) <= _INDENT or flush_right:
        return False
    if index - start > 1 or short:
        return True
    # After one full line: either that hangs, or it ends a paragraph and this begins the next.
    returns = index + 1 < len(rows) and abs(rows[index + 1].start - upper.start) < _INDENT * em
    return step > 0 and finished and returns and upper.hang == upper.start and runs_on(lower, rows[index + 1])


def _spaced_apart(index: int, rows: list[Row], start: int, pitches: dict[int, float]) -> bool:
    upper, lower = rows[index - 1], rows[index]
    pitch = pitch_of(upper, lower)
    around = [(rows[n - 1], rows[n]) for n in (index - 1, index + 1) if 0 < n < len(rows)]
    local = [pitch_of(*pair) for pair in around if same_size(*pair)]
    if runs_on(upper, lower):  # a tall symbol can push a line down
        return pitch > min(local, default=pitch) + 3 * _EXTRA_SPACE
    if index - start > 1:
        return pitch > pitch_of(rows[index - 2], upper) + _EXTRA_SPACE
    if around and around[-1][0] is lower and same_size(*around[-1]) and wraps(*around[-1]):
        return pitch > local[-1] + _EXTRA_SPACE
    if upper.element and upper.element == lower.element:
        return False
    return pitch > pitches.get(round(lower.line.size), _LOOSEST_GUESS - _EXTRA_SPACE) + _EXTRA_SPACE


def _starts_item(first: Row, upper: Row, lower: Row, after_end: bool) -> bool:
    """A number or a dash at a line's start may be only where a sentence happened to wrap."""
    em = lower.line.size
    in_list = first.hang > first.start and lower.start < first.hang - 0.3 * em
    if markers.BULLET.match(lower.text) or markers.ENUMERATOR.match(lower.text):
        hanging = upper is first or abs(upper.start - lower.start) > _INDENT * em
        if upper is first and markers.ENUMERATOR.match(first.text) and abs(first.start - lower.start) < _INDENT * em:
            return True
        return after_end or (in_list and hanging) or bool(re.search(r"[;,](?: and| or)?$", upper.text) and in_list)
    if markers.NOTE_MARK.match(lower.text) and markers.NOTE_MARK.match(first.text):
        raised = lower.line.words[0].size < 0.88 * em
        return raised or (in_list and after_end)
    return False


def _ends_element(first: Row, upper: Row, lower: Row) -> bool:
    """By its tags, which some programs give to each line apart."""
    if not upper.element or not lower.element or upper.element == lower.element or runs_on(upper, lower):
        return False
    return (upper is not first and upper.element == first.element) or bool(markers.SENTENCE_END.search(upper.text))


def _is_ornament(row: Row) -> bool:
    """A rule that is typed."""
    return len(row.text) > 8 and not row.text.strip(" .·-–—_=*~")


def _changes_type(above: Row, below: Row, lines: int, short: bool, finished: bool) -> bool:
    """Unlike emphasis that happens to fill a line. `lines` counts those of the paragraph so far."""
    upper, lower = above.style, below.style
    ended, could_be_heading = short or finished, lines <= 2
    if upper.bold != lower.bold:
        return ended or (could_be_heading and above.line.words[-1].bold != below.line.words[0].bold)
    if short and lines == 1 and upper.uniform and (upper.font, upper.colour) != (lower.font, lower.colour):
        return True
    if not (upper.uniform and lower.uniform):
        return False
    restyled = upper.capitals != lower.capitals or (upper.colour != lower.colour and upper.font != lower.font)
    return (ended and upper.monospace != lower.monospace) or (restyled and (ended or could_be_heading))


def _is_hyphenated(row: Row) -> bool:
    return row.text[-1] in HYPHENS and bool(row.text.strip(HYPHENS))


def _is_set_by_line(rows: list[Row], has_short_line: bool) -> bool:
    """An address, a signature or a stanza, whose longest line shows no margin. Each of its lines begins afresh."""
    if len(rows) < 2 or not all(map(_is_entry, rows)):
        return False
    is_item = rows[0].hang > rows[0].start and markers.ENUMERATOR.match(rows[0].text)
    is_sentence = len(rows) == 2 and rows[1].text.endswith(".")
    return has_short_line or not (is_item or is_sentence or any(_OPEN_END.search(row.text) for row in rows[:-1]))


def _is_entry(row: Row) -> bool:
    is_fresh = row.text[0].isupper() or row.text[0].isdigit() or _CONTACT.match(row.text)
    return bool(is_fresh) and row.line.width < _ADDRESS_WIDTH * row.line.size
