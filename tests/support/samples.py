"""Small documents made on the spot."""

import numpy as np
import pytest
from PIL import Image

from pagerush.errors import InputError
from pagerush.pages import open_source
from synthetic.documents import encoded, endless, pdf, text_at

__all__ = ["BLACK", "WHITE", "encoded", "endless", "first_page", "noise", "pdf", "refusal", "text_at", "tiff"]

BLACK, WHITE = (0, 0, 0), (255, 255, 255)


def noise(size=(48, 32), mode="RGB", seed=0):
    values = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), dtype=np.uint8)
    return Image.fromarray(values).convert(mode)


def tiff(*frames, **options):
    return encoded(frames[0], "TIFF", save_all=True, append_images=frames[1:], **options)


def first_page(file, dpi=144, **options):
    with open_source(file, **options) as source:
        return source.page(1, dpi)


def refusal(file, **options):
    """The message with which reading fails, checked for its shape: `name: cause; remedy`."""
    with pytest.raises(InputError, match=r"\A.*: .+; .+\Z") as caught:
        first_page(file, **options)
    return str(caught.value)
