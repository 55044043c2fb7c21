"""Names a large bracket by its ink, since TeX's extension font often has no map to Unicode, or a wrong one."""

import numpy as np

from pagerush.document.arrays import Mask, runs

_LEAST_HEIGHT = 12  # pixels; fewer show no curve
_SLENDER = 2  # its height is at least so many times its width
_WHOLE = 0.85  # of the height: a stroke that runs all along it
_SHORTEST_ARM = 0.6  # of a square bracket, as a share of the width
_LEAST_BULGE = 0.35  # of the width, from the middle of its ends to that of its waist
# A quarter of the way down, a parenthesis has three quarters of its bulge, and a brace or an angle has half.
_ROUND = 0.64


def bracket_in(mask: Mask) -> str | None:
    """The parenthesis, square bracket or bar that fills the mask from top to bottom, if it is plainly one."""
    columns = np.flatnonzero(mask.any(axis=0))
    if not len(columns) or not mask.any(axis=1).all():
        return None
    mask = mask[:, columns[0] : columns[-1] + 1]
    height, width = mask.shape
    if height < max(_LEAST_HEIGHT, _SLENDER * width):
        return None
    stems = runs(mask.mean(axis=0) >= _WHOLE)
    spread, middles = mask.sum(axis=1), mask @ np.arange(width) / mask.sum(axis=1)  # of the ink in each row
    usual = np.sort(spread)[height // 2]
    if len(stems) and spread.max() <= usual + 1 and np.ptp(middles) <= 1:
        return {1: "|", 2: "‖"}.get(len(stems))
    ends, waist = (middles[0] + middles[-1]) / 2, middles[height // 2]
    if np.ptp(middles[height // 8 : -(height // 8)]) <= 0.5:  # straight, but for its ends
        has_arms = min(spread[:2].max(), spread[-2:].max()) >= max(_SHORTEST_ARM * width, usual + 2)
        return None if not has_arms else "[" if waist < (width - 1) / 2 else "]"
    if abs(waist - ends) < _LEAST_BULGE * width or abs(middles - middles[::-1]).max() > _LEAST_BULGE * width:
        return None
    quarters = (middles[height // 4] + middles[-1 - height // 4]) / 2
    return None if (quarters - ends) / (waist - ends) < _ROUND else "(" if waist < ends else ")"
