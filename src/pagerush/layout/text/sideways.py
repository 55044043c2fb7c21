"""Text that does not run across the page: the labels of axes, and stamps."""

import math
from collections import defaultdict
from collections.abc import Sequence

from pagerush.document.geometry import Rect, union
from pagerush.document.layer import Word
from pagerush.layout.parts import Part
from pagerush.layout.text.hyphens import Vocabulary
from pagerush.layout.text.joining import page_lines
from pagerush.layout.text.lines import Line
from pagerush.layout.text.paragraphs import paragraphs_of
from pagerush.layout.text.spelling import Latex, spell
from pagerush.layout.text.stacks import stacks_of
from pagerush.layout.text.typography import ASCENT, DESCENT

_SKEW = 8  # degrees by which a scan's lines may slant


def is_diagonal(word: Word) -> bool:
    return _SKEW < word.angle % 90 < 90 - _SKEW


def split_sideways(words: list[Word]) -> tuple[list[Word], list[Word]]:
    """The upright words and the others."""
    turned = [word for word in words if word.angle and _SKEW < word.angle < 360 - _SKEW]
    return [word for word in words if not _SKEW < word.angle < 360 - _SKEW] if turned else words, turned


def sideways_parts(words: Sequence[Word], known: Vocabulary) -> list[Part]:
    by_angle: defaultdict[int, list[Word]] = defaultdict(list)
    for word in words:
        by_angle[round(word.angle / 5) * 5 % 360].append(word)
    return [part for angle, turned in by_angle.items() for part in _parts(turned, angle, known)]


def split_stamps(parts: Sequence[Part]) -> tuple[list[Part], list[Part], list[Part]]:
    """Sideways text in the left margin, the page's own parts, and sideways text in the right margin."""
    upright = [part.rect for part in parts if part.flows]
    left, _, right, _ = union(upright) if upright else (-math.inf, 0, math.inf, 0)
    sides: tuple[list[Part], list[Part], list[Part]] = [], [], []
    for part in parts:
        sides[0 if part.rect.right < left else 2 if part.rect.left > right else 1].append(part)
    return sides


def _parts(words: list[Word], angle: int, known: Vocabulary) -> list[Part]:
    """Each holds its whole text as one word, since lines have no meaning in the page's own directions."""
    level = [_levelled(word, math.radians(angle)) for word in words]
    originals = {(word.x, word.y): word for word in words}
    parts = []
    for paragraph in paragraphs_of(stacks_of(page_lines(level), ())):
        own = [originals[word.x, word.y] for word in paragraph.words]
        rect = union(word.box for word in own)
        text, runs = spell(paragraph.lines, known, paragraph.breaks)
        word = own[0]._replace(
            text=text, box=rect, baseline=(rect.top + rect.bottom) / 2, struck=all(w.struck for w in own)
        )
        word = word if any(run.literal for run in runs) else Latex(*word)
        parts.append(Part("text", rect, [Line.of([word])], flows=False))
    return parts


def _levelled(word: Word, angle: float) -> Word:
    """As it would lie if the page were turned to read it."""
    left, top, right, bottom = word.box
    cos, sin = math.cos(angle), math.sin(angle)
    x, y = (left + right) / 2, (top + bottom) / 2
    x, y = x * cos + y * sin, y * cos - x * sin
    if abs(cos) > abs(sin):
        length = (right - left - word.size * abs(sin)) / abs(cos)
    else:
        length = (bottom - top - word.size * abs(cos)) / abs(sin)
    box = Rect(x - abs(length) / 2, y - word.size / 2, x + abs(length) / 2, y + word.size / 2)
    return word._replace(box=box, baseline=y + word.size * (ASCENT - DESCENT) / 2, angle=0)
