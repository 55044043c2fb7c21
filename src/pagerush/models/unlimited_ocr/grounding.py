"""Unlimited-OCR's replies to blocks.

    <|det|>label [left, top, right, bottom]<|/det|>content

Coordinates run from 0 to 999 over the page, and content runs to the next marker. Text outside any block is Markdown.
"""

import re
from collections.abc import Iterator
from dataclasses import replace

from pagerush.document.blocks import Block, Label, heading_level
from pagerush.document.geometry import Box, Rect
from pagerush.models.markup.html_table import read_tables
from pagerush.models.markup.inline import read_inline
from pagerush.models.markup.latex import split_display
from pagerush.models.markup.markdown import read_markdown

PAGE = "<PAGE>"
SCALE = 999
# The first form is DeepSeek-OCR's, which the model can still write. A reply may end within a marker.
_MARKER = re.compile(
    r"(?:<\|ref\|>(?P<ref>(?:(?!<\|).)*)<\|/ref\|>\s*)?<\|det\|>(?P<label>[^\[<\n]*)(?P<box>[-\[\]0-9., ]*)"
    r"(?:<\|/det\|>|\Z)",
    re.DOTALL,
)
# A server that skips special tokens leaves the label and the box, and of a table only its outer tags.
_BARE_MARKER = re.compile(r"^[a-z_]+ \[[0-9]{1,3}(?:, [0-9]{1,3}){3}\]", re.MULTILINE)
# The model's placeholder for a box in which it finds nothing to read.
_NON_TEXT = re.compile(r"\[Non-Text\]|(?<=<\|/det\|>)(?i:\[non-text\])")
_STRAY = re.compile(r"<\|/?(?:det|ref|grounding)\|>")
_BULLET = re.compile(r"^(?=[-•] +\S)", re.MULTILINE)
_LABELS: dict[str, Label] = {
    "header": "page_header",
    "footer": "page_footer",
    "caption": "caption",
    "footnote": "footnote",
}


def parse(raw: str, width: int, height: int) -> list[Block]:
    """Never fails, and keeps every word of the page."""
    blocks: list[Block] = []
    for page in raw.split(PAGE):
        if "<|det|>" not in page and _BARE_MARKER.match(page.lstrip()):
            page = _BARE_MARKER.sub(r"<|det|>\g<0><|/det|>", page.lstrip())
        page = _NON_TEXT.sub("", page)
        markers = list(_MARKER.finditer(page))
        starts = [*(marker.start() for marker in markers), len(page)]
        found = list(read_markdown(_STRAY.sub("", page[: starts[0]])))
        lists = []
        for marker, end in zip(markers, starts[1:], strict=True):
            label, content = (marker["ref"] or marker["label"]).strip(), _STRAY.sub("", page[marker.end() : end])
            box = _box(marker["box"], width, height)
            if label == "list" and box:
                lists.append(box)
            found += _blocks(label, box, content, height)
        blocks += [_listed(block, lists) for block in found]
    return blocks


def split_pages(raw: str, count: int) -> list[str] | None:
    """Each page's part of a reply about several, or None if its markers do not say which is whose."""
    lead, *pages = raw.split(PAGE)
    pages = [PAGE + page for page in pages]
    pages = [lead, *pages] if lead.strip() else pages
    return pages if len(pages) == count else None


def _box(text: str, width: int, height: int) -> Box | None:
    """The box around all that are listed."""
    numbers = [min(SCALE, max(0.0, float(number))) for number in re.findall(r"-?[0-9]+(?:\.[0-9]+)?", text)]
    if not numbers or len(numbers) % 4:
        return None
    xs, ys = ([int(n / SCALE * side) for n in numbers[axis::2]] for axis, side in enumerate((width, height)))
    return Rect(min(xs), min(ys), max(xs), max(ys))


def _blocks(label: str, box: Box | None, content: str, height: int) -> Iterator[Block]:
    text = content.strip()
    if label in ("image", "chart", "figure"):
        yield Block("picture", box, picture_class="chart" if label == "chart" else None)
    if label in ("code", "algorithm") and text and not text.startswith("```"):
        yield Block("code", box, content.strip("\n").rstrip())
    elif text.startswith("```"):
        yield from read_markdown(text, box)
    elif text.startswith("<table") or (label == "table" and "<td" in text):
        found = list(read_tables(text, box))
        if found and not any(block.cells for block in found):
            yield Block("table", box)  # one without cells is marked for review
        yield from found
    elif label in ("equation", "formula") and text and "\\[" not in text and "\\(" not in text:
        yield Block("formula", box, text)
    else:
        for is_formula, piece in split_display(text, anywhere=label in ("equation", "formula")):
            if is_formula:
                yield Block("formula", box, piece)
            else:
                yield from _prose(label, box, piece, height)


def _prose(label: str, box: Box | None, text: str, height: int) -> Iterator[Block]:
    if label in ("title", "sub_title"):
        text = re.sub(r"^#{1,6} +", "", text)
        yield replace(_block("section_header", box, text), level=heading_level(text))
    elif label == "page_number":
        yield _block("page_header" if box and box.bottom < height / 2 else "page_footer", box, text)
    elif kind := _LABELS.get(label.rpartition("_")[2]):
        yield _block(kind, box, text)
    else:
        lead, *items = _BULLET.split(text)
        if lead.strip():
            yield _block("text", box, lead)
        yield from (replace(_block("list_item", box, item), depth=0) for item in items)


def _block(label: Label, box: Box | None, markup: str) -> Block:
    text, runs = read_inline(markup, markdown=False)
    return Block(label, box, text, runs=runs)


def _listed(block: Block, lists: list[Box]) -> Block:
    """A list is only a box, before or after its items."""
    if block.label != "text" or block.box is None:
        return block
    x, y = (block.box.left + block.box.right) / 2, (block.box.top + block.box.bottom) / 2
    inside = any(left <= x <= right and top <= y <= bottom for left, top, right, bottom in lists)
    return replace(block, label="list_item", depth=0) if inside else block
