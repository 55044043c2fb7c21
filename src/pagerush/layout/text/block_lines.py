"""The record that a block keeps of its lines, from which `structure` later joins paragraphs and ranks headings."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise, zip_longest
from operator import attrgetter

from pagerush.document.blocks import HEADING_TAGS, HEADINGS, Block, Face, Label, TableGrid, TextLine
from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.document.scripts import UNSPACED
from pagerush.layout.text.hyphens import broken_word
from pagerush.layout.text.lines import NEARLY_ALL, Line, columns_of, lines_of
from pagerush.layout.text.spelling import is_right_to_left, plain, script_of, written
from pagerush.layout.text.tagged import kind_of
from pagerush.pages.source import DEFAULT_DPI, Page

WITHOUT_LINES: tuple[Label, ...] = ("picture", "formula")

_STRAY_LINES = 4  # more rows than this are found as a table
_SAME_TEXT = 0.75  # of a block's characters: with fewer in its box, or the reverse, the box is wrong
_SMALL_CAPITALS = 0.7  # the least size of those that are made by scaling, against their initials
_MOST_BLOCKS = 200  # of a page, each of which may cover all its words

_TYPE = attrgetter("size", "font", "colour", "bold", "italic", "monospace", "visibility")
_TABLE_TYPE = attrgetter("size", "bold", "italic", "colour")


class PageWords:
    """The words that an upright page shows, found by their places."""

    def __init__(self, page: Page) -> None:
        self.page = page

    @cached_property
    def words(self) -> list[Word]:
        return [word for word in self.page.words if word.visibility != "hidden" and word.size > 0]

    def within(self, box: Rect) -> list[Word]:
        """Those with their middles in the box, in the order of the content."""
        middles, places = self._by_height
        level = (
            self.words[n] for n in sorted(places[bisect_left(middles, box.top) : bisect_right(middles, box.bottom)])
        )
        return [word for word in level if box.left <= (word.box.left + word.box.right) / 2 <= box.right]

    @cached_property
    def _by_height(self) -> tuple[list[float], list[int]]:
        middles = [(word.box.top + word.box.bottom) / 2 for word in self.words]
        return sorted(middles), sorted(range(len(middles)), key=middles.__getitem__)


def with_lines(blocks: Sequence[Block], page: Page) -> list[Block]:
    """A block that the model wrote gets the lines of the words in its box, if those are its text."""
    layer = PageWords(page)
    return [
        _with_lines_of(block, layer.within(block.box), page)
        if block.box and not (block.lines or block.grid) and block.label not in WITHOUT_LINES and index < _MOST_BLOCKS
        else block
        for index, block in enumerate(blocks)
    ]


def _with_lines_of(block: Block, words: Sequence[Word], page: Page) -> Block:
    words = [word for word in words if not word.angle]
    fewer, more = sorted(sum(map(str.isalnum, text)) for text in (block.text, "".join(word.text for word in words)))
    if not words or (fewer <= _SAME_TEXT * more and block.label not in HEADINGS):
        return block
    lines = lines_of(words)
    if block.label == "table":
        columns = columns_of(words, lines[0].size)
        width = max((cell.column + cell.colspan for cell in block.cells), default=0)
        return replace(block, grid=table_grid(columns if len(columns) == width else (), lines[0].words, words))
    # Models often write a footnote's mark as a plain number.
    raised = (
        tuple((written(before), written(word)) for before, word in pairwise(line.words) if script_of(word, line) == "^")
        for line in lines
    )
    return replace(block, lines=tuple(a._replace(raised=b) for a, b in zip(recorded(lines, page), raised, strict=True)))


def recorded(lines: Sequence[Line], page: Page) -> tuple[TextLine, ...]:
    start = -1 if is_right_to_left(word for line in lines for word in line.words) else 0
    phrases = [columns_of(line.words, line.size) for line in lines] if len(lines) <= _STRAY_LINES else []
    if not any(own[1:] for own in phrases):
        phrases = []
    records = []
    for line, following, own in zip_longest(lines, lines[1:], phrases):
        first, last = line.words[start], line.words[-1]
        opening = kind_of(first)
        records.append(
            TextLine(
                round(line.left),
                round(line.top),
                round(line.right),
                round(line.bottom),
                round(line.size, 1),
                face_of(line.words, page),
                opening if opening in HEADING_TAGS else kind_of(last),
                round(line.size if UNSPACED.match(first.text) else first.box.width),
                broken_word(last, following.words[0]) if following else None,
                tuple((round(part.left), round(part.right), plain(part)) for part in map(Line.of, own)) if own else (),
            )
        )
    return tuple(records)


def face_of(words: Sequence[Word], page: Page) -> Face | None:
    """That of most of the letters, unless they are a scan's. Code, numbers and marks are often in other type."""
    if len(set(map(_TYPE, words))) == 1:
        words = words[:1]
    if not (own := [word for word in words if word.visibility == "visible"]):
        return None
    size, font, colour, bold, italic, monospace, _ = _TYPE(own[0])
    if len(own) > 1:
        own = [word for word in own if any(map(str.isalpha, word.text))] or own
        own = [word for word in own if not word.monospace] or own
        kinds: dict[tuple[float, str, int], int] = {}
        for word in own:
            kind = word.size, word.font, word.colour
            kinds[kind] = kinds.get(kind, 0) + len(word.text)
        (size, font, colour), enough = max(kinds, key=kinds.__getitem__), NEARLY_ALL * sum(kinds.values())
        if own[0].text.isupper() and _SMALL_CAPITALS * own[0].size < size < own[0].size:
            size = own[0].size
        bold = sum(len(word.text) for word in own if word.bold) >= enough
        italic = sum(len(word.text) for word in own if word.italic) >= enough
        monospace = own[0].monospace
    return Face(points(size, page), font or "?", colour, bold, italic, monospace)


