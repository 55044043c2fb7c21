"""Cuts an image into the encoder's tiles, pixel for pixel as the model's own processor does."""

import math

import numpy as np
from numpy.typing import NDArray
from PIL import ImageStat
from PIL.Image import Image
from PIL.Image import new as new_image

from pagerush.backends.base import Floats
from pagerush.document.geometry import Box, Rect
from pagerush.models.granite_docling.config import Config

Tile = NDArray[np.uint8]  # [side, side, 3]
_MARGIN = 24  # pixels around a crop on its sheet
_MOST_SQUEEZE = 1.25  # at 1.7, a formula's small scripts were lost


def _fitted(size: tuple[int, int], config: Config) -> tuple[int, int]:
    """The size with the longer side at `longest_edge` and the shorter one even."""
    aspect, edge = size[0] / size[1], config.longest_edge
    shorter = int(edge / aspect) if aspect >= 1 else int(edge * aspect)
    shorter = max(1, shorter + shorter % 2)
    return (edge, shorter) if aspect >= 1 else (shorter, edge)


def grid(size: tuple[int, int], config: Config) -> tuple[int, int]:
    """Columns and rows of tiles for an image of this width and height."""
    width, height = _fitted(size, config)
    longer = math.ceil(max(width, height) / config.tile)
    aspect, edge = width / height, longer * config.tile
    shorter = max(1, math.ceil(int(edge / aspect if aspect >= 1 else edge * aspect) / config.tile))
    return (longer, shorter) if aspect >= 1 else (shorter, longer)


def cut(image: Image, config: Config) -> list[Tile]:
    """The tiles row by row, and then the whole image as one tile."""
    side = config.tile
    columns, rows = grid(image.size, config)
    image = image.resize(_fitted(image.size, config), config.resample)
    image = image.resize((columns * side, rows * side), config.resample)
    overview = np.asarray(image.resize((side, side), config.resample))
    if columns == rows == 1:
        return [overview]
    corners = [(column * side, row * side) for row in range(rows) for column in range(columns)]
    return [*(np.asarray(image.crop((x, y, x + side, y + side))) for x, y in corners), overview]


def on_sheet(crop: Image, tile: int) -> tuple[Image, Box]:
    """The crop on whole tiles of its own paper's colour, which `cut` need not stretch, and its place there.

    It lies across two at least, since the model misreads text that it sees on a single one.
    """
    width, height = (math.ceil((side + 2 * _MARGIN) / tile) * tile for side in crop.size)
    width = max(width, 2 * tile)
    sheet = new_image("RGB", (width, height), tuple(ImageStat.Stat(crop).median))
    left, top = (width - crop.width) // 2, (height - crop.height) // 2
    sheet.paste(crop, (left, top))
    return sheet, Rect(left, top, left + crop.width, top + crop.height)


def squeezed(crop: Image, config: Config) -> Image:
    """The crop as one tile if it is only a little larger, which saves a second tile and the overview."""
    fits = config.tile < max(crop.size) <= _MOST_SQUEEZE * config.tile
    return crop.resize((config.tile, config.tile), config.resample) if fits else crop


def placeholder(size: tuple[int, int], config: Config) -> str:
    """The text that stands for an image in the prompt."""
    columns, rows = grid(size, config)
    slots, around = "<image>" * config.tile_tokens, "<fake_token_around_image>"
    overview = f"{around}<global-img>{slots}{around}"
    if columns == rows == 1:
        return overview
    lines = (
        "".join(f"{around}<row_{row + 1}_col_{column + 1}>{slots}" for column in range(columns)) + "\n"
        for row in range(rows)
    )
    return f"{''.join(lines)}\n{overview}"


def patches(tile: Tile, config: Config) -> Floats:
    """A row per patch, each flattened as channel, y, x."""
    count, side = config.tile // config.patch, config.patch
    pixels = tile.reshape(count, side, count, side, 3).transpose(0, 2, 4, 1, 3)
    values = np.ascontiguousarray(pixels).reshape(-1, 3, side * side).astype(np.float32)
    values /= 255
    values -= np.array(config.mean, np.float32)[:, None]
    values /= np.array(config.deviation, np.float32)[:, None]
    return values.reshape(count * count, -1)
