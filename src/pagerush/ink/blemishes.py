"""What a scan of empty paper shows: the edges of the sheet, its holes, and specks of dirt."""

import numpy as np
from PIL import Image, ImageStat

from pagerush.document.arrays import Indices, Mask
from pagerush.ink.components import Components, components
from pagerush.ink.filters import dilated, opened, reduced

# Shares of the page's longer side.
_EDGE_BAND, _SHORTEST_EDGE = 0.06, 0.08
_LETTER = 0.015  # half the size of one that a dark edge could hold
_HOLE_BAND, _SMALLEST_HOLE, _LARGEST_HOLE = 0.1, 0.012, 0.04
_LARGEST_SPECK = 0.003  # under a millimetre. A digit of six points is half as large again.
_LARGEST_CLUSTER = 5  # in specks. More in a row may be a word that has broken up.
_ROUND = 0.68, 0.9  # a disc fills 0.79 of its box
_MOST_INKED = 0.02  # of the page within its edges


def blemishes(image: Image.Image, contrast: int) -> Image.Image | None:
    """A mask of the blemishes, or None if anything else differs from the paper by this many grey levels."""
    grey, _ = reduced(image)
    paper, side = ImageStat.Stat(grey).median[0], max(grey.size)
    marked = np.asarray(grey.point(lambda level: abs(level - paper) > contrast), np.bool_)
    band = min(round(_EDGE_BAND * side), min(grey.size) // 4)
    inner = np.s_[band : grey.height - band, band : grey.width - band]
    if marked[inner].mean() > _MOST_INKED:
        return None
    reach, letter = round(_SHORTEST_EDGE * side / 2), round(_LETTER * side)
    edges = opened(marked, 0, reach) | opened(marked, reach, 0)
    edges[inner] = False
    on_edges = ~dilated(opened(~edges, letter, letter), 2, 2) & ~marked  # light writing on a dark band
    rest = (marked & ~dilated(edges, 2, 2)) | on_edges
    marks, speck = components(rest), _LARGEST_SPECK * side
    if not (_are_holes(marks, grey.size) | (_sizes(marks) <= speck)).all():
        return None
    spread = round(speck / 2)
    clusters = components(dilated(rest, spread, spread))
    if np.count_nonzero(_sizes(clusters) > _LARGEST_CLUSTER * speck) > np.count_nonzero(_sizes(marks) > speck):
        return None
    return Image.fromarray(dilated(marked, 2, 2)).convert("L")


def _sizes(marks: Components) -> Indices:
    return np.maximum(marks.widths, marks.heights)


def _are_holes(marks: Components, size: tuple[int, int]) -> Mask:
    sides, sizes = marks.boxes[:, 2:] - marks.boxes[:, :2], _sizes(marks) / max(size)
    filled = marks.pixels / sides.prod(1)
    is_round = (filled >= _ROUND[0]) & (filled <= _ROUND[1]) & (sides.min(1) >= _ROUND[0] * sides.max(1))
    at_edge = np.minimum(marks.boxes[:, :2], size - marks.boxes[:, 2:]).min(1) < _HOLE_BAND * max(size)
    is_solid = marks.runs <= 1.2 * marks.heights  # as a bold "O" is not
    return np.asarray(is_round & is_solid & at_edge & (sizes >= _SMALLEST_HOLE) & (sizes <= _LARGEST_HOLE))
