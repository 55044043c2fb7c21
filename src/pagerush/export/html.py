"""A document as one HTML file, which loads and runs nothing."""

from collections.abc import Iterator
from html import escape
from importlib.resources import files
from pathlib import PurePath

from pagerush.document import DocumentContent, PageContent
from pagerush.document.elements import NOTE_LINK, Element, Notice, PageStart
from pagerush.document.review import problem
from pagerush.export import pins
from pagerush.export.page_html import HtmlWriter, Remarks, remarks
from pagerush.structure.flow import document_parts
from pagerush.structure.footnotes import printed_mark
from pagerush.structure.joining import Part

POLICY = "default-src 'none'; img-src data:; style-src 'unsafe-inline'"
_LAYOUT = (
    "section { max-width: 50em; margin: auto; padding: 1em; } section + section { border-top: 1px solid var(--rule); }"
)


def text_style() -> str:
    return (files("pagerush.export") / "text.css").read_text(encoding="utf-8")


def html_pieces(document: DocumentContent, headers: bool = False) -> Iterator[str]:
    yield (
        '<!doctype html>\n<html>\n<head>\n<meta charset="utf-8">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{POLICY}">\n'
        f"<title>{escape(PurePath(document.source).name)}</title>\n"
        f'<style>\n{text_style()}{_LAYOUT}\n</style>\n</head>\n<body class="text">\n'
    )
    body = _Body()
    for part in document_parts(document.pages, headers, body.keep):
        yield body.write(part)
    yield f"{body.end()}</body>\n</html>\n"


class _Body:
    """A page is a section. One that begins within a paragraph, a list or a table is only an anchor there."""

    def __init__(self) -> None:
        self._writer = HtmlWriter()
        self._remarks: dict[tuple[int, int], Remarks] = {}
        self._figures: dict[tuple[int, int], bytes] = {}
        self._problems: dict[int, str] = {}
        self._page = 0  # the latest that has begun
        self._unmarked: list[int] = []
        self._in_section = False

    def keep(self, page: PageContent) -> None:
        """What its elements will need when their turn comes."""
        self._remarks |= {(page.number, n): own for n in range(len(page.blocks)) if (own := remarks(page, n))}
        self._figures |= {(page.number, index): png for index, png in page.figures.items()}
        if cause := problem(page):
            self._problems[page.number] = f"Page {page.number} is incomplete: {cause}"

    def write(self, part: Part) -> str:
        if isinstance(part, PageStart):
            self._unmarked += [part.page] * (part.page > self._page)
            self._page = max(self._page, part.page)
            return ""
        if isinstance(part, Notice):
            sentence = self._problems.pop(part.page) if part.incomplete else part.text.capitalize()
            return f"{self._sections()}{self._writer.problem(sentence)}\n"
        if self._writer.goes_on(part.block):
            lead, self._unmarked = "".join(map(_anchor, self._unmarked)), []
            return f"{lead}{self._element(part)}\n"
        return f"{self._sections()}{self._element(part)}\n"

    def end(self) -> str:
        return self._sections() + self._end_section()

    def _element(self, element: Element) -> str:
        keys = [(place.page, place.index) for place in element.places]
        remarked = [word for key in keys for word in self._remarks.pop(key, ())]
        block, attributes = element.block, f' data-block="{keys[0][1]}"'
        if starts := list(pins.page_starts(element, self._page)):
            block, self._page = pins.with_page_pins(element, self._page), starts[-1][1][-1]
        if element.note:
            attributes += f' id="{NOTE_LINK[1:]}{element.note}"'
        elif element.anchor:
            attributes += f' id="{escape(element.anchor)}"'
        pinned = pins.with_note_pins(block)
        text = self._writer.block(pinned, attributes, remarked, self._figures.pop(keys[0], None))
        if element.note:
            text = text.replace('dir="auto">', f'dir="auto"><sup>{printed_mark(element.note)}</sup> ', 1)
        text = pins.fill_pages(text, _anchor) if starts else text
        return text if pinned is block else pins.fill_notes(text, _mark)

    def _sections(self) -> str:
        text = ""
        for number in self._unmarked:
            text += f'{self._end_section()}<section id="page-{number}">\n'
            self._in_section = True
        self._unmarked = []
        return text

    def _end_section(self) -> str:
        return self._writer.end_lists() + "</section>\n" * self._in_section


def _anchor(page: int) -> str:
    return f'<span id="page-{page}"></span>'


def _mark(note: str, bracket: str) -> str:
    return f'<sup><a href="{NOTE_LINK}{note}">{printed_mark(note)}</a></sup>{bracket}'
