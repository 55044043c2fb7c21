"""Finds a page's tables. Rulings, then tags, then white space propose places, and one judge accepts or rejects each."""

import math
from collections.abc import Iterator, Sequence

from pagerush.document.blocks import Block
from pagerush.document.geometry import Rect, area, shared_area, union
from pagerush.document.layer import Word
from pagerush.document.trace import Note, record
from pagerush.layout.tables.candidate import Candidate, Proposal
from pagerush.layout.tables.columns import MOST_COLUMNS
from pagerush.layout.tables.doubt import doubt_about
from pagerush.layout.tables.extending import is_captioned
from pagerush.layout.tables.formulas import with_formulas
from pagerush.layout.tables.grid import read_grid
from pagerush.layout.tables.judging import Verdict, judge
from pagerush.layout.tables.phrases import Phrase, em_of, extent, is_sideways, phrases_of, within
from pagerush.layout.tables.pictured import pictured_rules
from pagerush.layout.tables.ruled import ruled_proposals, rulings_in
from pagerush.layout.tables.rulings import FARTHEST, Rulings, Skip, point, rulings_of
from pagerush.layout.tables.thresholds import SOME
from pagerush.layout.tables.unruled import aligned_boxes, tagged_boxes
from pagerush.layout.tables.writing import block_of
from pagerush.layout.text.lines import rows_of
from pagerush.pages.source import Page

_MOST_WORDS = 10_000  # a page of a spreadsheet in 4-point type has fewer
_MOST_READINGS = 6  # times that a page's phrases are put in a grid, on average, where proposals overlap
_OVERLAP = 0.1  # of a table's area, that another may share


def find_tables(
    page: Page, words: Sequence[Word], over_limit: Skip = lambda place: None
) -> list[tuple[Block, list[Word]]]:
    """Each table with the words that it took, from the top.

    `words` are the visible upright ones, in content order. A ruled table also takes the page's sideways words in it.
    `over_limit` is told where a limit may have cost a table. The words there are left to be read as text.
    """
    words = _usable(words)
    turned = _usable([word for word in page.words if word.angle and is_sideways(word) and word.visibility != "hidden"])
    if len(words) > _MOST_WORDS:
        over_limit(box := union(word.box for word in words))
        record([Note("table", "over the limit of words", box, "white space", False)])
    if not 3 <= len(words) <= _MOST_WORDS:
        return []
    if rest := turned[_MOST_WORDS:]:
        over_limit(union(word.box for word in rest))
    skipped: list[Rect] = []
    rulings = rulings_of(page, pictured_rules(page, words), skipped.append)
    free, sideways = phrases_of(words, rulings.vertical), phrases_of(turned[:_MOST_WORDS])
    tables: dict[Rect, tuple[Block, list[Word]]] = {}
    budget = _MOST_READINGS * len(free)
    for proposal in _proposals(page, rulings, free, skipped.append):
        box, inside = proposal.box, within(free, proposal.box)
        beside = within(sideways, box) if proposal.rulings.vertical else []
        if any(shared_area(other, box) > _OVERLAP * area(other) for other in tables):
            verdict = Verdict(False, "overlaps an accepted table")
        elif len(inside) < 3:
            verdict = Verdict(False, "fewer than three texts")
        elif (budget := budget - len(inside)) < 0:
            skipped.append(extent(free))
            break
        elif _cuts_text(box, free, inside):
            verdict = Verdict(False, "lines of text run on beyond its sides")
        elif not (grid := read_grid(box, inside + beside, proposal.rulings)):
            verdict = Verdict(False, "over the limit of cells")
            over_limit(box)
        elif (verdict := judge(page, table := Candidate(proposal, grid))).accepted:
            if len(grid.columns) - table.column_rulings >= MOST_COLUMNS:
                over_limit(box)
            taken = set(map(id, table.words))
            own = [word for word in (*words, *turned) if id(word) in taken]
            if doubt := doubt_about(table := with_formulas(page, table, own)):
                verdict = Verdict(True, f"{verdict.rule}; for the model, since {doubt}")
            tables[box] = block_of(table, own, "table" if doubt else None), own
            free[:] = [phrase for phrase in free if id(phrase.words[0]) not in taken]
        record([Note("table", verdict.rule, box, proposal.source, verdict.accepted)])
    for box in skipped:
        record([Note("table", "over a limit of the search", box, "rules", False)])
        if sum(len(line) > 1 for line in rows_of(within(free, box))) > 1:  # two rows of two cells
            over_limit(box)
    return [tables[box] for box in sorted(tables, key=lambda box: (box.top, box.left))]


def _usable(words: Sequence[Word]) -> list[Word]:
    return [w for w in words if w.size > 0 and w.text.strip() and math.hypot(*w.box, w.size, w.baseline) < FARTHEST]


def _proposals(page: Page, rulings: Rulings, free: list[Phrase], skip: Skip) -> Iterator[Proposal]:
    """Each search sees only the phrases that are still `free`."""
    yield from ruled_proposals(rulings, free, point(page), skip)
    for box in tagged_boxes(free):
        yield Proposal("tags", box, rulings_in(box, rulings))
    for box in aligned_boxes(list(free)):
        yield Proposal("white space", box, rulings_in(box, rulings), is_captioned(box, free))


def _cuts_text(box: Rect, phrases: Sequence[Phrase], inside: Sequence[Phrase]) -> bool:
    """Whether lines of text run on beyond its sides, as they do around the boxes of links."""
    left, top, right, bottom = box
    margin, own = em_of(inside) / 2, set(inside)
    level = within(phrases, Rect(-math.inf, top, math.inf, bottom))
    cut = sum(phrase not in own and phrase.left < right + margin and phrase.right > left - margin for phrase in level)
    return cut > 0 and cut >= SOME * len(rows_of(inside))
