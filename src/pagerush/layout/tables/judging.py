"""Telling tables from the other things that have rules or columns."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import chain, pairwise
from statistics import median
from typing import NamedTuple

from pagerush.document.geometry import area
from pagerush.layout.tables.candidate import Candidate
from pagerush.layout.tables.drawings import is_chart, is_diagram
from pagerush.layout.tables.formulas import is_maths
from pagerush.layout.tables.phrases import Phrase, lines_of
from pagerush.pages.source import Page

_MARKER = re.compile(r"\W{1,2}|o|[(\[]?(?:\d{1,3}|[a-zA-Z]|[ivxIVX]{1,5})[.)\]]|\d{1,3}(?:\.\d{1,2})*\.?|\[.{1,12}\]")
_ITEM = re.compile(r"\(?(?:\d{1,2}|[a-hA-H])[.)] \S")
_PAGE_NUMBER = re.compile(r"\d{1,4}|[ivxlc]{1,6}|\w{1,2}-\d{1,3}")
_LEADER = re.compile(r"(?:\. ?){4}")
_CONTENTS = re.compile(r"\b(?:Contents|CONTENTS)\b")
_TOWN = re.compile(r"\b[A-Z]{1,2}\d[A-Z\d]? \d[A-Z][A-Z\d]\b|\b[A-Z]{2,3},? \d{4,5}(?:-\d{4})?$|^\d{5} [A-Z][a-z]")
_RELATION = re.compile("[=≤≥≈≡⇒→←∑∫∈]")

# Shares of the rows, cells or words.
_SOME, _MOST, _NEARLY_ALL = 0.35, 0.6, 0.8

_TALLEST_CELL = 30  # lines. More is a column of the page.
_LONG_LINE = 25  # characters: a line of prose has more, and a heading or a name mostly fewer
_PANELS = 0.4  # of the page, which a few unframed cells cover only if they are its design
_TOP_MARGIN = 0.08  # of the page
_ALIGNED = 0.25  # ems
_MOST_AUTHOR_LINES = _MOST_ADDRESS_LINES = 8
_LEADING = 1.45  # ems, between the lines of a paragraph
_PROSE_WORDS = 5  # in a line that ends because it is full
_CUTS = 2  # in a column; one may be a misjudged row


class Verdict(NamedTuple):
    accepted: bool
    rule: str  # that decided, as `pagerush explain` shows it


def judge(page: Page, table: Candidate) -> Verdict:
    """Whether a grid is a table. The fewer rulings it has, the more its text must look like a table's."""
    if table.width == 1 and _is_a_stack_of_boxes(table):
        return Verdict(True, "one column of ruled cells")
    if table.width == 1 or not table.parted_rows or len(table.cells) < 3:
        return Verdict(False, "too few cells side by side")
    if is_chart(page, table):
        return Verdict(False, "a chart")
    if is_diagram(table):
        return Verdict(False, "a diagram of boxes")
    if _are_panels(page, table):
        return Verdict(False, "panels of the page's design")
    if table.is_lattice:
        if _is_contents(table) and _CONTENTS.search(page.text):
            return Verdict(False, "a table of contents")
        return Verdict(True, "a ruled grid")
    if _is_under_a_running_header(page, table):
        return Verdict(False, "text under a running header")
    if _is_prose(table):
        return Verdict(False, "columns of prose")
    if _is_contents(table):
        return Verdict(False, "a table of contents")
    if _is_a_list(table):
        return Verdict(False, "a list")
    if table.evidence == "tags":
        return Verdict(True, "tagged as a table")
    if _cuts_sentences(table):
        return Verdict(False, "rows that cut sentences")
    if _are_addresses(table):
        return Verdict(False, "addresses")
    if _is_code(table):
        return Verdict(False, "code")
    if _is_maths(table):
        return Verdict(False, "aligned equations")
    if not _is_regular(table):
        return Verdict(False, "too few full rows or aligned columns")
    return Verdict(True, "full rows and aligned columns")


def _is_a_stack_of_boxes(table: Candidate) -> bool:
    """A table of one column."""
    ruled = all(any(rule.drawn for rule in divider.rules) for divider in table.grid.rows)
    short = all(len(lines_of(cell.phrases)) <= 3 for cell in table.cells)
    return table.grid.framed and ruled and short and len(table.cells) == table.height > 3


