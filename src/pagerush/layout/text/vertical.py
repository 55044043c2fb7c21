"""Chinese and Japanese that run down the page. Turned a quarter to the left, they read like any other lines."""

from dataclasses import replace
from typing import TypeVar

from pagerush.document.blocks import Block
from pagerush.document.content import LeftOut
from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.document.scripts import IDEOGRAPHIC
from pagerush.layout.text.typography import ASCENT, DESCENT
from pagerush.pages.source import Page
from pagerush.pages.turning import turn_box, turned

_DOWNWARD = 90

_Boxed = TypeVar("_Boxed", Block, LeftOut)


def is_vertical(page: Page) -> bool:
    downward = "".join(word.text for word in page.words if word.angle and round(word.angle) == _DOWNWARD)
    return 2 * len(IDEOGRAPHIC.findall(downward)) > sum(len(word.text) for word in page.words) if downward else False


def laid_flat(page: Page) -> Page:
    flat = turned(page, 360 - _DOWNWARD)
    return replace(flat, words=[_in_line(word) for word in flat.words])


def stood_up(block: _Boxed, flat: Page) -> _Boxed:
    """A block of the flat page, with its box on the real one."""
    return replace(block, box=block.box and turn_box(block.box, flat.image.size, _DOWNWARD))


def _in_line(word: Word) -> Word:
    """A character that is alone in its line shows no direction, and goes with the rest."""
    text = word.text.strip()
    if round(word.angle) % 360 and not (len(text) == 1 and IDEOGRAPHIC.match(text)):
        return word
    left, top, right, bottom = word.box
    is_corner_mark = text in ("、", "。")  # it lies at the side of its square
    middle = top + word.size / 2 if is_corner_mark else (top + bottom) / 2
    box = Rect(left, middle - word.size / 2, right, middle + word.size / 2)
    return word._replace(angle=0, box=box, baseline=middle + word.size * (ASCENT - DESCENT) / 2)
