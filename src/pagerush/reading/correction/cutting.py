"""A block of the layout, in the parts that the model made of it."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from pagerush.document.blocks import Block
from pagerush.reading.correction.ownership import Claim, Ownership

_RUNNING = ("text", "list_item", "caption", "footnote", "code")  # may have lost a line; a heading has lost no paragraph
_MOST_MISSED = 4  # words at the edge of any other block
_SIGNS = re.compile(r"\S*(?:[ \t]+[^\w\s]+(?=\s))*")
_SENTENCE_END = re.compile(r"[.!?。][\"'”’)\]]*\s*$")


class Part(NamedTuple):
    claims: list[Claim]  # the first of each block that read it
    start: int
    end: int


def parts_of(owners: Ownership, index: int) -> list[Part]:
    block, tokens, firsts = owners.laid[index], owners.tokens[index], list(_firsts(owners, index))
    firsts = firsts[:1] + [each for last, each in pairwise(firsts) if _reader(each[0]) != _reader(last[0])]
    parts = [Part([claim] if firsts and (claim := firsts[0][0]) else [], 0, len(block.text))]
    for (before, _), (claim, first) in pairwise(firsts):
        ending = owners.read[before.block].text.rstrip()[-1:] if before else ""
        cut = _boundary(block.text, tokens[first - 1].end, tokens[first].start, ending)
        if before and claim and not _is_break(block, cut, owners.read[before.block], owners.read[claim.block]):
            parts[-1].claims.append(claim)
        else:
            parts[-1:] = [parts[-1]._replace(end=cut), Part([claim] if claim else [], cut, len(block.text))]
    return parts


def _firsts(owners: Ownership, index: int) -> Iterator[tuple[Claim | None, int]]:
    """The token at which each reader begins. Words that nobody read go with a neighbour, if they can be its own."""
    shares = owners.shares(index)
    for place, (claim, own) in enumerate(shares):
        neighbours = [] if claim else [each for each, _ in shares[max(place - 1, 0) : place + 2] if each]
        if len(neighbours) == 2 and neighbours[0].block == neighbours[1].block:
            continue
        takers = (each for each in neighbours if _takes(owners.read[each.block], owners.laid[index], len(own)))
        # What the next reader said before its first match is a misreading of the last of these words.
        after = neighbours[1] if len(neighbours) == 2 else None
        misread = min(sum(token.start < after.start for token in owners.said[after.block]), len(own)) if after else 0
        if misread < len(own):
            yield claim or next(takers, None), own.start
        if misread:
            yield after, own.stop - misread


def _reader(claim: Claim | None) -> int | None:
    return claim.block if claim else None


def _takes(reader: Block, block: Block, count: int) -> bool:
    if block.label == "picture" or reader.label == "formula":
        return False
    return count <= _MOST_MISSED or reader.label in _RUNNING or block.label != "text"


def _boundary(text: str, start: int, end: int, ending: str) -> int:
    """Where to cut between two words. A lone sign there is the second's bullet, unless it is the model's `ending`."""
    between = text[start:end]
    if "\n" in between:
        return start + between.index("\n")
    signs = _SIGNS.match(between)
    assert signs
    return start + (signs.end() if signs[0].endswith(ending or " ") else len(signs[0].split(" ")[0]))


def _is_break(block: Block, cut: int, first: Block, second: Block) -> bool:
    """The model also breaks a block in the middle of a sentence, where the layout saw no reason to."""
    if block.text.startswith("\n", cut) or _SENTENCE_END.search(block.text[:cut][-8:]):
        return True
    if "formula" in (first.label, second.label) or block.label == "picture":
        return True
    return second.label == "list_item" or (block.label == "text" and first.label != second.label)
