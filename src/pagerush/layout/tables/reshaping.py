"""Further proposals from a measured one: its parts, and it with what lies beside it. Distances are in ems."""

import math
from collections.abc import Iterator, Sequence
from itertools import chain, pairwise
from statistics import median

from pagerush.document.geometry import Rect, grown, shared_width, union
from pagerush.layout.tables.abreast import clear_gutters, parting_gutters, shared_rows
from pagerush.layout.tables.candidate import ACROSS, CONTINUED, DOWN, HEADED, Candidate
from pagerush.layout.tables.cells import Area
from pagerush.layout.tables.extending import extended, is_caption, is_units
from pagerush.layout.tables.faults.prose import is_running_text
from pagerush.layout.tables.faults.shared import LIKELY, SURE
from pagerush.layout.tables.faults.strays import break_before, is_a_header
from pagerush.layout.tables.outskirts import column_of, lines_above, lines_below
from pagerush.layout.tables.phrases import Phrase, extent, within
from pagerush.layout.tables.rulings import Rulings, between
from pagerush.layout.tables.thresholds import BLANK, BLANK_LINE, FLUSH, LEADING, LEVEL, MOST, NEARLY_ALL, WIDEST_LEADING
from pagerush.layout.tables.unruled import aligned_boxes
from pagerush.layout.text.lines import rows_of
from pagerush.layout.text.typography import LARGER

Places = Iterator[tuple[str, Rect]]
"""Each with the change that made it."""

_HEADINGS = 5.0  # how far above a table its headings may begin
_OFF_CENTRE = 0.06  # of its width. A title is in the middle.
_MOST_CUTS = 3  # that are each tried alone, as well as all together
_JOINED = 1.5 * BLANK  # between two parts of a table, with room for a blank row and a section's name


def larger(table: Candidate, phrases: Sequence[Phrase], rulings: Rulings, is_likely: bool) -> Places:
    """Headings are looked for only over a table that `is_likely`."""
    yield from _widened(table, phrases)
    if is_likely:
        yield from ((HEADED, box) for box in _heightened(table, phrases, rulings))
        yield from ((HEADED, box) for box in _under_bold_headings(table, phrases))
        yield from (("up to the rule above", box) for box in _up_to_a_rule(table, phrases, rulings))
        above, below = lines_above(table, phrases), lines_below(table, phrases)
        for lines in (above, below, above + below) if above and below else (above + below,):
            if lines:
                yield CONTINUED, union((table.grid.box, grown(extent([*chain(*lines)]), FLUSH * table.em)))


def smaller(table: Candidate, phrases: Sequence[Phrase]) -> Places:
    """Its faults show where it may end."""
    if table.fit.blame:
        yield from ((ACROSS, box) for box in _cut_across(table))
        yield from ((DOWN, box) for box in _cut_down(table, phrases))


def _heightened(table: Candidate, phrases: Sequence[Phrase], rulings: Rulings) -> Iterator[Rect]:
    """A heading over several columns stands on a short rule, under the table's top rule, or off its centre."""
    box, em, stub = table.grid.box, table.em, table.bodies[0]
    if table.grid.framed or not stub:
        return
    above = Rect(box.left - em, table.box.top - _HEADINGS * em, box.right + em, box.top)
    lines, rules = rows_of(within(phrases, above)), between(rulings.horizontal, above.top, table.phrases[0].y)
    if not lines or table.box.top - lines[-1][0].bottom > BLANK_LINE * em:
        return
    whole = [rule for rule in rules if abs(rule.start - box.left) < em and abs(rule.end - box.right) < em]
    line, start = lines[-1], median(cell.box.right for cell in stub)
    if (top := next((rule.at for rule in reversed(whole) if rule.at < line[0].y), None)) is not None:
        under = [phrase for each in lines for phrase in each if phrase.y > top]
        is_short = any(line[0].y < r.at and r.start > start and r.start < box.right for r in rules if r not in whole)
        if under[0].top - top < em and (is_short or (len(under) == len(line) and line[0].left > start)):
            yield box._replace(top=top)
            return
    first = line[0]
    if first.left < start or line[-1].right > box.right + em / 2 or is_units(first.text) or is_caption(line):
        return
    is_ruled = any(first.y < rule.at and start - em < rule.start < first.x < rule.end for rule in rules)
    is_off_centre = first.x - (box.left + box.right) / 2 > _OFF_CENTRE * box.width and first.right < box.right - em / 2
    is_closed = any(first.y < rule.at for rule in whole)
    if first.size < LARGER * em and (is_ruled or (is_off_centre and not is_closed and table.header_rows)):
        yield box._replace(top=extent(line).top - FLUSH * em)


