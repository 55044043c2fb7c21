"""Telling tables from the other things that have rules or columns."""

import re
from collections.abc import Sequence
from itertools import pairwise
from statistics import median

from pagerush.layout.geometry import area, holds_centre
from pagerush.layout.tables.formulas import is_maths
from pagerush.layout.tables.grid import Grid
from pagerush.layout.tables.phrases import Phrase, lines_of
from pagerush.layout.tables.rulings import covered
from pagerush.layout.tables.spans import Area
from pagerush.pages.layer import Rect
from pagerush.pages.source import Page

_MARKER = re.compile(
    r"\W{1,2}|o|[(\[]?(?:\d{1,3}(?:\.\d+)*|[a-zA-Z]|[ivxIVX]{1,5})[.)\]]|\d{1,3}(?:\.\d{1,2})*|\[.{1,12}\]"
)
_PAGE_NUMBER = re.compile(r"\d{1,4}|[ivxlc]{1,6}|\w{1,2}-\d{1,3}")
_RELATION = re.compile("[=≤≥≈≡⇒→←∑∫∈]")
_TICK = re.compile(r"[$€£]?\d[\d,]{0,12}(?:\.\d{1,6})?%?")
_MOST_BARS = 200
_CONTENTS = re.compile(r"\b(?:Contents|CONTENTS)\b")
_TALLEST_CELL = 30  # lines. More is a column of the page.


def impostor(page: Page, grid: Grid, areas: Sequence[Area], evidence: str) -> str | None:
    """What else it is, if not a table."""
    cells = [cell for cell in areas if cell.phrases]
    height, width = len(grid.rows) + 1, len(grid.columns) + 1
    rows: list[list[Area]] = [[] for _ in range(height)]
    for cell in cells:
        rows[cell.top].append(cell)
    full = [row for row in rows if len(row) > 1]
    walled = any(divider.rules for divider in grid.columns)
    floors = sum(bool(divider.rules) for divider in grid.rows)
    lattice = walled and floors > 0
    if width == 1 and _is_a_stack_of_boxes(grid, cells):
        return None
    if width < 2 or not full or (height < 2 and not (walled and len(cells) >= 3)):
        return "a frame"
    if _is_chart(page, grid, areas, rows):
        return "a chart"
    if _is_prose(page, grid, cells, lattice):
        return "prose"
    if (lattice or evidence == "tags") and len(cells) < 3:
        return "a frame"
    if walled and not _is_tidy(grid, few=len(cells) < 6):
        return "boxes"
    if lattice:
        return "contents" if _is_contents(grid, full) and _CONTENTS.search(page.text) else None
    if _is_contents(grid, full):
        return "contents"
    if width == 2 and sum(bool(_MARKER.fullmatch(row[0].text)) and len(row[1].text) > 12 for row in full) > 0.8 * len(
        full
    ):
        return "a list"
    if evidence == "tags":
        return None
    if _is_code(grid) and not (_has_header_rule(grid) and len(rows[0]) >= width - 1):
        return "code"
    if _is_maths(grid, full) and not (walled or grid.framed or _has_header_rule(grid)):
        return "maths"
    if evidence == "rules" and floors and height > 1 + (len(full) < 2):
        headed = grid.header_rows and sum(map(len, rows[: grid.header_rows])) >= max(2, width - 1)
        return None if headed or len(full) >= 0.6 * sum(map(bool, rows)) else "scattered text"
    if _is_maths(grid, full):
        return "maths"
    return (
        None if _is_regular(grid, rows, evidence == "rules" or walled or _has_header_rule(grid)) else "scattered text"
    )


def _is_a_stack_of_boxes(grid: Grid, cells: Sequence[Area]) -> bool:
    """A table of one column."""
    ruled = all(any(rule.drawn for rule in divider.rules) for divider in grid.rows)
    return (
        grid.framed
        and ruled
        and len(cells) > max(3, len(grid.rows))
        and all(len(lines_of(c.phrases)) <= 3 for c in cells)
    )


def _is_tidy(grid: Grid, few: bool) -> bool:
    """Whether most rules between columns run most of the way, as those of a diagram's boxes do not."""
    shares = [covered(wall.rules, *grid.box[1::2]) for wall in grid.columns if wall.rules]
    floors = [covered(floor.rules, *grid.box[::2]) for floor in grid.rows if floor.rules]
    if few and min(shares + floors) < 0.9 and len(grid.rows) > 1:
        return False
    return (median(shares) > 0.45 or median(floors or [0]) > 0.95) and max(floors, default=1) > 0.7


