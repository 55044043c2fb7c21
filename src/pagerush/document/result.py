"""A converted document and its pages."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass, field, fields
from typing import Any, Literal

from pagerush.blocks import Block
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
    pages: list[PageResult]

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
        content = self.to_dict(headers, figure_folder=figure_folder)
        return encodable(json.dumps(content, ensure_ascii=False))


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
        "markdown": write_markdown([page], headers, figure_folder),
        "raw": page.raw,
        "blocks": blocks,
        "usage": asdict(page.usage),
    }


def _block_dict(block: Block) -> dict[str, Any]:
    content = {"label": block.label, "box": block.box and list(block.box), "text": block.text}
    values = {each.name: getattr(block, each.name) for each in fields(block) if each.name not in content}
    return content | {
        name: [asdict(part) for part in value] if isinstance(value, tuple) else value
        for name, value in values.items()
        if value not in (None, ())
    }
