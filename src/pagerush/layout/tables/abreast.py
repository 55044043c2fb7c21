"""Where one grid holds two things that only stand side by side: two tables, or a table and a column of the page."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from pagerush.document.geometry import union
from pagerush.layout.tables.cells import Area, Cells
from pagerush.layout.tables.rulings import between
from pagerush.layout.tables.thresholds import BLANK, LEVEL, MOST, NEARLY_ALL, PROSE_LENGTH
from pagerush.layout.text.lines import rows_of

_EVEN = 0.04  # ems by which the steps between evenly spaced lines differ, as a browser rounds them to its pixels


def clear_gutters(table: Cells) -> Iterator[tuple[int, float]]:
    """Each column that no cell with a neighbour reaches into from the left, with the middle of the gutter before it."""
    spanning = [cell.box for cell in table.cells if cell.left < cell.right and not table.is_alone(cell)]
    own = [[cell.box for cell in column if cell.left == cell.right] for column in table.columns]
    for column, (before, after) in enumerate(pairwise(own), 1):
        if before and after:
            at = (max([box.right for box in before]) + min([box.left for box in after])) / 2
            if not any(box.left < at < box.right for box in spanning):
                yield column, at


def shared_rows(table: Cells, column: int) -> float:
    """Of the rows, the share that have cells on both sides of the gutter before a column, and level ones."""
    level = 0
    for row in table.written_rows:
        left, right = ([cell.first.y for cell in row if (cell.left < column) == side] for side in (True, False))
        level += bool(left and right) and abs(min(left) - min(right)) < LEVEL * table.em
    return level / len(table.written_rows)


def parting_gutters(table: Cells) -> dict[int, float]:
    """The columns at which something else begins, each with the gutter before it, which no ruling crosses."""
    rules = table.rulings.horizontal
    if sum(rule.start < table.box.left + table.em and rule.end > table.box.right - table.em for rule in rules) > 1:
        return {}
    return {
        column: at
        for column, at in clear_gutters(table)
        if not any(rule.start < at < rule.end for rule in rules)
        and (
            _is_ruled_apart(table, column, at)
            or _is_written_apart(table, column)
            or _is_spaced_apart(table, column)
            or _begins_again(table, column)
            or _begins_a_panel(table, column)
            or _follows_a_note(table, column)
        )
    }


def _has_labels(table: Cells, column: int) -> bool:
    return column < table.width - 1 and len(table.bodies[column]) > 1 and not table.figures[column]


def _is_ruled_apart(table: Cells, column: int, at: float) -> bool:
    """Whether the rules on one side cross a whole table, from its labels on. A statement's cover only its figures."""

    def crossing(first: int, last: int) -> int:
        own = [[cell.first.x for cell in table.bodies[n]] for n in (first, last)]
        rules = table.rulings.horizontal if all(own) else ()
        return sum(rule.start < min(own[0]) and max(own[1]) < rule.end for rule in rules)

    beyond = table.box.top - BLANK * table.em, table.box.bottom + BLANK * table.em
    ends = max(cell.box.right for cell in table.columns[column - 1]), min(c.box.left for c in table.columns[column])
    if any(
        line.drawn and (line.start < beyond[0] or line.end > beyond[1])
        for line in between(table.rulings.vertical, *ends)
    ):
        return True  # the rule between two columns of the page
    left = crossing(0, column - 1) if column > 1 else 0
    right = crossing(column, column + 1) if _has_labels(table, column) else 0
    if not right and table.figures[column] and shared_rows(table, column) > MOST:
        return False  # more figures of the same rows
    return max(left, right) > 1 or min(left, right) > 0


