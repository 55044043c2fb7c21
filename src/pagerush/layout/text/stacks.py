"""Lines that lie one under another in a column, with nothing between them."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from operator import attrgetter

from pagerush.document.geometry import Rect, shared_width
from pagerush.layout.text.lines import Line
from pagerush.layout.text.typography import MOST_COMPARED

_WIDEST_PITCH = 2.7  # ems from baseline to baseline: double spacing is up to 2.45
_STRIPS = 200  # across the page, each of which remembers its lowest line so far

_top = attrgetter("top")


def stacks_of(lines: Sequence[Line], rules: Sequence[Rect]) -> list[list[Line]]:
    """Every line is in one stack. A line that spans two columns continues into neither, unless the content says so."""
    dividers = sorted([rule for rule in rules if rule.right - rule.left > rule.bottom - rule.top], key=_top)
    above = _lines_above(lines)
    below: defaultdict[Line, list[Line]] = defaultdict(list)  # those on the nearest baseline under each line
    for line, uppers in above.items():
        for upper in uppers:
            if not (own := below[upper]) or line.baseline < own[0].baseline + 0.5 * line.size:
                own.append(line)
    stacks: list[list[Line]] = []
    ending_in: dict[Line, list[Line]] = {}
    for line, uppers in above.items():
        for upper in uppers:
            rivals = below[upper]
            follows = (len(uppers) == len(rivals) == 1 or line.position == upper.position + 1) and line in rivals
            if follows and upper in ending_in and not (dividers and _ruled_off(upper, line, dividers)):
                ending_in[line] = stack = ending_in.pop(upper)
                break
        else:
            ending_in[line] = stack = []
            stacks.append(stack)
        stack.append(line)
    return stacks


def _lines_above(lines: Sequence[Line]) -> dict[Line, list[Line]]:
    """For each line from the top, those on the nearest baseline over it."""
    start, end = min((line.left for line in lines), default=0), max((line.right for line in lines), default=0)
    scale = _STRIPS / max(end - start, 1)
    lowest: list[Line | None] = [None] * (_STRIPS + 1)
    above = {}
    for line in sorted(lines, key=lambda line: line.baseline):
        first, last = int((line.left - start) * scale), int((line.right - start) * scale) + 1
        uppers = [
            upper
            for upper in dict.fromkeys(lowest[first:last])
            if upper
            and 0.5 < (line.baseline - upper.baseline) / min(line.size, upper.size) <= _WIDEST_PITCH
            and upper.left < line.right
            and line.left < upper.right
        ]
        if len(uppers) > 1:
            nearest = max(upper.baseline for upper in uppers)
            uppers = [upper for upper in uppers if upper.baseline > nearest - 0.5 * line.size]
        above[line] = uppers
        lowest[first:last] = [line] * (last - first)
    return above


def _ruled_off(upper: Line, lower: Line, dividers: Sequence[Rect]) -> bool:
    """Whether a rule parts the two lines. One within 0.3 ems of the upper baseline is an underline."""
    first = bisect_left(dividers, upper.baseline + 0.3 * upper.size, key=_top)
    if (last := bisect_right(dividers, lower.top, first, key=_top)) == first:
        return False
    least = min(upper.width, lower.width, 6 * lower.size) * 0.8
    return any(shared_width(rule, lower.rect) > least for rule in dividers[first : min(last, first + MOST_COMPARED)])
