"""The check on every repair of a scan: words that the model read leave the page only with proof.

Each reading that a repair dropped is set against the blocks that are kept in its place. Words that they lack are put
back if an OCR reader or the ink confirms them. Where neither does and a number is at stake, the place is marked.
"""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise

from rapidfuzz import fuzz, process

from pagerush.document import Review
from pagerush.document.alignment import MISREAD, stretches
from pagerush.document.blocks import Block
from pagerush.document.geometry import Box, Rect, grown, shared_area, union, whole_pixels
from pagerush.document.review import Content, reviewed_at
from pagerush.document.words import CURRENCY_SIGNS, Token
from pagerush.ink.lettering import Lettering
from pagerush.pages import Page
from pagerush.reading.checks.accounting import MISCOUNT, Account, letters
from pagerush.reading.checks.order import with_found
from pagerush.reading.checks.repeats import says
from pagerush.reading.checks.tally import Tally, is_beside, tokens_of, with_punctuation
from pagerush.reading.checks.unread import beyond_layer, lines_in

_CONFIRMED = 0.5  # of a stretch's letters, which a witness must have seen
_SLIP = 0.02  # of the page's height, by which two boxes for the same text may lie apart
_JOINER = re.compile(r"[^\w\s]")
_FIGURE = re.compile(rf"[-\d%‰{CURRENCY_SIGNS}]")


def with_words_restored(result: Content, discarded: Sequence[Block], page: Page, lettering: Lettering) -> Content:
    """`discarded` are the readings that are neither blocks nor `removed`. One that was once a block has a `removal`."""
    if not (dropped := [block for block in (*result.removed, *discarded) if block.text.strip()]):
        return result
    check = _Check(result.blocks, page, beyond_layer(lettering, page))
    replaced = [block for block in dropped if block.removal == "replaced"]
    whole = check.restore(replaced)
    for block in dropped:
        whole += check.restore([block]) if block.removal not in ("replaced", "script") else []
    removed = tuple(block for block in result.removed if not any(block is other for other in whole))
    return reviewed_at(replace(result, blocks=check.blocks, removed=removed), check.review)


