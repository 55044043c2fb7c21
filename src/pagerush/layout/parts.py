"""A block in the making, and the style of type that it is set in."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from pagerush.document.blocks import Block, Label
from pagerush.document.geometry import Rect, union
from pagerush.document.layer import Word
from pagerush.layout.text.lines import Line, Look
from pagerush.layout.text.typography import NARROW_COLUMN, NEARLY_ALL, SENTENCE

_INKED = 0.7  # of the lines' width; the labels along an axis are further apart


class Style(NamedTuple):
    """What nearly all of some text has. `font` and `colour` are those of most of it."""

    size: float
    font: str
    colour: int
    bold: bool
    italic: bool
    monospace: bool
    capitals: bool
    uniform: bool  # nearly all of it has that font and colour


def style_of(lines: Sequence[Line]) -> Style:
    looks, size, text = lines[0].looks, lines[0].size, lines[0].text
    if len(lines) > 1:
        looks, widths = dict[Look, int](), dict[float, float]()
        for line in lines:
            widths[line.size] = widths.get(line.size, 0) + line.width
            for look, weight in line.looks.items():
                looks[look] = looks.get(look, 0) + weight
        size, text = max(widths, key=widths.__getitem__), "".join([line.text for line in lines])
    capitals = text.isupper() and sum(map(str.isupper, text)) > max(3, sum(map(str.isalpha, text)) / 2)
    if len(looks) == 1:
        return Style(round(size * 10) / 10 or 1, *next(iter(looks)), capitals, True)
    main, enough = max(looks, key=looks.__getitem__), NEARLY_ALL * sum(looks.values())
    bold, italic, monospace = [sum([n for look, n in looks.items() if look[index]]) >= enough for index in (2, 3, 4)]
    return Style(round(size * 10) / 10 or 1, *main[:2], bold, italic, monospace, capitals, looks[main] >= enough)


@dataclass(eq=False)
class Part:
    """Lines that make one block, or a `block` that a finder has made already."""

    label: Label
    rect: Rect
    lines: list[Line] = field(default_factory=list)
    block: Block | None = None
    breaks: frozenset[int] = frozenset()  # the lines that begin after a deliberate line break
    depth: int | None = None  # of a list's item
    parent: "Part | None" = None  # of a caption
    position: float | None = None  # in the content, on the scale of `Line.position`
    flows: bool = True  # with the running text, unlike sideways text or a table of contents, which keep their label

    @classmethod
    def of(cls, lines: list[Line], label: Label = "text", breaks: Iterable[int] = ()) -> Self:
        rect = union([line.rect for line in lines]) if lines[1:] else lines[0].rect
        return cls(label, rect, lines, breaks=frozenset(breaks), position=lines[0].position)

    @classmethod
    def found(cls, block: Block, position: float | None = None) -> Self:
        return cls(block.label, block.box or Rect(0, 0, 0, 0), block=block, position=position)

    @cached_property
    def style(self) -> Style:
        return style_of(self.lines)

    @cached_property
    def text(self) -> str:
        """To test against patterns."""
        return " ".join([line.text for line in self.lines]).replace("\n", " ")

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    @cached_property
    def is_prose(self) -> bool:
        """Whether it has a sentence's worth of words."""
        widths = [line.width / line.size for line in self.lines]
        if sum(widths) < SENTENCE or (max(widths) < NARROW_COLUMN and not self.text.endswith(".")):
            return False
        inked = sum([word.box.right - word.box.left for word in self.words]) / sum(line.width for line in self.lines)
        return inked > _INKED and 2 * sum(map(str.isalpha, self.text)) > len(self.text)
