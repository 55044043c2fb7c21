import re
from pathlib import Path

import pypdfium2 as pdfium
import pytest
from PIL import Image

from pagerush import samples
from pagerush.samples import SAMPLES

PDFS = [name for name, sample in SAMPLES.items() if sample.path.suffix == ".pdf"]
WITH_EXTRA_TEXT = ("report", "formulas", "figure")  # formulas or chart labels are in their text layers
MARGIN = 76  # points; the running header and the page number lie within it


def body_of(name):
    """The text layer of a sample's only page, without its top and bottom margins."""
    with pdfium.PdfDocument(SAMPLES[name].path) as pdf:
        (page,) = pdf
        return page.get_textpage().get_text_bounded(bottom=MARGIN, top=page.get_height() - MARGIN)


def squeeze(text):
    return "".join(text.split())


def test_every_bundled_file_belongs_to_a_sample():
    files = [path for path in Path(samples.__file__).parent.glob("*.*") if path.suffix not in (".py", ".md")]
    pages = {sample.path for sample in SAMPLES.values()}
    assert len(pages) == 12
    assert set(files) == pages | {path.with_suffix(".txt") for path in pages}
    assert sum(path.stat().st_size for path in files) < 900_000


@pytest.mark.parametrize("name", WITH_EXTRA_TEXT)
def test_known_text_is_on_the_page_in_order(name):
    lines = [line for line in SAMPLES[name].text.splitlines() if "\\" not in line]  # all but the LaTeX
    assert lines
    rest = squeeze(body_of(name))
    for line in lines:
        for word in line.split():
            _, found, rest = rest.partition(word)
            assert found, f"{word!r} of {line!r}"


@pytest.mark.parametrize("name", [name for name in PDFS if name not in (*WITH_EXTRA_TEXT, "table")])
def test_known_text_is_the_whole_body(name):
    without_marks = re.sub(r"•|\.{4,}", "", squeeze(body_of(name)))
    assert without_marks == squeeze(SAMPLES[name].text)


def test_spanning_table_has_the_known_words():
    # The text layer gives a cell that spans rows out of reading order.
    assert sorted(body_of("table").split()) == sorted(SAMPLES["table"].text.split())


def test_repetitive_table_has_identical_rows():
    assert SAMPLES["table-repetitive"].text.count("Night 0.00 0.00 0 - -\n") == 6


def test_scan_is_a_letter_page_at_150_dpi():
    with Image.open(SAMPLES["scan"].path) as image:
        assert (image.format, image.size, image.info["dpi"]) == ("JPEG", (1275, 1650), (150, 150))
    assert SAMPLES["scan"].text.startswith("Storing Books and Papers\n")
