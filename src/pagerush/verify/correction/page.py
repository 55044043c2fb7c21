"""The model's reading of a whole page, corrected from the layout of its text layer.

both sets of blocks -> pairs -> the text and the label of each -> their order
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from rapidfuzz import fuzz

from pagerush.blocks import PIXELS_ONLY, Block
from pagerush.document import Review, words
from pagerush.layout import Layout
from pagerush.layout.gaps.inline import is_doubtful
from pagerush.pages import Page
from pagerush.verify.correction.formulas import mended_formulas
from pagerush.verify.correction.labels import labelled
from pagerush.verify.correction.order import in_order
from pagerush.verify.correction.pairing import Pair, paired
from pagerush.verify.correction.slices import joined, sliced
from pagerush.verify.correction.spelling import respelt
from pagerush.verify.correction.tables import is_pictured, mended_table
from pagerush.verify.correction.tokens import formulas_in, letters_of
from pagerush.verify.correction.witness import Witness

_UNCUT = ("table", "formula", "code", "checkbox")
_SPARE_ROOM = 4  # a block goes only if its ink could not be a quarter of it


@dataclass(frozen=True)
class Correction:
    blocks: list[Block]  # one with a `reason` is the layout's guess at something that the model has yet to read
    removed: tuple[Block, ...] = ()
    review: tuple[Review, ...] = ()
    is_whole: bool = False  # the layer had all of the page's text, so it does not matter where the model stopped


def corrected(read: Sequence[Block], layout: Layout, page: Page) -> Correction | None:
    """None if the layer has nothing sound to say. The page is the way up that it was laid out."""
    witness = Witness(page, layout)
    if not any(block.text for block in witness.blocks.values()):
        return None
    whole = {n for n, block in witness.blocks.items() if block.label in _UNCUT or witness.has_field(block)}
    pairs = paired(dict(enumerate(read)), witness.blocks, whole)
    if witness.misleads(read):
        return Correction(list(read), review=(Review("doubtful_text", (0, 0, *page.image.size)),))
    mender = _Mender(read, witness)
    made = [(pair, mender.blocks_of(pair)) for pair in in_order(pairs)]
    is_whole = all(each.reason not in PIXELS_ONLY for each in layout.blocks) and layout.reason not in PIXELS_ONLY
    return Correction(_with_parents(made, read, layout.blocks), tuple(mender.removed), tuple(mender.review), is_whole)


class _Mender:
    def __init__(self, read: Sequence[Block], witness: Witness) -> None:
        self._read, self._witness = read, witness
        self.removed: list[Block] = []
        self.review: list[Review] = []

    def blocks_of(self, pair: Pair) -> list[Block]:
        read = [sliced(self._read[index], start, end) for index, start, end in pair.read]
        laid = [sliced(self._witness.blocks[index], start, end) for index, start, end in pair.laid]
        if not read:
            return [_scored(block, block) for block in laid]
        if not laid:
            return self._unlayered(read[0])
        labels = {block.label for block in read}
        if labels == {"formula"}:
            return self._formulas(read, laid)
        if labels == {"picture"}:
            labelling = joined(laid, "\n")
            return [
                _scored(
                    replace(
                        read[0],
                        text=labelling.text or read[0].text,
                        box=read[0].box or labelling.box,
                        before=read[0].text if labelling.text else None,
                    ),
                    labelling,
                    read[0],
                )
            ]
        if labels & {"table", "formula"} or laid[0].label in ("table", "formula"):
            return self._table(read, laid)
        whole = self._witness.blocks[pair.laid[0].block]
        is_part = whole.label == "picture" or whole.text != laid[0].text
        return [self._prose(read, laid, is_part)]

    def _unlayered(self, block: Block) -> list[Block]:
        """It stays unless the ink lacks it too."""
        if block.label == "picture" or (block.label == "table" and block.parent is not None):
            return [block]
        if self._witness.room(block.box) * _SPARE_ROOM >= max(len(letters_of(block)), 1) and not self._witness.repeats(
            block
        ):
            return [block]
        self.removed.append(replace(block, parent=None))
        return []

    def _prose(self, read: Sequence[Block], laid: Sequence[Block], is_part: bool) -> Block:
        main = max(read, key=lambda block: len(block.text))
        between = "\n" if "code" in (main.label, laid[0].label) else " "
        said, known = replace(joined(read, between), label=main.label), joined(laid, between)
        box = (said.box if is_part else known.box) or known.box
        block = respelt(said, known, self._witness.garbled_in(known), self._witness.room(said.box or box))
        if box and any(
            is_doubtful(block.text[start:end])
            for start, end in formulas_in(block)
            if block.text[start:end] in known.text
        ):
            self.review.append(Review("inline_formula", box))
        # What was measured of a block of the layout's does not hold for a part of it, or for several.
        typeset = known.typeset if len(laid) == 1 and not is_part else None
        block = labelled(replace(block, box=box, source="model", reason=None, typeset=typeset), main, laid[0], is_part)
        return _changed(block, said, known)

    def _formulas(self, read: Sequence[Block], laid: Sequence[Block]) -> list[Block]:
        """Where the symbols differ, a formula that the layer gives exactly wins. Its guess at one does not."""
        mended, is_exact = mended_formulas(read, laid)
        known = joined(laid)
        if not is_exact and all(block.label == "formula" and not block.reason for block in laid):
            return self._in_place_of(read, laid)
        if not is_exact and known.box:
            self.review.append(Review("doubtful_text", known.box))
        return [
            _changed(replace(new, box=new.box or known.box), old, known) for new, old in zip(mended, read, strict=True)
        ]

    def _table(self, read: Sequence[Block], laid: Sequence[Block]) -> list[Block]:
        witness, known = self._witness, joined(laid)
        if len(read) == 1 and read[0].cells:
            room = witness.room(read[0].box or known.box)
            if is_pictured(read[0], laid, room):
                letters = letters_of(read[0])
                return [read[0], *(_scored(b, b) for b in laid if fuzz.partial_ratio(letters_of(b), letters) < 80)]
            if table := mended_table(read[0], laid, witness.page, witness.words, room):
                return [_changed(table, read[0], known)]
            if known.box and all(block.label == "text" for block in laid):  # the words are there, without their grid
                self.review.append(Review("doubtful_text", known.box))
        return self._in_place_of(read, laid)

    def _in_place_of(self, read: Sequence[Block], laid: Sequence[Block]) -> list[Block]:
        """The layout's blocks, the longest of which keeps what the model wrote."""
        main, said = max(laid, key=lambda block: len(block.text)), joined(read, "\n").text
        return [_scored(replace(block, before=said) if block is main else block, block) for block in laid]


