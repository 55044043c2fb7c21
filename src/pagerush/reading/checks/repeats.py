"""What the model wrote more often than the page holds it: loops, and ink that it read twice."""

import re
from collections import Counter
from collections.abc import Container, Sequence
from dataclasses import replace
from itertools import groupby

from rapidfuzz import fuzz
from rapidfuzz.distance import Prefix

from pagerush.document import words
from pagerush.document.alignment import SAME_TEXT
from pagerush.document.arranging import without
from pagerush.document.blocks import Block
from pagerush.document.geometry import area, common, overlap
from pagerush.ink.lettering import Lettering
from pagerush.reading.checks.accounting import UNINKED, Account, ink_of, letters
from pagerush.reading.checks.tally import numbers_in

_NUMBER = re.compile(r"[0-9]+")
_RUN = re.compile(r"(.{1,40}?)\1{40,}", re.DOTALL)  # a loop from which the model was steered onward
_LONGEST_PERIOD = 2000  # characters
_FEWEST_COPIES, _SHORTEST_LOOP = 3, 60  # the second is in characters
_FEWEST_ROWS = 4  # equal rows or short blocks that make a loop
_SAME_PLACE = 0.8  # of two boxes' union
_WITHIN = 0.6  # of the smaller box
_PASSAGE = 25  # letters. A page may well repeat a label, and it seldom repeats a sentence.


def without_loop(block: Block) -> Block:
    """Cuts what repeats up to the end of a block to its first copy. The block is from a reply that looped."""
    cut = block
    if block.cells:
        rows = [list(cells) for _, cells in groupby(block.cells, lambda cell: cell.row)]
        count = _before_loop(["\t".join(cell.text for cell in row) for row in rows], _FEWEST_ROWS)
        last = rows[count - 1]  # it may be endless itself
        width = max((len(row) for row in rows[: count - 1]), default=_before_loop([c.text for c in last], _FEWEST_ROWS))
        cells = (cell for row in (*rows[: count - 1], last[:width]) for cell in row)
        kept = tuple(replace(cell, text=_cut(cell.text), rowspan=min(cell.rowspan, count - cell.row)) for cell in cells)
        cut = block if kept == block.cells else replace(block, text="", cells=kept, scores=())
    elif (text := _cut(block.text)) != block.text:
        cut = replace(block, text=text, runs=(), scores=block.scores[: words.count(text)])
    return cut


def _cut(text: str) -> str:
    """Numbers count as one sign, since a loop may count."""
    text = _RUN.sub(r"\1", text)
    pieces = re.findall(r"[0-9]+|.", text, re.DOTALL)
    signs = "".join("0" if piece[0] in "0123456789" else piece for piece in pieces)
    ends = len(signs), len(signs) - 8  # the reply may stop within a word or a character
    start = min(_loop_start(signs[:end], _FEWEST_COPIES, _SHORTEST_LOOP) or len(signs) for end in ends)
    return "".join(pieces[:start]).rstrip() if start < len(signs) else text


def _before_loop(items: Sequence[str], copies: int) -> int:
    """How many come before the repeats that end them. The last may be unfinished."""
    codes: dict[str, str] = {}
    signs = "".join(codes.setdefault(item, chr(len(codes))) for item in items)
    return min(_loop_start(part, copies, copies) or len(items) for part in (signs, signs[:-1]))


