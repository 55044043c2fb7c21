"""Which lines of text make one row, where no rule says. Distances are in ems."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import cached_property
from itertools import pairwise

from pagerush.layout.tables.columns import Span, text_extents
from pagerush.layout.tables.phrases import Phrase, TextLine, tag
from pagerush.layout.tables.thresholds import BLANK_LINE, FLUSH, LEADING, SIDE_BY_SIDE, SOME, WIDEST_LEADING
from pagerush.layout.text.typography import LARGER, SCRIPT_SIZE

Row = list[TextLine]
_Cells = Mapping[int, Sequence[Phrase]]  # of the row so far, by their columns
_Pairs = Sequence[tuple[Sequence[Phrase], Phrase]]  # a line's first phrase in each column, after the cell above it

_SLACK = 1.5  # by which a column may be narrower than its longest line suggests, with the space before a word
_PADDING = 0.14  # the least by which rows are further apart than the lines within a cell
_OFF_CENTRE = 0.15  # of their width, by which a heading misses the middle of figures that are flush right
_VALUE_WORDS = 3  # a date has so many
_DIGITS = re.compile(r"[-−+]?\d(?:[\d.,]*\d)?")
_BRACKETED = re.compile(r"\(\d{1,3}(?:,\d{3})+\)")  # a negative amount
_LETTERS = re.compile(r"[^\W\d_]+")
_BROKEN_NUMBER = re.compile(r"(?:[,/]|\w ?[-–±\u00ad])$")
_NEGATIVE = re.compile(r"(?!(?:19|20)\d\d-)[^-]*\d-")  # with its minus after it, as ledgers have it, and no year
OPEN_ENDING = re.compile(r"(?:.[-,/&(\u00ad]| (?:and|or|of|the|for|to|in|with|by|on|a|from|per))$")


class RowFinder:
    """Knows a table's columns, and how its lines are spaced."""

    def __init__(self, bands: Sequence[Sequence[TextLine]], spans: Mapping[Phrase, Span], em: float) -> None:
        self._spans, self._em = spans, em
        self._extents = text_extents(spans.items())
        self._stub = min(self._extents, default=0)
        opening = next((band[0] for band in bands if band), [])
        self._has_sections = len(opening) == 1 and spans[opening[0]][0] == self._stub
        self._leading = self._leading_within_cells(bands)
        self._bands = bands

    @cached_property
    def _last_words(self) -> int:
        """The last column of words that has a column of values after it."""
        balance = Counter[int]()
        for phrase in (phrase for band in self._bands for line in band for phrase in line):
            balance[self._spans[phrase][0]] += 1 if phrase.is_value else -1
        last = max((column for column, count in balance.items() if count > 0), default=0)
        return max((column for column, count in balance.items() if count <= 0 and column < last), default=self._stub)

    def split(self, lines: Sequence[TextLine]) -> list[Row]:
        rows: list[Row] = []
        cells: dict[int, list[Phrase]] = {}
        for line in lines:
            if not rows or not self._continues(cells, rows[-1][-1], line):
                rows.append([])
                cells = {}
            rows[-1].append(line)
            for phrase in line:
                cells.setdefault(self._spans[phrase][0], []).append(phrase)
        return rows

    def split_header(self, lines: Sequence[TextLine], ruled: bool) -> list[Row]:
        """A header's lines make one row, but for headings over several columns, or set apart where none is `ruled`."""
        rows: list[Row] = [[line] for line in lines[:1]]
        for index, line in enumerate(lines[1:], 1):
            above = {self._spans[phrase] for each in rows[-1] for phrase in each}
            below = {self._spans[phrase] for each in lines[index:] for phrase in each} - above
            divided = any(sum(first <= a and b <= last for a, b in below) > 1 for first, last in above)
            steps = [step for each in rows[-1] if (step := (line[0].y - each[0].y) / self._em) > SIDE_BY_SIDE]
            sparse = not ruled and len(above) < len(self._extents) and not any(p.words[0].angle for p in line)
            is_new = bool(steps) and any(self._spans[p] in below for p in line)
            is_new = is_new and (divided or (sparse and steps[-1] > LEADING))
            if self._heads_years(rows[-1], line) or (is_new and not self._is_wrapped(rows[-1][-1], line)):
                rows.append([])
            rows[-1].append(line)
        return rows

    def _is_wrapped(self, above: TextLine, line: TextLine) -> bool:
        """Whether each heading is centred under one in the line above, as the next line of the same text."""
        if len(above) != len(line) or line[0].y - above[0].y > LEADING * self._em:
            return False
        return all(abs(a.x - b.x) < FLUSH * self._em and not b.is_value for a, b in zip(above, line, strict=True))

    def _heads_years(self, row: Row, line: TextLine) -> bool:
        """Whether a row's only text is centred over several years, though it is no wider than the middle one."""
        years = [phrase for phrase in line if phrase.is_value]
        if len(years) < 2 or any(len(each) > 1 for each in row):
            return False
        left, right = (self._extents.get(self._spans[p][0], (p.left, p.right)) for p in (years[0], years[-1]))
        return abs((left[0] + right[1]) / 2 - row[-1][0].x) < _OFF_CENTRE * (right[1] - left[0])

    def filled(self, row: Row) -> set[int]:
        return {self._spans[phrase][0] for line in row for phrase in line}

    def are_labels(self, rows: Sequence[Row]) -> bool:
        """Whether they are the rows of a table to be ticked or filled in: labels, and at most values beside them."""
        others = (p for row in rows for line in row for p in line if self._spans[p][0] != self._stub)
        return len(rows) > 2 and all(phrase.is_value for phrase in others)

    def wraps(self, above: Phrase, below: Phrase) -> bool:
        """Whether the first word below would not have fitted above."""
        first, last = self._spans[above]
        left, right = self._extents.get(first, (above.left,))[0], self._extents.get(last, (0, above.right))[1]
        return would_wrap(above, below, right - left)

    def around_values(self, lines: Sequence[TextLine]) -> list[Row]:
        """A row for each line with a value in the last columns. The other lines go with the nearer, or the upper."""
        anchors = [n for n, line in enumerate(lines) if any(p.is_value and self._is_last(p) for p in line)]
        if not anchors:
            return self.split(lines)
        starts = [0]
        for upper, lower in pairwise(anchors):
            steps = [(lines[n][0].y - lines[n - 1][0].y, n) for n in range(upper + 1, lower + 1)]
            widest = max(steps)[0] - _PADDING * self._em
            starts += [n for step, n in steps if step >= widest][-1:]
        names = [n for n, line in enumerate(lines) if self._names_a_section(line) and n not in anchors]
        starts = sorted({*starts, *names, *(n + 1 for n in names if n < len(lines) - 1)})
        return [list(lines[start:end]) for start, end in pairwise([*starts, len(lines)]) if start < end]

    def _names_a_section(self, line: TextLine) -> bool:
        return len(line) == 1 and self._spans[line[0]][0] == self._stub and (line[0].bold or line[0].text.endswith(":"))

    def _is_last(self, phrase: Phrase) -> bool:
        """Whether no column of words comes after its own."""
        return self._spans[phrase][0] > self._last_words and phrase.text[0] not in "[±"

    def _leading_within_cells(self, bands: Sequence[Sequence[TextLine]]) -> float | None:
        """In a table whose rows are padded, the step between two lines below which they are in one row."""
        steps = [((b[0].y - a[0].y) / self._em, a, b) for lines in bands for a, b in pairwise(lines)]
        # A cell that is centred in its row has its line halfway between two of its neighbour's.
        halves = (pair for pair in pairwise(steps) if max(pair[0][0], pair[1][0]) < SIDE_BY_SIDE)
        steps += [(first + second, a, c) for (first, a, b), (second, other, c) in list(halves) if b is other]
        steps = [step for step in steps if step[0] >= SIDE_BY_SIDE]
        leading = min((step for step, _, _ in steps), default=0) + _PADDING
        tight = [(above, below) for step, above, below in steps if step < leading]
        if leading > WIDEST_LEADING + _PADDING or len(tight) == len(steps):
            return None
        rows = sum(self._looks_like_a_row(self._pairs({self._spans[p][0]: [p] for p in a}, b)) for a, b in tight)
        return leading if rows <= SOME * len(tight) else None

    def _looks_like_a_row(self, pairs: _Pairs) -> bool:
        unwrapped = len(pairs) > 1 and not any(self.wraps(cell[-1], p) or p.is_bulleted for cell, p in pairs)
        return unwrapped or _has_values(pairs)

    def _pairs(self, cells: _Cells, line: TextLine) -> _Pairs:
        firsts = {self._spans[phrase][0]: phrase for phrase in reversed(line)}
        return [(cells[column], phrase) for column, phrase in firsts.items() if column in cells]

    def _continues(self, cells: _Cells, above: TextLine, line: TextLine) -> bool:
        """Whether a line belongs to the row above: by its tags, then its values, its spacing, and its words."""
        tagged = tag(above[0].words[0], "TR"), tag(line[0].words[0], "TR")
        step, pairs = (line[0].y - above[0].y) / self._em, self._pairs(cells, line)
        if None not in tagged and step >= SIDE_BY_SIDE:
            return tagged[0] == tagged[1]
        if _has_values(pairs) or (step >= SIDE_BY_SIDE and any(is_heading(each, self._em) for each in (above, line))):
            return False
        if step < SIDE_BY_SIDE:
            return len(pairs) < max(2, len(cells) - 1) or all(self.wraps(cell[-1], p) for cell, p in pairs)
        has_stub = self._stub in self.filled([line])
        if not (has_stub or self._awaits(cells, line)) and self._has_own_values(cells, line, pairs):
            return False
        if self._leading is None and len(pairs) > 1 and all(p.is_value and cell[-1].is_value for cell, p in pairs):
            return False  # bracketed figures that are spaced as a row
        if self._leading is not None:
            bulleted = not has_stub and all(phrase.is_bulleted for phrase in line)
            return step < (BLANK_LINE if bulleted else self._leading)
        if step > WIDEST_LEADING:
            cues = sum(_is_cue(cell, phrase) and self.wraps(cell[-1], phrase) for cell, phrase in pairs)
            return step < BLANK_LINE and cues > len(pairs) / 2
        return self._reads_on(cells, line, pairs)

    def _awaits(self, cells: _Cells, line: TextLine) -> bool:
        """Whether a padded row has no figures yet, as when they stand at its foot, and this line may bring them."""
        if self._leading is None or any(phrase.is_value for cell in cells.values() for phrase in cell):
            return False
        brings = any(phrase.is_value and self._spans[phrase][0] not in cells for phrase in line)
        return self._stub not in cells or (len(cells) > 1 and brings)

    def _has_own_values(self, cells: _Cells, line: TextLine, pairs: _Pairs) -> bool:
        """Whether a line with a blank first cell is a row, as the second of a day's transactions is."""
        if len(line) < 2 < len(cells):
            return False
        fresh = [(cell[-1], phrase) for cell, phrase in pairs if not (_is_cue(cell, phrase) or phrase.is_bulleted)]
        unwrapped = [phrase for above, phrase in fresh if " " not in above.text or not self.wraps(above, phrase)]
        beside = [phrase for phrase in line if pairs and self._spans[phrase][0] not in cells]
        if any(_are_like_values(a.text, b.text) for a, b in fresh) or any(map(is_figure, unwrapped + beside)):
            return True
        return len(fresh) == len(pairs) >= max(2, len(cells.keys() - {self._stub})) and bool(unwrapped)

    def _reads_on(self, cells: _Cells, line: TextLine, pairs: _Pairs) -> bool:
        """Whether the words show that the line continues the cells above. For evenly spaced lines."""
        columns, only_a_label = self.filled([line]), set(cells) == {self._stub}
        cues = sum(_is_cue(cell, phrase) for cell, phrase in pairs)
        wrapped = all(self.wraps(cell[-1], phrase) or phrase.is_bulleted for cell, phrase in pairs)
        if only_a_label:  # it may wrap, with its figures on its last line
            return not pairs or (cues > 0 and (wrapped or len(columns) == 1))
        if columns - set(cells):
            return False
        several_words = [" " in cell[-1].text for cell, _ in pairs]
        if self._stub not in columns:
            return cues > 0 or len(columns) < len(set(cells) - {self._stub}) or (wrapped and any(several_words))
        if len(columns) == len(cells):
            return wrapped and cues == len(pairs)
        if cues or not wrapped:
            return cues == len(pairs) or wrapped
        outdented = pairs[0][0][0].left > line[0].left + FLUSH * self._em
        return all(several_words) and not (len(line) == 1 and (outdented or self._has_sections))


