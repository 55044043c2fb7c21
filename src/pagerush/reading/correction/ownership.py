"""Which of the model's blocks read each word of the layout.

Runs of words tell most. A block that has none, being short or misread, takes the free words that it resembles, or
else those that lie in its box.
"""

from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate, groupby
from typing import NamedTuple

from rapidfuzz import fuzz

from pagerush.document.alignment import SAME_TEXT, Matching, stretches
from pagerush.document.blocks import Block
from pagerush.document.geometry import area, shared_area
from pagerush.document.words import Token
from pagerush.reading.correction.tokens import tokens_of

_SURE_RUN = 8  # words that two blocks do not share by chance
_ALIKE = 55  # of 100: the likeness that is enough for two blocks whose boxes do not lie apart
_LEAST_PART = 8  # letters. Fewer are found within any paragraph.
_MOSTLY = 0.6  # of a block's words or area, which another must share to be a reading of it
_PARTLY = 0.3  # of its area, if both are tables or both are formulas


class Claim(NamedTuple):
    block: int  # the model's
    start: int  # of the word in its text


def cover(inner: Block, outer: Block) -> float | None:
    """The share of the first block's box that lies in the second's. None unless both have one."""
    return shared_area(inner.box, outer.box) / max(area(inner.box), 1) if inner.box and outer.box else None


def _overlap(a: Block, b: Block) -> float | None:
    return None if (one := cover(a, b)) is None else max(one, cover(b, a) or 0)


