"""The model's reading of a whole page, corrected from the layout of its text layer.

both sets of blocks -> pairs -> the text and the label of each -> their order
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from pagerush.document import Review
from pagerush.document.blocks import PIXELS_ONLY, Block
from pagerush.document.geometry import Rect
from pagerush.layout import Layout
from pagerush.pages import Page
from pagerush.reading.correction.mending import Mender
from pagerush.reading.correction.ownership import cover
from pagerush.reading.correction.pairing import Pair, paired
from pagerush.reading.correction.witness import Witness

_UNCUT = ("table", "formula", "code", "checkbox")
_TAKEN = 0.2  # of a block's area. The model's boxes are rough, but mostly hold a block that it has read.


@dataclass(frozen=True)
class Correction:
    blocks: list[Block]  # one with a `reason` is the layout's guess at something that the model has yet to read
    removed: tuple[Block, ...] = ()
    review: tuple[Review, ...] = ()
    is_whole: bool = False  # the layer had all of the page's text, so it does not matter where the model stopped


def corrected(read: Sequence[Block], layout: Layout, page: Page) -> Correction | None:
    """Corrects `read` from the layout. None if no block of the layer is sound. The page is upright."""
    witness = Witness(page, layout)
    if not any(block.text for block in witness.blocks.values()):
        return None
    if witness.misleads(read):
        return Correction(list(read), review=(Review("doubtful_text", Rect(0, 0, *page.image.size)),))
    whole = {n for n, block in witness.blocks.items() if block.label in _UNCUT or witness.has_field(block)}
    mender = Mender(read, witness)
    made = [
        (pair, block) for pair in _in_order(paired(read, witness.blocks, whole)) for block in mender.blocks_of(pair)
    ]
    written = [block for _, block in made if block.source == "model"]
    made = [(pair, block) for pair, block in made if pair.read or block.text or not _is_covered(block, written)]
    is_whole = layout.reason not in PIXELS_ONLY and all(
        block.reason not in PIXELS_ONLY and block.source == "text_layer" for block in layout.blocks
    )
    return Correction(_with_parents(made, read, layout.blocks), tuple(mender.removed), tuple(mender.review), is_whole)


def passed_over(laid: Sequence[Block], read: Sequence[Block]) -> list[Block]:
    """The layout's garbled blocks where the model wrote none."""
    written = [block for block in read if block.text.strip() and (block.box or block.parent is None)]
    return [replace(b, parent=None) for b in laid if b.reason == "garbled_text" and not _is_covered(b, written)]


def _is_covered(block: Block, others: Sequence[Block]) -> bool:
    """Whether the others have its place, or may have it, as they have no boxes."""
    shares = [cover(block, other) for other in others]
    return None in shares or sum(filter(None, shares)) > _TAKEN


def _in_order(pairs: Sequence[Pair]) -> list[Pair]:
    """The pairs in the layout's order. One that the layer lacks follows what the model read before it."""
    ordered = [pair for pair in pairs if pair.laid]
    for pair in (pair for pair in pairs if not pair.laid):
        earlier = [(max(each.read), n) for n, each in enumerate(ordered) if each.read and each.read[0] < pair.read[0]]
        ordered.insert(max(earlier)[1] + 1 if earlier else 0, pair)
    return ordered


def _with_parents(made: Sequence[tuple[Pair, Block]], read: Sequence[Block], laid: Sequence[Block]) -> list[Block]:
    """A caption belongs to what the layout found beside it, or else to what the model said."""
    mine: dict[int | None, int] = {}
    theirs: dict[int | None, int] = {}
    for place, (pair, block) in enumerate(made):
        if block.label in ("table", "picture", "code"):
            mine |= {span.block: place for span in pair.read}
            theirs |= {span.block: place for span in pair.laid}
    blocks = []
    for place, (pair, block) in enumerate(made):
        owners = [theirs.get(laid[span.block].parent) for span in pair.laid]
        owners += [mine.get(read[span.block].parent) for span in pair.read]
        is_part = block.label in ("caption", "footnote") or not pair.laid
        blocks.append(replace(block, parent=next((n for n in owners if n not in (None, place) and is_part), None)))
    return blocks
