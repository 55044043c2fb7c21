"""A document's ledger: each word of its pages is in one element, or is listed as left out."""

from collections import Counter, deque
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from pagerush.document import words
from pagerush.document.blocks import Block
from pagerush.document.elements import Element, Notice, PageStart, Place
from pagerush.document.spans import printed_runs
from pagerush.structure.footnotes import printed_mark
from pagerush.structure.joining import Joiner, Part


@dataclass
class _Stretch:
    """Pages that elements reach across, and so are settled together."""

    owed: dict[tuple[int, int], Block] = field(default_factory=dict)  # by page and index
    written: list[str] = field(default_factory=list)
    excused: list[str] = field(default_factory=list)
    headers: list[str] = field(default_factory=list)  # of tables, which begin again under them if they grow too long
    first: Place | None = None  # of the elements that are not just a block
    last: int = 0  # the furthest page that an element has reached


class Ledger:
    """When a page starts, every element that begins before it has come. If none reaches it, the sums must agree."""

    def __init__(self, joiner: Joiner) -> None:
        self._joiner = joiner
        self._coming: deque[tuple[int, _Stretch]] = deque()  # the pages whose starts have not come yet
        self._stretch = _Stretch()

    def owe(self, number: int, blocks: Iterable[tuple[int, Block]]) -> None:
        """The blocks of a page that are to be written, with their indices."""
        self._coming.append((number, _Stretch({(number, index): block for index, block in blocks if block.text})))

    def excuse(self, number: int, text: str) -> None:
        """The text is left out of that page, and is listed."""
        next((own for page, own in self._coming if page == number), self._stretch).excused.append(text)

    def checked(self, parts: Iterable[Part]) -> Iterator[Part]:
        for part in parts:
            if isinstance(part, PageStart):
                yield from self._begin(part.page)
            elif isinstance(part, Element):
                self._enter(part)
            yield part

    def settled(self) -> Iterator[Part]:
        """The words that went missing, each block's after a notice. A notice also tells of any that came twice."""
        stretch, self._stretch = self._stretch, _Stretch()
        if not (stretch.owed or stretch.written):
            return
        owed, written = stretch.owed, _counted(stretch.written)
        printed = _counted(block.text for block in owed.values())
        if (first := stretch.first) and words.lacking(written, printed + _counted(stretch.headers)):
            yield Notice(first.page, f"page {first.page} has words that came twice", doubt=first)
        missing = words.lacking(printed, written + _counted(stretch.excused))
        if not missing:
            return
        # A word that several blocks have is charged to the one that lacks the greatest share of its own.
        counts = {place: _counted([block.text]) for place, block in owed.items()}
        for page, index in sorted(owed, key=lambda at: -(counts[at] & missing).total() / (counts[at].total() or 1)):
            if lost := counts[page, index] & missing:
                missing -= lost
                place = Place(page, index, owed[page, index].box)
                yield Notice(page, f"page {page} has words that were put back here", doubt=place)
                yield Element(_with_only(owed[page, index], lost), (place,))

    def _begin(self, number: int) -> Iterator[Part]:
        if self._stretch.last < number and not self._joiner.holds_before(number):
            yield from self.settled()
        _, page = self._coming.popleft()
        self._stretch.owed |= page.owed
        self._stretch.excused += page.excused

    def _enter(self, element: Element) -> None:
        stretch, place = self._stretch, element.places[0]
        source = stretch.owed.get((place.page, place.index))
        if source and source.text == element.block.text:  # as most are, and then no word need be counted
            del stretch.owed[place.page, place.index]
        else:
            stretch.written += [element.block.text, printed_mark(element.note or "")]
            stretch.headers += [cell.text for cell in element.block.cells if cell.header == "column"]
            stretch.first = stretch.first or place
        stretch.last = max(stretch.last, element.places[-1].page)


def _counted(texts: Iterable[str]) -> Counter[str]:
    """Some models write a footnote's mark in HTML, whose tags are not the page's words."""
    return words.counted("\n".join(texts).replace("<sup>", " ").replace("</sup>", " "))


def _with_only(block: Block, lost: Counter[str]) -> Block:
    """As plain text. Whatever is between spaces stays together, so that a number keeps its sign."""
    kept = []
    for part in block.text.split():
        if own := words.counted(part) & lost:
            kept.append(part)
            lost = lost - own
    return Block("text", block.box, text := " ".join(kept), runs=printed_runs(text), source=block.source)