def _changed(block: Block, said: Block, known: Block) -> Block:
    before = said.before if said.before is not None else said.text if said.text != block.text else None
    return _scored(replace(block, before=before), known, said)


def _scored(block: Block, known: Block, said: Block | None = None) -> Block:
    """The layer's words are certain, and the rest keep the model's scores."""
    certain = {word[0] for word in words.find(known.text)}
    scores = dict(zip((word[0] for word in words.find(said.text)), said.scores, strict=False)) if said else {}
    found = (word[0] for word in words.find(block.text))
    return replace(block, scores=tuple(1.0 if word in certain else scores.get(word, 1.0) for word in found))


def _with_parents(
    made: Sequence[tuple[Pair, list[Block]]], read: Sequence[Block], laid: Sequence[Block]
) -> list[Block]:
    """A caption belongs to what the layout found beside it, or else to what the model said."""
    mine: dict[int | None, int] = {}
    theirs: dict[int | None, int] = {}
    flat = [(pair, block) for pair, blocks in made for block in blocks]
    for place, (pair, block) in enumerate(flat):
        if block.label in ("table", "picture", "code"):
            mine |= {span.block: place for span in pair.read}
            theirs |= {span.block: place for span in pair.laid}
    blocks = []
    for place, (pair, block) in enumerate(flat):
        owners = [theirs.get(laid[span.block].parent) for span in pair.laid]
        owners += [mine.get(read[span.block].parent) for span in pair.read]
        is_part = block.label in ("caption", "footnote") or not pair.laid
        blocks.append(replace(block, parent=next((n for n in owners if n not in (None, place) and is_part), None)))
    return blocks
