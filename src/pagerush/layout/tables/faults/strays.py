"""Rows and columns that belong to something else, and so show where a table ends. Distances are in ems."""

from collections.abc import Sequence
from itertools import pairwise, starmap
from statistics import median

from pagerush.layout.tables.abreast import parting_gutters
from pagerush.layout.tables.cells import Area, Cells
from pagerush.layout.tables.extending import is_caption, is_item, is_units
from pagerush.layout.tables.faults.shared import ALIGNED, LIKELY, POSSIBLE, SURE, Faults, gap_between
from pagerush.layout.tables.phrases import is_sentence
from pagerush.layout.tables.thresholds import (
    BLANK_LINE,
    LEADING,
    MOST,
    PROSE_LENGTH,
    ROW_STEP,
    SENTENCE_WORDS,
    WIDEST_LEADING,
)
from pagerush.layout.text import markers
from pagerush.layout.text.typography import DISPLAY, LARGER, SMALLER

_FAR = 2.4  # times the usual step between rows: more than a blank row


def mixed_types(table: Cells) -> Faults:
    """Words in a column of figures. A whole row of them that is set apart heads another table."""
    for row in table.rows[table.header_rows :]:
        odd = [c for c in row if c.left and table.figures[c.left] and not c.is_value and not _has_digit(c.text)]
        if odd and len(row) > 1:
            is_note = is_sentence(row[0].text) and row[-1].is_value
            is_beyond = row is table.written_rows[-1] and _are_words(row) and _is_under_the_foot(table)
            if is_note or is_beyond or (row is not table.written_rows[0] and is_a_header(table, row)):
                yield from ((cell, SURE) for cell in row)
            else:
                yield from ((cell, POSSIBLE) for cell in odd if len(cell.text) > PROSE_LENGTH / 2)


def _is_under_the_foot(table: Cells) -> bool:
    """Whether a rule crosses the table above its last row, and none below it."""
    rules = table.rules_under[table.written_rows[-2][0].top] if len(table.written_rows) > 2 else ()
    return table.is_crossed_by(rules) and not table.has_foot_rule


def is_a_header(table: Cells, row: Sequence[Area]) -> bool:
    """Whether a row of the body is all words, and has a header's type, rule or distance from the row above."""
    if not _are_words(row):
        return False
    rows = table.written_rows
    index = next(n for n, other in enumerate(rows) if other is row)
    if not 0 < index < len(rows) - 1:
        return False
    if gap_between(rows[index - 1], row) > gap_between(row, rows[index + 1]) + table.em:
        return True
    if table.header_rows and table.has_top_rule and table.has_foot_rule:
        return False  # one table may have several headers
    bolder = all(cell.bold for cell in row) and not all(cell.bold for cell in rows[index + 1])
    few_rules = sum(map(bool, table.rules_under.values())) < MOST * len(rows)
    ruled = few_rules and table.is_crossed_by(table.rules_under[row[0].top])
    return bolder or ruled


def _are_words(row: Sequence[Area]) -> bool:
    return len(row) > 1 and not any(cell.is_value for cell in row)


def _has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def lone_texts(table: Cells) -> Faults:
    """A row's only text names a section, or belongs to something else: a caption, a note, a list, another row."""
    rows = table.written_rows
    for index, row in enumerate(rows if table.width > 1 else ()):
        if not table.is_alone(cell := row[0]):
            continue
        phrase, is_first, is_last = cell.first, index == 0, index == len(rows) - 1
        is_wide = cell.left < cell.right and cell.box.width > MOST * table.box.width
        is_prose = is_wide and len(cell.words) >= SENTENCE_WORDS and not _names_a_section(cell)
        is_prose |= is_sentence(cell.text) and (is_first or cell.left < cell.right) and not _names_a_section(cell)
        opens = is_first or is_last or _are_words(rows[index + 1]) or phrase.size > DISPLAY * table.em
        is_title = is_caption(cell.lines[0]) or (is_first and is_units(cell.text) and not table.has_top_rule)
        if is_title or (phrase.size > LARGER * table.em and opens and not table.is_boxed(cell)):
            yield cell, SURE
        elif index > table.header_rows and _is_a_detail(table, rows[index - 1], cell):
            yield cell, LIKELY
        elif table.is_boxed(cell) or 0 < index < table.header_rows:
            continue
        elif is_prose:
            closed = table.is_ruled_under(cell) and len(cell.lines) == 1 and not markers.ends_sentence(cell.text)
            yield cell, POSSIBLE if closed else SURE
        elif phrase.is_bulleted:
            yield cell, SURE
        elif is_first or is_last:
            is_outside = not (table.has_top_rule if is_first else table.has_foot_rule)
            if is_outside and cell.left == 0 and not (is_last and table.is_alone(rows[index - 1][0])):
                yield cell, LIKELY
        elif cell.left == cell.right > 0 and not (
            cell.is_value or cell.bold or table.is_ruled_under(rows[index - 1][0])
        ):
            is_spaced = gap_between(rows[index - 1], row) > WIDEST_LEADING * table.em
            yield (
                cell,
                POSSIBLE / 2
                if is_spaced and table.has_top_rule and table.has_foot_rule and not phrase.text[0].islower()
                else LIKELY,
            )


