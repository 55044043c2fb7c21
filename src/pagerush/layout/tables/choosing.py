"""Measures the proposals of a page, and chooses those that are worth most together."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from pagerush.document.geometry import Rect, area, overlap, shared_area
from pagerush.document.trace import Note
from pagerush.layout.tables import faults, reshaping
from pagerush.layout.tables.candidate import Candidate, Proposal
from pagerush.layout.tables.doubts import doubts_of
from pagerush.layout.tables.extending import cuts_text, is_captioned, running_out
from pagerush.layout.tables.grid import Columns, Reading, Rows, read_grid
from pagerush.layout.tables.phrases import Phrase, within
from pagerush.layout.tables.rivals import CHART, CODE, CONTENTS, DIAGRAM, INDEX, LIST, MATHS, rival_of
from pagerush.layout.tables.ruled import rulings_in
from pagerush.layout.tables.rulings import Rulings, Skip
from pagerush.layout.tables.thresholds import BLANK, CLEAN, SOME
from pagerush.layout.tables.turned import headings_of
from pagerush.pages.source import Page

MOST_READINGS = 30  # times that a page's phrases are put in a grid, on average
_SEARCHED = 0.6  # of those, after which no proposal is varied or reshaped any more
_DEEPEST = 3  # changes in a row
_MENDED = 0.6  # of the faults of the usual reading: another must have fewer
_HOPELESS = 0.35  # a score that no other reading of the rows or columns mends
_OVERLAP = 0.1  # of a table's area, that another may share
_SAME = 0.7  # of the union of two boxes: a part of a chart that is as large is no table either
_REBATE = 2.0  # of the evidence that any table needs. Where there is a table anyway, a second is less of a surprise.
_NEAR_MISS = 2.0  # of worth, which a header or a few more rows would bring
_MISSED_ROWS = 4  # fewer rows of words side by side are mostly addresses or authors
_COMPETING = CONTENTS, INDEX, CODE, MATHS, LIST  # a part of one of these may look like a table by itself
_MOST_RIVALS = 18  # proposals that overlap each other, among which every choice is tried

# The other readings, each with the faults that it may mend.
_COLUMNS: dict[Columns, set[str]] = {
    "narrow gutters": {faults.FUSED_COLUMNS, faults.UNALIGNED},
    "gutters alone": {faults.FUSED_COLUMNS, faults.UNALIGNED, faults.STACKED},
}
_ROWS: dict[Rows, set[str]] = {
    "spacing": {faults.STACKED, faults.FUSED_ROWS},
    "values": {faults.STACKED, faults.FUSED_ROWS, faults.CUT, faults.LONE, faults.UNLEVEL},
    "rulings": {faults.CUT, faults.LONE, faults.UNLEVEL},
    "lines": {faults.STACKED, faults.FUSED_ROWS},
}

_Verdict = tuple[Proposal, Candidate | None, str]  # with why it lost


class _Entry(NamedTuple):
    table: Candidate
    phrases: frozenset[Phrase]
    rival: str | None  # what it is, if no table. It then keeps tables that are worth less from its text.


class Choice:
    """`phrases` are the page's upright ones, sorted by `y`, and `sideways` those that may head a column."""

    def __init__(
        self, page: Page, rulings: Rulings, phrases: Sequence[Phrase], sideways: Sequence[Phrase], over_limit: Skip
    ) -> None:
        self._page, self._rulings, self._over_limit = page, rulings, over_limit
        self._phrases, self._sideways = phrases, sideways
        self._budget = MOST_READINGS * len(phrases)
        self._seen: set[tuple[frozenset[Phrase], bool]] = set()
        self._entries: list[_Entry] = []  # that are worth more than no table
        self._lost: list[_Verdict] = []
        self._near_misses: list[Candidate] = []
        self._settled: list[Rect] = []
        self._charts: list[Rect] = []
        self.is_exhausted = False

    def propose(self, proposal: Proposal) -> None:
        box = proposal.box
        inside = within(self._phrases, box)
        key = frozenset(inside), bool(proposal.rulings.vertical)
        if len(inside) < 3 or key in self._seen or (proposal.source == "white space" and (key[0], True) in self._seen):
            return
        if len(inside) > self._budget:
            self.is_exhausted |= not proposal.changes
        elif cuts_text(box, self._phrases, inside):
            self._lost.append((proposal, None, "lines of text run on beyond its sides"))
        elif readings := self._readings(proposal, inside):
            self._seen.add(key)
            self._consider(*readings, key[0])
        else:
            self._lost.append((proposal, None, "over the limit of cells"))
            self._over_limit(box)

    def settle(self) -> list[Candidate]:
        """The tables so far that are beyond doubt. Later proposals may not overlap them."""
        tables = [table for table in self.chosen() if _is_settled(table)]
        self._settled = [table.grid.box for table in tables]
        return tables

    def propose_joins(self) -> None:
        self._settled = []
        for change, box in reshaping.joined(tables := self.chosen(), self.free(tables)):
            self.propose(Proposal("white space", box, rulings_in(box, self._rulings), (change,)))

    def chosen(self) -> list[Candidate]:
        entries = [e for e in self._entries if all(overlap(e.table.grid.box, box) < _SAME for box in self._charts)]
        return [entry.table for group in _rival_groups(entries) for entry in _best_of(group) if not entry.rival]

    def free(self, tables: Sequence[Candidate]) -> list[Phrase]:
        """The phrases that are in none of these."""
        taken = {phrase for entry in self._entries if entry.table in tables for phrase in entry.phrases}
        return [phrase for phrase in self._phrases if phrase not in taken]

    def doubts(self, chosen: Sequence[Candidate]) -> dict[Candidate, list[str]]:
        free = self.free(chosen)
        entries = [entry for entry in self._entries if not entry.rival]
        losers = [entry for entry in entries if entry.table not in chosen]
        return {
            own.table: list(doubts_of(own.table, free, [other.table for other in losers if _clash(own, other)]))
            for own in entries
            if own.table in chosen
        }

    def near_misses(self, chosen: Sequence[Candidate]) -> list[Rect]:
        """Where the text stays text, though it makes a sound grid that is worth nearly as much."""
        boxes = [table.grid.box for table in chosen] + [e.table.grid.box for e in self._entries if e.rival]
        taken = len(boxes)
        for table in sorted(self._near_misses, key=lambda table: -table.fit.worth):
            boxes += [table.grid.box] * (not any(shared_area(table.grid.box, box) for box in boxes))
        return boxes[taken:]

    def notes(self, doubts: Mapping[Candidate, Sequence[str]]) -> Iterator[Note]:
        """`doubts` has every table that was chosen."""
        verdicts: list[_Verdict] = [(table.proposal, table, "") for table in doubts]
        for entry in self._entries:
            if entry.table not in doubts:
                why = f"no table, but {entry.rival}" if entry.rival else "others are worth more"
                verdicts.append((entry.table.proposal, entry.table, why))
        for proposal, table, why in verdicts + self._lost:
            names = proposal.source, *proposal.changes, str(table.grid.reading) if table else ""
            checks = [f"in doubt, since {doubt}" for doubt in doubts.get(table, ())] if table else []
            rule = "; ".join(filter(None, (str(table.fit) if table else "", *checks, why)))
            yield Note("table", rule, proposal.box, ", ".join(filter(None, names)), not why)

    def _consider(self, usual: Candidate, table: Candidate, phrases: frozenset[Phrase]) -> None:
        rival = rival_of(self._page, table)
        if not rival and any(shared_area(table.grid.box, box) > _OVERLAP * area(box) for box in self._settled):
            self._lost.append((table.proposal, table, "it overlaps a table that is beyond doubt"))
        elif table.fit.worth <= 0 or (rival and rival not in _COMPETING):
            self._lost.append((table.proposal, table, f"no table, but {rival}" if rival else "no table is worth more"))
        else:
            self._entries.append(_Entry(table, phrases, rival))
        is_likely = not rival and table.fit.worth > -_NEAR_MISS
        is_sound = table.fit.score > CLEAN and len(table.parted_rows) >= _MISSED_ROWS and not table.is_scanned
        if is_likely and is_sound and table.fit.worth <= 0:
            self._near_misses.append(table)
        self._charts += [table.grid.box] * (rival == CHART and not table.proposal.changes)
        if rival == CHART or len(table.proposal.changes) >= _DEEPEST:
            return
        places = [*reshaping.larger(table, self._phrases, self._rulings, is_likely)]
        places += [place for each in dict.fromkeys((usual, table)) for place in reshaping.smaller(each, self._phrases)]
        for change, box in places:
            if self._may_search():
                sides = [line for line in table.rulings.vertical if _passes(line.at, line.start, line.end, box)]
                rulings = rulings_in(box, self._rulings, sides)
                self.propose(Proposal(table.proposal.source, box, rulings, (*table.proposal.changes, change)))

    def _may_search(self) -> bool:
        return self._budget > (1 - _SEARCHED) * MOST_READINGS * len(self._phrases)

    def _readings(self, proposal: Proposal, inside: list[Phrase]) -> tuple[Candidate, Candidate] | None:
        """The usual reading of its columns and rows, and the best, which differs if it mends that one's faults."""
        box, headings = headings_of(proposal.box, inside, self._sideways, self._phrases)
        proposal, inside = proposal._replace(box=box), [*inside, *headings]
        if headings:
            proposal = proposal._replace(rulings=rulings_in(box, self._rulings, proposal.rulings.vertical))
        captioned, left_out = is_captioned(box, self._phrases), len(running_out(box, self._phrases))

        def read(reading: Reading, other: Candidate | None = None) -> Candidate | None:
            self._budget -= len(inside)
            grid = read_grid(box, inside, proposal.rulings, reading)
            is_new = grid and not (other and (grid.columns, grid.rows) == (other.grid.columns, other.grid.rows))
            return Candidate(proposal, grid, captioned, left_out) if grid and is_new else None

        if not (usual := read(Reading())):
            return None
        best = usual
        if best.fit.blame and rival_of(self._page, best) in (CHART, DIAGRAM, CONTENTS, CODE):
            return usual, best

        def attempt(reading: Reading, mended: set[str]) -> Candidate:
            if mended.isdisjoint(best.fit.faults) or not self._may_search() or _is_hopeless(best):
                return best
            if not (other := read(reading, best)):
                return best
            wins = 1 - other.fit.score < _MENDED * (1 - best.fit.score) and other.fit.worth > best.fit.worth
            self._lost.append((proposal, best if wins else other, "another reading of it is better"))
            return other if wins else best

        for columns, mended in _COLUMNS.items():
            # The spaces of justified prose line up by chance.
            if columns != "narrow gutters" or best.header_rows or any(best.figures) or _has_figures(best):
                best = attempt(best.grid.reading._replace(columns=columns), mended)
        for rows, mended in _ROWS.items():
            best = attempt(best.grid.reading._replace(rows=rows), mended)
        return usual, best


