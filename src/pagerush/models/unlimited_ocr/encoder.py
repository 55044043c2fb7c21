"""From a page's views to its rows in the prompt.

view -> SAM -> CLIP;  [CLIP's token, SAM's token] -> linear, to the decoder's hidden size
"""

from collections.abc import Generator

import numpy as np

from pagerush.backends.base import Array, Precision
from pagerush.models.layers import encode_each, side_by_side
from pagerush.models.loading import Loader
from pagerush.models.unlimited_ocr.clip import Clip
from pagerush.models.unlimited_ocr.config import MERGE, PATCH, Config
from pagerush.models.unlimited_ocr.sam import Sam
from pagerush.models.unlimited_ocr.views import View, Views, patches


class Encoder:
    """In bfloat16 its features drift by several per cent, so it computes in 16-bit integers or else in float32."""

    def __init__(self, loader: Loader, config: Config) -> None:
        self._backend = loader.backend
        precision = Precision.INT16 if loader.backend.fine_int16 and not loader.exact else Precision.FLOAT32
        self._sam = Sam(loader, config, precision)
        self._clip = Clip(loader, config.clip, config.clip_side, precision)
        self._width, hidden_size = config.clip.hidden_size, config.text.hidden_size
        self._projector = loader.tower(["model.projector.layers"], hidden_size, 2 * self._width, Precision.FLOAT32)
        # transformers and MLX correct the spelling.
        separator = "model.view_seperator" if "model.view_seperator" in loader.tensors else "model.view_separator"
        marks = [loader.tensors.floats(name, hidden_size) for name in ("model.image_newline", separator)]
        self._marks = self._backend.array(np.stack(marks))

    def encode(self, page: Views) -> Generator[None, None, Array]:
        features = yield from encode_each(page.views, self._encode_view)
        return self._backend.take(self._backend.concatenate([self._marks, *features]), page.order + 2)

    def _encode_view(self, view: View) -> Generator[None, None, Array]:
        ops, side = self._backend, len(view) // PATCH // MERGE
        first = yield from self._sam.encode(patches(view))
        second = yield from self._clip.encode(first, side)
        second = ops.take(second, range(1, 1 + side**2))
        return ops.linear(side_by_side(ops, second, first, side**2, self._width), self._projector)
