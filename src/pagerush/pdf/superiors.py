"""A font's own superior and inferior figures, which claim the size and the baseline of their line."""

import numpy as np

from pagerush.pdf.codes import among
from pagerush.pdf.glyphs import Glyphs

# In ems.
_HEIGHTS = (0.25, 0.52)  # lining figures are 0.65 tall or more, and the short old-style ones stand on the baseline
_RAISED, _LOWERED = 0.2, 0.08  # the least by which the foot of the ink leaves the baseline
_FIGURE_HEIGHT = 0.68

_is_slash = among("/\u2044")


def place_superiors(glyphs: Glyphs) -> None:
    """Gives them the size and the baseline that their ink shows, so that they are read like any other script."""
    digits = (glyphs.code >= ord("0")) & (glyphs.code <= ord("9")) & glyphs.painted & (glyphs.angle == 0)
    em = np.maximum(glyphs.size, 1e-9)
    height, rise = glyphs.ink[:, 3] - glyphs.ink[:, 1], (glyphs.level - glyphs.ink[:, 3]) / em
    chosen = (
        digits & (height > _HEIGHTS[0] * em) & (height < _HEIGHTS[1] * em) & ((rise > _RAISED) | (rise < -_LOWERED))
    )
    for slash in np.flatnonzero(_is_slash(glyphs.code[1:]) & chosen[:-1]):  # a fraction's numerator
        while slash >= 0 and chosen[slash]:
            chosen[slash], slash = False, slash - 1
    # One size and one baseline for them all, as round figures overshoot flat ones.
    for own in (chosen & (rise > 0), chosen & (rise < 0)):
        if own.any():
            glyphs.level[own] -= np.median(rise[own]) * em[own]
            glyphs.size[own] *= np.median(height[own] / em[own]) / _FIGURE_HEIGHT
