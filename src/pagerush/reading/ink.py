"""Accounts for a page's ink: what the model passed over is read by regions, and what it invented is removed."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from pagerush.document import Review
from pagerush.document.arranging import without
from pagerush.document.blocks import Block
from pagerush.document.content import Concern
from pagerush.document.geometry import area
from pagerush.errors import UsageError
from pagerush.export.results import PageResult
from pagerush.ink.lettering import Line
from pagerush.options import Options
from pagerush.pages.blank import is_nearly_blank
from pagerush.reading.checks.accounting import LINE_LETTERS, Account, box_of, ink_of, letters
from pagerush.reading.checks.echoes import is_adrift, is_echo, lines_said
from pagerush.reading.checks.order import in_order
from pagerush.reading.checks.rows import lacks_rows, with_edge_cells
from pagerush.reading.checks.unread import are_labels, beyond_layer, figures_in, is_passage, is_text, lines_in, outside
from pagerush.reading.queries import Asking, Reply
from pagerush.reading.rereading import WHOLE, blocks_on_page, checked, placed, placed_by_text, replacing, unechoed
from pagerush.reading.tables import read_as_table, table_zone
from pagerush.reading.way_up import Upright
from pagerush.reading.zones import (
    Zone,
    bands_of,
    cost,
    gathered,
    paragraphs_of,
    query_for,
    rows_of,
    task_for,
    zones_of,
)

# Costs are in tiles. An ordinary page has 15, and writing its 800 tokens takes as long as 7 more.
_PAGE_TILES, _TOKENS_IN_A_TILE, _ORDINARY_TOKENS = 15, 110, 800
_MOST_PAGES = 2.6  # that one may cost, which leaves room for replies that run on
_TOKENS_PER_LETTER = 0.35
_NOTABLE = 10  # letters that stay unread. Fewer that the model refuses are seldom text.
_ENDED = 0.95  # of its ink: the last block before a loop came to its own end
_NEARLY_ALL = 0.75  # of the ink: all that can be told of a reading without boxes


def read_ink(upright: Upright, result: PageResult, options: Options) -> Asking[tuple[PageResult, list[Block]]]:
    """Asks about unread ink, in two rounds at most. A looped or cut-off page is `ok` once all its ink is read.

    With it come the readings of regions and the blocks that they replaced, whose words the page may now lack.
    """
    if result.status == "failed" or options.prompt is not None:  # the reply to that need not be the page's text
        return result, []
    stopped = result.status == "truncated" and options.max_tokens is not None
    if not stopped and (table := table_zone(upright, result.blocks)):
        result = yield from read_as_table(table, upright, result)
        upright = upright._replace(tiles_spent=upright.tiles_spent + round(cost(table, upright.whole)))
    page = _Mending(upright, result)
    for again in () if stopped else (False, True):
        if not (zones := page.affordable(again)):
            break
        try:
            replies = yield [query_for(zone, upright.whole, upright.lettering, page.read_lines) for zone in zones]
        except UsageError:  # a region does not fit the context
            break
        for zone, reply in zip(zones, replies, strict=True):
            page.take(zone, reply)
    return page.finished(stopped), page.readings


class _Mending:
    """A reading, and what has become of the attempts to complete it."""

    def __init__(self, upright: Upright, result: PageResult) -> None:
        self._whole, self._ink, self._result = upright.whole, upright.lettering, result
        self._page = upright.whole.page
        # The layer has had its turn, and a page that is still incomplete has not been filled from it.
        self._lettering = beyond_layer(self._ink, self._page) if result.complete else self._ink
        self._blocks = [with_edge_cells(block, self._lettering.lines) for block in result.blocks]
        self._replies: list[Reply] = []
        # Lines whose words the reading has, and then those that are read again with as many letters as they hold.
        self._settled = lines_said(self._ink.lines, self._page.words, result.blocks)
        self._echoed: set[Line] = set()  # that gave text which the page had already
        self._asked: list[Zone] = []
        self._doubts: list[Review] = []
        self.readings: list[Block] = []
        self._has_boxes = 2 * _letters(b for b in result.blocks if not b.box) <= _letters(result.blocks)
        tokens = max(_ORDINARY_TOKENS, _TOKENS_PER_LETTER * ink_of(self._ink.lines))
        self._allowance = _MOST_PAGES * (_PAGE_TILES + tokens / _TOKENS_IN_A_TILE) - _PAGE_TILES - upright.tiles_spent
        self._allowance -= result.usage.completion_tokens / _TOKENS_IN_A_TILE

    @property
    def read_lines(self) -> list[Line]:
        unread = self._uncovered()
        return [line for line in self._ink.lines if line not in unread] if self._has_boxes else []

    def _uncovered(self) -> set[Line]:
        return set(Account(self._ink, self._blocks).uncovered)

    def affordable(self, again: bool) -> list[Zone]:
        """What to ask next, down the page. The largest come before the rest, and a second try asks in another way."""
        account = Account(self._lettering, self._blocks)
        misread = list(self._misread(account))
        unread = self._unread(account, misread)
        if again:
            wanted = [zone for lines in unread for zone in self._second_tries(lines)]
            empty = [zone for zone in misread if zone.block and not zone.block.text.strip()]
            misread = [zone for zone in misread if not self._was_asked(zone, zone.task) and zone not in empty]
            wanted += (band for zone in empty for band in bands_of(zone.lines))
        else:
            wanted = zones_of(unread, self._whole, self._allowance - sum(cost(zone, self._whole) for zone in misread))
        zones, left = [], self._allowance
        for zone in sorted(misread + wanted, key=lambda zone: -ink_of(zone.lines)):
            if self._echoed.isdisjoint(zone.lines) and (price := cost(zone, self._whole)) <= left:
                zones.append(zone)
                left -= price
        return sorted(zones, key=lambda zone: zone.box.top)

    def _was_asked(self, zone: Zone, task: str) -> bool:
        own = set(zone.lines)
        return any(each.task == task and own <= set(each.lines) and len(own) == len(each.lines) for each in self._asked)

    def _second_tries(self, lines: list[Line]) -> list[Zone]:
        zone = Zone(lines, task_for(lines))
        if zone.task == "page" and not self._was_asked(zone, "page") and len(lines) > 1.5 * len(rows_of(lines)):
            return [zone]  # columns or cells, which a paragraph would run together
        if self._was_asked(zone, "text"):
            return [replace(zone, task="page")] if ink_of(lines) >= 2 * _NOTABLE else []
        return paragraphs_of(lines)

    def _misread(self, account: Account) -> Iterator[Zone]:
        """Empty tables, those that lack a row, and blocks with far too few or too many letters for their ink."""
        for index, block in enumerate(self._blocks):
            if block.label == "table" and block.box and not block.text.strip():
                unread = self._uncovered() - self._settled
                if ink_of(lines := [line for line in lines_in(block.box, self._ink) if line in unread]) >= _NOTABLE:
                    yield Zone(lines, "table", block)
            elif block.source == "model" and index in account.lines and index not in account.shared:
                lines = account.lines[index]
                is_amiss = (
                    account.is_short(index) or account.is_overfull(index) or self._broke_off(block, account, lines)
                )
                is_open = ink_of(self._settled.intersection(lines)) < WHOLE * ink_of(lines)
                if (is_amiss and is_open) or lacks_rows(block, lines):
                    yield Zone(lines, "table" if block.cells else task_for(lines), block)

    def _broke_off(self, block: Block, account: Account, lines: Sequence[Line]) -> bool:
        """Whether an incomplete reading ended within this block."""
        if self._result.complete or not self._is_last(block):
            return False
        return self._result.status == "truncated" or letters(block.text) < _ENDED * account.expected(lines)

    def _is_last(self, block: Block) -> bool:
        return block.box in [last.box for last in self._result.blocks[-1:]]

    def _unread(self, account: Account, misread: Sequence[Zone]) -> list[list[Line]]:
        taken = self._settled.union(*(zone.lines for zone in misread))
        lines = [line for line in account.uncovered if line not in taken]
        figures = figures_in(self._blocks, self._ink, self._page) if lines else []
        groups = [g for g in gathered(outside(lines, figures)) if is_text(g, self._ink) and not are_labels(g, figures)]
        if self._has_boxes:
            loose = _letters(block for block in self._blocks if not block.box)
            groups = [group for group in groups if not account.is_said_nearby(group)]
            return groups if loose < _NEARLY_ALL * sum(map(ink_of, groups)) else []
        # Labels may be a picture's, so only prose counts against a reading that came to its end.
        ink = sum(ink_of(group) for group in groups if ink_of(group) >= LINE_LETTERS)
        is_whole = self._result.complete and _letters(self._result.blocks) >= _NEARLY_ALL * ink
        return [] if is_whole else groups

    def take(self, zone: Zone, reply: Reply) -> None:
        self._replies.append(reply)
        self._asked.append(zone)
        query = query_for(zone, self._whole, self._ink)
        self._allowance -= query.tiles + reply.usage.completion_tokens / _TOKENS_IN_A_TILE
        account = Account(self._ink, self._blocks)
        self.readings += (block for block in blocks_on_page(zone, query, reply) if block.box and area(block.box))
        if not (reading := checked(zone, query, reply, account)):
            return
        # After one echo, no box on the page is trusted.
        adrift = (b for b in self._blocks if b is not zone.block and (self._echoed or is_adrift(b, self._ink)))
        if is_echo(reading.blocks, adrift):
            self._echoed.update(zone.lines)  # it stays listed for review, as the page may print it twice
            return
        reading, echoes = unechoed(reading, zone, account)
        self._doubts += (Review("doubtful_text", box) for box in echoes)  # the page may print it twice
        if not reading.blocks:
            settled = reading.is_whole
        elif zone.block:
            self._blocks, settled = replacing(zone.block, self._blocks, reading, account.expected(zone.lines))
            if zone.block not in self._blocks:
                is_loop = self._result.status == "looped" and self._is_last(zone.block)
                self.readings.append(replace(zone.block, removal="loop" if is_loop else "replaced"))
        elif self._has_boxes:
            self._blocks, settled = placed(reading.blocks, self._blocks, zone, self._page), reading.is_whole
        else:
            self._blocks, settled = placed_by_text(reading.blocks, self._blocks), reading.is_whole
        self._settled.update(zone.lines if settled else ())

    def finished(self, stopped: bool) -> PageResult:
        result, account = self._result, Account(self._lettering, self._blocks)
        misread = list(self._misread(account))
        review = [Review(_concern(zone, account), box_of(zone.lines)) for zone in misread]
        unread = self._unread(account, misread)
        review += (Review("unread_text", box_of(lines)) for lines in unread if ink_of(lines) >= _NOTABLE)
        status = result.status
        if error := next((reply.completion.error for reply in self._replies if reply.status == "failed"), None):
            status = "failed"  # so that the next run tries again
        elif self._ink.lines and not (stopped or misread or unread) and _letters(self._blocks):
            status = "ok"
        invented = self._invented()
        blocks = without(self._blocks, dict.fromkeys(invented + self._superseded()))
        if status in ("ok", "looped") and not review and self._is_blank(blocks):
            status = "blank"
        return replace(
            result,
            status=status,
            error=error or result.error,
            blocks=in_order(blocks),
            removed=(*result.removed, *(replace(self._blocks[index], removal="no_ink") for index in invented)),
            review=(*result.review, *review, *self._doubts),
            usage=sum((reply.usage for reply in self._replies), result.usage),
        )

    def _is_blank(self, blocks: Sequence[Block]) -> bool:
        """Whether the model has found nothing among marks that are all faint."""
        return not any(b.text.strip() or b.label == "picture" for b in blocks) and is_nearly_blank(self._page.image)

    def _invented(self) -> list[int]:
        account = Account(self._ink, self._blocks)
        mine = (index for index, block in enumerate(self._blocks) if block.source == "model")
        return [index for index in mine if account.is_invented(index, self._page.image.size)]

    def _superseded(self) -> list[int]:
        """Empty tables and pictures of text whose lines have now been read. A picture with a caption is a figure."""
        parents, unread = {block.parent for block in self._blocks}, self._uncovered()
        return [
            index
            for index, block in enumerate(self._blocks)
            if self._replies and block.box and not block.text.strip()
            if block.label == "table" or (block.label == "picture" and index not in parents)
            if (lines := set(lines_in(block.box, self._lettering))) and not lines & (unread - self._settled)
            if block.label == "table" or is_passage(block.box, self._ink, self._page)
        ]


def _letters(blocks: Iterable[Block]) -> int:
    return sum(letters(block.text) for block in blocks)


def _concern(zone: Zone, account: Account) -> Concern:
    assert zone.block
    share = letters(zone.block.text) / account.expected(zone.lines)
    if zone.block.cells and share >= WHOLE:
        return "doubtful_table"
    return "doubtful_text" if share > 1 else "lost_table" if zone.task == "table" and share < 0.5 else "unread_text"
