"""A block in the making, and the style of type that it is set in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple, Self

from pagerush.document.blocks import Block, Label
from pagerush.document.geometry import Rect, union
from pagerush.document.layer import Word
from pagerush.layout.text.lines import NEARLY_ALL, Line
from pagerush.layout.text.spelling import plain

_WEIGHT = 10  # of a letter, against a sign
_NARROWEST_COLUMN = 10  # ems; a legend is narrower
_INKED = 0.7  # of the lines' width; the labels along an axis are further apart
_PROSE_WIDTH = 24  # ems of text, about ten words: more than a label in a chart has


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
    kinds: Counter[tuple[str, int, bool, bool, bool]] = Counter()
    sizes: Counter[float] = Counter()
    texts = []
    for line in lines:
        for word in line.words:
            # Marks of footnotes, bullets and punctuation are often in another style.
            counts = word.size > 0.8 * line.size and (word.text[:1].isalnum() or len(word.text) > 3)
            kinds[word.font, word.colour, word.bold, word.italic, word.monospace] += (
                _WEIGHT * len(word.text) if counts else 1
            )
            texts.append(word.text)
        sizes[round(line.size, 1)] += int(line.width) + 1
    (font, colour, *_), most = max(kinds.items(), key=lambda kind: kind[1])
    enough = max(1, NEARLY_ALL * kinds.total())
    bold, italic, monospace = (sum(n for kind, n in kinds.items() if kind[index]) >= enough for index in (2, 3, 4))
    text = "".join(texts)
    capitals = text.isupper() and sum(map(str.isupper, text)) > max(3, sum(map(str.isalpha, text)) / 2)
    return Style(
        max(sizes, key=sizes.__getitem__) or 1, font, colour, bold, italic, monospace, capitals, most >= enough
    )


@dataclass(eq=False)
class Part:
    """Lines that make one block, or a `block` that a finder has made already."""

    label: Label
    rect: Rect
    lines: list[Line] = field(default_factory=list)
    block: Block | None = None
    breaks: frozenset[int] = frozenset()  # the lines that begin after a deliberate line break
    level: int | None = None  # of a heading, or the depth of a list's item
    parent: "Part | None" = None  # of a caption
    position: float | None = None  # in the content, on the scale of `Line.position`
    flows: bool = True  # with the running text, unlike sideways text or a table of contents, which keep their label

    @classmethod
    def of(cls, lines: list[Line], label: Label = "text", breaks: Iterable[int] = ()) -> Self:
        return cls(
            label, union(line.rect for line in lines), lines, breaks=frozenset(breaks), position=lines[0].position
        )

    @classmethod
    def found(cls, block: Block, position: float | None = None) -> Self:
        return cls(block.label, block.box or Rect(0, 0, 0, 0), block=block, position=position)

    @cached_property
    def style(self) -> Style:
        return style_of(self.lines)

    @cached_property
    def text(self) -> str:
        """To test against patterns."""
        return " ".join(map(plain, self.lines))

    @property
    def words(self) -> list[Word]:
        return [word for line in self.lines for word in line.words]

    @property
    def is_prose(self) -> bool:
        """Whether it has a sentence's worth of words."""
        widths = [line.width / line.size for line in self.lines]
        if sum(widths) < _PROSE_WIDTH or (max(widths) < _NARROWEST_COLUMN and not self.text.endswith(".")):
            return False
        inked = sum(word.box.width for word in self.words) / sum(line.width for line in self.lines)
        return inked > _INKED and 2 * sum(map(str.isalpha, self.text)) > len(self.text)
