"""Putting lines with Arabic or Hebrew in logical order.

pdfium's order for such a line depends on the program that drew it, so the glyphs are sorted by their places, and a
short form of Unicode's bidirectional algorithm is run on what the page shows.
"""

import re
import unicodedata
from itertools import pairwise

import numpy as np

from pagerush.document.arrays import Indices
from pagerush.document.scripts import has_right_to_left
from pagerush.pdf.codes import for_codes
from pagerush.pdf.glyphs import Glyphs
from pagerush.pdf.spacing import JOINED, LINE, MOVED, SPACE, separators

_BRACKET_BEARING = 0.22  # ems
# One letter for each bidirectional class. Any other, and a space, is neutral.
_CLASSES = {"L": "L", "R": "R", "AL": "R", "EN": "9", "AN": "9", "ET": "%", "CS": ",", "ES": ","}
_NUMBER = r"%*9+(?:,9+)*%*"
_RIGHTWARD_RUN = re.compile(rf"(?:%*9[9,]*)?L(?:[^R]*[L9])?%*|{_NUMBER}")
_LEFTWARD_RUN = re.compile(r"R(?:[^L]*R)?")
_BRACKETS = {bracket: pair for pair in ("()", "[]", "{}") for bracket in pair}
_is_leftward, _is_bracket = for_codes(has_right_to_left), for_codes(_BRACKETS.__contains__)


def in_logical_order(glyphs: Glyphs) -> tuple[Indices, Indices]:
    """The places of the glyphs as they are read, and the separator that then follows each."""
    order, after = np.arange(len(glyphs)), np.append(separators(glyphs), LINE)
    if not (leftward := _is_leftward(glyphs.code)).any():
        return order, after
    breaks = glyphs.changes_line() | (np.diff(glyphs.angle) != 0)
    for start, end in pairwise([0, *(np.flatnonzero(breaks) + 1).tolist(), len(glyphs)]):
        if leftward[start:end].any():
            shown = start + (glyphs.start[start:end] + glyphs.end[start:end]).argsort(kind="stable")
            order[start:end], after[start : end - 1] = _read_line(glyphs, shown)
            after[end - 1] = LINE
    return order, after


def _read_line(glyphs: Glyphs, shown: Indices) -> tuple[list[int], list[int]]:
    """`shown` has the line's glyphs from left to right."""
    line, later = glyphs.take(shown), np.maximum(shown[1:], shown[:-1])
    neighbours = abs(np.diff(shown)) == 1
    # pdfium misplaces spaces as it reorders, so they are only a hint, except between an OCR layer's touching words.
    line.spaced[1:] = neighbours & glyphs.spaced[later] & ~line.painted[1:]
    line.parted[1:] = ~neighbours | glyphs.spaced[later] | glyphs.parted[later]
    found = separators(line)
    # A mirrored bracket often has replacement text, for which pdfium gives the width of the ink alone.
    brackets = _is_bracket(line.code)
    close = line.start[1:] - line.end[:-1] < _BRACKET_BEARING * line.size[1:]
    found[close & (brackets[1:] | brackets[:-1]) & line.painted[1:]] = JOINED
    # So it does for an alef, which then seems to end its word. pdfium itself sees no space there.
    arabic = np.array([unicodedata.bidirectional(text[0]) == "AL" for text in line.text], bool)
    found[arabic[1:] & arabic[:-1] & close & ~line.parted[1:] & line.painted[1:]] = JOINED
    between = found.tolist()
    tokens: list[int | None] = []  # None is a space
    for place, separator in enumerate([*between, JOINED]):
        tokens += [place, None] if separator >= SPACE else [place]
    classes = "".join(
        " " if place is None else _CLASSES.get(unicodedata.bidirectional(line.text[place][0]), " ") for place in tokens
    )
    if mostly_leftward := classes.count("R") >= classes.count("L"):
        stretches = [found.span() for found in _RIGHTWARD_RUN.finditer(classes)]
    else:
        stretches = [found.span() for found in _LEFTWARD_RUN.finditer(classes)]
        stretches += [n.span() for span in stretches for n in re.compile(_NUMBER).finditer(classes, *span)]
        stretches.reverse()
    for start, end in stretches:
        tokens[start:end] = tokens[start:end][::-1]
    if mostly_leftward:
        tokens.reverse()

    places, after = [], []
    for before, this, following in zip([None, *tokens], tokens, [*tokens[1:], None], strict=False):
        if this is None:
            continue
        places.append(int(shown[this]))
        beside = following is not None and abs(following - this) == 1
        after.append(SPACE if following is None else between[min(this, following)] if beside else MOVED)
        # Files differ in whether a mirrored bracket is mapped by its shape or by its meaning.
        if pair := _BRACKETS.get(line.text[this]):
            leans = [other is not None and line.text[other][0].isalnum() for other in (before, following)]
            if leans[0] != leans[1]:
                glyphs.text[shown[this]] = pair[leans[0]]
    return places, after[:-1]
