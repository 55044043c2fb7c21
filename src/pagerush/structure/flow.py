"""A document's blocks in one sequence. The pages are gone through several times, and never held together."""

from collections.abc import Callable, Iterable, Iterator, Sequence

from pagerush.blocks import PIXELS_ONLY
from pagerush.document import PageContent
from pagerush.document.elements import Element, Notice
from pagerush.structure.footnotes import Footnotes
from pagerush.structure.headings import with_heading_tree
from pagerush.structure.joining import Joiner, Part
from pagerush.structure.links import Links
from pagerush.structure.marks import marks
from pagerush.structure.pieces import FURNITURE, Piece, pieces_of, with_captions_placed
from pagerush.structure.running import Running
from pagerush.structure.vocabulary import Vocabulary


def elements(pages: Iterable[PageContent], headers: bool = False) -> Iterator[Element]:
    """`headers` includes running headers and footers."""
    return (part for part in document_parts(pages, headers) if isinstance(part, Element))


def document_parts(
    pages: Iterable[PageContent], headers: bool, visit: Callable[[PageContent], None] = lambda page: None
) -> Iterator[Part]:
    """The elements, with the starts of pages and notices of what is missing. `visit` sees a page before its parts."""
    pages = pages if isinstance(pages, Sequence) else list(pages)
    known, running, footnotes, links = Vocabulary(), Running(), Footnotes(), Links()
    for page in pages:
        running.add(page)
        known.add(page.blocks)
        footnotes.add(page)
        links.add(page)
    if links.has_any:
        links.find_headings(map(running.relabelled, with_heading_tree(pages)))

    joiner, previous = Joiner(known), None
    for page in map(running.relabelled, with_heading_tree(pages)):
        visit(page)
        if previous != page.number - 1:
            joiner.end()
        _add_page(joiner, page, _prepared(footnotes.tied(pieces_of(page)), known), headers)
        yield from map(links.resolved, joiner.finished())
        previous = page.number
    joiner.end()
    yield from map(links.resolved, joiner.finished())


def page_parts(page: PageContent, headers: bool) -> Iterator[Part]:
    """A page by itself. Its columns are joined, and its headings and footnotes stay as they were read."""
    known = Vocabulary()
    known.add(page.blocks)
    joiner = Joiner(known)
    _add_page(joiner, page, _prepared(pieces_of(page), known), headers)
    joiner.end()
    return joiner.finished()


def _prepared(pieces: list[Piece], known: Vocabulary) -> list[Piece]:
    for piece in pieces:
        piece.block = known.mended(piece.block)
    return with_captions_placed(pieces)


def _add_page(joiner: Joiner, page: PageContent, pieces: list[Piece], headers: bool) -> None:
    """Nothing is joined across a place where text may be missing."""
    missing = marks(page)
    if any(each.reason in PIXELS_ONLY and each.box == (0, 0, page.width, page.height) for each in page.review):
        joiner.end()
    joiner.begin_page(page.number)
    for piece in pieces if missing else joiner.with_rows(pieces):
        for sentence in missing.pop(piece.index, ()):
            joiner.end(Notice(page.number, sentence))
        if headers or piece.block.label not in FURNITURE:
            joiner.add(piece)
    for sentence in missing.get(len(page.blocks), ()):
        joiner.end(Notice(page.number, sentence))
    if not page.complete:
        reason = f": {page.error}" if page.error else ""
        joiner.end(Notice(page.number, f"page {page.number} is incomplete ({page.status}){reason}", incomplete=True))
