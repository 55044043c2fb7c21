import numpy as np
import pypdfium2
import pytest

from pagerush.pages import find_inputs, is_blank
from support.samples import first_page


def test_every_file_opens_and_only_the_blank_ones_are_blank(shared):
    entries = find_inputs([shared / "corpus"])
    assert len(entries) > 40
    blank = [e.path.name for e in entries if is_blank(first_page(e.path, password="openpassword").image)]
    assert blank == ["blank-no-contents.pdf", "blank-scan.pdf"]


@pytest.mark.parametrize("name", ["two-column-paper", "form", "slide", "old-book-scan", "arabic"])
def test_pixels_equal_pypdfium2s(shared, name):
    path = shared / "corpus/pages" / f"{name}.pdf"
    with pypdfium2.PdfDocument(path) as document:
        expected = document[0].render(scale=2).to_pil().convert("RGB")
    assert np.array_equal(first_page(path).image, expected)


@pytest.mark.parametrize(
    ("name", "twin"),
    [
        ("16-bit-text.png", "alpha-text.png"),
        ("16-bit-text.tif", "alpha-text.png"),
        ("exif-6-text.jpg", "alpha-text.png"),
        ("cmyk.jpg", "palette.png"),
        ("jbig2.pdf", "ccitt.pdf"),
    ],
)
def test_encodings_of_one_picture_agree(shared, name, twin):
    a, b = (np.asarray(first_page(shared / "corpus/formats" / n).image.convert("L")) for n in (name, twin))
    assert a.shape == b.shape
    assert np.corrcoef(a.ravel(), b.ravel())[0, 1] > 0.95
