"""Finding glyphs whose characters are not those that the page shows.

No dictionary is used. A font is judged by whether its glyphs have the heights of the characters that it claims:
an "n" that hangs below the line, or an "o" as tall as a "d", is some other letter in any language.
"""

import numpy as np

from pagerush.document.arrays import Floats, Indices, Mask
from pagerush.document.scripts import CJK_LETTER
from pagerush.pdf.codes import characters_of, has_category
from pagerush.pdf.glyphs import UNKNOWN, Glyphs

# Latin, Cyrillic and Greek letters whose shape is the same in upright and italic type.
_SHORT = set(map(ord, "acemnorsuvwx" + "агежиклмнопстхчшыьэюя" + "αεικνοπστυω"))
_TALL = set(map(ord, "bdhkl" + "б" + "δθλ"))
_HANGING = set(map(ord, "gpqy" + "ру" + "γημρ"))
_STANDING = _SHORT | _TALL | set(map(ord, "itABCDEFHIKLMNOSTUVWXZ"))
_X_HEIGHT = _SHORT | _TALL | _HANGING  # the letters from which a font's x-height is told
_SMALL = set(map(ord, ".,-'\"’"))

# In ems.
_DESCENT = 0.12  # round letters overshoot by 0.02, and descenders reach 0.2
_LOWEST_LETTER = 0.42  # a dot, a comma or a quote is less tall than this
_NARROWEST_IDEOGRAPH = 0.7
_LARGEST_BULLET, _BULLET_GAP = 0.55, 0.4  # a tick box is larger, and an operator closer

_ASCENT = 1.22  # times the height of a short letter
_LEAST_WRONG, _WRONG_SHARE = 3, 0.2  # of the different characters that could be judged
_LEAST_RIGHT = 8
_UNREADABLE_SHARE = 0.5  # of a font's glyphs, above which its other codes are no better


def garbled(glyphs: Glyphs, visible: Mask) -> Mask:
    unreadable = has_category(glyphs.code, "Cc", "Co", "Cs") | (glyphs.code == UNKNOWN)
    found: Mask = unreadable | glyphs.unmapped
    size = np.maximum(glyphs.size, 1e-9)
    ink = glyphs.framed_ink()
    shapes = np.array([glyphs.level - ink[:, 1], ink[:, 3] - glyphs.level, glyphs.end - glyphs.start]) / size
    # A glyph with an accent, or for several characters, has other heights.
    plain = visible & (glyphs.angle % 90 == 0) & (glyphs.text == characters_of(glyphs.code))
    order = glyphs.font.argsort(kind="stable")
    for own in np.split(order, np.flatnonzero(np.diff(glyphs.font[order])) + 1):
        judged = own[plain[own]]
        right, wrong = _agreement(glyphs.code[judged], shapes.take(judged, axis=1))
        if wrong >= max(_LEAST_WRONG, _WRONG_SHARE * (right + wrong)):
            found[own] = True
        elif right >= _LEAST_RIGHT and not wrong:
            # Old TeX files have no mapping, but their codes are ASCII.
            found[own] &= unreadable[own] | (glyphs.code[own] > 127)
        elif unreadable[own].sum() > max(_LEAST_WRONG, _UNREADABLE_SHARE * len(own)):
            found[own] = True
    return found


def restore_bullets(glyphs: Glyphs, wrong: Mask) -> None:
    """Names as a bullet each garbled glyph that is small, raised, and mostly found before a line of sound text."""
    if not wrong.any():
        return
    ink, size = glyphs.framed_ink(), glyphs.size
    width, height = (ink[:, 2:] - ink[:, :2]).T
    shaped = (np.maximum(width, height) < np.minimum(_LARGEST_BULLET * size, 2 * np.minimum(width, height))) & (
        ink[:, 3] < glyphs.level
    )
    same_line = ~glyphs.changes_line()
    leads = same_line & (glyphs.start[1:] - ink[:-1, 2] > _BULLET_GAP * size[1:]) & ~wrong[1:]
    bullets = wrong & shaped & np.append(True, ~same_line) & np.append(leads, False)
    kinds = np.unique(glyphs.font << 32 | glyphs.code, return_inverse=True)[1]
    bullets &= (2 * np.bincount(kinds, bullets) > np.bincount(kinds))[kinds]
    glyphs.text[bullets], glyphs.code[bullets], wrong[bullets] = "•", ord("•"), False


def _agreement(codes: Indices, shapes: Floats) -> tuple[int, int]:
    """How many different characters have a fitting shape, and how many have not."""
    distinct, firsts = np.unique(codes, return_index=True)
    measured = dict(zip(distinct.tolist(), shapes.T[firsts].tolist(), strict=True))
    heights = sorted(above for code, (above, _, _) in measured.items() if code in _X_HEIGHT)
    short = heights[len(heights) // 4] if heights else 0
    # In small capitals all letters are alike, so a missing ascender counts only if some other letter has one.
    has_ascenders = bool(heights) and heights[-1] > _ASCENT * short
    right = wrong = 0
    for code, (above, below, width) in measured.items():
        if code in _STANDING:
            tall = above > _ASCENT * short
            fits = below < _DESCENT and not (has_ascenders and code in (_SHORT if tall else _TALL))
        elif code in _HANGING:
            fits = below > _DESCENT / 2 or not has_ascenders
        elif code in _SMALL:
            fits = above + below < _LOWEST_LETTER
        elif code >= 0x3400 and CJK_LETTER.match(chr(code)):
            fits = width > _NARROWEST_IDEOGRAPH
        else:
            continue
        right, wrong = right + fits, wrong + (not fits)
    return right, wrong
