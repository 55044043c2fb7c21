"""The lines of a whole page: which gaps on a baseline are wide spaces or tabs, and which divide columns."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from pagerush.document.layer import Word
from pagerush.document.page_numbers import is_page_number
from pagerush.layout.text import markers
from pagerush.layout.text.lines import Line, pieces_of, rows_of
from pagerush.layout.text.ornaments import with_drop_caps
from pagerush.layout.text.typography import GUTTER, MOST_COMPARED, NARROW_COLUMN, SAME_SIZE, SCRIPT_SIZE, WIDE_GAP

# In ems.
_TAB = 4.5  # half an inch at 8 points: the widest after a bullet or a number, or in a loosely justified line
_NEARBY = 5.0  # rows above and below that show whether a gap is a gutter
_ROWS_NEARBY = 6


def page_lines(words: Sequence[Word]) -> list[Line]:
    """A page's lines from the top. The words are upright and in content order."""
    rows = rows_of(with_drop_caps(pieces_of(words)))
    lines: list[Line] = []
    for index, row in enumerate(rows):
        if len(row) == 1:
            lines += row
            continue
        nearby = rows[max(0, index - _ROWS_NEARBY) : index] + rows[index + 1 : index + 1 + _ROWS_NEARBY]
        groups = [[row[0]]]
        for before, after in pairwise(row):
            if _continues(before, after, len(groups[-1]) == 1, nearby):
                groups[-1].append(after)
            else:
                groups.append([after])
        lines += map(Line.joined, groups)
    return _with_stray_scripts(lines)


def _with_stray_scripts(lines: list[Line]) -> list[Line]:
    """Scripts that the content has elsewhere than beside their text join the line that they touch."""
    lines = sorted(lines, key=lambda line: line.baseline)
    strays = set()
    for small in [line for line in lines if line.width < 2 * line.size][:MOST_COMPARED]:
        first = bisect_left(lines, small.baseline - 0.6 * small.size, key=lambda line: line.baseline)
        for line in lines[first : first + _ROWS_NEARBY * 2]:
            if line.size <= small.size:
                continue
            touches = line.left - 0.3 * line.size < small.right and small.left < line.right + 0.3 * line.size
            level = line.top < small.baseline < line.bottom + 0.15 * line.size
            is_script = 0.3 * line.size < small.size < SCRIPT_SIZE * line.size or _is_note_mark(small, line)
            if touches and level and is_script and line not in strays:
                line.set_words(line.words + small.words)
                strays.add(small)
                break
    return [line for line in lines if line not in strays]


def _is_note_mark(small: Line, line: Line) -> bool:
    """Whether it is a footnote's mark before the line. In small print those are nearly the size of the text."""
    leads = small.left < line.left and small.baseline < line.baseline - 0.2 * line.size
    return leads and line.width > NARROW_COLUMN * line.size and bool(markers.NOTE_MARK.fullmatch(small.text))


def _continues(before: Line, after: Line, starts_line: bool, nearby: Sequence[list[Line]]) -> bool:
    em = max(before.size, after.size)
    gap = (after.left - before.right) / em
    in_order = abs(after.position - before.position) == 1
    if gap < -1 and not in_order:
        return min(before.width, after.width) < 2 * em  # an accent or a script, unlike a stamp over the text
    if gap <= GUTTER:
        return True
    text = before.text
    if starts_line and gap <= _TAB and markers.is_marker(text):
        return in_order or (gap <= _TAB / 2 and not text.isalnum())
    if not in_order:
        return gap <= WIDE_GAP and _is_bridged(before, after, nearby)
    if after.words[0].font == markers.FIELD_FONT and after.position > before.position:
        return True
    if before.words[-1].monospace and after.words[0].monospace and before.width < NARROW_COLUMN * em:
        return True
    sides = _across_gutter(before, after, nearby)
    columns = [min(left.width, right.width) > NARROW_COLUMN * em for left, right in [(before, after), *sides]]
    if len(sides) >= 2 and 2 * sum(columns) > len(columns):
        return False
    if abs(before.size - after.size) > 0.2 * em:
        return gap <= WIDE_GAP
    is_pair = text.endswith(":") or bool(sides and is_page_number(after.text))
    tabbed = any(
        abs(left.position - right.position) == 1 and abs(left.size - em) < SAME_SIZE * em for left, right in sides
    )
    return gap <= _TAB or is_pair or tabbed


def _is_bridged(before: Line, after: Line, nearby: Sequence[list[Line]]) -> bool:
    """Whether a line next to theirs runs across the gap, and none has it too."""
    for row in nearby:
        if abs(row[0].baseline - before.baseline) < 2 * before.size:
            piece = row[min(bisect_left(row, after.left, key=lambda piece: piece.right), len(row) - 1)]
            if (
                piece.left < before.right
                and piece.right > after.left
                and abs(piece.size - after.size) < SAME_SIZE * after.size
            ):
                return not _across_gutter(before, after, nearby)
    return False


def _across_gutter(before: Line, after: Line, nearby: Sequence[list[Line]]) -> list[tuple[Line, Line]]:
    """The pieces on either side of the same gap in the rows nearby."""
    sides = []
    for row in nearby:
        if abs(row[0].baseline - before.baseline) <= _NEARBY * before.size:
            index = bisect_left(row, after.left - GUTTER * before.size, key=lambda piece: piece.right)
            if 0 < index < len(row):
                left, right = row[index - 1], row[index]
                if min(right.left, after.left) - max(left.right, before.right) > GUTTER * before.size:
                    sides.append((left, right))
    return sides
