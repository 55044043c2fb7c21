"""From an image to its grid of patches, pixel for pixel as the models' own processors do."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from pagerush.backends.base import Floats
from pagerush.models.configs import require_settings

MERGE = 2  # patches along the side of the square that becomes one token
FRAMES = 2  # a patch is two frames of video, and an image is given twice
_LONGEST_RATIO = 200  # the processors refuse thinner images, which are padded with white here

Pixels = NDArray[np.uint8]  # [height, width, 3]


@dataclass(frozen=True)
class Patching:
    patch: int
    least: float  # pixels
    most: float
    mean: tuple[float, ...]
    deviation: tuple[float, ...]
    widens: bool  # an image thinner than one token is first scaled up to it

    def size(self, size: tuple[int, int]) -> tuple[int, int]:
        """The width and height that an image is resized to."""
        unit, sides = MERGE * self.patch, _padded(size)
        if self.widens and min(sides) < unit:
            sides = [int(side * (unit / min(sides))) for side in sides]
        fitted = [round(side / unit) * unit for side in sides]
        if math.prod(fitted) > self.most:
            fitted = [
                max(unit, math.floor(side / math.sqrt(math.prod(sides) / self.most) / unit) * unit) for side in sides
            ]
        elif math.prod(fitted) < self.least:
            fitted = [math.ceil(side * math.sqrt(self.least / math.prod(sides)) / unit) * unit for side in sides]
        return max(unit, fitted[0]), max(unit, fitted[1])

    def resize(self, image: Image.Image) -> Pixels:
        size, (width, height) = self.size(image.size), _padded(image.size)
        if (width, height) != image.size:
            paper = Image.new("RGB", (width, height), "white")
            paper.paste(image, ((width - image.width) // 2, (height - image.height) // 2))
            image = paper
        return np.asarray(image.resize(size, Image.Resampling.BICUBIC))

    def places(self, pixels: Pixels) -> NDArray[np.int64]:
        """[patches, 2]: each one's row and column. They run square by square, and row by row within a square."""
        rows, columns = (side // self.patch for side in pixels.shape[:2])
        places = np.indices((rows, columns)).reshape(2, rows // MERGE, MERGE, columns // MERGE, MERGE)
        return places.transpose(1, 3, 2, 4, 0).reshape(-1, 2)

    def patches(self, pixels: Pixels) -> Floats:
        """A row per patch, each flattened as y, x, channel."""
        rows, columns = self.places(pixels).T
        grid = pixels.reshape(len(pixels) // self.patch, self.patch, -1, self.patch, 3)
        values = grid[rows, :, columns].astype(np.float32)
        values /= 255
        values -= np.array(self.mean, np.float32)
        values /= np.array(self.deviation, np.float32)
        return values.reshape(len(values), -1)


def _padded(size: tuple[int, int]) -> list[int]:
    return [max(side, math.ceil(max(size) / _LONGEST_RATIO)) for side in size]


def read_patching(settings: dict[str, Any], patch: int, *, glm: bool) -> Patching:
    """GLM's limits count both frames."""
    require_settings(settings, patch_size=patch, merge_size=MERGE, temporal_patch_size=FRAMES, resample=3)
    require_settings(settings, do_resize=True, do_rescale=True, do_normalize=True)
    least, most = (
        float(settings.get(old) or settings["size"].get(old) or settings["size"][new]) / (FRAMES if glm else 1)
        for old, new in (("min_pixels", "shortest_edge"), ("max_pixels", "longest_edge"))
    )
    mean, deviation = (tuple(map(float, settings[name])) for name in ("image_mean", "image_std"))
    return Patching(patch, least, most, mean, deviation, widens=glm)
