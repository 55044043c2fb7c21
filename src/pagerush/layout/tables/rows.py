"""Which lines of text make one row, where no rule says. Distances are in ems."""

import re
from collections.abc import Mapping, Sequence
from itertools import pairwise

from pagerush.layout.tables.columns import Span
from pagerush.layout.tables.phrases import OVERLAP, Line, Phrase, tag

Row = list[Line]

_WIDEST_LEADING = 1.75  # of the lines within a cell
_HEADER_LEADING = 1.5  # the lines of one heading are closer
_DOUBLE_SPACING = 2.3  # lines this far apart are in one cell only if their words say so
_SLACK = 1.5  # by which a column may be narrower than its longest line suggests, with the space before a word
_MISFITS = 0.25  # of the tight steps, that may look like new rows where the rows are padded
_PADDING = 0.14  # the least by which rows are further apart than the lines within a cell
_VALUE_WORDS = 3  # a date has so many
_DIGITS = re.compile(r"[-−+]?\d(?:[\d.,]*\d)?")
_LETTERS = re.compile(r"[^\W\d_]+")
_BROKEN_NUMBER = re.compile(r"\w ?[-–±\u00ad]$")
_OPEN_ENDING = re.compile(r"(?:.[-,/&(\u00ad]| (?:and|or|of|the|for|to|in|with|by|on|a|from|per))$")


