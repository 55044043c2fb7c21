"""Which of a table's lines are its header, by its rules, its type and its figures. Distances are in ems."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise

from pagerush.document.geometry import Rect
from pagerush.document.words import CURRENCY_SIGNS
from pagerush.layout.tables.columns import Divider, Span
from pagerush.layout.tables.phrases import Phrase, TextLine, is_sentence
from pagerush.layout.tables.rulings import covered
from pagerush.layout.tables.thresholds import FLUSH, LEADING, MOST, ROW_STEP, WHOLE
from pagerush.layout.text.typography import LARGER

_HEADER_LINES = 5  # at most, in one band
_AMOUNT = re.compile(rf"[{CURRENCY_SIGNS}] ?[1-9]|\d,\d{{3}}\b|\d[.,]\d\d\W*$")
_YEAR = r"(?:19|20)\d\d"
# Values that head columns: years, periods and dates, the numbers of columns or notes, and units such as £'000.
_HEADING = re.compile(
    rf"\W*(?:{_YEAR}(?: ?[-–/] ?(?:19|20)?\d\d)?\D*(?:\(\d\))?|\d\d?[-./]\d\d?[-./]\d\d(?:\d\d)?|{_YEAR}-\d\d-\d\d"
    r"|\d\d? ?[^\W\d]{3}\W*|\(\d\d?\)|\D*000\D*)"
)


def is_datum(phrase: Phrase) -> bool:
    """Whether it is a value of a kind that heads no column."""
    return phrase.is_value and not _HEADING.fullmatch(phrase.text)


def header_lines(box: Rect, lines: Sequence[TextLine], spans: Mapping[Phrase, Span], ruled: Sequence[Divider]) -> int:
    """How many there are. 0 if nothing shows a header."""
    count = _by_any(box, lines, spans, ruled)
    # A header is of one piece. What stands far above it, or over a heading in larger type, is something else.
    if any(len(line) == 1 and is_sentence(line[0].text) for line in lines[1:count]):
        return 0
    for above, below in pairwise(lines[:count]):
        is_heading = len(below) == 1 and below[0].size > LARGER * above[0].size
        is_far = below[0].y - above[0].y > ROW_STEP * above[0].size and not (
            above[0].words[0].angle or below[0].words[0].angle
        )
        if is_heading or (is_far and not any(above[0].y < rule.at < below[0].y for rule in ruled) and len(above) > 1):
            return 0
    return count


def _by_any(box: Rect, lines: Sequence[TextLine], spans: Mapping[Phrase, Span], ruled: Sequence[Divider]) -> int:
    stub = min(first for first, _ in spans.values())
    by_look = _by_type(lines, ruled) or _by_rule(box, lines, ruled)
    by_figures = _by_figures(lines, spans, stub)
    if not (by_look and by_figures):
        return by_look or by_figures
    if by_figures > by_look:  # years or units, under the rule of a heading over them
        more = lines[by_look:by_figures]
        return (
            by_figures
            if all(spans[line[0]][0] > stub for line in more) and not _is_a_section(more[-1], box)
            else by_look
        )
    # The first section's name may lie above the first rule that crosses the whole table.
    last, first = lines[by_figures - 1][0], lines[min(by_figures, len(lines) - 1)][0]
    labels = all(len(line) == 1 and spans[line[0]][0] == stub for line in lines[by_figures:by_look])
    parted = first.text.endswith(":") or any(last.y < rule.at < first.y and rule.passes(last.x) for rule in ruled)
    has_stub = any(spans[line[0]][0] == stub for line in lines[:by_figures])
    parted = parted or (not has_stub and by_figures < len(lines) and _names_the_first_section(lines, by_figures))
    return by_figures if labels and (parted or (not has_stub and not ruled)) else by_look


def _is_a_section(line: TextLine, box: Rect) -> bool:
    """Whether it is one text in the middle of the table, and no line of units."""
    return len(line) == 1 and abs(2 * line[0].x - box.left - box.right) < 2 * line[0].size and line[0].text[0] != "("


def _by_type(lines: Sequence[TextLine], ruled: Sequence[Divider]) -> int:
    """Where no ruling is under the header, the change from bold to regular type stands for one."""
    lines = [line for line in lines if not ruled or line[0].y < ruled[0].at]
    count = next((index for index, line in enumerate(lines) if not all(phrase.bold for phrase in line)), 0)
    while count > 1 and _names_the_first_section(lines, count - 1):
        count -= 1
    enough = len(lines) > (_HEADER_LINES if ruled else count + 1)
    headed = 0 < count <= _HEADER_LINES and max(map(len, lines[:count])) > 1 and not _holds_data(lines[:count])
    return count if enough and headed else 0


def _names_the_first_section(lines: Sequence[TextLine], index: int) -> bool:
    """Whether a line is one text that stands off from the headings, or that is set like a later section's name."""
    (name, *others), em = lines[index], lines[0][0].size
    if others:
        return False
    later = (line[0] for line in lines[index + 2 :] if len(line) == 1 and line[0].bold)
    is_alike = name.text[0].isupper() and any(abs(other.left - name.left) < FLUSH * em for other in later)
    return is_alike or name.y - lines[index - 1][0].y > LEADING * em