def _are_panels(page: Page, table: Candidate) -> bool:
    if table.height > 3 or table.width > 3 or len(table.cells) > 5:
        return False
    large = area(table.grid.box) > _PANELS * page.image.width * page.image.height
    tallest = max(len(lines_of(cell.phrases)) for cell in table.cells)
    return tallest > _TALLEST_CELL or (large and table.has_walls and not table.grid.framed)


def _is_under_a_running_header(page: Page, table: Candidate) -> bool:
    """Whether its first row is the page's number and title, and its only rule the one under those."""
    first, floors = table.rows[0], sum(bool(divider.rules) for divider in table.grid.rows)
    numbered = 1 < len(first) <= 3 and sum(cell.text.isdecimal() for cell in (first[0], first[-1])) == 1
    return numbered and floors <= 1 and table.grid.box.top < _TOP_MARGIN * page.image.height


def _is_prose(table: Candidate) -> bool:
    columns: dict[int, list[Phrase]] = {}
    for phrase, (first, _) in table.grid.spans.items():
        columns.setdefault(first, []).append(phrase)
    columns = {
        column: [Phrase.of([word for phrase in line for word in phrase.words]) for line in lines_of(phrases)]
        for column, phrases in columns.items()
    }
    flowing = [lines for column, lines in columns.items() if not table.has_floors and _flows(table, column, lines)]
    if len(flowing) > table.width / 2 or any(
        median(len(line.text) for line in lines) > _LONG_LINE for lines in flowing
    ):
        return True
    lengths = [median(len(phrase.text) for phrase in lines) for lines in columns.values() if len(lines) > 2]
    if sum(length >= _LONG_LINE for length in lengths) <= _MOST * len(lengths):
        return False
    if table.has_floors:
        return max(len(lines_of(cell.phrases)) for cell in table.cells) > _TALLEST_CELL / 2
    headings = len(table.rows[0]) > 1 and all(
        len(c.text) < _LONG_LINE and not c.text[0].islower() for c in table.rows[0]
    )
    return not (headings and table.evidence in ("caption", "tags"))


def _flows(table: Candidate, column: int, lines: Sequence[Phrase]) -> bool:
    """Whether a column's lines are full, and its sentences run on from cell to cell."""
    widest = max(line.right - line.left for line in lines)
    full = sum(len(line.words) > 2 and line.right - line.left > _NEARLY_ALL * widest for line in lines)
    starts = [cell.text[0].islower() for cell in table.cells if cell.left == column]
    return full > max(2, len(lines) / 2) and sum(starts) > max(2, _SOME * len(starts)) and not table.has_bold_header


def _cuts_sentences(table: Candidate) -> bool:
    """Whether rows part sentences, as they do when columns that run on by themselves happen to lie between rules.

    Headings speak for a table, but a masthead's dateline looks like them. So under them most columns must be cut.
    """
    if table.has_bold_header or table.evidence == "caption":
        return False
    last: dict[int, Phrase] = {}
    cuts: Counter[int] = Counter()
    for cell in chain.from_iterable(table.rows):
        lines = lines_of(cell.phrases)
        above, first = last.get(cell.left), lines[0][0]
        if above and first.text[0].islower() and first.y - above.y < _LEADING * first.size:
            cuts[cell.left] += (
                len(above.words) >= _PROSE_WORDS and above.text[-1].islower() and not first.words[0].monospace
            )
        last[cell.left] = lines[-1][-1]
    cut_columns = sum(count >= _CUTS for count in cuts.values())
    full = sum(len(row) == table.width for row in table.rows)
    ragged = len(table.rows[0]) < table.width and full < table.height / 2
    return cut_columns > (0 if ragged else table.width / 2)


def _are_addresses(table: Candidate) -> bool:
    """Blocks side by side, each with one postcode. A table of addresses has them all in one column."""
    if table.evidence != "space" or table.has_floors or table.height > _MOST_ADDRESS_LINES:
        return False
    towns = Counter(cell.left for cell in table.cells for phrase in cell.phrases if _TOWN.search(phrase.text))
    return len(towns) > table.width / 2 and max(towns.values()) == 1