def is_heading(line: TextLine, em: float) -> bool:
    """Whether it is one text, in larger type than a table's."""
    return len(line) == 1 and line[0].size > LARGER * em and not line[0].is_value and not line[0].words[0].angle


def would_wrap(above: Phrase, below: Phrase, width: float) -> bool:
    """Whether the first word below would not have fitted above, in a column of that width."""
    is_sentence = above.bold == below.bold and not above.text.endswith(":") and not above.leader
    return is_sentence and above.right - above.left + below.words[0].box.width + _SLACK * above.size > width


def is_stacked(above: Phrase, below: Phrase) -> bool:
    """Whether two values on successive lines are two, and not one with its error, its script or the rest of it."""
    is_aside = below.text[0] in "([±" and above.text[0] not in "([" and not _BRACKETED.fullmatch(below.text)
    is_script = min(above.size, below.size) < SCRIPT_SIZE * max(above.size, below.size)
    return above.is_value and below.is_value and not (is_aside or is_script or _BROKEN_NUMBER.search(above.text))


def _has_values(pairs: _Pairs) -> bool:
    """Whether numbers stand under numbers, other than as their standard errors or ranges."""
    values = [p for cell, p in pairs if p.is_value and cell[-1].is_value and not _is_broken(cell[-1].text, pairs)]
    asides = all(p.text[0] in "([±" and not _BRACKETED.fullmatch(p.text) for p in values)
    asides = asides and all(p in values or _is_cue(cell, p) for cell, p in pairs)
    return bool(values) and not asides


