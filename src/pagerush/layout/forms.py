"""Forms: each field's value as a word beside its label, and a block for each tick box."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from pagerush.layout.geometry import grown, holds_centre
from pagerush.layout.lines import DESCENT, Line
from pagerush.layout.markers import FIELD_FONT, TICK, TICKED, UNTICKED
from pagerush.layout.parts import Part
from pagerush.pages.layer import Field, Rect, Word
from pagerush.pages.source import Page

_WINGDINGS = {0x6F: UNTICKED, 0xA8: UNTICKED, 0x78: TICKED, 0xFD: TICKED, 0xFE: TICKED}
_SQUARES = ("□", "◻")  # also bullets and the ends of proofs, so they count only on a page that has a tick
_TICKS = ("☑", "☒", "🗹", "🗷")
_CHARACTER_WIDTH = 0.5  # ems, on average
_FRAME = 4  # pixels beyond a field
_MOST_FIELDS = 2000


def without_widgets(page: Page) -> Page:
    """Without the frames that it draws around its fields, which are neither a figure nor a table."""
    fields, graphics = page.graphics.fields[:_MOST_FIELDS], page.graphics
    if not fields:
        return page
    frames = np.array([grown(field.box, _FRAME) for field in fields])
    ticks = frames[[field.kind == "tick" for field in fields]]

    def within(rect: Rect, boxes: NDArray[np.float64]) -> bool:
        return bool(((boxes[:, :2] <= rect[:2]) & (boxes[:, 2:] >= rect[2:])).all(axis=1).any())

    shapes = [shape for shape in graphics.shapes if not within(shape.box, frames)]
    rules = [rule for rule in graphics.rules if not within(rule, ticks)]
    return replace(page, graphics=graphics._replace(shapes=shapes, rules=rules))


def with_plain_ticks(words: Sequence[Word]) -> list[Word]:
    """Every kind of ballot box as one of two characters, each a word of its own."""
    boxes = dict.fromkeys(_TICKS, TICKED) | {UNTICKED: UNTICKED}
    if any(word.text[0] in _TICKS for word in words):
        boxes |= dict.fromkeys(_SQUARES, UNTICKED)
    plain = []
    for word in words:
        is_symbol = word.font.startswith("Wingdings") and not word.font[-1].isdigit()
        tick = boxes.get(word.text[0]) or (is_symbol and _WINGDINGS.get(ord(word.text[0]) & ~0xF000))
        if not tick:
            plain.append(word)
        elif len(word.text.strip()) == 1:
            plain.append(word._replace(text=tick + " ", garbled=False))
        else:
            left, top, right, bottom = word.box
            middle = min(left + 0.8 * word.size, (left + right) / 2)
            plain.append(word._replace(text=tick + " ", box=(left, top, middle, bottom)))
            plain.append(word._replace(text=word.text[1:], box=(middle, top, right, bottom)))
    return plain


def with_fields(words: list[Word], fields: Sequence[Field], em: float) -> list[Word]:
    """A value follows its label in content order, and a tick goes on the side of its label that it is on."""
    filled = [field for field in fields[:_MOST_FIELDS] if field.kind == "tick" or field.value.strip()]
    if not filled:
        return words
    boxes = np.array([word.box for word in words], float).reshape(-1, 4)
    placed: list[tuple[float, Word | None]] = list(enumerate(words))
    for field in filled:
        left, top, right, bottom = field.box
        middles = (boxes[:, 1] + boxes[:, 3]) / 2
        level = (top < middles) & (middles < bottom)
        under = np.flatnonzero(level & (boxes[:, 0] < right) & (boxes[:, 2] > left)).tolist()
        if "".join(words[n].text for n in under).split() == field.value.split() != []:
            continue  # the page prints the value too
        for n in under:
            if TICK.match(words[n].text) and holds_centre(field.box, words[n].box):
                placed[n] = n, None  # the printed box that the widget lies on
        to_left = np.where(level & (boxes[:, 2] < left + em), np.abs(left - boxes[:, 2]), np.inf)
        to_right = np.where(level & (boxes[:, 0] > right - em / 2), np.abs(boxes[:, 0] - right), np.inf)
        over = (middles < top + em) & (boxes[:, 0] < right) & (boxes[:, 2] > left) & (top - boxes[:, 3] < 2 * em)
        above = np.where(over, np.abs(top - boxes[:, 3]) + (right - boxes[:, 2]) / 1000, np.inf)
        nearest = [float(distances.min(initial=np.inf)) for distances in (to_right, to_left, above)]
        if field.kind == "tick" and nearest[0] < 2 * em:
            index, offset, beside = int(to_right.argmin()), -0.25, True
        elif nearest[1] < np.inf and (
            nearest[1] < 3 * em or nearest[2] == np.inf or _starts_row(boxes, to_left, above)
        ):
            index, offset, beside = int(to_left.argmin()), 0.25, True
        elif nearest[2] < np.inf:
            index, offset, beside = int(above.argmin()), 0.25, False
        else:
            placed.append((len(words), _value(field, em, None)))
            continue
        label = words[index]
        placed.append((index + offset, _value(field, label.size, label.baseline if beside else None)))
    return [word for _, word in sorted(placed, key=lambda entry: entry[0]) if word]


def _starts_row(boxes: NDArray[np.float64], to_left: NDArray[np.float64], above: NDArray[np.float64]) -> bool:
    """Whether the word on the left is the label, since the one above belongs to a line that begins further left."""
    return bool(
        boxes[above.argmin(), 0] < boxes[to_left.argmin(), 2]
        or above.min() > np.diff(boxes[above.argmin(), 1::2])[0] / 2
    )


def _value(field: Field, size: float, baseline: float | None) -> Word:
    left, top, right, bottom = field.box
    text = (TICKED if field.checked else UNTICKED) if field.kind == "tick" else " ".join(field.value.split())
    if baseline is None:
        baseline = min((top + bottom + size) / 2, top + 1.3 * size)
    if field.kind != "tick":
        right = min(right, left + _CHARACTER_WIDTH * size * len(text))
    box = left, baseline - (1 - DESCENT) * size, right, baseline + DESCENT * size
    return Word(text + " ", left, baseline, box, FIELD_FONT, size, baseline=baseline)


def split_ticks(parts: Iterable[Part]) -> Iterator[Part]:
    """A paragraph with tick boxes becomes a checkbox for each. A label follows its box, unless a box comes last."""
    for part in parts:
        entries = [(line, word) for line in part.lines for word in line.words]
        ticks = [n for n, (_, word) in enumerate(entries) if TICK.fullmatch(word.text.strip())]
        if part.label != "text" or not ticks:
            yield part
            continue
        trailing = ticks[0] > 0 and ticks[-1] == len(entries) - 1
        cuts = sorted({0, len(entries), *(n + trailing for n in ticks)})
        for start, end in pairwise(cuts):
            rows = groupby(entries[start:end], lambda entry: entry[0])
            lines = [Line.of((word for _, word in row), line.position) for line, row in rows]
            yield Part.of(lines, "checkbox" if trailing or start >= ticks[0] else "text")
