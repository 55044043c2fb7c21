"""Small documents made on the spot."""

import io

import numpy as np
import pikepdf
import pytest
from PIL import Image

from pagerush.errors import InputError
from pagerush.pages import open_source

BLACK, WHITE = (0, 0, 0), (255, 255, 255)


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def noise(size=(48, 32), mode="RGB", seed=0):
    values = np.random.default_rng(seed).integers(0, 256, (size[1], size[0], 3), dtype=np.uint8)
    return Image.fromarray(values).convert(mode)


def tiff(*frames, **options):
    return encoded(frames[0], "TIFF", save_all=True, append_images=frames[1:], **options)


def text_at(x, y, text, size=12):
    return f"BT /F1 {size} Tf {x} {y} Td ({text}) Tj ET "


def pdf(*contents, size=(200, 100), edit=None, **save_options):
    """One page for each content stream, with Helvetica as /F1. `edit` runs before saving."""
    document = pikepdf.new()
    font = pikepdf.Dictionary(Type=pikepdf.Name.Font, Subtype=pikepdf.Name.Type1, BaseFont=pikepdf.Name.Helvetica)
    for content in contents:
        page = document.add_blank_page()
        page.MediaBox = [0, 0, *size]
        page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F1=document.make_indirect(font)))
        page.Contents = document.make_stream(content.encode("latin-1"))
    if edit:
        edit(document)
    buffer = io.BytesIO()
    document.save(buffer, **(save_options or {"static_id": True}))
    return buffer.getvalue()


def first_page(file, dpi=144, **options):
    with open_source(file, **options) as source:
        return source.page(1, dpi)


def refusal(file, **options):
    """The message with which reading fails, checked for its shape: `name: cause; remedy`."""
    with pytest.raises(InputError, match=r"\A.*: .+; .+\Z") as caught:
        first_page(file, **options)
    return str(caught.value)