def _is_contents(table: Candidate) -> bool:
    """Titles, and page numbers that hardly ever fall."""
    rows = table.parted_rows
    ends = [row[-1].text.rstrip(". ").rpartition(" ")[2].lstrip(".") for row in rows]
    if sum(bool(_PAGE_NUMBER.fullmatch(end)) for end in ends) < _NEARLY_ALL * len(ends) or table.width > 4:
        return False
    steps = [a <= b for a, b in pairwise(int(end) for end in ends if end.isdecimal() and len(end) < 5)]
    led = sum(any(_LEADER.search(cell.text) or cell.phrases[-1].leader for cell in row) for row in rows)
    titles = sum(not row[-2].phrases[0].is_value or (row[-2].left == 0 and led > 0) for row in rows)
    headed = not _PAGE_NUMBER.fullmatch(ends[0]) and "page" not in ends[0].lower()
    rising = sum(steps) >= (_MOST if led > len(rows) / 2 else 0.9) * len(steps)
    return titles > _MOST * len(rows) and rising and not headed


def _is_a_list(table: Candidate) -> bool:
    """Markers beside their items, or items in several columns."""
    marked = (cell.phrases[0].is_bulleted or bool(_ITEM.match(cell.text)) for cell in table.cells)
    if sum(marked) > _NEARLY_ALL * len(table.cells):
        return True
    items = sum(bool(_MARKER.fullmatch(row[0].text)) and len(row[1].text) > _LONG_LINE / 2 for row in table.parted_rows)
    headed = table.has_header_rule and len(table.rows[0]) == 2 and not _MARKER.fullmatch(table.rows[0][0].text)
    return table.width == 2 and items > _NEARLY_ALL * len(table.parted_rows) and not headed


def _is_code(table: Candidate) -> bool:
    headed = table.has_header_rule and len(table.rows[0]) >= table.width - 1
    return sum(word.monospace for word in table.words) > _NEARLY_ALL * len(table.words) and not headed


def _is_maths(table: Candidate) -> bool:
    """Aligned equations, or a matrix."""
    if (table.has_floors and (table.grid.framed or table.has_header_rule)) or table.has_bold_header:
        return False
    relations = sum(any(_RELATION.search(cell.text) for cell in row) for row in table.parted_rows)
    return relations > _SOME * len(table.parted_rows) or sum(map(is_maths, table.words)) > _SOME * len(table.words)


def _is_regular(table: Candidate) -> bool:
    """Whether the cells are many enough, and line up well enough, for what else speaks for a table."""
    rows, parted, bold = table.rows, table.parted_rows, table.has_bold_header
    if table.evidence == "rules" and table.has_floors and table.height > 1 + (len(parted) < 2):
        headed = sum(map(len, rows[: table.grid.header_rows])) >= max(2, table.width - 1)
        return headed or len(parted) >= _MOST * sum(map(bool, rows))
    ruled_off = table.has_header_rule and sum(bool(divider.rules) for divider in table.grid.rows) <= 2
    backed = table.evidence != "space" or table.has_walls or ruled_off
    if sum(len(row) == 1 and row[0].phrases[0].is_bulleted for row in rows) > 1:
        return False  # as in a CV, whose entries have dates flush right
    if backed and bold and table.height > 3:
        return True  # though it may be waiting to be filled in
    full = parted if bold and table.height > 5 else [row for row in parted if len(row) >= _MOST * table.width]
    if len(full) < max(2 if backed else 3, table.height / 2 + 0.1):
        return False
    columns: dict[int, list[Phrase]] = {}
    for cell in table.cells:
        if cell.top and cell.left == cell.right:
            columns.setdefault(cell.left, []).append(cell.phrases[0])
    if sum(_is_aligned(column, table.grid.em) for column in columns.values()) < 0.75 * table.width:
        return False
    if bold or ruled_off or table.evidence == "caption":
        return True
    if table.height < _MOST_AUTHOR_LINES and any("@" in cell.text for cell in table.cells):
        return False
    numeric = any(sum(p.is_value for p in column) > _MOST * len(column) for n, column in columns.items() if n)
    labels = sum(row[0].text.endswith(":") or row[1].text.startswith(":") for row in full)
    enough = backed or (labels < len(full) / 2 and len(full) >= (3 if table.width > 2 and numeric else 4))
    return enough and (table.width > 2 or numeric)


def _is_aligned(column: Sequence[Phrase], em: float) -> bool:
    """Flush left, flush right or centred, but for indents; or numbers, which may be aligned on their points."""
    if len(column) < 2:
        return False
    for places in ([p.left for p in column], [p.right for p in column], [p.x for p in column]):
        near = [b - a < _ALIGNED * em for a, b in pairwise(sorted(places))]
        if sum(a or b for a, b in pairwise([False, *near, False])) >= 0.75 * len(column):
            return True
    values = [phrase for phrase in column if phrase.is_value]
    return len(values) > _MOST * len(column) and max(p.left for p in values) < min(p.right for p in values)