def _has_an_axis(rows: Sequence[Sequence[Area]]) -> bool:
    """Whether the first column counts down in equal steps, with little beside it."""
    ticks = [row for row in rows if row and row[0].left == 0 and _TICK.fullmatch(row[0].text)]
    numbers = [float(re.sub(r"[^\d.]", "", row[0].text)) for row in ticks]
    steps = [above - below for above, below in pairwise(numbers)]
    even = len(steps) > 2 and sum(
        step > 0 and abs(step / median(steps) - 1) < 0.01 for step in steps if median(steps)
    ) > 0.7 * len(steps)
    return even and sum(len(row) == 1 for row in ticks) >= 0.2 * len(ticks)


def _is_chart(page: Page, grid: Grid, areas: Sequence[Area], rows: Sequence[Sequence[Area]]) -> bool:
    """Grid lines and bars make slots that are mostly empty, and curves cross them."""
    box, em = grid.box, grid.em
    if _has_an_axis(rows):
        return True
    tallest = max(b - a for a, b in pairwise(grid.ys))
    curves = [
        shape.box
        for shape in page.graphics.shapes
        if not shape.rectangular and holds_centre(box, shape.box) and area(shape.box) < 0.85 * area(box)
    ]
    tall = [curve for curve in curves if curve[3] - curve[1] > max(2.5 * em, min(tallest, 6 * em))]
    filled = sum(map(len, rows)) / len(areas)
    if filled < 0.75 and (tall or len(curves) > 3 * len(areas) + 20):
        return True
    written_rows = sum(map(bool, rows)) / len(rows)
    columns = {column for row in rows for cell in row for column in range(cell.left, cell.right + 1)}
    written_columns = len(columns) / (len(grid.columns) + 1)
    headed = len(rows[0]) >= max(2, 0.66 * sum(cell.top == 0 for cell in areas))
    bars = [
        shape.box
        for shape in page.graphics.shapes
        if shape.rectangular and shape.filled and holds_centre(box, shape.box) and area(shape.box) > em * em
    ]
    if (
        filled < 0.75
        and sum(_is_astray(grid, bar) for bar in bars[:_MOST_BARS]) > max(2, 0.3 * len(bars))
        and not headed
    ):
        return True
    struck = sum(_is_struck(grid, phrase) for phrase in grid.spans)
    if struck > 0.15 * len(grid.spans):
        return True
    return not headed and (written_rows < 0.7 or written_columns < 0.7 or filled < 0.25)


def _is_astray(grid: Grid, shade: Rect) -> bool:
    """Whether it has no text on it, and so is a bar and not a shaded cell."""
    return not any(holds_centre(shade, phrase.rect) for phrase in grid.spans)


def _is_struck(grid: Grid, phrase: Phrase) -> bool:
    """Whether a rule runs through it."""
    row, margin = grid.row_of(phrase), 0.25 * phrase.size
    floors = grid.rows[max(0, row - 1) : row + 1]
    return any(abs(floor.at - phrase.y) < margin and floor.passes(phrase.x) for floor in floors) or any(
        phrase.left + margin < wall.at < phrase.right - margin and wall.passes(phrase.y) for wall in grid.columns
    )


def _is_prose(page: Page, grid: Grid, cells: Sequence[Area], lattice: bool) -> bool:
    heights = [len(lines_of(cell.phrases)) for cell in cells]
    if max(heights) > _TALLEST_CELL and len(grid.rows) < 3 and len(grid.columns) < 3 and len(cells) < 6:
        return True
    if lattice:  # panels that divide the page
        return (
            len(grid.rows) < 2
            and len(cells) < 5
            and area(grid.box) > 0.4 * page.image.width * page.image.height
            and not grid.framed
        )
    columns: dict[int, list[Phrase]] = {}
    for phrase, (first, _) in sorted(grid.spans.items(), key=lambda item: item[0].y):
        columns.setdefault(first, []).append(phrase)
    wordy = [median(len(phrase.text) for phrase in column) > 24 for column in columns.values() if len(column) > 2]
    floors = sum(bool(divider.rules) for divider in grid.rows)
    if not floors and any(
        _flows([cell for cell in cells if cell.left == first], lines) for first, lines in columns.items()
    ):
        return True
    return bool(wordy) and sum(wordy) > 0.6 * len(wordy) and (floors == 0 or max(heights) > _TALLEST_CELL / 2)


