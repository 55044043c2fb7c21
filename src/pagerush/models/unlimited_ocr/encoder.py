"""From a page's views to its rows in the prompt.

view -> SAM -> CLIP;  [CLIP's token, SAM's token] -> linear, to the decoder's width
"""

from collections.abc import Generator

import numpy as np

from pagerush.backends.base import Array, Precision
from pagerush.models.layers import side_by_side
from pagerush.models.loading import Loader
from pagerush.models.unlimited_ocr.clip import Clip
from pagerush.models.unlimited_ocr.config import MERGE, PATCH, Config
from pagerush.models.unlimited_ocr.sam import Sam
from pagerush.models.unlimited_ocr.views import View, Views, patches


class Encoder:
    """It computes in float32 at every setting: in bfloat16 its features drift by several per cent."""

    def __init__(self, loader: Loader, config: Config) -> None:
        self._backend = loader.backend
        self._sam, self._clip = Sam(loader, config), Clip(loader, config.clip)
        self._width = config.clip.width
        self._projector = loader.tower(["model.projector.layers"], config.width, 2 * self._width, Precision.FLOAT32)
        # transformers and MLX correct the spelling.
        separator = "model.view_seperator" if "model.view_seperator" in loader.tensors else "model.view_separator"
        marks = [loader.tensors.floats(name, config.width) for name in ("model.image_newline", separator)]
        self._marks = self._backend.array(np.stack(marks))

    def encode(self, page: Views) -> Generator[None, None, Array]:
        features = []
        encoded: dict[bytes, Array] = {}  # margins give equal tiles
        for view in page.views:
            if (pixels := view.tobytes()) not in encoded:
                encoded[pixels] = yield from self._encode_view(view)
            features.append(encoded[pixels])
        return self._backend.take(self._backend.concatenate([self._marks, *features]), page.order + 2)

    def _encode_view(self, view: View) -> Generator[None, None, Array]:
        ops, side = self._backend, len(view) // PATCH // MERGE
        first = yield from self._sam.encode(patches(view))
        second = yield from self._clip.encode(first, side)
        second = ops.take(second, range(1, 1 + side**2))
        return ops.linear(side_by_side(ops, second, first, side**2, self._width), self._projector)