def _under_bold_headings(table: Candidate, phrases: Sequence[Phrase]) -> Iterator[Rect]:
    """A header stands far off if the first row is tall and its text is not at its top."""
    box = table.grid.box
    lines = rows_of(within(phrases, box._replace(top=table.box.top - BLANK * table.em, bottom=box.top)))
    if lines and not table.header_rows and len(line := lines[-1]) == table.width and all(p.bold for p in line):
        for above in reversed(lines[:-1]):  # the headings' earlier lines
            if line[0].y - above[0].y > LEADING * table.em or not all(phrase.bold for phrase in above):
                break
            line = above
        yield box._replace(top=extent(line).top - FLUSH * table.em)


def _up_to_a_rule(table: Candidate, phrases: Sequence[Phrase], rulings: Rulings) -> Iterator[Rect]:
    """Under its top rule may stand a title, or headings that form no columns. A rule just under a row is a foot."""
    box, em = table.grid.box, table.em
    rules = between(rulings.horizontal, box.top - _HEADINGS * em, box.top - em)
    tops = [rule.at for rule in rules if abs(rule.start - box.left) < LEVEL * em > abs(rule.end - box.right)]
    if table.grid.framed or not tops:
        return
    lines = rows_of(within(phrases, box._replace(top=tops[-1], bottom=box.top)))
    before = rows_of(within(phrases, box._replace(top=tops[-1] - WIDEST_LEADING * em, bottom=tops[-1])))
    if not lines or lines[0][0].y - tops[-1] > WIDEST_LEADING * em or any(len(line) > 1 for line in before):
        return
    is_inside = all(line[0].left > box.left + FLUSH * em and line[0].size < LARGER * em for line in lines)
    if is_inside and not any(is_caption(line) or is_units(line[0].text) for line in lines):
        yield box._replace(top=tops[-1])


def _widened(table: Candidate, phrases: Sequence[Phrase]) -> Places:
    """A statement's rules and shading may cover only its figures, or only its labels."""
    box, ys = table.grid.box, [row[0].last.y for row in table.parted_rows]
    if table.grid.framed or not ys:
        return
    band = within(phrases, box._replace(left=-math.inf, right=math.inf))
    over = [phrase for phrase in band if phrase.left < box.right < phrase.x]
    if cut := [p for p in over if p.width < MOST * box.width or column_of(table, p) == table.width - 1]:
        yield "widened", box._replace(right=extent(cut).right + FLUSH * table.em)
    for side in (box._replace(left=-math.inf, right=box.left), box._replace(left=box.right, right=math.inf)):
        lines = rows_of(within(phrases, side))
        level = [line for line in lines if any(abs(line[0].y - y) < LEVEL * table.em for y in ys)]
        is_left = side.right == box.left
        if len(level) < MOST * max(len(ys), NEARLY_ALL * len(lines)):
            continue
        if is_left and table.figures[0]:
            labels = [next((p for p in reversed(line) if not p.is_value), line[0]) for line in level]
            added = [phrase for line in lines for phrase in line if phrase.right > min(p.left for p in labels)]
        elif not is_left and sum(line[0].is_value for line in level) > NEARLY_ALL * len(level):
            added = [phrase for line in level for phrase in line]
        else:
            continue
        around = grown(extent(added), FLUSH * table.em)
        yield "widened", extended(union((box, around._replace(top=box.top, bottom=box.bottom))), (), phrases)


def joined(tables: Sequence[Candidate], free: Sequence[Phrase]) -> Places:
    """Each table with the one just under it, if that has no header of its own, and each whole run of such."""
    for index, upper in enumerate(tables := sorted(tables, key=lambda table: table.box.top)):
        box, last = upper.grid.box, upper
        for lower in tables[index + 1 :]:
            gap, shared = lower.box.top - last.box.bottom, shared_width(box, lower.grid.box)
            if gap > _JOINED * upper.em:
                break
            if gap < 0 or shared < MOST * min(box.width, lower.box.width):
                continue
            if (lower.header_rows and len(last.written_rows) > last.header_rows) or (
                last.grid.framed and gap > last.em
            ):
                break
            level = Rect(box.left, lower.box.top, box.right, lower.box.bottom)
            if not lower.figures[0] and within(free, level):  # as a note stands beside an invoice's totals
                break
            box, last = union((box, lower.grid.box)), lower
        if last is not upper:
            yield "joined", box


