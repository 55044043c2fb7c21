"""Checks the model's reading of a zone against its ink, and puts it among the page's blocks."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

from pagerush.document.arranging import arranged, in_place_of, spliced
from pagerush.document.blocks import Block, Label, as_body
from pagerush.document.confidence import DOUBTFUL, scored
from pagerush.document.geometry import Box, Rect, area, common, grown, union, whole_pixels
from pagerush.layout.text.typography import EDGE
from pagerush.pages import Page
from pagerush.reading.checks.accounting import SPARE_LETTERS, Account, letters
from pagerush.reading.checks.echoes import without_echoes
from pagerush.reading.checks.order import place_for
from pagerush.reading.checks.repeats import said_once, says
from pagerush.reading.checks.rows import labelled_rows
from pagerush.reading.queries import Query, Reply
from pagerush.reading.zones import Zone, rows_of
from pagerush.regions.assembly import moved

# Of the letters that the ink shows: the least for a reading to be kept, the least for it to be whole, and the most.
_FEWEST, WHOLE, _MOST = 0.6, 0.8, 1.9
_SURE = 0.9  # the confidence at which a last block stays, although those before it account for the ink
_SCRAP = 0.25  # of its ink: a table with less is not worth keeping as one
_AGREEING = 0.1  # two readings whose lengths differ by less show that the ink was miscounted
_BESIDE = 3  # heights of its letters, by which the box of a block that is read again may have slipped


class Reading(NamedTuple):
    blocks: list[Block]  # with boxes on the page
    is_whole: bool  # by the ink
    ended: bool  # without a loop or a limit


def checked(zone: Zone, query: Query, reply: Reply, account: Account) -> Reading | None:
    """The reply's blocks on the page. None if the model was unsure, or wrote far more or less than the ink shows."""
    ended = reply.status == "ok"
    blocks, _ = said_once(blocks_on_page(zone, query, reply), account.lettering, looped=not ended)
    order = [n for n, block in enumerate(blocks) if block.text.strip() and block.box and area(block.box)]
    expected = account.expected(zone.lines)
    most = max(expected, account.scale * account.lettering.letters_in(zone.box))
    # The model goes on for empty paper below the last line.
    while len(order) > 1 and sum(letters(blocks[n].text) for n in order[:-1]) >= 0.9 * expected:
        last = blocks[order[-1]]
        if (last.confidence or 1) >= _SURE and last.box and account.lettering.within(last.box).any():
            break
        order.pop()
    blocks = arranged(blocks, order)
    written, scores = sum(letters(block.text) for block in blocks), [s for block in blocks for s in block.scores]
    # The model makes up words for a logo or a signature, and is not sure of them.
    if not written or written > _MOST * most or (scores and fmean(scores) < DOUBTFUL):
        return None
    if zone.task == "page" and len({block.box for block in blocks}) > 1:
        return Reading(blocks, ended and written >= expected - SPARE_LETTERS, ended)
    return Reading(blocks, ended and written >= WHOLE * expected, ended) if written >= _FEWEST * expected else None


def blocks_on_page(zone: Zone, query: Query, reply: Reply) -> list[Block]:
    blocks = scored(reply.blocks, reply.completion.scores) if reply.status != "failed" else []
    return [replace(block, box=_on_page(block, zone, query)) for block in blocks]


def _on_page(block: Block, zone: Zone, query: Query) -> Box:
    """The block's box on the page. It has no area if the block lies outside the zone."""
    assert query.box
    box = common(zone.box, Rect(0, 0, *query.page.image.size))
    return common(moved(block.box, query.box), box) if zone.task == "page" else box


