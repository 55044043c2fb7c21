"""What was read from a document and its pages."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Literal

from pagerush.document.blocks import Block, Face, Reason
from pagerush.document.geometry import Box
from pagerush.document.metadata import NO_METADATA, Metadata
from pagerush.document.warp import Warp

Status = Literal["ok", "blank", "truncated", "looped", "failed"]

Concern = Literal[
    "unread_text",
    "lost_table",
    "figure_text",
    "doubtful_text",
    "doubtful_table",
    "possible_table",
    "doubtful_order",
    "low_confidence",
    "no_text",
    "layer_failed",
    "incomplete",
    "over_limit",
    "unplaced_text",
]
"""What is still amiss after the model has read and its reading has been repaired."""

Omission = Literal["running_header", "page_number", "line_number", "watermark", "repeated_header", "continued"]
"""Why text that a reader sees is not written."""

_LEAST_AGREEMENT = 0.5  # below this the text layer is garbled, a stamp, or another text, and lists would only be noise


@dataclass(frozen=True, slots=True)
class Difference:
    """The model wrote `model` at `start` in the text of a block, where the layer has `layer`, which may be empty."""

    model: str
    layer: str
    block: int
    start: int
    corrected: bool = False  # the block's text no longer has `model` there


@dataclass(frozen=True, slots=True)
class Comparison:
    agreement: float  # of the model's words and those that it skipped, the share that both have
    differences: tuple[Difference, ...] = ()
    skipped: tuple[str, ...] = ()  # text of the layer that the model left out

    @property
    def related(self) -> bool:
        return self.agreement >= _LEAST_AGREEMENT or bool(self.differences or self.skipped)


@dataclass(frozen=True, slots=True)
class Review:
    """A place that is unread or in doubt. With a `Reason`, it needed the model, and has at most the layer's guess."""

    reason: Reason | Concern
    box: Box
    text: str = ""  # the word that is in doubt, if the place is one word


@dataclass(frozen=True, slots=True)
class LeftOut:
    """Text that a reader sees and that is not written, since there is proof that it is not content."""

    reason: Omission
    text: str
    box: Box | None


@dataclass(frozen=True, slots=True)
class Correction:
    """What a person did to a page. `text` stands at `start` in that block, unless a later correction has changed it."""

    action: Literal["changed", "confirmed", "added", "put_back"]
    text: str
    box: Box | None
    block: int | None = None
    start: int | None = None
    before: str = ""  # what was read, if they changed it


@dataclass(frozen=True, slots=True)
class OcrWord:
    """A word as the line reader read it. It may be misspelt, and ends with a hyphen where its line does."""

    text: str
    box: Box  # from its line's ascent to its descent
    line: int  # the same for the words of a line, which come in reading order


@dataclass(frozen=True, slots=True)
class Usage:
    """What a page cost. `steps` counts the main model's decoding passes."""

    prompt_tokens: int = 0
    completion_tokens: int = 0
    steps: int = 0
    seconds: float = 0.0

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*(round(getattr(self, each.name) + getattr(other, each.name), 3) for each in fields(self)))


@dataclass(frozen=True, slots=True)
class PageContent:
    """`number` counts from 1; `width` and `height` are the pixels that boxes refer to."""

    number: int
    width: int
    height: int
    status: Status
    raw: str
    blocks: list[Block]
    usage: Usage
    error: str | None = None
    dpi: float | None = None
    figures: Mapping[int, bytes] = field(default_factory=dict, repr=False)  # block index to PNG
    loops_recovered: int = 0
    rotation: int = 0  # clockwise degrees by which it was turned for reading. Boxes refer to the page before that.
    comparison: Comparison | None = None  # with its text layer, if it has one
    resumed: bool = field(default=False, compare=False)  # it comes from the store
    review: tuple[Review, ...] = ()
    removed: tuple[Block, ...] = ()  # whole blocks that the model wrote and the page does not hold
    left_out: tuple[LeftOut, ...] = ()  # what is in none of its blocks
    label: str | None = None  # its printed number
    ocr_words: tuple[OcrWord, ...] = field(default=(), repr=False)  # they place the words of a searchable PDF
    poor_ocr_layer: bool = False  # it is a scan whose own hidden text is much worse than this reading
    body: Face | None = field(default=None, compare=False, repr=False)  # the type of most of its text
    warp: Warp | None = field(default=None, repr=False)  # by which it was straightened, before it was turned
    corrections: tuple[Correction, ...] = ()  # in the order in which they were made

    @property
    def confidence(self) -> float | None:
        """The mean score of its words, from 0 to 1. Those of a table count by the score of its grid."""
        count = sum(len(block.scores) for block in self.blocks)
        return round(sum(block.fit * sum(block.scores) for block in self.blocks) / count, 3) if count else None

    @property
    def complete(self) -> bool:
        return self.status in ("ok", "blank")


@dataclass(frozen=True, slots=True)
class DocumentContent:
    source: str
    model: str
    pages: Sequence[PageContent]
    # The input's path or content, which the PDF format reads again.
    origin: str | bytes | None = field(default=None, compare=False, repr=False)
    password: str | None = field(default=None, compare=False, repr=False)
    # The size and the time of the file at that path, so that its text is not laid over another's pages.
    stamp: tuple[int, int] | None = field(default=None, compare=False, repr=False)
    metadata: Metadata = NO_METADATA

    @property
    def complete(self) -> bool:
        return all(page.complete for page in self.pages)

    @property
    def raw(self) -> str:
        """The model's own text, with an empty line between pages."""
        return "\n\n".join(page.raw for page in self.pages)
