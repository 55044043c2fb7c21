"""Forms: each field's value as a word beside its label, and a block for each tick box."""

import math
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress, groupby, pairwise

import numpy as np
from numpy.typing import NDArray

from pagerush.document.geometry import Rect, grown
from pagerush.document.layer import MAX_FIELDS, Field, Word
from pagerush.layout.parts import Part
from pagerush.layout.text.lines import Line
from pagerush.layout.text.markers import FIELD_FONT, TICK, TICKED, UNTICKED
from pagerush.layout.text.typography import DESCENT
from pagerush.pages.source import Page

_SYMBOL_FONT = re.compile(r"Wingdings.*(?<!\d)")  # Wingdings 2 and 3 have other codes
_WINGDINGS = {0x6F: UNTICKED, 0xA8: UNTICKED, 0x78: TICKED, 0xFD: TICKED, 0xFE: TICKED}
_SQUARES = ("□", "◻")  # also bullets and the ends of proofs, so they count only on a page that has a tick
_CHECKED, _CROSSED = frozenset("☑🗹"), frozenset("☒🗷")
_TICKS = _CHECKED | _CROSSED
_CHARACTER_WIDTH = 0.5  # ems, on average
_FRAME = 4  # pixels beyond a field
# Where a label is looked for, the likeliest first, and within how many ems.
_LABEL_PLACES = ("right", 2), ("left", 3), ("above", 0.6), ("left", math.inf), ("above", 2)


def without_widgets(page: Page) -> Page:
    """Without the frames that it draws around its fields, which are neither a figure nor a table."""
    fields, graphics = page.graphics.fields[:MAX_FIELDS], page.graphics
    if not fields:
        return page
    shapes = compress(graphics.shapes, _outside([shape.box for shape in graphics.shapes], fields))
    rules = compress(graphics.rules, _outside(graphics.rules, [field for field in fields if field.kind == "tick"]))
    return replace(page, graphics=graphics._replace(shapes=list(shapes), rules=list(rules)))


def _outside(rects: Sequence[Rect], fields: Sequence[Field]) -> NDArray[np.bool_]:
    lefts, tops, rights, bottoms = np.array(rects, float).reshape(-1, 4).T.copy()
    outside = np.ones(len(rects), bool)
    for left, top, right, bottom in (grown(field.box, _FRAME) for field in fields):
        outside &= (lefts < left) | (tops < top) | (rights > right) | (bottoms > bottom)
    return outside


def with_plain_ticks(words: Sequence[Word]) -> list[Word]:
    """Every kind of ballot box as one of two characters, each a word of its own.

    Where a page has both checks and crosses they mean yes and no, and stay as they are.
    """
    signs = {word.text[0] for word in words}
    symbolic = set(filter(_SYMBOL_FONT.fullmatch, {word.font for word in words}))
    if (signs & _CHECKED and signs & _CROSSED) or not (symbolic or signs & {*_TICKS, UNTICKED}):
        return list(words)
    boxes = dict.fromkeys(_TICKS, TICKED) | {UNTICKED: UNTICKED}
    if signs & _TICKS:
        boxes |= dict.fromkeys(_SQUARES, UNTICKED)
    plain = []
    for word in words:
        tick = boxes.get(word.text[0]) or (word.font in symbolic and _WINGDINGS.get(ord(word.text[0]) & ~0xF000))
        if not tick:
            plain.append(word)
        elif len(word.text.strip()) == 1:
            plain.append(word._replace(text=tick + " ", garbled=False))
        else:
            left, top, right, bottom = word.box
            middle = min(left + 0.8 * word.size, (left + right) / 2)
            plain.append(word._replace(text=tick + " ", box=Rect(left, top, middle, bottom)))
            plain.append(word._replace(text=word.text[1:], box=Rect(middle, top, right, bottom)))
    return plain