def _flows(cells: Sequence[Area], lines: Sequence[Phrase]) -> bool:
    """Whether a column's lines are long and full, and its sentences run on from cell to cell."""
    widest = max(line.right - line.left for line in lines)
    full = sum(len(line.text) > 30 and line.right - line.left > 0.85 * widest for line in lines)
    return full > max(2, len(lines) / 2) and sum(cell.text[0].islower() for cell in cells) > max(2, len(cells) / 2)


def _is_contents(grid: Grid, full: Sequence[Sequence[Area]]) -> bool:
    """Titles, and page numbers that never fall."""
    ends = [row[-1].text.rstrip(". ").rpartition(" ")[2].lstrip(".") for row in full]
    led = sum(
        any(". . . ." in cell.text or "...." in cell.text or cell.phrases[-1].leader for cell in row) for row in full
    )
    numbers = [int(end) for end in ends if end.isdecimal() and len(end) < 5]
    if sum(bool(_PAGE_NUMBER.fullmatch(end)) for end in ends) < 0.8 * len(ends) or len(grid.columns) > 3:
        return False
    if led > len(full) / 2 and not any(row[-2].phrases[0].is_value and row[-2].left for row in full):
        return sum(a <= b for a, b in pairwise(numbers)) >= 0.7 * (len(numbers) - 1)
    titles = sum(not row[-2].phrases[0].is_value and len(row[-2].text) > 5 for row in full)
    rising = sum(a <= b for a, b in pairwise(numbers))
    headed = not _PAGE_NUMBER.fullmatch(ends[0]) and "page" not in ends[0].lower()
    return titles > 0.7 * len(full) and rising >= 0.9 * (len(numbers) - 1) and not headed


def _is_code(grid: Grid) -> bool:
    words = [word for phrase in grid.spans for word in phrase.words]
    return sum(word.monospace for word in words) > 0.8 * len(words)


def _is_maths(grid: Grid, full: Sequence[Sequence[Area]]) -> bool:
    words = [word for phrase in grid.spans for word in phrase.words]
    relations = sum(any(_RELATION.search(cell.text) for cell in row) for row in full)
    maths = sum(map(is_maths, words))
    return relations > 0.4 * len(full) or maths > 0.3 * len(words)


def _has_header_rule(grid: Grid) -> bool:
    return bool(grid.header_rows) and covered(grid.rows[grid.header_rows - 1].rules, *grid.box[::2]) > 0.8


def _is_regular(grid: Grid, rows: Sequence[Sequence[Area]], framed: bool) -> bool:
    """With nothing but white space to go by, the cells must be many, and line up."""
    width = len(grid.columns) + 1
    full = [row for row in rows if len(row) >= max(2, 0.6 * width)]
    if framed and len(rows) > 3 and len(rows[0]) == width and all(cell.phrases[0].bold for cell in rows[0]):
        return True  # though it may be waiting to be filled in
    if len(full) < max(2 if framed else 3, 0.55 * len(rows)):
        return False
    columns: dict[int, list[Phrase]] = {}
    for row in rows[1:]:
        for cell in row:
            if cell.left == cell.right:
                columns.setdefault(cell.left, []).append(cell.phrases[0])
    if sum(_is_aligned(column, grid.em) for column in columns.values()) < 0.75 * width:
        return False
    numeric = sum(sum(p.is_value for p in column) > 0.7 * len(column) for n, column in columns.items() if n)
    first = [phrase for cell in rows[0] for phrase in cell.phrases]
    headed = len(rows[0]) >= width - 1 and all(p.bold for p in first) and not all(c.phrases[0].bold for c in full[-1])
    if any("@" in phrase.text for phrase in grid.spans) and not headed and len(rows) < 8:
        return False
    if headed or (framed and (width > 2 or numeric or _has_header_rule(grid))):
        return True
    labels = sum(row[0].text.endswith(":") or row[1].text.startswith(":") for row in full)
    return labels < len(full) / 2 and len(full) >= (3 if width > 2 and numeric else 4) and (width > 2 or numeric > 0)


def _is_aligned(column: Sequence[Phrase], em: float) -> bool:
    """Flush left, flush right or centred, but for indents; or numbers, which may be aligned on their points."""
    if len(column) < 2:
        return False
    for places in ([p.left for p in column], [p.right for p in column], [p.x for p in column]):
        places.sort()
        near = [b - a < 0.25 * em for a, b in pairwise(places)]
        if sum(a or b for a, b in pairwise([False, *near, False])) >= 0.75 * len(column):
            return True
    values = [phrase for phrase in column if phrase.is_value]
    return len(values) > 0.7 * len(column) and max(p.left for p in values) < min(p.right for p in values)
