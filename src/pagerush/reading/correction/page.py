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
from pagerush.reading.correction.order import in_order
from pagerush.reading.correction.ownership import cover
from pagerush.reading.correction.pairing import Pair, paired
from pagerush.reading.correction.witness import Witness

_UNCUT = ("table", "formula", "code", "checkbox")
_TAKEN = 0.2  # of a picture's area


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
    if witness.misleads(read):
        return Correction(list(read), review=(Review("doubtful_text", Rect(0, 0, *page.image.size)),))
    whole = {n for n, block in witness.blocks.items() if block.label in _UNCUT or witness.has_field(block)}
    mender = Mender(read, witness)
    made = [(pair, block) for pair in in_order(paired(read, witness.blocks, whole)) for block in mender.blocks_of(pair)]
    blocks = [block for _, block in made]
    made = [(pair, block) for pair, block in made if pair.read or block.text or not _is_read_otherwise(block, blocks)]
    is_whole = layout.reason not in PIXELS_ONLY and all(
        block.reason not in PIXELS_ONLY and block.source == "text_layer" for block in layout.blocks
    )
    return Correction(_with_parents(made, read, layout.blocks), tuple(mender.removed), tuple(mender.review), is_whole)


def _is_read_otherwise(block: Block, others: Sequence[Block]) -> bool:
    """For a picture that only the layout has: whether the model's blocks have its place, or may have it."""
    shares = [cover(block, other) for other in others if other.source == "model"]
    return None in shares or sum(filter(None, shares)) > _TAKEN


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