def usual_face(page: Page) -> Face | None:
    """That of most of the visible words. Code counts only where there is little else."""
    kinds = {kind: n for kind, n in Counter(map(_TYPE, page.words)).items() if kind[-1] == "visible" and kind[0] > 0}
    if not kinds:
        return None
    enough = NEARLY_ALL * sum(kinds.values())
    size, font, *rest, _ = max(kinds, key=lambda kind: (not kind[-2] or kinds[kind] > enough, kinds[kind]))
    return Face(points(size, page), font or "?", *rest)


def points(pixels: float, page: Page) -> float:
    return round(pixels * 72 / (page.dpi or DEFAULT_DPI), 1)


def table_grid(
    columns: Iterable[Sequence[Word]], first_row: Sequence[Word], words: Sequence[Word], ruled_off: bool = False
) -> TableGrid:
    """`words` are in content order. `ruled_off` is whether a rule parts the first row alone from the others."""
    heads = set(map(id, first_row))
    body = _usual_type([word for word in words if id(word) not in heads] or words)
    rough = words[0].visibility == "ocr"
    ends = (pair for pair in pairwise(words) if pair[1].baseline > pair[0].baseline + body[0] / 2)
    return TableGrid(
        size=body[0],
        rough=rough,
        headed=ruled_off or (not rough and _usual_type(first_row or words) != body),
        columns=tuple(
            (round(min(word.box.left for word in own)), round(max(word.box.right for word in own))) if own else None
            for own in columns
        ),
        hyphens=tuple(parts for last, first in ends if (parts := broken_word(last, first))),
    )


def _usual_type(words: Iterable[Word]) -> tuple[int, ...]:
    kinds: Counter[tuple[int, ...]] = Counter()
    for (size, *style), count in Counter(map(_TABLE_TYPE, words)).items():
        kinds[round(size), *style] += count
    return kinds.most_common(1)[0][0]
