"""Bitmap fonts as TeX embeds them: no mapping, ASCII letters, and ligatures at control codes."""

import pytest
from pikepdf import Dictionary, Name

from pagerush import Converter
from support.pdfs import Drawing, pdf

# The bottom and top of each glyph, in hundredths of an em.
SHAPES = dict.fromkeys(b"acemnorsuvwx", (0, 43)) | dict.fromkeys(b"bdhklt", (0, 69)) | dict.fromkeys(b"gpy", (-20, 43))
SOUND = b"the bees came round over a low hedge"


def page(line, shapes):
    shapes = SHAPES | shapes

    def font(document):
        boxes = {
            f"g{code}x": f"50 0 5 {low} 45 {top} d1 5 {low} 40 {top - low} re f" for code, (low, top) in shapes.items()
        }
        return Dictionary(
            Type=Name.Font,
            Subtype=Name.Type3,
            FontBBox=[0, -20, 50, 70],
            FontMatrix=[0.01, 0, 0, 0.01, 0, 0],
            CharProcs=Dictionary(**{name: document.make_stream(box.encode()) for name, box in boxes.items()}),
            Encoding=Dictionary(Differences=[each for code in shapes for each in (code, Name(f"/g{code}x"))]),
            FirstChar=0,
            LastChar=127,
            Widths=[50] * 128,
        )

    words = " -400 ".join(f"<{word.hex()}>" for word in (SOUND + b" " + line).split(b" "))
    file = pdf(Drawing(f"BT /T 12 Tf 72 -200 Td [{words}] TJ ET", {("Font", "T"): font}))
    return Converter().convert(file, read="text").pages[0]


@pytest.mark.parametrize(
    ("line", "shapes", "expected"),
    [
        (b"o\x1ber \x1crst", {0x1B: (0, 69), 0x1C: (0, 69)}, "offer first"),
        (b"o\x0ber \x0crst", {0x0B: (0, 69), 0x0C: (0, 69)}, "offer first"),
        (b"\x10so\x11 a\x15b", {0x10: (42, 69), 0x11: (42, 69), 0x15: (24, 28)}, "“so” a–b"),
    ],
)
def test_ligatures_quotes_and_dashes_are_named(line, shapes, expected):
    result = page(line, shapes)
    assert (result.markdown, result.review) == (f"{SOUND.decode()} {expected}", ())


def test_another_glyph_at_such_a_code_is_marked_for_review_and_is_no_control_character():
    result = page(b"c\x1bur", {0x1B: (0, 43)})
    assert "c\ufffdur" in result.markdown and [each.reason for each in result.review] == ["garbled_text"]
