"""Finds a page's tables. Rulings, shading, tags and white space propose places, and one measure chooses among them."""

import math
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from pagerush.document.blocks import Block
from pagerush.document.geometry import Rect, grown, holds_centre, union
from pagerush.document.layer import Word
from pagerush.document.trace import Note, listening, record
from pagerush.layout.tables.candidate import Candidate, Proposal
from pagerush.layout.tables.choosing import Choice
from pagerush.layout.tables.columns import MOST_COLUMNS
from pagerush.layout.tables.formulas import with_formulas
from pagerush.layout.tables.phrases import Phrase, extent, is_sideways, phrases_of, within
from pagerush.layout.tables.pictured import pictured_rules
from pagerush.layout.tables.ruled import ruled_proposals, rulings_in
from pagerush.layout.tables.rulings import FARTHEST, Rulings, Skip, point, rulings_of, typed_rules
from pagerush.layout.tables.unruled import aligned_boxes, tagged_boxes, written_boxes
from pagerush.layout.tables.writing import block_of
from pagerush.layout.text.lines import rows_of
from pagerush.pages.source import Page
from pagerush.pages.turning import turn_box, turn_point, turned

_MOST_WORDS = 10_000  # a page of a spreadsheet in 4-point type has fewer
_LEAST_TURNED = 9  # words of a table that is turned on its page: three rows of three

Found = list[tuple[Block, list[Word]]]


def _ignore(place: Rect) -> None:
    pass


def find_tables(page: Page, words: Sequence[Word], over_limit: Skip = _ignore, near_miss: Skip = _ignore) -> Found:
    """Each table with the words that it took, from the top.

    `words` are the visible upright ones, in content order. A table may also take the page's sideways words.
    `over_limit` is told where a limit may have cost a table, and `near_miss` where there was nearly enough evidence for
    one. The words there are left to be read as text.
    """
    sideways = _usable([w for w in page.words if w.angle and is_sideways(w) and w.visibility != "hidden"])
    if rest := sideways[_MOST_WORDS:]:
        over_limit(union(word.box for word in rest))
    found = _turned_tables(page, sideways := sideways[:_MOST_WORDS], words, over_limit)
    taken = {id(word) for _, own in found for word in own}
    headings = [word for word in sideways if id(word) not in taken]
    found += _upright_tables(page, _usable(words), headings, over_limit, near_miss)
    return sorted(found, key=lambda each: each[0].box[1::-1] if each[0].box else ())


def _usable(words: Sequence[Word]) -> list[Word]:
    return [w for w in words if w.size > 0 and w.text.strip() and math.hypot(*w.box, w.size, w.baseline) < FARTHEST]


def _turned_tables(page: Page, sideways: Sequence[Word], upright: Sequence[Word], over_limit: Skip) -> Found:
    """Those whose text all runs up or down the page. They are looked for on the page as a reader would turn it."""
    found: Found = []
    for degrees in (90, 270):
        own = [word for word in sideways if (word.angle > 180) == (degrees == 90)]
        if len(own) < _LEAST_TURNED:
            continue
        view = turned(replace(page, words=own), degrees)
        originals, size, skipped = dict(zip(map(id, view.words), own, strict=True)), view.image.size, list[Rect]()

        def back(box: Rect, size: tuple[int, int] = size, degrees: int = degrees) -> Rect:
            (a, b), (c, d) = (turn_point(x, y, size, -degrees) for x, y in (box[:2], box[2:]))
            return Rect(min(a, c), min(b, d), max(a, c), max(b, d))

        with listening() as notes:
            tables = _upright_tables(view, view.words, [], skipped.append)
        record(note._replace(box=back(note.box), text=f"{note.text}, turned") for note in notes)
        for place in skipped:
            over_limit(back(place))
        for block, taken in tables:
            assert block.box and block.grid
            box = turn_box(block.box, size, -degrees)
            if not any(holds_centre(box, word.box) for word in upright):  # else they are an upright table's headings
                block = replace(block, box=box, reason=None, grid=block.grid._replace(columns=()))
                found.append((block, [originals[id(word)] for word in taken]))
    return found


def _upright_tables(
    page: Page, words: Sequence[Word], sideways: Sequence[Word], over_limit: Skip, near_miss: Skip = _ignore
) -> Found:
    if len(words) > _MOST_WORDS:
        over_limit(box := union(word.box for word in words))
        record([Note("table", "over the limit of words", box, "white space", False)])
    if not 3 <= len(words) <= _MOST_WORDS:
        return []
    skipped: list[Rect] = []
    typed = typed_rules(words)
    rulings = rulings_of(page, [*pictured_rules(page, words), *typed.values()], skipped.append)
    phrases = phrases_of([word for word in words if word not in typed] if typed else words, rulings.vertical)
    if len(phrases) < 3:
        return []
    choice = Choice(page, rulings, phrases, phrases_of(sideways), over_limit)
    tables = _chosen(choice, page, rulings, phrases, skipped.append)
    doubts = choice.doubts(tables)
    record(choice.notes(doubts))
    for box in choice.near_misses(tables):
        near_miss(box)
    free = choice.free(tables)
    for box in skipped + [extent(phrases)] * choice.is_exhausted:
        record([Note("table", "over a limit of the search", box, "rules", False)])
        if sum(len(line) > 1 for line in rows_of(within(free, box))) > 1:  # two rows of two cells
            over_limit(box)
    found: Found = []
    for table in tables:
        if len(table.grid.columns) - table.column_rulings >= MOST_COLUMNS:
            over_limit(table.grid.box)
        taken, around = set(map(id, table.words)), grown(table.grid.box, table.em)
        own = [word for word in (*words, *sideways) if id(word) in taken]
        rules = [word for word in typed if holds_centre(around, word.box)]
        typed = {word: rule for word, rule in typed.items() if word not in rules}
        found.append((block_of(with_formulas(page, table, own), own, bool(doubts[table])), own + rules))
    return found


def _chosen(choice: Choice, page: Page, rulings: Rulings, phrases: Sequence[Phrase], skip: Skip) -> list[Candidate]:
    for proposal in ruled_proposals(rulings, phrases, point(page), skip):
        choice.propose(proposal)
    for box in tagged_boxes(phrases):
        choice.propose(Proposal("tags", box, rulings_in(box, rulings)))
    # White space is searched beside the tables that are beyond doubt, and again beside all that have been chosen.
    tables, searched = choice.settle(), -1
    for _ in range(2):
        if len(free := choice.free(tables)) != searched:
            for box in chain(written_boxes(free), aligned_boxes(free)):
                choice.propose(Proposal("white space", box, rulings_in(box, rulings)))
        tables, searched = choice.chosen(), len(free)
    choice.propose_joins()
    return choice.chosen()
