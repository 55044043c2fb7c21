"""Blocks in Unlimited-OCR's markup, for a page that the model did not read whole."""

from collections.abc import Sequence
from html import escape
from itertools import groupby

from pagerush.document.blocks import Block
from pagerush.models.unlimited_ocr.grounding import SCALE

_LABELS = {
    "title": "title",
    "section_header": "title",
    "page_header": "header",
    "page_footer": "footer",
    "caption": "image_caption",
    "footnote": "page_footnote",
    "picture": "image",
    "formula": "equation",
    "table": "table",
    "code": "code",
}


def write(blocks: Sequence[Block], width: int, height: int) -> str:
    lines = []
    for block in blocks:
        edges = zip(block.box or (0, 0, width, height), (width, height) * 2, strict=True)
        box = [round(SCALE * max(0, min(edge / side, 1))) for edge, side in edges]
        lines.append(f"<|det|>{_LABELS.get(block.label, 'text')} {box}<|/det|>{_content(block)}")
    return "\n".join(lines)


def _content(block: Block) -> str:
    if block.label == "formula":
        return f"\\[ {block.text} \\]"
    if block.label == "checkbox":
        return f"{'☑' if block.checked else '☐'} {block.text}"
    rows = []
    for _, cells in groupby(block.cells, lambda cell: cell.row):
        rows.append("<tr>")
        for cell in cells:
            spans = (f' {name}="{n}"' for name, n in (("rowspan", cell.rowspan), ("colspan", cell.colspan)) if n > 1)
            rows.append(f"<td{''.join(spans)}>{escape(cell.text, quote=False)}</td>")
        rows.append("</tr>")
    return f"<table>{''.join(rows)}</table>" if rows else block.text