def with_fields(words: list[Word], fields: Sequence[Field], em: float) -> list[Word]:
    """A value follows its label in content order, and a tick goes on the side of its label that it is on."""
    filled = [field for field in fields if field.is_filled()]
    if not filled:
        return words
    boxes = np.array([word.box for word in words], float).reshape(-1, 4)
    placed: list[tuple[float, Word | None]] = list(enumerate(words))
    for field in filled[:MAX_FIELDS]:
        under = np.flatnonzero(_level(boxes, field) & (boxes[:, 0] < field.box.right) & (boxes[:, 2] > field.box.left))
        if field.value.strip() and "".join(words[n].text for n in under).split() == field.value.split():
            continue  # the page prints the value too
        for n in under.tolist() if field.kind == "tick" else ():
            if TICK.fullmatch(printed := words[n].text.strip()):  # the box that the widget lies on
                placed[n], field = (n, None), field._replace(checked=field.checked or printed == TICKED)
        index, side = _label_of(field, boxes, em) or (len(words), None)
        baseline = words[index].baseline if side in ("left", "right") else None
        word = _value(field, words[index].size if side else em, baseline)
        placed.append((index + (-0.5 if side == "right" else 0.5), word))
    placed += [(len(words), _value(field, em, None)) for field in filled[MAX_FIELDS:]]
    return [word for _, word in sorted(placed, key=lambda entry: entry[0]) if word]


def _level(boxes: NDArray[np.float64], field: Field) -> NDArray[np.bool_]:
    middles = (boxes[:, 1] + boxes[:, 3]) / 2
    return (field.box.top < middles) & (middles < field.box.bottom)


def _label_of(field: Field, boxes: NDArray[np.float64], em: float) -> tuple[int, str] | None:
    """The label's nearest word, and on which side of the field it is."""
    (left, top, right, _), (lefts, tops, rights, bottoms), level = field.box, boxes.T, _level(boxes, field)
    over = (tops < top) & (bottoms < top + 1.5 * em) & (lefts < right) & (rights > left)
    distances = {
        "right": np.where(level & (lefts > right - em / 2), np.abs(lefts - right), np.inf),
        "left": np.where(level & (rights < left + em), np.abs(left - rights), np.inf),
        "above": np.where(over, np.abs(top - bottoms) + (right - rights) / 1000, np.inf),  # the last word of the line
    }
    for side, reach in _LABEL_PLACES:
        if (side != "right" or field.kind == "tick") and distances[side].min(initial=np.inf) < reach * em:
            return int(distances[side].argmin()), side
    return None


def _value(field: Field, size: float, baseline: float | None) -> Word:
    left, top, right, bottom = field.box
    text = (TICKED if field.checked else UNTICKED) if field.kind == "tick" else " ".join(field.value.split())
    if baseline is None:
        baseline = min((top + bottom + size) / 2, top + 1.3 * size)
    if field.kind != "tick":
        right = min(right, left + _CHARACTER_WIDTH * size * len(text))
    box = Rect(left, baseline - (1 - DESCENT) * size, right, baseline + DESCENT * size)
    return Word(text + " ", left, baseline, box, FIELD_FONT, size, baseline=baseline)


def split_ticks(parts: Iterable[Part]) -> Iterator[Part]:
    """A paragraph with tick boxes becomes a checkbox for each. A label follows its box, unless a box comes last."""
    parts = list(parts)
    has_checks = any(sign in part.text for part in parts for sign in _CHECKED)  # a cross then means no
    for part in parts:
        has_ticks = part.label == "text" and not has_checks and TICK.search(part.text)
        entries = [(line, word) for line in part.lines for word in line.words] if has_ticks else []
        if not (ticks := [n for n, (_, word) in enumerate(entries) if TICK.fullmatch(word.text.strip())]):
            yield part
            continue
        trailing = ticks[0] > 0 and ticks[-1] == len(entries) - 1
        cuts = sorted({0, len(entries), *(n + trailing for n in ticks)})
        for start, end in pairwise(cuts):
            rows = groupby(entries[start:end], lambda entry: entry[0])
            lines = [Line.of((word for _, word in row), line.position) for line, row in rows]
            yield Part.of(lines, "checkbox" if trailing or start >= ticks[0] else "text")