def _is_written_apart(table: Cells, column: int) -> bool:
    """Whether the file has all of one side before the other, though it goes along the rows on either side.

    A form's labels may be written before its figures, but then they are level with them.
    """
    if table.is_scanned or len(table.parted_rows) < 2:
        return False
    left, right = (
        [c.first.position for own in side for c in own] for side in (table.columns[:column], table.columns[column:])
    )
    if not left or len(right) < 2 or not (max(left) < min(right) or max(right) < min(left)):
        return False
    pairs = [(a, b) for row in table.parted_rows for a, b in pairwise(row) if not a.left < column <= b.left]
    if not pairs:  # two columns of names, as in an index
        return not (table.header_rows or any(table.figures) or table.is_closed)
    if sum(abs(b.first.position - a.last.position) == 1 for a, b in pairs) <= len(pairs) / 2:
        return False
    if column == 1:  # as an address stands beside a panel
        are_two = _has_labels(table, column) and not table.has_header_rule
    else:
        are_two = column < table.width - 1 and (_has_labels(table, column) or _is_widest(table, column))
    return are_two or shared_rows(table, column) < NEARLY_ALL * _full(table, column)


def _is_spaced_apart(table: Cells, column: int) -> bool:
    """Whether each side's lines follow at an even step of their own, so that they drift out of level."""
    steps = []
    for side, inner in ((table.columns[:column], -1), (table.columns[column:], 0)):
        lines = rows_of(phrase for own in side for cell in own for phrase in cell.phrases)
        own = [(below[inner].y - above[inner].y) / table.em for above, below in pairwise(lines)]
        if len(own) < 2 or sum(abs(step - median(own)) < _EVEN for step in own) <= NEARLY_ALL * len(own):
            return False
        steps.append(median(own))
    lines_a_row = round(max(steps) / min(steps))  # rows of so many lines each stay level
    return abs(max(steps) - lines_a_row * min(steps)) > 2 * _EVEN * lines_a_row


def _full(table: Cells, column: int) -> float:
    """The share of the rows that have a cell after the gutter, as all but a statement's sections do."""
    if column > 1 or not table.figures[1]:
        return 1
    return sum(row[-1].left >= column for row in table.written_rows) / len(table.written_rows)


def _begins_a_panel(table: Cells, column: int) -> bool:
    """Whether its cells are labels with colons, and what is before them is no labels and values, but an address."""
    are_labels = [sum(cell.text.endswith(":") for cell in own) > MOST * len(own) for own in table.columns]
    return are_labels[column] and column < table.width - 1 and not any(are_labels[:column]) and not table.header_rows


def _follows_a_note(table: Cells, column: int) -> bool:
    """Whether all that is before its labels is a sentence, beside one of their rows."""
    notes = [cell for own in table.columns[:column] for cell in own]
    is_note = len(notes) < len(table.parted_rows) and all(len(cell.text) > PROSE_LENGTH for cell in notes)
    return is_note and not table.header_rows and _has_labels(table, column)


def _is_widest(table: Cells, column: int) -> bool:
    boxes = [union(cell.box for cell in body) for body in table.bodies if body]
    gaps = [after.left - before.right for before, after in pairwise(boxes)]
    return len(boxes) == table.width and gaps[column - 1] >= NEARLY_ALL * max(gaps)


def _begins_again(table: Cells, column: int) -> bool:
    """Whether both sides have labels and then figures, and they repeat a heading or their rows do not go together."""
    if table.figures[0] or not (
        _has_labels(table, column) and table.figures[column - 1] and any(table.figures[column:])
    ):
        return False
    header: Sequence[Area] = [cell for row in table.rows[: table.header_rows] for cell in row]
    left, right = ({cell.text for cell in header if (cell.left < column) == side} for side in (True, False))
    if left & right and len(left) == len(right):
        return left != right
    ragged = sum(row[0].left == column and len(row) > 1 for row in table.written_rows)
    # The labels of an invoice's totals stand in one of its columns of figures.
    beside = [cell for cell in table.bodies[column] if table.rows[cell.top][0] is not cell]
    are_labels = sum(not cell.is_value for cell in beside) > len(beside) / 2
    return ragged > 1 and are_labels and shared_rows(table, column) < MOST