def _is_broken(number: str, pairs: _Pairs) -> bool:
    """Whether it goes on in the next line. A hyphen after an amount is its sign, if another cell begins anew too."""
    is_negative = _NEGATIVE.fullmatch(number) and sum(not _is_cue(cell, phrase) for cell, phrase in pairs) > 0
    return bool(_BROKEN_NUMBER.search(number)) and not is_negative


def is_figure(phrase: Phrase) -> bool:
    return phrase.is_value and phrase.text[0] not in "([±" and bool(_DIGITS.search(phrase.text))


def _are_like_values(above: str, below: str) -> bool:
    """Whether both are short and have numbers in the same places, as "4 May 2024", "EUR 12.00" or "INV-41" do."""
    first, second = (_LETTERS.sub("a", _DIGITS.sub("0", text)) for text in (above, below))
    return first == second and "0" in first and len(first.split()) <= _VALUE_WORDS


def _is_cue(cell: Sequence[Phrase], phrase: Phrase) -> bool:
    """Whether the words show that a phrase goes on from the cell above it."""
    first = phrase.text[0]
    lower = first.islower() and not cell[0].text[0].islower() and (phrase.text.split()[0].islower())
    aside = first in "([" and cell[0].text[0] != first and len(phrase.text) > 3
    return lower or aside or bool(OPEN_ENDING.search(cell[-1].text))