class _Check:
    def __init__(self, blocks: Sequence[Block], page: Page, lettering: Lettering) -> None:
        self.blocks, self.review = list(blocks), list[Review]()
        self._ink, self._whole = lettering, Rect(0, 0, *page.image.size)
        self._tally = Tally(blocks, [word for word in page.words if word.visibility == "ocr"])
        self._account = Account(lettering, self.blocks)

    def restore(self, dropped: Sequence[Block]) -> list[Block]:
        """Returns those that are back whole. A kept word answers for one word of these blocks together."""
        spare = [Counter(token.key for token in tokens_of(block.text)) for block in self.blocks]
        pools = [
            [own for own, b in zip(spare, self.blocks, strict=True) if self._may_hold(b, each)] for each in dropped
        ]
        tokens = [tokens_of(block.text) for block in dropped]
        lacking = [[not _take(token.key, pool) for token in own] for own, pool in zip(tokens, pools, strict=True)]
        whole = []
        for block, own, pool, flags in zip(dropped, tokens, pools, lacking, strict=True):
            others = [_other_reading(t.key, pool) if lacks else t.key for t, lacks in zip(own, flags, strict=True)]
            for run in stretches(_with_compounds(block.text, own, [other is None for other in others])):
                if self._put_back(block, own[run.start : run.stop]):
                    others[run.start : run.stop] = (token.key for token in own[run.start : run.stop])
                    whole += [block] * (len(run) == len(own))
            if _differs_in_value(own, others) and (
                block.removal in ("replaced", "duplicate") or self._is_unread(block)
            ):
                self.review.append(Review("doubtful_text", block.box or self._whole))
        return whole

    def _may_hold(self, kept: Block, dropped: Block) -> bool:
        if not (kept.box and dropped.box):
            return True
        is_near = shared_area(whole_pixels(grown(kept.box, _SLIP * self._whole.height)), dropped.box) > 0
        return is_near or (dropped.removal in ("duplicate", "loop") and says(kept.text, dropped.text))

    def _is_unread(self, block: Block) -> bool:
        """Whether it lies on a line of ink that no kept block covers."""
        return bool(block.box and set(lines_in(block.box, self._ink)).intersection(self._account.uncovered))

    def _put_back(self, block: Block, run: Sequence[Token]) -> bool:
        if not (box := self._seen_at(block, run) or (block.box if self._is_inked(block) else None)):
            return False
        text = " ".join(block.text[slice(*with_punctuation(block.text, run[0].start, run[-1].end))].split())
        new = Block("text", box, text, reason=block.reason)
        self.blocks = with_found(self.blocks, [new])
        self._tally.add(new)
        self._account = Account(self._ink, self.blocks)
        self.review.append(Review("unplaced_text", box))
        return True

    def _seen_at(self, block: Block, run: Sequence[Token]) -> Box | None:
        """Where an OCR reader has seen these words in the block's place, if no kept block has them."""
        found = [(t, [word for word in self._tally.unwritten(t.key) if is_beside(word, block)]) for t in run]
        if sum(len(token.key) for token, places in found if places) <= _CONFIRMED * sum(len(t.key) for t in run):
            return None
        return whole_pixels(union(places[0].box for _, places in found if places))

    def _is_inked(self, block: Block) -> bool:
        """Whether the ink under a block has room for what it says."""
        account = self._account
        if not block.box or block.removal in (None, "no_ink") or not (lines := lines_in(block.box, self._ink)):
            return False
        fits = 1 / MISCOUNT <= letters(block.text) / account.expected(lines) <= MISCOUNT
        # A reading that was replaced by one with the same words is a duplicate, and needs room as one does.
        is_kept = any(self._may_hold(kept, block) and says(kept.text, block.text) for kept in self.blocks)
        is_duplicate = block.removal == "duplicate" or (block.removal == "replaced" and is_kept)
        if fits and ((block.removal == "replaced" and not is_kept) or set(lines) <= set(account.uncovered)):
            return True
        owners = [index for index, own in account.lines.items() if not set(own).isdisjoint(lines)]
        return is_duplicate and -sum(map(account.spare, owners)) * MISCOUNT >= letters(block.text)


def _take(key: str, pool: Sequence[Counter[str]]) -> bool:
    if holder := next((own for own in pool if own[key] > 0), None):
        holder[key] -= 1
    return holder is not None


def _other_reading(key: str, pool: Sequence[Counter[str]]) -> str | None:
    """The kept word that stands for this one, misread or spaced otherwise, and that stands for no other."""
    free = [other for own in pool for other in +own]
    if (
        len(key) > 1
        and not _FIGURE.fullmatch(key[0])
        and any(key in (each[: len(key)], each[-len(key) :]) for each in free)
    ):
        return key
    if best := process.extractOne(key, free, scorer=fuzz.ratio, score_cutoff=MISREAD):
        _take(best[0], pool)
        return best[0]
    # One reading has run together what the other has apart.
    parts = [other for other in free if other in key]
    return key if parts and sum(map(len, parts)) >= len(key) else None


def _with_compounds(text: str, tokens: Sequence[Token], lost: Sequence[bool]) -> list[bool]:
    """A date, a time or a code is put back whole if a part of it is lost."""
    cuts = [n for n in range(1, len(tokens)) if not _JOINER.fullmatch(text, tokens[n - 1].end, tokens[n].start)]
    return [any(lost[start:end]) for start, end in pairwise([0, *cuts, len(tokens)]) for _ in range(start, end)]


def _differs_in_value(tokens: Sequence[Token], others: Sequence[str | None]) -> bool:
    """Whether a digit or a sign is lost or read otherwise, or a number has lost the next word, perhaps its unit."""
    figures = [_FIGURE.findall(token.key) for token in tokens]
    return any(
        figures[n] != _FIGURE.findall(other or "") or (other is None and n > 0 and bool(figures[n - 1]))
        for n, other in enumerate(others)
    )