def _loop_start(signs: str, copies: int, shortest: int) -> int | None:
    """Where the second copy begins of whatever repeats up to the end."""
    backwards = signs[::-1]
    for period in range(1, min(len(signs) // copies, _LONGEST_PERIOD) + 1):
        if backwards.startswith(backwards[period : max(copies * period, shortest)]) and len(signs) >= shortest:
            return len(signs) - Prefix.similarity(backwards, backwards[period:])
    return None


def looping(account: Account) -> set[int]:
    """In a reply that looped, the blocks that come again and again, apart from any that the ink bears out."""
    blocks = account.blocks
    keys = [(block.label, _NUMBER.sub("0", block.text)) for block in blocks]
    counts, seen, found = Counter(keys), set(), set()
    for index, (block, key) in enumerate(zip(blocks, keys, strict=True)):
        is_long = letters(block.text) >= _PASSAGE
        if counts[key] >= (2 if is_long else _FEWEST_ROWS) and not account.is_borne_out(index):
            is_own = block.text if is_long or not block.box else key
            first = is_own not in seen and (is_long or not block.box or not block.text)
            found |= set() if first else {index}
            seen.add(is_own)
    return found


def doubled(account: Account) -> dict[int, int]:
    """Each block that reads the same ink as another, with the one that is kept: the longer, or else the first."""
    found: dict[int, int] = {}
    texts = [(index, block) for index, block in enumerate(account.blocks) if block.box and block.text.strip()]
    in_box = Counter(box for box, _ in {(block.box, block.text) for _, block in texts})
    for position, (index, block) in enumerate(texts):
        for earlier, other in texts[:position]:
            is_line = in_box[block.box] > (1 if letters(block.text) < _PASSAGE else 2)
            if earlier in found or (block.box == other.box and is_line):
                continue  # a box with much in it is a whole region's, in which a line may well come twice
            is_again = _in_one_place(block, other) or _on_ink_for_one(account, index, earlier)
            if is_again and not _has_ink_for_both(account, index, earlier, found):
                fuller = letters(block.text) > letters(other.text) + 2 or (
                    account.fits(index) and not account.lines.get(earlier)
                )
                found |= {earlier: index} if fuller else {index: earlier}
                if not fuller:
                    break
    return found


def says(text: str, part: str) -> bool:
    """Whether a text holds another, give or take some misread letters. Numbers and their signs must be the same."""
    if len(part) > 1.2 * len(text) or not _figures(part) <= _figures(text):
        return False
    return bool(fuzz.partial_ratio(part.casefold(), text.casefold(), score_cutoff=SAME_TEXT))


def _figures(text: str) -> set[str]:
    return set(_NUMBER.findall(text)) | {number for number in numbers_in(text) if not number.isalnum()}


def _in_one_place(a: Block, b: Block) -> bool:
    assert a.box and b.box
    if not (shared := area(common(a.box, b.box))):
        return False
    short, long = sorted((a.text, b.text), key=len)
    if a.box == b.box:  # two lines of one region may differ in a single word
        return a.text == b.text or (letters(short) >= _PASSAGE and says(long, short))
    if overlap(a.box, b.box) > _SAME_PLACE:
        return fuzz.ratio(short, long) >= 75
    return shared > _WITHIN * min(area(a.box), area(b.box)) and letters(short) >= _PASSAGE / 2 and says(long, short)


def _has_ink_for_both(account: Account, later: int, earlier: int, gone: Container[int]) -> bool:
    """Whether both are printed, like a receipt's equal lines. The scale is capped, as doubled text raises it."""
    blocks, boxes = account.blocks, (account.blocks[later].box, account.blocks[earlier].box)
    there = [index for index in range(later + 1) if blocks[index].box in boxes]
    lines = [line for index in there for line in account.lines.get(index, ())]
    written = sum(letters(blocks[index].text) for index in there if index not in gone)
    spare = UNINKED * min(letters(blocks[later].text), letters(blocks[earlier].text))
    return len(lines) > 1 and min(account.scale, 1) * ink_of(lines) >= written - spare


def _is_crowded_out(account: Account, index: int) -> bool:
    """Whether a passage has the box of an earlier block, which accounts for all the ink there."""
    block = account.blocks[index]
    if index not in account.shared or index in account.boxes or letters(block.text) < _PASSAGE:
        return False
    first = next(n for n, box in account.boxes.items() if box == block.box)
    return account.fits(first)


def _on_ink_for_one(account: Account, one: int, other: int) -> bool:
    """The same passage in two places, of which one has not the lines for it."""
    a, b = account.blocks[one].text, account.blocks[other].text
    short, long = (one, other) if len(a) <= len(b) else (other, one)
    part, size = account.blocks[short].text, letters(account.blocks[short].text)
    lacks_ink = size >= _PASSAGE and 2 * account.spare(short) > size and account.fits(long)
    if (lacks_ink or _is_crowded_out(account, short)) and says(account.blocks[long].text, part):
        return True
    if min(len(a), len(b)) < _PASSAGE or not fuzz.ratio(a, b, score_cutoff=SAME_TEXT) or not says(a, b):
        return False
    return account.fits(one) != account.fits(other) and not {one, other} & account.shared


def said_once(blocks: Sequence[Block], lettering: Lettering, looped: bool) -> tuple[list[Block], list[Block]]:
    """The blocks without loops and second readings, and those that were removed. A loop in a block is left to `raw`."""
    removed: list[Block] = []
    if looped:
        account, last = Account(lettering, blocks), len(blocks) - 1
        has_room = [account.fits(n) or account.spare(n) < 0 for n in range(last)] + [False]
        blocks = [block if fits else without_loop(block) for block, fits in zip(blocks, has_room, strict=False)]
        loop = sorted(looping(Account(lettering, blocks)))
        removed += dict.fromkeys(replace(blocks[index], parent=None, removal="loop") for index in loop)
        blocks = without(blocks, dict.fromkeys(loop))
    twice = doubled(Account(lettering, blocks))
    return without(blocks, twice), removed + [replace(blocks[index], removal="duplicate") for index in twice]