class Ownership:
    """`claims` has one for each of a laid-out block's `tokens`. `holders` are the tables and formulas that read it."""

    def __init__(self, read: Mapping[int, Block], laid: Mapping[int, Block]) -> None:
        self.read, self.laid = read, laid
        self.said = {index: tokens_of(block) for index, block in read.items()}
        self.tokens = {index: tokens_of(block) for index, block in laid.items()}
        self.claims: dict[int, list[Claim | None]] = {index: [None] * len(own) for index, own in self.tokens.items()}
        self.holders: dict[int, list[int]] = {}
        self._claim_runs()
        self._hold_whole_blocks()
        found = {index for own in self.holders.values() for index in own}
        found |= {claim.block for own in self.claims.values() for claim in own if claim}
        loose = [n for n, block in read.items() if self.said[n] and n not in found and block.label != "table"]
        loose.sort(key=lambda index: -len(self.said[index]))
        for least in (SAME_TEXT, _ALIKE, 0):
            loose = [index for index in loose if not self._claim_likest(index, least)]

    def _claim_runs(self) -> None:
        said = [(index, token) for index, own in self.said.items() for token in own]
        known = [(index, place) for index, own in self.tokens.items() for place in range(len(own))]
        match = Matching([token.key for _, token in said], [self.tokens[index][place].key for index, place in known])
        pairs = [(*mine, *known[n]) for mine, n in zip(said, match.partners, strict=True) if n is not None]
        for (mine, theirs), count in (counts := Counter((mine, theirs) for mine, _, theirs, _ in pairs)).items():
            shorter, longer = sorted((len(self.said[mine]), len(self.tokens[theirs])))
            overlap = _overlap(self.read[mine], self.laid[theirs])
            enough = 1 if overlap and overlap > 0.5 else _MOSTLY * (shorter if overlap is None else longer)
            if count < min(enough, _SURE_RUN):
                counts[mine, theirs] = 0
        for mine, token, theirs, place in pairs:
            if counts[mine, theirs]:
                self.claims[theirs][place] = Claim(mine, token.start)

    def _hold_whole_blocks(self) -> None:
        """The words of a table or a formula come in another order on each side, so runs do not find them all."""
        solids = {index: block for index, block in self.read.items() if block.label in ("table", "formula")}
        for theirs, claims in self.claims.items():
            prose = [claim if claim and claim.block not in solids else None for claim in claims]
            is_free = self.laid[theirs].label == "table" or 2 * sum(map(bool, prose)) < len(prose)
            if is_free and (holders := [mine for mine in solids if self._holds(mine, theirs)]):
                self.holders[theirs] = holders
            self.claims[theirs] = prose

    def _holds(self, mine: int, theirs: int) -> bool:
        solid, other = self.read[mine], self.laid[theirs]
        inside = cover(other, solid)
        if (inside or 0) > _MOSTLY or (solid.label == other.label and (_overlap(solid, other) or 0) > _PARTLY):
            return other.label != "table" or solid.label == "table"
        said, known = ([token.key for token in own] for own in (self.said[mine], self.tokens[theirs]))
        if solid.label == "formula":
            likeness = fuzz.partial_ratio("".join(said), "".join(known))
            is_part = min(len("".join(said)), len("".join(known))) >= _LEAST_PART
            return inside is None and other.label == "formula" and is_part and likeness >= SAME_TEXT
        in_runs = sum(bool(claim and claim.block == mine) for claim in self.claims[theirs])
        if in_runs > _MOSTLY * len(known) or (other.label == "table" and in_runs > _MOSTLY * len(said)):
            return True
        if inside is None and other.label == "table" and fuzz.ratio("".join(said), "".join(known)) >= SAME_TEXT:
            return True
        return inside is None and (Counter(known) & Counter(said)).total() > _MOSTLY * len(known)

    def _claim_likest(self, mine: int, least: int) -> bool:
        """Gives a block the free words that it most resembles. A tie goes to those after the previous block's."""
        block, key = self.read[mine], "".join(token.key for token in self.said[mine])
        earlier = (n for n, own in self.claims.items() if any(each and each.block == mine - 1 for each in own))
        previous, choices = max(earlier, default=-1), []
        for theirs, free in self._free():
            overlap = _overlap(block, self.laid[theirs])
            is_there = (overlap or 0) > 0.5
            if is_there or least == SAME_TEXT or (least and overlap is None):
                likeness, part = _likest(key, self.tokens[theirs], free, is_there)
                if likeness >= least and (least or self._is_same_text(key, theirs, free)):
                    choices.append(
                        (is_there, round(likeness), -abs(theirs - previous - 0.5), theirs, part.start, part.stop)
                    )
        if choices:
            *_, theirs, start, end = max(choices)
            self.claims[theirs][start:end] = [Claim(mine, 0)] * (end - start)
        return bool(choices)

    def _is_same_text(self, key: str, theirs: int, free: range) -> bool:
        """Whether the free words are long enough to be the key's. A stamp within a scan's paragraph is not."""
        return 3 * sum(len(self.tokens[theirs][place].key) for place in free) >= len(key)

    def _free(self) -> Iterator[tuple[int, range]]:
        for index, claims in self.claims.items():
            if index not in self.holders:
                yield from ((index, free) for free in stretches([claim is None for claim in claims]))

    def shares(self, theirs: int) -> list[tuple[Claim | None, range]]:
        """A laid-out block's tokens, in stretches that have one reader, with its first claim."""
        shares: list[tuple[Claim | None, range]] = []
        for _, group in groupby(enumerate(self.claims[theirs]), lambda each: each[1] and each[1].block):
            (start, claim), *rest = group
            shares.append((claim, range(start, start + 1 + len(rest))))
        return shares


def _likest(key: str, tokens: list[Token], free: range, is_there: bool) -> tuple[float, range]:
    """How much the key resembles the free tokens, or the part of them that it resembles most."""
    keys = [tokens[place].key for place in free]
    text = "".join(keys)
    whole = fuzz.ratio(key, text), free
    if len(text) <= len(key) or (len(key) < _LEAST_PART and not is_there):
        return whole
    found = fuzz.partial_ratio_alignment(key, text)
    assert found
    ends = accumulate(map(len, keys))
    middles = zip(free, (end - len(own) / 2 for end, own in zip(ends, keys, strict=True)), strict=True)
    part = [place for place, middle in middles if found.dest_start <= middle <= found.dest_end]
    if not part:
        return whole
    likeness = fuzz.ratio(key, "".join(tokens[place].key for place in part))
    return (likeness, range(part[0], part[-1] + 1)) if likeness > max(whole[0], _ALIKE) else whole
