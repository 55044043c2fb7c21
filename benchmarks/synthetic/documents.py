"""Small images and PDFs."""

import io

import numpy as np
import pikepdf
from PIL import Image


def encoded(image, kind, **options):
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()


def noise(width, height):
    pixels = np.random.default_rng([width, height]).integers(0, 256, (height, width, 3), np.uint8)
    return Image.fromarray(pixels)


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
