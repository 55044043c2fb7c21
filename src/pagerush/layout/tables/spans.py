"""A grid's slots to cells, some of which span several."""

from bisect import bisect_left
from collections.abc import Sequence
from itertools import pairwise

from pagerush.layout.tables.cells import Area
from pagerush.layout.tables.columns import AT, text_extents
from pagerush.layout.tables.grid import Grid
from pagerush.layout.tables.phrases import Phrase, extent
from pagerush.layout.tables.rulings import covered, joined
from pagerush.layout.tables.thresholds import FLUSH, GUTTER, MOST, WIDEST_LEADING
from pagerush.layout.text.lines import rows_of

_CENTRED = 0.45  # ems by which a text may miss the middle of the rows or columns that it spans


def areas_of(grid: Grid) -> list[Area]:
    """In reading order. They cover every slot once."""
    slots, ruled = _Slots(grid), any(divider.rules for divider in grid.columns)
    for row in range(slots.height):
        if ruled:
            slots.join_across(row)
        if not (row < min(max(grid.header_rows, 2), slots.height) - 1 and slots.widen_headings(row)):
            slots.widen_section(row)
        slots.widen_label(row)
    for column in range(slots.width):
        slots.join_down(column)
    slots.join_straddling()
    if any(divider.rules for divider in grid.rows):  # else the lines may be those of a fraction
        slots.join_written_together()
    return list(dict.fromkeys(area for row in slots.areas for area in row))


