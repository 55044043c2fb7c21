"""The model's blocks and the layout's, cut and gathered into pairs that are the same thing on the page."""

from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from pagerush.document.blocks import HEADINGS, Block
from pagerush.document.geometry import shared_width
from pagerush.reading.correction.cutting import parts_of
from pagerush.reading.correction.ownership import Claim, Ownership, cover

_LONGEST_LABEL = 60  # characters
_LEAST_LABELS = 3  # with fewer, the model may have taken a heading for a picture
_LEAST_FRAMED = 0.1  # of a picture of the layout's, whose box has all its panels and labels


class Span(NamedTuple):
    block: int
    start: int
    end: int


@dataclass(eq=False)
class Pair:
    """Without `read`, the model skipped it. Without `laid`, the text layer lacks it."""

    read: list[Span] = field(default_factory=list)
    laid: list[Span] = field(default_factory=list)


def paired(read: Sequence[Block], laid: Mapping[int, Block], whole: Container[int]) -> list[Pair]:
    """The pairs in the layout's order, and then those that it lacks. Its `whole` blocks are never cut."""
    owners = Ownership({index: block for index, block in enumerate(read) if not is_drawn(block, read)}, laid)
    frames, made = _frames(read, laid), _Pairs()
    for index, block in laid.items():
        if index in owners.holders or index in whole:
            claims = [claim for claim in owners.claims[index] if claim]
            made.add(made.of_solids(owners.holders.get(index, [])), Span(index, 0, len(block.text)), claims)
            continue
        for claims, start, end in parts_of(owners, index):
            if claims:
                last = made.last_of(claims[0].block) if start == 0 else None
                above = last.laid[-1].block if last else index
                goes_on = above not in whole and _goes_on(read[claims[0].block], laid[above], block)
                made.add(last if last and goes_on else Pair(), Span(index, start, end), claims)
            elif index in frames:
                made.add(made.of_solids([frames[index]]), Span(index, start, end), [])
            else:
                made.add(Pair(), Span(index, start, end), [])
    return made.with_readings(read)


def is_drawn(block: Block, read: Sequence[Block]) -> bool:
    """Whether the block is a picture, or a chart's data, which the model estimates from the drawing."""
    owner = read[block.parent] if block.label == "table" and block.parent is not None else block
    return owner.label == "picture"


class _Pairs:
    def __init__(self) -> None:
        self._pairs: dict[Pair, None] = {}
        # For each of the model's blocks, its pairs, with a place in its text that belongs to each.
        self._places: defaultdict[int, dict[Pair, int]] = defaultdict(dict)

    def add(self, pair: Pair, span: Span, claims: list[Claim]) -> None:
        self._pairs[pair] = None
        pair.laid.append(span)
        for reader, start in claims:
            self._places[reader][pair] = min(start, self._places[reader].get(pair, start))

    def last_of(self, reader: int) -> Pair | None:
        """The latest pair, if it is this block's."""
        last = next(reversed(self._pairs), None)
        return last if last in self._places[reader] else None

    def of_solids(self, readers: list[int]) -> Pair:
        """The one pair of some tables, formulas or pictures, which are never cut."""
        first = next((pair for reader in readers for pair in self._places[reader]), Pair())
        for reader in readers:
            self._places[reader] = {first: 0}
        return first

    def with_readings(self, read: Sequence[Block]) -> list[Pair]:
        """Gives each pair its part of what the model's blocks say."""
        for index, block in enumerate(read):
            places = sorted((self._places[index] or {Pair(): 0}).items(), key=lambda place: place[1])
            cuts = [max(block.text.rfind(space, 0, start) for space in " \n") + 1 for _, start in places[1:]]
            for (pair, _), start, end in zip(places, [0, *cuts], [*cuts, len(block.text)], strict=True):
                self._pairs[pair] = None
                pair.read.append(Span(index, start, end))
        return list(self._pairs)


def _frames(read: Sequence[Block], laid: Mapping[int, Block]) -> dict[int, int]:
    """The model's picture for each of the layout's, and for the labels of a chart that the layout did not find."""
    mine = [index for index, block in enumerate(read) if block.label == "picture"]
    theirs = [index for index, block in laid.items() if block.label == "picture"]
    if len(mine) == len(theirs) and not any(read[index].box for index in mine):
        return dict(zip(theirs, mine, strict=True))

    def framed(indices: list[int], frames: list[int], least: float) -> dict[int, int]:
        best = {n: max(((cover(laid[n], read[m]) or 0, m) for m in frames), default=(0, 0)) for n in indices}
        return {index: frame for index, (share, frame) in best.items() if share > least}

    found = framed(theirs, mine, _LEAST_FRAMED)
    labels = [index for index, block in laid.items() if block.label == "text" and len(block.text) <= _LONGEST_LABEL]
    charts = framed(labels, [index for index in mine if index not in found.values()], 0.5)
    counts = Counter(charts.values())
    return found | {index: frame for index, frame in charts.items() if counts[frame] >= _LEAST_LABELS}


def _goes_on(reader: Block, first: Block, second: Block) -> bool:
    """Whether a block of the model's stays one where the layout has two. Columns are joined later, as pages are."""
    if reader.label == "code" or all(block.label in HEADINGS for block in (reader, first, second)):
        return True
    if reader.label == first.label == second.label == "footnote":
        return not any(map(str.isalpha, first.text))  # its mark
    if not (first.box and second.box and second.label == "text" and first.label in ("text", reader.label)):
        return False
    is_below = shared_width(first.box, second.box) > 0 and first.box.top <= second.box.top
    is_level = first.box[1::2] == second.box[1::2] and second.text[:1].islower()  # a picture parts one line
    return (is_below or is_level) and "\n" not in first.text + second.text and not first.text.endswith("-")
