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


def endless(document):
    """An edit after which "/X Do" on the first page never ends: each form draws the one before it ten times."""
    page, form = document.pages[0], document.make_stream(b"0 0 m 200 100 l S")
    for _ in range(12):
        form.Type, form.Subtype, form.BBox = pikepdf.Name.XObject, pikepdf.Name.Form, [0, 0, 200, 100]
        resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(X=form))
        form = document.make_stream(b"/X Do " * 10, Resources=resources)
    page.Resources = resources