class _Slots:
    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.xs = [grid.box.left, *map(AT, grid.columns), grid.box.right]
        self.ys = [grid.box.top, *map(AT, grid.rows), grid.box.bottom]
        self.height, self.width = len(self.ys) - 1, len(self.xs) - 1
        self.areas = [[Area(y, y, x, x) for x in range(self.width)] for y in range(self.height)]
        body, extents = [], text_extents(grid.spans.items())

        def is_flush_right(phrase: Phrase, last: int) -> bool:
            return last < self.width - 1 and abs(extents.get(last, (0, 0))[1] - phrase.right) < FLUSH * grid.em

        for phrase, (first, last) in grid.spans.items():
            row = bisect_left(grid.rows, phrase.y, key=AT)
            if first < last and row >= max(1, grid.header_rows) and is_flush_right(phrase, last):
                first = last  # as the label of a total is, which may be longer than its column is wide
            self.areas[row][first].phrases.append(phrase)
            if first < last:
                self.join(row, row, self.areas[row][first].left, self.areas[row][last].right)
            elif row or self.height < 3:
                body.append((phrase, (first, last)))
        self.extents = dict(enumerate(pairwise(self.xs))) | text_extents(body)

    def join(self, top: int, bottom: int, left: int, right: int) -> None:
        """Does nothing if that would cut a cell."""
        parts = dict.fromkeys(area for row in self.areas[top : bottom + 1] for area in row[left : right + 1])
        if all(top <= p.top and p.bottom <= bottom and left <= p.left and p.right <= right for p in parts):
            whole = Area(top, bottom, left, right, [phrase for part in parts for phrase in part.phrases])
            for row in self.areas[top : bottom + 1]:
                row[left : right + 1] = [whole] * (right + 1 - left)

    def written(self, row: int, left: int, right: int) -> list[Area]:
        return [area for area in dict.fromkeys(self.areas[row][left : right + 1]) if area.phrases]

    def ruled_right(self, row: int, column: int) -> bool:
        return covered(self.grid.columns[column].rules, self.ys[row], self.ys[row + 1]) > MOST

    def ruled_below(self, row: int, left: int, right: int) -> bool:
        return covered(self.grid.rows[row].rules, self.extents[left][0], self.extents[right][1]) > MOST

    def join_across(self, row: int) -> None:
        """A text spans the slots that lack the rulings which other rows have."""
        rulings = [self.ruled_right(row, column) for column in range(self.width - 1)]
        in_header = any(rulings) and row < self.grid.header_rows - 1
        for left, right in _stretches(rulings):
            ruled = all(divider.rules for divider in self.grid.columns[left:right])
            if (ruled or in_header) and len(self.written(row, left, right)) == 1:
                self.join(row, row, left, right)

    def widen_headings(self, row: int) -> bool:
        """A heading spans the columns of the rule under it, or else those over which it is centred.

        Returns whether any has such a rule.
        """
        rules, underlined = self.grid.rows[row].rules, set[int]()
        for rule in joined(rules, 0) if rules else ():
            under = [n for n, (left, right) in self.extents.items() if rule.start < (left + right) / 2 < rule.end]
            short = 1 < len(under) < self.width and not any(self.ruled_right(row, column) for column in under[:-1])
            if short and self._is_one_heading(self.written(row, under[0], under[-1])):
                self.join(row, row, under[0], under[-1])
                underlined.update(under)
        for area in self.written(row, 0, self.width - 1):
            if area.right > 0 and area.left not in underlined:
                self._centre(area)
        return bool(underlined)

    def _is_one_heading(self, texts: Sequence[Area]) -> bool:
        """Whether there is one, which a wide space may have parted."""
        boxes = [extent(area.phrases) for area in texts]
        return bool(boxes) and all(b.left - a.right < GUTTER * self.grid.em for a, b in pairwise(boxes))

    def _centre(self, area: Area) -> None:
        row, (start, _, end, _) = area.top, extent(area.phrases)
        left, right = area.left, area.right
        while left > 1 and self._is_free(row, left - 1) and not self.ruled_right(row, left - 1):
            left -= 1
        while right < self.width - 1 and self._is_free(row, right + 1) and not self.ruled_right(row, right):
            right += 1

        def miss(span: tuple[int, int]) -> float:
            return abs(self.extents[span[0]][0] + self.extents[span[1]][1] - start - end) / 2

        spans = [(first, last) for first in range(left, area.left + 1) for last in range(area.right, right + 1)]
        near = max(min(map(miss, spans)) + _CENTRED * self.grid.em, self.grid.em)
        others = [other for other in self.written(row, 1, self.width - 1) if other is not area]
        best = max((span for span in spans if miss(span) <= near), key=lambda span: span[1] - span[0])
        if len(others) < (self.width - 1) / 2 or area.left < area.right:
            self.join(row, row, *best)

    def _is_free(self, row: int, column: int) -> bool:
        return not self.areas[row][column].phrases and bool(self.areas[row + 1][column].phrases)

    def widen_section(self, row: int) -> None:
        """A row's only text spans it all if it runs over several columns, or is a title above the others."""
        texts = self.written(row, 0, self.width - 1)
        if len(texts) == 1 and not any(self.ruled_right(row, column) for column in range(self.width - 1)):
            area, (start, _, end, _) = texts[0], extent(texts[0].phrases)
            centred = abs(start + end - self.xs[0] - self.xs[-1]) < 2 * self.grid.em
            may_be_title = row > 0 or (self.height > 1 and self.ruled_below(0, 0, self.width - 1))
            wide = area.left < area.right and (area.left == 0 or centred or row >= max(1, self.grid.header_rows))
            if wide or (centred and may_be_title and not area.phrases[0].is_value) or row == area.left == 0:
                self.join(row, row, 0, self.width - 1)

    def widen_label(self, row: int) -> None:
        """A first cell that runs on over a gutter spans the empty slots up to its figures, as a total's label does."""
        label, *others = self.written(row, 0, self.width - 1) or self.areas[row][:1]
        if label.left or not label.right or row < self.grid.header_rows or len(others) != 1:
            return
        if not any(self.ruled_right(row, column) for column in range(others[0].left - 1)):
            self.join(row, row, 0, others[0].left - 1)

    def join_down(self, column: int) -> None:
        """A text spans rows where no ruling parts them in its column."""
        stack = [row[column] for row in self.areas]
        breaks = [
            row == self.grid.header_rows - 1
            or (a.left, a.right) != (b.left, b.right)
            or self.ruled_below(row, a.left, a.right)
            for row, (a, b) in enumerate(pairwise(stack))
        ]
        for top, bottom in _stretches(breaks):
            if stack[top].left == column:
                for first, last in self._tall_cells(stack[top : bottom + 1]):
                    self.join(first, last, column, stack[top].right)

    def join_straddling(self) -> None:
        """A text that lies on the line between two rows spans both, if the other slot is empty."""
        for row, (divider, upper, lower) in enumerate(zip(self.grid.rows, self.areas, self.areas[1:], strict=False)):
            for above, below in dict.fromkeys(zip(upper, lower, strict=True)):
                phrases = above.phrases or below.phrases
                if len(phrases) == len(above.phrases) + len(below.phrases) == 1 and above.left == below.left:
                    is_on_it = abs(phrases[0].y - divider.at) < _CENTRED * self.grid.em
                    if is_on_it and row != self.grid.header_rows - 1:
                        self.join(row, row + 1, above.left, above.right)

    def join_written_together(self) -> None:
        """A file that goes along the rows writes a text that spans several in one piece, and then goes back."""
        cells = [area for row in self.areas[self.grid.header_rows :] for area in row if area.phrases]
        cells = sorted(dict.fromkeys(cells), key=lambda area: area.phrases[0].position)
        along = sum(a.right < b.left and a.top <= b.top <= a.bottom for a, b in pairwise(cells))
        next_rows = sum(b.right < a.left and b.top == a.bottom + 1 for a, b in pairwise(cells))
        if along + next_rows <= MOST * len(cells) or cells[0].phrases[0].words[0].visibility == "ocr":
            return
        breaks = [(a.left, a.right, a.bottom + 1) != (b.left, b.right, b.top) for a, b in pairwise(cells[:-1])]
        for first, last in _stretches(breaks):
            parts, after, (top, bottom) = cells[first : last + 1], cells[last + 1], (cells[first], cells[last])
            goes_back = after.top == top.top if after.left > top.right else top.top < after.top <= bottom.top
            is_ruled = any(self.ruled_below(part.bottom, top.left, top.right) for part in parts[:-1])
            if goes_back and not is_ruled and not any(part.phrases[0].is_value for part in parts):
                self.join(top.top, bottom.bottom, top.left, top.right)

    def _tall_cells(self, stack: Sequence[Area]) -> list[tuple[int, int]]:
        """The first and last rows of each, among slots that lie above each other with no ruling between them."""
        top, bottom, left, right = stack[0].top, stack[-1].bottom, stack[0].left, stack[0].right
        written = sum(bool(area.phrases) for area in stack)
        ruled = all(divider.rules for divider in self.grid.rows[top:bottom])  # in other columns
        lattice = ruled and self.grid.has_ruled_columns
        if bottom < self.grid.header_rows:
            whole = written == 1 or (written > 1 and (ruled or self._is_one_text(stack)))
        elif lattice:
            values = sum(area.phrases[0].is_value for area in stack if area.phrases)
            whole = values < 2 and (written < len(stack) or (len(stack) < self.height - 1 and self._is_one_text(stack)))
        elif left > 1 or right == self.width - 1 or written == len(stack) or self._follows_labels(stack):
            whole = False
        else:
            is_only_label = written == 1 and top > 0 and self.ruled_below(top - 1, left, right)
            if not (whole := is_only_label and (ruled or self._floats(stack))):
                return self._centred_labels(stack)
        return [(top, bottom)] * whole

    def _follows_labels(self, stack: Sequence[Area]) -> bool:
        """Whether its texts are level with their rows, each of which has a label of its own before them."""
        are_level = all(self._is_level(area) or not self._beside(area) for area in stack if area.phrases)
        labels = {self.areas[area.top][0] for area in stack}
        return are_level and stack[0].left > 0 and sum(bool(label.phrases) for label in labels) == len(stack)

    def _is_one_text(self, stack: Sequence[Area]) -> bool:
        lines = rows_of(phrase for area in stack for phrase in area.phrases)
        close = all(below[0].y - above[0].y < WIDEST_LEADING * self.grid.em for above, below in pairwise(lines))
        return close and sum(line[0].is_value for line in lines) < 2

    def _centred_labels(self, stack: Sequence[Area]) -> list[tuple[int, int]]:
        """Labels in the first columns span the empty slots around them if each is in the middle of its group."""
        if stack[0].phrases and all(self._heads_its_row(area) for area in stack if area.phrases):
            return []  # each may as well begin its group, as a statement's dates do
        groups, first = [], 0
        for label, end in pairwise([*(n for n, area in enumerate(stack) if area.phrases), len(stack)]):
            last = max(
                (n for n in range(label, end) if self._is_amid(stack[label], stack[first], stack[n])), default=None
            )
            if last is None or (first < label == last and self._heads_its_row(stack[label])):
                return []
            if first < label and self._is_written_in_its_row(stack[label], stack[first]):
                return []
            groups.append((stack[first].top, stack[last].bottom))
            first = last + 1
        return groups if first == len(stack) else []

    def _floats(self, stack: Sequence[Area]) -> bool:
        """Whether the first text is within a row of the middle, and not level with the row that it fell in."""
        index, label = next((n, area) for n, area in enumerate(stack) if area.phrases)
        return abs(index - (len(stack) - 1) / 2) <= 1 and bool(self._beside(label)) and not self._is_level(label)

    def _is_level(self, label: Area) -> bool:
        """Whether its first line, its last or its middle is level with something beside it."""
        first, last = label.phrases[0].y, label.phrases[-1].y
        own = first, last, (first + last) / 2
        return any(abs(p.y - y) < FLUSH * self.grid.em for p in self._beside(label) for y in own)

    def _is_written_in_its_row(self, label: Area, first: Area) -> bool:
        """Whether the file has it between the cells of the row above and those of its own, where no span would be."""
        own, beside, above = label.phrases[-1], self._beside(label), self._beside(first)
        follows = bool(above) and above[0].position < own.position and own.words[0].visibility != "ocr"
        return follows and self._is_level(label) and any(p.position == own.position + 1 for p in beside)

    def _heads_its_row(self, label: Area) -> bool:
        beside = self._beside(label)
        return bool(beside) and abs(extent(beside).top - extent(label.phrases).top) < FLUSH * self.grid.em

    def _is_amid(self, label: Area, first: Area, last: Area) -> bool:
        if first is last or not (self._beside(first) and self._beside(last)):
            return first is last
        beside = self._beside(first) + self._beside(last)
        return abs(sum(extent(beside)[1::2]) - sum(extent(label.phrases)[1::2])) / 2 < _CENTRED * self.grid.em

    def _beside(self, area: Area) -> list[Phrase]:
        return [phrase for other in self.written(area.top, area.right + 1, self.width - 1) for phrase in other.phrases]


def _stretches(breaks: Sequence[bool]) -> list[tuple[int, int]]:
    """The first and last of each stretch of several slots, given whether there is a break after each but the last."""
    ends = [-1, *(index for index, broken in enumerate(breaks) if broken), len(breaks)]
    return [(before + 1, end) for before, end in pairwise(ends) if end - before > 1]
