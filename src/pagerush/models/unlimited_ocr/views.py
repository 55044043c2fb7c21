"""The squares of pixels that the towers see of a page, and the order in which their features enter the prompt."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageOps

from pagerush.backends.base import Floats
from pagerush.models.unlimited_ocr.config import MERGE, PATCH

View = NDArray[np.uint8]  # [side, side, 3]

SIDES = {"gundam": 1024, "base": 1024, "tiny": 512, "small": 640, "large": 1280}
NEWLINE, SEPARATOR = -2, -1  # where these embeddings stand among the features
_TILE = 640  # views up to this size are stretched, and larger ones padded
_GREY = (127, 127, 127)
_GRIDS = sorted(((c, r) for c in range(1, 33) for r in range(1, 33) if 2 <= c * r <= 32), key=lambda g: g[0] * g[1])


@dataclass(frozen=True)
class Views:
    views: list[View]  # the tiles row by row, and then the whole page
    order: NDArray[np.int64]  # for each slot in the prompt, its row among all the views' features


def grid(size: tuple[int, int], mode: str) -> tuple[int, int]:
    """Columns and rows of tiles for an image of this width and height."""
    width, height = size
    if mode != "gundam" or max(size) <= _TILE:
        return 0, 0
    best, least = (0, 0), np.inf
    for columns, rows in _GRIDS:
        error = abs(width / height - columns / rows)
        if error < least or (error == least and width * height > 0.5 * _TILE**2 * columns * rows):
            best, least = (columns, rows), error
    return best


def order(size: tuple[int, int], mode: str) -> NDArray[np.int64]:
    """The tiles stitched into one grid, then the whole page's grid, each row with a newline, and then a separator."""
    columns, rows = grid(size, mode)
    small, large = (side // PATCH // MERGE for side in (_TILE, SIDES[mode]))
    tiles = np.arange(rows * columns * small**2).reshape(rows, columns, small, small).swapaxes(1, 2)
    grids = tiles.reshape(rows * small, columns * small), tiles.size + np.arange(large**2).reshape(large, large)
    lines = [np.hstack([each, np.full((len(each), 1), NEWLINE)]).ravel() for each in grids]
    return np.concatenate([*lines, [SEPARATOR]])


def cut(image: Image.Image, mode: str) -> Views:
    side, (columns, rows) = SIDES[mode], grid(image.size, mode)
    views = []
    if columns:
        stretched = np.asarray(image.resize((columns * _TILE, rows * _TILE), Image.Resampling.BICUBIC))
        views = [tile for band in np.split(stretched, rows) for tile in np.split(band, columns, axis=1)]
    whole = image.resize((side, side), Image.Resampling.BICUBIC) if side <= _TILE else _padded(image, side)
    return Views([*views, np.asarray(whole)], order(image.size, mode))


def _padded(image: Image.Image, side: int) -> Image.Image:
    if min(image.size) * side < max(image.size):  # so thin that Pillow would make it no pixels wide
        image = image.resize((side, 1) if image.width > image.height else (1, side), Image.Resampling.BICUBIC)
    return ImageOps.pad(image, (side, side), Image.Resampling.BICUBIC, _GREY)


def patches(view: View) -> Floats:
    """A row per place, each flattened as y, x, channel, from -1 to 1."""
    count = len(view) // PATCH
    values = view.reshape(count, PATCH, count, PATCH, 3).swapaxes(1, 2).reshape(count**2, -1).astype(np.float32)
    values /= 255
    values -= 0.5
    values *= 2
    return values
