"""One page as HTML. Each block's element has its index in `data-block`, and doubtful words are marked."""

import base64
from collections import Counter
from collections.abc import Callable, Sequence
from html import escape

from pagerush.blocks import Block, Cell, Run
from pagerush.document import PageContent, maths, words
from pagerush.export.escaping import shorten_leaders
from pagerush.export.lists import split_marker
from pagerush.export.mathml import mathml
from pagerush.export.tables import html_table
from pagerush.verify.confidence import doubts


def page_html(page: PageContent, headers: bool = False) -> str:
    parts: list[str] = []
    lists: list[str] = []  # the tags of those that are open, each with an open item

    def close_lists(depth: int) -> None:
        while len(lists) > depth:
            parts.append(f"</li></{lists.pop()}>")

    for index, block in enumerate(page.blocks):
        if block.label in ("page_header", "page_footer") and not headers:
            continue
        text, place = _Text(page, index), f' data-block="{index}"'
        if block.label not in ("list_item", "checkbox"):
            close_lists(0)
            parts.append(_block(block, text, place, page.figures.get(index)))
            continue
        number, content = _item(block, text)
        tag, depth = "ul" if number is None else "ol", min(block.depth or 0, len(lists))
        close_lists(depth + (lists[depth : depth + 1] == [tag]))
        parts.append("</li>" if len(lists) > depth else f"<{tag}>")
        lists[depth:] = [tag]
        value = "" if number is None else f' value="{number}"'
        parts.append(f"<li{value}><div{place}>{content}</div>")
    close_lists(0)
    return "\n".join(parts)


class _Text:
    """Writes the pieces of a block's text in order. A word is known by its spelling and how often that has come."""

    def __init__(self, page: PageContent, index: int) -> None:
        block = page.blocks[index]
        notes = {doubt.start: ("doubt", f"Confidence {doubt.confidence:.0%}") for doubt in doubts(block)}
        for each in page.comparison.differences if page.comparison else ():
            if each.block == index:
                note = f"The text layer has: {each.layer}" if each.layer else "Not in the text layer"
                notes |= {each.start + word.start(): ("differs", note) for word in words.find(each.model)}
        self._seen: Counter[str] = Counter()
        self._notes = {self._count(word[0]): notes.get(word.start()) for word in words.find(block.text)}
        self._seen.clear()

    def _count(self, word: str) -> tuple[str, int]:
        self._seen[word] += 1
        return word, self._seen[word]

    def skip(self, text: str) -> None:
        self._seen.update(word[0] for word in words.find(text))

    def plain(self, text: str) -> str:
        parts, position = [], 0
        for word in words.find(text):
            if note := self._notes.get(self._count(word[0])):
                mark = f'<mark class="{note[0]}" title="{escape(note[1])}">{escape(word[0])}</mark>'
                parts += [escape(text[position : word.start()]), mark]
                position = word.end()
        return "".join([*parts, escape(text[position:])])

    def prose(self, text: str) -> str:
        parts, position, text = [], 0, shorten_leaders(text)
        for start, end, latex in maths.find(text):
            parts += [self.plain(text[position:start]), self._formula(latex)]
            position = end
        return "".join([*parts, self.plain(text[position:])]).replace("\n", "<br>")

    def runs(self, runs: Sequence[Run]) -> str:
        writers: dict[str, Callable[[str], str]] = {
            "text": self.prose,
            "formula": self._formula,
            "code": lambda code: f"<code>{self.plain(code)}</code>",
        }
        return " ".join(writers[run.kind](run.text) for run in runs)

    def cell(self, cell: Cell) -> str:
        return self.prose(cell.text)

    def _formula(self, latex: str) -> str:
        self.skip(latex)
        return mathml("{}" + latex if latex.startswith(("_", "^")) else latex)


def _item(block: Block, text: _Text) -> tuple[int | None, str]:
    first, *rest = runs = block.pieces
    if block.label == "checkbox":
        return None, f"{'☑' if block.checked else '☐'} {text.runs(runs)}"
    if first.kind != "text":
        return block.number, text.runs(runs)
    marker, content = split_marker(first.text.strip(), block.number)
    text.skip(first.text.strip().removesuffix(content))
    return marker.number, text.runs([Run("text", content), *rest])


def _block(block: Block, text: _Text, place: str, figure: bytes | None) -> str:
    match block.label:
        case "title" | "section_header":
            level = 1 if block.label == "title" else min((block.level or 1) + 1, 6)
            return f'<h{level}{place} dir="auto">{text.runs(block.pieces)}</h{level}>'
        case "code":
            return f"<pre{place}><code>{text.plain(block.text)}</code></pre>"
        case "formula":
            return f'<div{place} class="wide">{mathml(maths.unwrapped(block.text), display=True)}</div>'
        case "table" if block.cells:
            return f'<div{place} class="wide">{html_table(block.cells, text.cell)}</div>'
        case "picture":
            name = escape((block.picture_class or "figure").replace("_", " "))
            data = base64.b64encode(figure or b"").decode()
            image = f'<img alt="{name}" src="data:image/png;base64,{data}">' if figure else f"[{name}]"
            return f"<figure{place}>{image}<figcaption>{text.runs(block.pieces)}</figcaption></figure>"
        case label:
            return f'<p{place} data-label="{label}" dir="auto">{text.runs(block.pieces)}</p>'
