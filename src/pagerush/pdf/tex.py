"""The ligatures, quotes and dashes that TeX's text fonts keep at control codes.

Its bitmap fonts come without a mapping. Their letters are ASCII, and these few glyphs are all that the layer lacks.
"""

import numpy as np

from pagerush.document.arrays import Indices, Mask
from pagerush.pdf.glyphs import UNKNOWN, Glyphs

_LIGATURES = ("ff", "fi", "fl", "ffi", "ffl")
# The OT1 and T1 encodings, each of which has letters or accents at the other's codes. The shape tells them apart.
_TALL = dict(enumerate(_LIGATURES, 0x0B)) | dict(enumerate(_LIGATURES, 0x1B))
_RAISED = {0x10: "“", 0x11: "”"}
_FLAT = {0x15: "–", 0x16: "—"}
_ASCENDER, _QUOTE_RISE, _DASH_HEIGHT = 0.6, 0.3, 0.15  # ems
_LEAST_SOUND = 0.7  # of a font's glyphs; in a font that is garbled throughout, these codes mean nothing


def restore_ligatures(glyphs: Glyphs, wrong: Mask, codes: Indices) -> None:
    """`codes` are the glyphs' own, since `glyphs.code` has lost those that count as white space."""
    places = np.flatnonzero(wrong & (codes < ord(" ")))
    if not len(places):
        return
    sound = np.bincount(glyphs.font, ~wrong) >= _LEAST_SOUND * np.bincount(glyphs.font)
    ink = glyphs.framed_ink()
    for place in places[sound[glyphs.font[places]]].tolist():
        top, bottom = (glyphs.level[place] - ink[place, [1, 3]]) / max(glyphs.size[place], 1e-9)
        if top - bottom < _DASH_HEIGHT:
            table = _FLAT
        else:
            table = _RAISED if bottom > _QUOTE_RISE else _TALL if top > _ASCENDER else {}
        text = table.get(codes[place], chr(UNKNOWN))
        glyphs.text[place], glyphs.code[place], wrong[place] = text, ord(text[0]), text == chr(UNKNOWN)