def _is_settled(table: Candidate) -> bool:
    """Whether it has hardly a fault, and rules or tags show where it ends."""
    closed = table.has_top_rule and table.has_foot_rule and (table.header_rows > 0 or table.grid.framed)
    return table.fit.score > CLEAN and (closed or table.proposal.source == "tags")


def _is_hopeless(table: Candidate) -> bool:
    """Prose stays prose however it is cut, and two things stay two."""
    if faults.ABREAST in table.fit.faults:
        return True
    return table.fit.faults.get(faults.CUT, 0) > 1 - _HOPELESS and not any(table.figures) and not table.row_rulings


def _has_figures(table: Candidate) -> bool:
    return sum(word.text.rstrip()[-1].isdigit() for word in table.words) > SOME * len(table.words)


def _passes(at: float, start: float, end: float, box: Rect) -> bool:
    return box.left - 1 <= at <= box.right + 1 and start < box.bottom - 1 and end > box.top + 1


def _clash(one: _Entry, other: _Entry) -> bool:
    a, b = one.table.grid.box, other.table.grid.box
    shared = shared_area(a, b)
    return shared > 0 and (shared > _OVERLAP * min(area(a), area(b)) or not one.phrases.isdisjoint(other.phrases))


def _rival_groups(entries: Sequence[_Entry]) -> list[list[_Entry]]:
    groups: list[list[_Entry]] = []
    for entry in entries:
        met = [any(_clash(entry, other) for other in group) for group in groups]
        merged = [other for group, meets in zip(groups, met, strict=True) if meets for other in group]
        groups = [group for group, meets in zip(groups, met, strict=True) if not meets] + [[*merged, entry]]
    return groups


