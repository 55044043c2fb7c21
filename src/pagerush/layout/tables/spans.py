"""A grid's slots to cells, some of which span several."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from pagerush.layout.tables.grid import Grid
from pagerush.layout.tables.phrases import Phrase, extent, lines_of
from pagerush.layout.tables.rulings import covered, joined

_RULED = 0.6  # the share of a slot's side along which a rule must run
_CENTRED = 0.45  # ems by which a label may miss the middle of the rows that it spans
_LEVEL = 0.2  # ems between the tops of two texts on one line
_LEADING = 1.8  # ems between lines of one cell, at most


@dataclass(slots=True, eq=False)
class Area:
    """A cell. Its first and last rows and columns are both within it."""

    top: int
    bottom: int
    left: int
    right: int
    phrases: list[Phrase] = field(default_factory=list)

    @property
    def text(self) -> str:
        return " ".join(phrase.text for line in lines_of(self.phrases) for phrase in line)


def areas_of(grid: Grid) -> list[Area]:
    """In reading order. They cover every slot once."""
    slots = _Slots(grid)
    for row in range(slots.height):
        slots.join_between_walls(row)
        if row < max(grid.header_rows, 2) - 1:
            slots.widen_headings(row)
        slots.widen_section(row)
    for column in range(slots.width):
        slots.join_between_rules(column)
    return list(dict.fromkeys(area for row in slots.areas for area in row))


class _Slots:
    def __init__(self, grid: Grid) -> None:
        self.grid, self.xs, self.ys = grid, grid.xs, grid.ys
        self.height, self.width = len(self.ys) - 1, len(self.xs) - 1
        self.areas = [[Area(y, y, x, x) for x in range(self.width)] for y in range(self.height)]
        self.extents = list(pairwise(self.xs))  # of the text in each column
        single: dict[int, list[Phrase]] = {}
        for phrase, (first, last) in grid.spans.items():
            row = grid.row_of(phrase)
            self.areas[row][first].phrases.append(phrase)
            if first < last:
                self.join(row, row, self.areas[row][first].left, self.areas[row][last].right)
            elif row or self.height < 3:
                single.setdefault(first, []).append(phrase)
        for column, phrases in single.items():
            self.extents[column] = extent(phrases)[::2]

    def join(self, top: int, bottom: int, left: int, right: int) -> None:
        """Does nothing if that would cut a cell."""
        parts = dict.fromkeys(area for row in self.areas[top : bottom + 1] for area in row[left : right + 1])
        if all(
            top <= part.top and part.bottom <= bottom and left <= part.left and part.right <= right for part in parts
        ):
            whole = Area(top, bottom, left, right, [phrase for part in parts for phrase in part.phrases])
            for row in self.areas[top : bottom + 1]:
                row[left : right + 1] = [whole] * (right + 1 - left)

    def written(self, row: int, left: int, right: int) -> list[Area]:
        return [area for area in dict.fromkeys(self.areas[row][left : right + 1]) if area.phrases]

    def walled(self, row: int, column: int) -> bool:
        """Whether a rule is to the right of the slot."""
        return covered(self.grid.columns[column].rules, self.ys[row], self.ys[row + 1]) > _RULED

    def floored(self, row: int, left: int, right: int) -> bool:
        """Whether a rule is under the slots."""
        return covered(self.grid.rows[row].rules, self.extents[left][0], self.extents[right][1]) > _RULED

    def join_between_walls(self, row: int) -> None:
        """A text spans the slots that lack the rules which other rows have."""
        walls = [self.walled(row, column) for column in range(self.width - 1)]
        for left, right in _stretches(walls):
            dividers = self.grid.columns[left:right]
            texts = self.written(row, left, right)
            ruled = all(divider.rules for divider in dividers)
            if left < right and len(texts) == 1 and (ruled or (any(walls) and row < self.grid.header_rows - 1)):
                self.join(row, row, left, right)

    def widen_headings(self, row: int) -> None:
        """A heading spans the columns of the rule under it, or else those over which it is centred."""
        if row >= self.height - 1:
            return
        rules = self.grid.rows[row].rules
        for rule in joined(rules, 0) if rules else ():
            under = [n for n, (left, right) in enumerate(self.extents) if rule.start < (left + right) / 2 < rule.end]
            short = 1 < len(under) < self.width and not any(self.walled(row, column) for column in under[:-1])
            if short and len(self.written(row, under[0], under[-1])) == 1:
                self.join(row, row, under[0], under[-1])
        for area in self.written(row, 0, self.width - 1):
            if area.right > 0:
                self._centre(area)

    def _centre(self, area: Area) -> None:
        row, (start, _, end, _) = area.top, extent(area.phrases)
        left, right = area.left, area.right
        while left > 1 and self._is_free(row, left - 1) and not self.walled(row, left - 1):
            left -= 1
        while right < self.width - 1 and self._is_free(row, right + 1) and not self.walled(row, right):
            right += 1

        def miss(span: tuple[int, int]) -> float:
            return abs(self.extents[span[0]][0] + self.extents[span[1]][1] - start - end) / 2

        spans = [(first, last) for first in range(left, area.left + 1) for last in range(area.right, right + 1)]
        near = max(min(map(miss, spans)) + 0.5 * self.grid.em, self.grid.em)
        others = [other for other in self.written(row, 1, self.width - 1) if other is not area]
        best = max((span for span in spans if miss(span) <= near), key=lambda span: span[1] - span[0])
        if len(others) < (self.width - 1) / 2 or area.left < area.right:
            self.join(row, row, *best)

    def _is_free(self, row: int, column: int) -> bool:
        return not self.areas[row][column].phrases and bool(self.areas[row + 1][column].phrases)

    def widen_section(self, row: int) -> None:
        """A row's only text spans it all if it runs over several columns, or is a title above the others."""
        texts = self.written(row, 0, self.width - 1)
        if len(texts) == 1 and not any(self.walled(row, column) for column in range(self.width - 1)):
            area, (start, _, end, _) = texts[0], extent(texts[0].phrases)
            centred = abs(start + end - self.xs[0] - self.xs[-1]) < 2 * self.grid.em
            wide = area.left < area.right and (area.left == 0 or centred or row >= max(1, self.grid.header_rows))
            if (
                wide
                or (row == area.left == 0)
                or (centred and not area.phrases[0].is_value and (row > 0 or self._is_title()))
            ):
                self.join(row, row, 0, self.width - 1)

    def _is_title(self) -> bool:
        return self.height > 1 and self.floored(0, 0, self.width - 1)

    def join_between_rules(self, column: int) -> None:
        starts = [self.areas[row][column] for row in range(self.height)]
        floors = [
            self.floored(row, above.left, above.right) or (above.left, above.right) != (below.left, below.right)
            for row, (above, below) in enumerate(pairwise(starts))
        ]
        if 0 < self.grid.header_rows < self.height:
            floors[self.grid.header_rows - 1] = True
        for top, bottom in _stretches(floors):
            if top < bottom and starts[top].left == column:
                for first, last in self._tall_cells(starts[top : bottom + 1]):
                    self.join(first, last, column, starts[top].right)

    def _tall_cells(self, stack: Sequence[Area]) -> Iterator[tuple[int, int]]:
        """Among cells that lie above each other with no rule between them."""
        top, bottom = stack[0].top, stack[-1].bottom
        phrases = [phrase for area in stack for phrase in area.phrases]
        lines = lines_of(phrases)
        one_text = all(below[0].y - above[0].y < _LEADING * self.grid.em for above, below in pairwise(lines))
        written = sum(bool(area.phrases) for area in stack)
        ruled = all(divider.rules for divider in self.grid.rows[top:bottom])
        walled = self.grid.walled
        values = sum(line[0].is_value for line in lines) > 1
        if bottom < self.grid.header_rows:
            if written == 1 or (written and (one_text or ruled) and not values and (walled or ruled)):
                yield top, bottom
        elif ruled and walled:
            if written < len(stack) or (not values and self._is_closed(stack)):
                yield top, bottom
        elif ruled and one_text and stack[0].left > 0 and written > 1 and _runs_on(stack):
            yield top, bottom
        elif stack[0].left <= 1 and stack[0].right < self.width - 1:
            under_a_rule = top > 0 and self.floored(top - 1, stack[0].left, stack[0].right)
            if ruled and under_a_rule and written and one_text and (written == 1 or written < len(stack)):
                yield top, bottom
            else:
                yield from self._centred_labels(stack)

    def _is_closed(self, stack: Sequence[Area]) -> bool:
        return len(stack) < self.height - 1

    def _centred_labels(self, stack: Sequence[Area]) -> list[tuple[int, int]]:
        """Labels in the first columns span the empty slots around them if each is in the middle of its group."""
        if stack[0].phrases and all(self._heads_its_row(area) for area in stack if area.phrases):
            return []  # each may as well begin its group, as a statement's dates do
        groups, first = [], 0
        for index, area in enumerate(stack):
            if not area.phrases:
                continue
            ends = range(index, next((n for n in range(index + 1, len(stack)) if stack[n].phrases), len(stack)))
            last = max((n for n in ends if self._is_amid(area, stack[first], stack[n])), default=None)
            if last is None:
                return []
            groups.append((stack[first].top, stack[last].bottom))
            first = last + 1
        return groups if first == len(stack) else []

    def _heads_its_row(self, label: Area) -> bool:
        beside = self._beside(label)
        return bool(beside) and abs(extent(beside).top - extent(label.phrases).top) < _LEVEL * self.grid.em

    def _is_amid(self, label: Area, first: Area, last: Area) -> bool:
        if first is last or not (self._beside(first) and self._beside(last)):
            return first is last
        beside = self._beside(first) + self._beside(last)
        return abs(sum(extent(beside)[1::2]) - sum(extent(label.phrases)[1::2])) / 2 < _CENTRED * self.grid.em

    def _beside(self, area: Area) -> list[Phrase]:
        return [phrase for other in self.written(area.top, area.right + 1, self.width - 1) for phrase in other.phrases]


def _runs_on(stack: Sequence[Area]) -> bool:
    """Whether the cells hold one sentence."""
    first, *rest = (area.text[0] for area in stack if area.phrases)
    return first.isupper() and all(start.islower() for start in rest)


def _stretches(breaks: Sequence[bool]) -> Iterator[tuple[int, int]]:
    """The first and last of each stretch of slots, given whether there is a break after each slot but the last."""
    ends = [index for index, broken in enumerate([*breaks, True]) if broken]
    return zip([0, *(end + 1 for end in ends)], ends, strict=False)