def _by_rule(box: Rect, lines: Sequence[TextLine], ruled: Sequence[Divider]) -> int:
    """Those above the first rule that crosses the table below several headings."""
    count = 0
    for divider in ruled:
        band = [line for line in lines[count : 2 * _HEADER_LINES + 1] if line[0].y < divider.at]
        if (
            count + len(band) > 2 * _HEADER_LINES
            or len(band) > _HEADER_LINES + 2
            or _holds_data(lines[: count + len(band)])
        ):
            return count if count <= _HEADER_LINES and sum(map(len, lines[:count])) > 1 else 0
        count += len(band)
        if covered(divider.rules, box.left, box.right) > WHOLE and sum(map(len, lines[:count])) > 1:
            return count
    return 0


def _holds_data(band: Sequence[TextLine]) -> bool:
    """Whether two lines have figures beside a label, one has amounts, or three have plain text beside a bold label."""
    if sum(len(line) > 1 and line[0].bold and not any(p.bold for p in line[1:]) for line in band) > 2:
        return True
    figures = [[p.text for p in line[1:] if is_datum(p) and p.text[0] != "("] for line in band]
    return sum(map(bool, figures)) > 1 or any(sum(bool(_AMOUNT.search(text)) for text in line) > 1 for line in figures)


def _by_figures(lines: Sequence[TextLine], spans: Mapping[Phrase, Span], stub: int) -> int:
    """Those down to the last that has words or years over a column of figures, before the first figure."""
    most = 2 * _HEADER_LINES
    start = next((n for n, line in enumerate(lines[:most]) if any(is_datum(p) and spans[p][0] > stub for p in line)), 0)
    columns = Counter(spans[phrase][0] for line in lines[start:] for phrase in line)
    values = Counter(spans[phrase][0] for line in lines[start:] for phrase in line if phrase.is_value)
    figures = [column for column, count in values.items() if column > stub and count > MOST * columns[column]]
    over = [[p for p in line if any(spans[p][0] <= n <= spans[p][1] for n in figures)] for line in lines[:start]]
    count = max((n for n, own in enumerate(over, 1) if any(spans[p][0] > stub for p in own)), default=0)
    # In a list of labels and values, the first few values may be words or dates.
    labelled = sum(spans[line[0]][0] == stub and len(line) > 1 for line in lines[:count])
    is_list = labelled > 2 or any(line[0].text.endswith(":") and len(line) > 1 for line in lines[:count])
    pairs = [line for line in lines[:count] if len(line) == 2 and spans[line[0]][0] == stub and line[1].is_value]
    return 0 if is_list or any(not re.fullmatch(_YEAR, line[1].text) for line in pairs) else count
