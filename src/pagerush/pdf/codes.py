"""Asking one question of thousands of code points. Each answer is worked out once, and then read from a table."""

import sys
import unicodedata
from collections.abc import Callable
from functools import cache

import numpy as np
from numpy.typing import NDArray

from pagerush.document.arrays import Indices, Mask


def for_codes(test: Callable[[str], object]) -> Callable[[Indices], Mask]:
    """A test of a character as one of an array of code points."""
    table = np.zeros(sys.maxunicode + 1, np.int8)  # 0 until it is known; the unused part takes no memory

    def test_each(codes: Indices) -> Mask:
        if not (answers := table.take(codes)).all():
            for code in set(codes[answers == 0].tolist()):
                table[code] = 1 if test(chr(code)) else -1
            answers = table.take(codes)
        return answers > 0

    return test_each


def among(characters: str) -> Callable[[Indices], Mask]:
    return for_codes(characters.__contains__)


def has_category(codes: Indices, *categories: str) -> Mask:
    """Whether each code's Unicode category starts with one of these."""
    return _in_categories(categories)(codes)


def characters_of(codes: Indices) -> NDArray[np.object_]:
    return codes.astype(np.uint32).view("U1").astype(object)


@cache
def _in_categories(categories: tuple[str, ...]) -> Callable[[Indices], Mask]:
    return for_codes(lambda character: unicodedata.category(character).startswith(categories))
