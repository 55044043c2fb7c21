"""A converted document and its pages."""

import io
import json
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, fields, replace
from typing import Any, Literal

from pagerush.blocks import Block
from pagerush.document.comparison import Comparison
from pagerush.document.confidence import doubts
from pagerush.document.figures import figure_links
from pagerush.document.markdown import write_markdown

Status = Literal["ok", "blank", "truncated", "looped", "failed"]

JSON_FORMAT = 1

_SURROGATE = re.compile("[\ud800-\udfff]")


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
class PageResult:
    """One page. `number` counts from 1; `width` and `height` are the pixels that boxes refer to."""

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

    @property
    def confidence(self) -> float | None:
        """The mean score of its words, from 0 to 1."""
        scores = [score for block in self.blocks for score in block.scores]
        return round(sum(scores) / len(scores), 3) if scores else None

    @property
    def complete(self) -> bool:
        return self.status in ("ok", "blank")

    @property
    def markdown(self) -> str:
        return write_markdown([self])


@dataclass(frozen=True, slots=True)
class Document:
    """The pages of one file.

    Where a method takes `figure_folder`, it is the name of the folder beside the result in which the figures
    are saved. Without it, nothing links to them.
    """

    source: str
    model: str
    pages: Sequence[PageResult]
    # The input's path or content, which the PDF format reads again.
    origin: str | bytes | None = field(default=None, compare=False, repr=False)
    password: str | None = field(default=None, compare=False, repr=False)

    @property
    def complete(self) -> bool:
        return all(page.complete for page in self.pages)

    @property
    def markdown(self) -> str:
        return self.to_markdown()

    @property
    def raw(self) -> str:
        """The model's own text, with an empty line between pages."""
        return "\n\n".join(page.raw for page in self.pages)

    def to_markdown(self, headers: bool = False, *, figure_folder: str | None = None) -> str:
        """`headers` includes running headers and footers."""
        return write_markdown(self.pages, headers, figure_folder)

    def to_dict(self, headers: bool = False, *, figure_folder: str | None = None) -> dict[str, Any]:
        """Every block is included; `headers` affects only each page's `markdown`."""
        return {
            "format": JSON_FORMAT,
            "source": encodable(self.source),
            "model": encodable(self.model),
            "pages": [_page_dict(page, headers, figure_folder) for page in self.pages],
        }

    def to_json(self, headers: bool = False, *, figure_folder: str | None = None) -> str:
        return "".join(self.json_pieces(headers, figure_folder=figure_folder))

    def json_pieces(self, headers: bool = False, *, figure_folder: str | None = None) -> Iterator[str]:
        yield json.dumps(replace(self, pages=()).to_dict(), ensure_ascii=False).removesuffix("]}")
        for index, page in enumerate(self.pages):
            content = json.dumps(_page_dict(page, headers, figure_folder), ensure_ascii=False)
            yield ", " * (index > 0) + encodable(content)
        yield "]}"

    def to_html(self, headers: bool = False) -> str:
        from pagerush.document.formats import render

        return render(self, "html", headers=headers)

    def to_pdf(self) -> bytes:
        from pagerush.document.formats import write

        write(self, "pdf", file := io.BytesIO())
        return file.getvalue()


def encodable(text: str) -> str:
    """Replace the lone surrogates that stand for a file name's invalid bytes, which UTF-8 cannot carry."""
    return _SURROGATE.sub("\ufffd", text)


def _page_dict(page: PageResult, headers: bool, figure_folder: str | None) -> dict[str, Any]:
    blocks = [_block_dict(block) for block in page.blocks]
    for index, link in figure_links(page, figure_folder).items():
        blocks[index]["figure"] = link
    return {
        "number": page.number,
        "width": page.width,
        "height": page.height,
        "dpi": page.dpi,
        "status": page.status,
        "error": page.error and encodable(page.error),
        "loops_recovered": page.loops_recovered,
        "rotation": page.rotation,
        "confidence": page.confidence,
        "text_layer": page.comparison and _comparison_dict(page.comparison),
        "markdown": write_markdown([page], headers, figure_folder),
        "raw": page.raw,
        "blocks": blocks,
        "usage": asdict(page.usage),
    }


def _comparison_dict(check: Comparison) -> dict[str, Any]:
    differences = [asdict(each) for each in check.differences]
    return {"agreement": check.agreement, "differences": differences, "skipped": list(check.skipped)}


def _block_dict(block: Block) -> dict[str, Any]:
    content = {"label": block.label, "box": block.box and list(block.box), "text": block.text}
    values = {each.name: getattr(block, each.name) for each in fields(block) if each.name not in content}
    del values["scores"]
    values |= {"confidence": block.confidence, "doubts": [doubt._asdict() for doubt in doubts(block)] or None}
    return content | {
        name: [asdict(part) for part in value] if isinstance(value, tuple) else value
        for name, value in values.items()
        if value not in (None, ())
    }