def _cut_across(table: Candidate) -> Iterator[Rect]:
    rows, blame = table.written_rows, table.fit.blame
    strays = [table.is_alone(row[0]) and blame.get(row[0], 0) >= LIKELY for row in rows]
    faulty = [sum(blame.get(cell, 0) for cell in row) >= LIKELY * MOST * len(row) for row in rows]
    if table.has_top_rule and table.has_foot_rule:  # then a faulty row is still a row
        faulty = strays
    start, end = [*faulty, False].index(False), len(rows) - [*faulty[::-1], False].index(False)
    cuts = {
        n
        for n, (above, row) in enumerate(pairwise(rows), 1)
        if (strays[n] and not strays[n - 1] and (row[0].left == 0 or row[0].left < row[0].right))
        or (all(blame.get(cell) == SURE for cell in row) and len(row) > 1 and not faulty[n - 1])
        or (any(cell in blame for cell in row) and (break_before(table, above, row) or is_a_header(table, row)))
    }
    stretches = {(start, end), (start, len(rows)), (0, end), *pairwise([0, *sorted(cuts), len(rows)])}
    for cut in cuts if len(cuts) <= _MOST_CUTS else ():
        stretches |= {(0, cut), (cut, len(rows))}
    for first, stop in sorted(stretches):
        while first < stop and strays[first]:
            first += 1
        while first < stop and strays[stop - 1]:
            stop -= 1
        if 1 < stop - first < len(rows):
            yield _box_of(table, rows[first:stop])


def _box_of(table: Candidate, rows: Sequence[Sequence[Area]]) -> Rect:
    """Out to the rulings above and below the rows, where there are any."""
    box, em = table.grid.box, table.em
    text = grown(union(cell.box for row in rows for cell in row), FLUSH * em)
    first, last = rows[0][0].top, max(cell.bottom for cell in rows[-1])
    ys = [box.top, *(divider.at for divider in table.grid.rows), box.bottom]
    ruled = [True, *(bool(divider.rules) for divider in table.grid.rows), True]
    top, bottom = ys[first] if ruled[first] else text.top, ys[last + 1] if ruled[last + 1] else text.bottom
    if table.proposal.source == "white space":
        box = text
    return Rect(box.left, top, box.right, bottom)


def _cut_down(table: Candidate, phrases: Sequence[Phrase]) -> Iterator[Rect]:
    """At a gutter of the page, the search begins again on each side, as far up and down as that is clear."""
    box, cuts = table.grid.box, sorted(parting_gutters(table).values())
    if not cuts:
        flowing, ranked = [is_running_text(column) for column in table.columns], []
        for column, at in clear_gutters(table):
            shared = shared_rows(table, column) - (flowing[column - 1] or flowing[column])
            if shared < MOST and sum(rule.start < at < rule.end for rule in table.rulings.horizontal) < 2:
                ranked.append((shared, at))
        cuts = [at for _, at in sorted(ranked)[:1]]
    for left, right in pairwise([box.left - table.em, *cuts, box.right + table.em]) if cuts else ():
        inner = [at for at in (left, right) if at in cuts]
        stops = [p.y for p in phrases if not box.top < p.y < box.bottom and any(p.left < at < p.right for at in inner)]
        top = max((y + 1 for y in stops if y < box.top), default=-math.inf)
        bottom = min((y - 1 for y in stops if y > box.top), default=math.inf)
        side = within(phrases, Rect(left, top, right, bottom))
        side = [phrase for phrase in side if not any(phrase.left < at < phrase.right for at in inner)]
        found = [each for each in aligned_boxes(side) if each.top < box.bottom and each.bottom > box.top]
        level = within(side, box)  # whose gutters may be too narrow for that search
        has_columns = sum(len(line) > 1 for line in rows_of(level)) > NEARLY_ALL * len(table.written_rows)
        yield from found or ([grown(extent(level), FLUSH * table.em)] if has_columns else [])