def replacing(old: Block, blocks: Sequence[Block], reading: Reading, expected: float) -> tuple[list[Block], bool]:
    """Puts the reading in place of `old` if its length is nearer to the ink's. Also says if the zone is settled."""
    index = next(n for n, block in enumerate(blocks) if (block.box, block.text) == (old.box, old.text))
    before, after = letters(old.text), sum(letters(block.text) for block in reading.blocks)
    gains_rows = after > before and sum(map(labelled_rows, reading.blocks)) > labelled_rows(old) > 0
    if abs(after - before) <= _AGREEING * before and not gains_rows:
        return list(blocks), reading.ended
    loses_table = old.cells and before > _SCRAP * expected and not any(block.cells for block in reading.blocks)
    if (abs(after - expected) >= abs(before - expected) and not gains_rows) or loses_table:
        return list(blocks), False
    first, *rest = (as_body(block) for block in reading.blocks)
    if not rest and not first.cells and old.label != "table":
        first = replace(old, text=first.text, runs=first.runs, scores=first.scores)
    first = replace(first, before=old.text if old.before is None else old.before, reason=old.reason)
    new = [replace(first, box=first.box if rest else old.box, parent=None), *rest]
    return in_place_of(blocks, range(index, index + 1), new), reading.is_whole


def unechoed(reading: Reading, zone: Zone, account: Account) -> tuple[Reading, list[Box]]:
    """Removes words that a neighbouring block has already, under a wrong box. Also gives the places of those."""
    blocks, places = [], []
    for block in reading.blocks:
        assert block.box
        around = whole_pixels(grown(block.box, _BESIDE * zone.height))
        near = (n for n, box in account.boxes.items() if area(common(around, box)))
        blocks.append(without_echoes(block, (n for n in near if account.blocks[n] is not zone.block), account))
        places += [block.box] * (blocks[-1].text != block.text)
    return reading._replace(blocks=arranged(blocks, (n for n, b in enumerate(blocks) if b.text.strip()))), places


def placed(new: Sequence[Block], blocks: Sequence[Block], zone: Zone, page: Page) -> list[Block]:
    """Inserts each new block at its place in the reading order."""
    result, reason = list(blocks), next((block.reason for block in blocks if block.source == "model"), None)
    for block in new:
        assert block.box
        label = _margin(block.box, page) if len(rows_of(zone.lines)) == 1 else None
        place = len(result) if label == "page_footer" else place_for(block.box, result, zone.height)
        block = replace(block, label=label or as_body(block).label, parent=None, reason=reason)
        joined = _continued(result[place - 1], block, zone) if place and zone.task == "table" else None
        result = spliced(result, place - bool(joined), place, [joined or block])
    return result


def _continued(upper: Block, lower: Block, zone: Zone) -> Block | None:
    """Joins two bands of one table. None unless they touch and have the same columns."""
    if (
        not (upper.cells and lower.cells and upper.box and lower.box)
        or lower.box.top - upper.box.bottom > 4 * zone.height
    ):
        return None
    if len({max(cell.column + cell.colspan for cell in band.cells) for band in (upper, lower)}) > 1:
        return None
    rows = upper.cells[-1].row + 1
    cells = upper.cells + tuple(replace(cell, row=cell.row + rows, header=None) for cell in lower.cells)
    box = whole_pixels(union((upper.box, lower.box)))
    return replace(upper, box=box, text="", cells=cells, scores=upper.scores + lower.scores)


def placed_by_text(new: Sequence[Block], blocks: Sequence[Block]) -> list[Block]:
    """As `placed`, for a page without boxes: a block goes after the one that has the text before it, or else last."""
    result = list(blocks)
    found: list[int | None] = []
    for block in new:  # a line that the region has twice needs two copies on the page
        used = [index for index, earlier in zip(found, new, strict=False) if earlier.text == block.text]
        has_it = (n for n, other in enumerate(blocks) if says(other.text, block.text))
        found.append(next((n for n in has_it if used.count(n) < max(blocks[n].text.count(block.text), 1)), None))
    place = next((index for index in found if index is not None), len(blocks))
    for block, index in zip(new, found, strict=True):
        if index is not None:
            place = max(place, index + 1 + len(result) - len(blocks))
            continue
        # The block at which the first reading broke off gives way to the whole of it.
        begun = [n for n, b in enumerate(result) if 20 <= len(b.text) < len(block.text) and says(block.text, b.text)]
        start = begun[0] if begun else place
        result = spliced(result, start, start + len(begun[:1]), [replace(as_body(block), box=None, parent=None)])
        place = start + 1
    return result


def _margin(box: Box, page: Page) -> Label | None:
    height = page.image.height
    return "page_header" if box.bottom < EDGE * height else "page_footer" if box.top > (1 - EDGE) * height else None