def titles(table: Cells) -> Faults:
    """The lines of one heading stand over each other. A title is over the table's middle, and not over its columns."""
    for cell in (cell for row in table.rows[: table.header_rows] for cell in row if not table.is_boxed(cell)):
        if any(a[-1].right < b[0].left or b[-1].right < a[0].left for a, b in pairwise(cell.lines)):
            yield cell, LIKELY * (cell.left < cell.right)


def list_items(table: Cells) -> Faults:
    """The marker and the text of a list's item fall into two columns of a table whose own rows have more."""
    rows = table.written_rows
    items = [len(row) == 2 < table.width and is_item([cell.first for cell in row]) for row in rows]
    if any(items) and not all(items):
        start, end = items.index(False), len(rows) - items[::-1].index(False)
        for row in () if any(items[start:end]) else rows[:start] + rows[end:]:
            yield from ((cell, SURE) for cell in row if not table.is_boxed(cell) and not all(c.is_value for c in row))


def _names_a_section(cell: Area) -> bool:
    return cell.text.endswith(":") and ". " not in cell.text


def _is_a_detail(table: Cells, above: Sequence[Area], cell: Area) -> bool:
    """Whether a first column's text only says more about the row above, in a table that shows no sign of sections."""
    label, labels = above[0], table.bodies[0]
    if cell.left or label.left or cell.bold or cell.text.endswith(":") or not labels or not any(table.figures):
        return False
    if table.is_ruled_under(label) or cell.first.y - label.last.y > LEADING * table.em:
        return False
    if cell.first.size < SMALLER * label.first.size or cell.box.left > label.box.left + table.em / 2:
        return len(above) > 1 or label.first.size < SMALLER * table.em
    is_flat = all(abs(other.box.left - cell.box.left) < ALIGNED * table.em for other in labels)
    # A statement's labels have no heading, and some of them no figures.
    headings = sum(other.top < table.header_rows for other in table.columns[0])
    return is_flat and headings > 0 and labels[0] is table.columns[0][headings]


def far_rows(table: Cells) -> Faults:
    """A row stands far from the one above, or two rules with nothing between them part the two."""
    rows = table.written_rows
    for above, row in pairwise(rows):
        if weight := break_before(table, above, row):
            yield from ((cell, weight) for cell in row)


def break_before(table: Cells, above: Sequence[Area], row: Sequence[Area]) -> float:
    if (gap := gap_between(above, row)) < BLANK_LINE * table.em:
        return 0
    rules = [rule for rule in table.rules_under[above[0].top] if rule.drawn and table.is_crossed_by([rule])]
    if len(rules) > 1 and rules[-1].at - rules[0].at > table.em:
        middle, sides = (rules[0].at + rules[-1].at) / 2, table.rulings.vertical
        if not any(line.start < middle < line.end for line in sides):
            return POSSIBLE if any(cell.is_value for cell in row) else SURE
    if gap < ROW_STEP * table.em or table.is_boxed(row[0]) or any(cell.first.words[0].angle for cell in above):
        return 0
    is_tall = any(len(cell.lines) > 1 for cell in above)
    return LIKELY if not is_tall and gap > _FAR * median(starmap(gap_between, pairwise(table.written_rows))) else 0


def side_by_side(table: Cells) -> Faults:
    for column in parting_gutters(table):
        sides = ([cell for own in side for cell in own] for side in (table.columns[:column], table.columns[column:]))
        yield from ((cell, SURE) for cell in min(sides, key=len))


def one_under_another(table: Cells) -> Faults:
    """A heading begins something else if it is in display type, or in larger type with a header under it."""
    rows = table.written_rows
    if not table.rulings.horizontal and all(cell.first.size > DISPLAY * table.em for cell in rows[0]):
        yield from ((cell, SURE) for cell in rows[0])
    for index in range(table.header_rows + 1, len(rows) - 2):
        title, header = rows[index][0], rows[index + 1]
        is_title = table.is_alone(title) and title.first.size > LARGER * table.em and not table.is_boxed(title)
        is_ruled = table.is_crossed_by(table.rules_under[header[0].top])
        is_headed = _are_words(header) and (is_ruled or all(cell.bold for cell in header))
        if is_title and (is_headed or (title.first.size > DISPLAY * table.em and not table.rulings.horizontal)):
            yield from ((cell, SURE) for row in min(rows[:index], rows[index:], key=len) for cell in row)