class RowFinder:
    """Knows a table's columns, and how its lines are spaced."""

    def __init__(self, bands: Sequence[Sequence[Line]], spans: Mapping[Phrase, Span], em: float) -> None:
        self._spans, self._em = spans, em
        self._extents: dict[int, tuple[float, float]] = {}
        for phrase, (first, last) in spans.items():
            if first == last:
                left, right = self._extents.get(first, (phrase.left, phrase.right))
                self._extents[first] = min(left, phrase.left), max(right, phrase.right)
        self._stub = min(self._extents, default=0)
        opening = next((band[0] for band in bands if band), [])
        self._has_sections = len(opening) == 1 and spans[opening[0]][0] == self._stub
        self._leading = self._leading_within_cells(bands)

    def split(self, lines: Sequence[Line]) -> list[Row]:
        rows: list[Row] = []
        cells: dict[int, list[Phrase]] = {}
        for index, line in enumerate(lines):
            if not rows or not self._continues(cells, rows[-1][-1], line, lines[index + 1 : index + 2]):
                rows.append([])
                cells = {}
            rows[-1].append(line)
            for phrase in line:
                cells.setdefault(self._spans[phrase][0], []).append(phrase)
        return rows

    def split_header(self, lines: Sequence[Line], walled: bool) -> list[Row]:
        """A header's lines make one row, but for headings over several columns."""
        rows: list[Row] = [[line] for line in lines[:1]]
        for index, line in enumerate(lines[1:], 1):
            above = {self._spans[phrase] for each in rows[-1] for phrase in each}
            own = {self._spans[phrase] for phrase in line}
            below = {self._spans[phrase] for each in lines[index:] for phrase in each} if own - above else own
            divided = any(sum(first <= a and b <= last for a, b in below - above) > 1 for first, last in above)
            steps = [step for each in rows[-1] if (step := (line[0].y - each[0].y) / self._em) > OVERLAP]
            upright = not any(word.angle for phrase in line for word in phrase.words)
            sparse = bool(steps) and upright and not walled and len(above) < len(self._extents) and bool(own - above)
            if (divided and steps) or (sparse and steps[-1] > _HEADER_LEADING):
                rows.append([])
            rows[-1].append(line)
        return rows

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
        word = below.words[0].box
        is_sentence = above.bold == below.bold and not above.text.endswith(":") and not above.leader
        return is_sentence and above.right - above.left + word.right - word.left + _SLACK * self._em > right - left

    def _leading_within_cells(self, bands: Sequence[Sequence[Line]]) -> float | None:
        """In a table whose rows are padded, the step between two lines below which they are in one row."""
        steps = []
        for lines in bands:
            for above, below in pairwise(lines):
                if (step := (below[0].y - above[0].y) / self._em) >= OVERLAP:
                    steps.append((step, above, below))
            if len(lines) > 2 and min(b[0].y - a[0].y for a, b in pairwise(lines)) < OVERLAP * self._em:
                steps += [
                    ((c[0].y - a[0].y) / self._em, a, c)
                    for a, b, c in zip(lines, lines[1:], lines[2:], strict=False)
                    if max(b[0].y - a[0].y, c[0].y - b[0].y) < OVERLAP * self._em
                ]
        if not steps:
            return None
        tightest = min(step for step, _, _ in steps)
        tight = [(above, below) for step, above, below in steps if step < tightest + _PADDING]
        if tightest > _WIDEST_LEADING or len(tight) == len(steps):
            return None
        rows = sum(self._looks_like_a_row({self._spans[p][0]: [p] for p in above}, below) for above, below in tight)
        return tightest + _PADDING if rows <= _MISFITS * len(tight) else None

    def _looks_like_a_row(self, cells: Mapping[int, Sequence[Phrase]], line: Line) -> bool:
        pairs = self._pairs(cells, line)
        unwrapped = sum(not self.wraps(cell[-1], phrase) and not phrase.is_bulleted for cell, phrase in pairs)
        return _has_values(pairs) or (unwrapped == len(pairs) and len(line) > 1 and unwrapped > 1)

    def _pairs(self, cells: Mapping[int, Sequence[Phrase]], line: Line) -> list[tuple[Sequence[Phrase], Phrase]]:
        """The first phrase in each column of the line, with the cell above it."""
        firsts = {self._spans[phrase][0]: phrase for phrase in reversed(line)}
        return [(cells[column], phrase) for column, phrase in firsts.items() if column in cells]

    def _continues(self, cells: Mapping[int, Sequence[Phrase]], above: Line, line: Line, after: Sequence[Line]) -> bool:
        tagged = tag(above[0].words[0], "TR"), tag(line[0].words[0], "TR")
        step, pairs = (line[0].y - above[0].y) / self._em, self._pairs(cells, line)
        if None not in tagged and step >= OVERLAP:
            return tagged[0] == tagged[1]
        if step < OVERLAP:
            return not _has_values(pairs) and not (len(pairs) > 1 and self._is_full(cells, line, pairs))
        if self._stub not in self.filled([line]) and self._has_own_values(cells, line, pairs):
            return False
        if self._leading is not None:
            if step < self._leading:
                return not _has_values(pairs)
            return (
                step < _DOUBLE_SPACING
                and all(phrase.is_bulleted for phrase in line)
                and len(pairs) > 0
                and (self._stub not in self.filled([line]))
            )
        if _has_values(pairs):
            return False
        if step > _WIDEST_LEADING:
            cues = sum(_is_cue(cell, phrase) and self.wraps(cell[-1], phrase) for cell, phrase in pairs)
            return step < _DOUBLE_SPACING and cues > len(pairs) / 2
        return self._reads_on(cells, line, pairs, after)

    def _has_own_values(
        self, cells: Mapping[int, Sequence[Phrase]], line: Line, pairs: Sequence[tuple[Sequence[Phrase], Phrase]]
    ) -> bool:
        """Whether a line with a blank first cell is a row, as the second of a day's transactions is."""
        fresh = [(cell[-1], phrase) for cell, phrase in pairs if not (_is_cue(cell, phrase) or phrase.is_bulleted)]
        if len(line) < 2 and len(cells) > 2:
            return False
        if any(_are_like_values(above.text, phrase.text) for above, phrase in fresh):
            return True
        unwrapped = [phrase for above, phrase in fresh if " " not in above.text or not self.wraps(above, phrase)]
        beside = [phrase for phrase in line if self._spans[phrase][0] not in cells]
        has_figures = any(_is_figure(cell[-1]) for column, cell in cells.items() if column != self._stub)
        if any(map(_is_figure, unwrapped)) or (pairs and has_figures and any(map(_is_figure, beside))):
            return True
        return len(fresh) == len(pairs) >= max(2, len(cells.keys() - {self._stub})) and bool(unwrapped)

    def _is_full(
        self, cells: Mapping[int, Sequence[Phrase]], line: Line, pairs: Sequence[tuple[Sequence[Phrase], Phrase]]
    ) -> bool:
        return len(pairs) >= len(cells) - 1 and not all(self.wraps(cell[-1], phrase) for cell, phrase in pairs)

    def _reads_on(
        self,
        cells: Mapping[int, Sequence[Phrase]],
        line: Line,
        pairs: Sequence[tuple[Sequence[Phrase], Phrase]],
        after: Sequence[Line],
    ) -> bool:
        """Where all lines are evenly spaced, only the words tell."""
        columns = self.filled([line])
        if not pairs:
            return set(cells) == {self._stub}
        cues = sum(_is_cue(cell, phrase) for cell, phrase in pairs)
        wrapped = all(self.wraps(cell[-1], phrase) or phrase.is_bulleted for cell, phrase in pairs)
        if set(cells) == {self._stub} and len(columns) > 1:  # a label that wraps, with its figures on its last line
            return wrapped and cues > 0
        if columns - set(cells) or (set(cells) == {self._stub} and not cues):
            return False
        if self._stub not in columns:
            is_subset = len(columns) < len(set(cells) - {self._stub})
            return (
                cues > 0
                or (wrapped and (is_subset or any(" " in cell[-1].text for cell, _ in pairs)))
                or (is_subset and not any(phrase.is_value for phrase in line))
            )
        if len(columns) == len(cells) > 1:
            return wrapped and cues == len(pairs)
        if cues or not wrapped:
            return cues == len(pairs) or (wrapped and cues > 0)
        neighbours = [*(each[0] for each in after), pairs[0][0][0]]
        outdented = any(other.left > line[0].left + self._em / 5 for other in neighbours)
        section = len(line) == 1 and (outdented or self._has_sections)
        return not section and all(" " in cell[-1].text for cell, _ in pairs)


def _has_values(pairs: Sequence[tuple[Sequence[Phrase], Phrase]]) -> bool:
    """Whether numbers stand under numbers, other than as their standard errors or ranges."""
    values = [
        phrase
        for cell, phrase in pairs
        if phrase.is_value
        and cell[-1].is_value
        and cell[-1].text[-1] not in ",/"
        and not _BROKEN_NUMBER.search(cell[-1].text)
    ]
    asides = all(p.text[0] in "([±" for p in values) and all(p in values or _is_cue(cell, p) for cell, p in pairs)
    return bool(values) and not asides


def _is_figure(phrase: Phrase) -> bool:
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
    return lower or aside or bool(_OPEN_ENDING.search(cell[-1].text))
