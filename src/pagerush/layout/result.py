"""What comes of laying out a page."""

from dataclasses import dataclass

from pagerush.document.blocks import Block, Reason
from pagerush.document.content import LeftOut, Review


@dataclass(frozen=True, slots=True)
class Layout:
    blocks: list[Block]  # in reading order
    reason: Reason | None = None  # why the model should read the whole page; the blocks are then only the best guess
    is_recognised: bool = False  # a line reader has read the whole page
    left_out: tuple[LeftOut, ...] = ()
    review: tuple[Review, ...] = ()  # where it met a limit, or may have missed a table or the order