def _is_a_part(entry: _Entry, group: Sequence[_Entry]) -> bool:
    """Of a faultless table that rules enclose. It is then no further table."""
    return any(whole.is_closed and not whole.fit.blame for whole in _wholes(entry, group))


def _lacks_its_labels(entry: _Entry, group: Sequence[_Entry]) -> bool:
    """Whether it is the later figures of a table that is sound or has rules around it. Alone, figures are tidy."""
    part = entry.table
    return part.figures[0] and any(
        part.box.left > whole.box.left + BLANK * part.em
        and (whole.fit.score > CLEAN or (whole.is_closed and faults.ABREAST not in whole.fit.faults))
        for whole in _wholes(entry, group)
    )


def _wholes(entry: _Entry, group: Sequence[_Entry]) -> Iterator[Candidate]:
    return (other.table for other in group if entry.phrases < other.phrases and not other.rival)


def _best_of(group: Sequence[_Entry]) -> list[_Entry]:
    """Those that do not overlap and are worth most together. Past the limit, the least are taken where they fit."""
    group = sorted((e for e in group if not _lacks_its_labels(e, group)), key=lambda entry: -entry.table.fit.worth)
    worths = [entry.table.fit.worth + _REBATE * (not _is_a_part(entry, group)) for entry in group]

    @cache
    def best(left: tuple[int, ...]) -> tuple[float, tuple[int, ...]]:
        if not left:
            return 0, ()
        first, rest = left[0], left[1:]
        worth, taken = best(tuple(n for n in rest if not _clash(group[first], group[n])))
        return max((worth + worths[first], (first, *taken)), best(rest), key=lambda each: each[0])

    chosen = [group[n] for n in best(tuple(range(min(len(group), _MOST_RIVALS))))[1]]
    for entry in group[_MOST_RIVALS:]:
        chosen += [] if any(_clash(entry, other) for other in chosen) else [entry]
    return chosen
