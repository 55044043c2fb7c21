"""Only what a reader sees is visible."""

import pytest
from pages.samples import noise
from pikepdf import Dictionary, Name
from PIL import ImageDraw

from support.pdfs import WHITE, annotation, box, clipped, form, image, lines, pdf, read, text, translucent, within

SIZE = (300, 200)
LINE = "keep Hilly secret now"  # in Courier at 10 points, "Hilly secret" runs from 50 to 122


def line(**style):
    return text(20, 50, LINE, 10, "Courier", **style)


def secret(**style):
    return text(20, 50, "a secret, here", **style)


def seen(drawing, visibility="visible", dpi=144, **options):
    page = read(pdf(drawing, size=SIZE, **options), dpi=dpi)
    return " ".join("".join(word.text for word in page.words if word.visibility == visibility).split())


HIDDEN = {
    "white": secret(colour=WHITE),
    "nearly white": secret(colour=0xFDFDFD),
    "colour of its ground": box(10, 30, 200, 60, 0x3060A0) + secret(colour=0x3060A0),
    "invisible": secret(mode=3),
    "clip only": secret(mode=7),
    "transparent": translucent(0, secret()),
    "transparent form": translucent(0, form(secret())),
    "clipped": clipped(0, 100, 300, 200, secret()),
    "off the page": text(-200, 50, "a secret, here"),
    "microscopic": secret(size=1),
    "squeezed": within("q 1 Tz", secret()),
    "black box": secret() + box(10, 30, 200, 60),
    "white box": secret() + box(10, 30, 200, 60, WHITE),
    "black ground": box(10, 30, 200, 60) + secret(),
    "gradient": secret() + image(10, 30, 200, 60),
    "rough picture": secret() + image(3.3, 7.7, 200.1, 90.4, noise((701, 333))),
    "invisible on a picture": image(10, 30, 200, 60) + secret(mode=3),
    "invisible on a rough picture": image(10, 10, 200, 90, noise((190, 80))) + secret(mode=3),
    "redaction": secret() + annotation(10, 30, 200, 60, "Redact"),
    "square annotation": secret() + annotation(10, 30, 200, 60, "Square", IC=[0, 0, 0]),
}


@pytest.mark.parametrize("drawing", HIDDEN.values(), ids=HIDDEN)
def test_hidden(drawing):
    drawing += text(20, 150, "plain")
    assert (seen(drawing), seen(drawing, "hidden").replace(" ", "")) == ("plain", "asecret,here")


VISIBLE = {
    "white on black": box(10, 30, 200, 60) + secret(colour=WHITE),
    "on a picture": image(10, 30, 200, 60) + secret(colour=WHITE),
    "pale": secret(colour=0xE8E8E8),
    "yellow": secret(colour=0xFFFF60),
    "small": secret(size=3),
    "huge": secret(size=45),
    "outlined": secret(mode=1),
    "highlighted": secret()
    + annotation(10, 30, 200, 60, "Highlight", C=[1, 1, 0], QuadPoints=[10, 170, 200, 170, 10, 140, 200, 140]),
    "under a tint": secret() + translucent(0.6, box(10, 30, 200, 60, 0xFF0000)),
    "drawn again over a cover": secret() + box(10, 30, 200, 60, WHITE) + secret(),
}


@pytest.mark.parametrize("dpi", [72, 144])
@pytest.mark.parametrize("drawing", VISIBLE.values(), ids=VISIBLE)
def test_visible(drawing, dpi):
    assert seen(drawing, dpi=dpi) == "a secret, here"


def test_thin_and_hollow_glyphs_are_visible():
    assert seen(text(20, 50, "_ - . = : O | ' ; ( \" o")) == "_ - . = : O | ' ; ( \" o"


@pytest.mark.parametrize("opacity", [0.3, 1])
def test_a_watermark_hides_nothing(opacity):
    mark = translucent(opacity, text(15, 80, "DRAFT", 70, "Helvetica-Bold", 0xC0C0C0))
    assert seen(line() + mark) == f"{LINE} DRAFT"


@pytest.mark.parametrize(
    ("cover", "expected"),
    [
        (box(50, 40, 122, 54), "keep now"),
        (box(49, 44.6, 123, 50.5), "keep now"),  # ascenders and descenders show past it
        (box(86, 40, 104, 54), "keep Hilly ret now"),
        (text(50, 50, "n" * 10, 9.5, "ZapfDingbats", reads={"n": "■"}) + box(49, 42, 123, 54), "keep now"),
    ],
)
def test_part_of_a_line_is_covered(cover, expected):
    assert seen(line() + cover) == expected


def test_other_text_does_not_vouch_for_hidden_words():
    label = text(52, 50, "REDACTED NAME", 8, colour=WHITE)
    assert sorted(seen(line() + box(50, 40, 122, 54) + label).split()) == ["NAME", "REDACTED", "keep", "now"]
    assert seen(secret() + box(10, 30, 200, 60, WHITE) + line()) == LINE
    for hidden in (secret(colour=WHITE), secret(mode=3), clipped(0, 0, 1, 1, secret())):
        assert seen(line() + hidden) == seen(hidden + line()) == LINE


def test_a_white_number_on_a_black_disc_is_visible():
    assert "7" in seen(text(20, 50, "l", 20, "ZapfDingbats", reads={"l": "●"}) + text(25, 47, "7", 10, colour=WHITE))


def test_optional_content_that_is_off():
    def switch_off(document):
        group = document.pages[0].Resources.Properties.Layer
        document.Root.OCProperties = Dictionary(OCGs=[group], D=Dictionary(OFF=[group]))

    layer = {("Properties", "Layer"): lambda document: Dictionary(Type=Name.OCG, Name="Notes")}
    assert seen(within("/OC /Layer BDC", secret(), "EMC", layer) + line(), edit=switch_off) == LINE


PROSE = ["The quick brown fox", "jumps over the dog", "and runs far away to its den in the wood"]


@pytest.mark.parametrize("beneath", [False, True])
def test_a_scans_transcript_is_ocr_only_where_there_is_writing(beneath):
    scan = read(pdf(lines(20, 50, PROSE, 10, 20, font="Courier"), size=SIZE)).image
    ImageDraw.Draw(scan).rectangle((158, 82, 222, 106), "black")
    ImageDraw.Draw(scan).rectangle((76, 122, 102, 146), "black")  # a part of "jumps"
    transcript = lines(20, 50, [*PROSE, "unprinted"], 10, 20, font="Courier", mode=0 if beneath else 3)
    drawing = transcript + image(0, 0, *SIZE, scan) if beneath else image(0, 0, *SIZE, scan) + transcript
    assert seen(drawing, "ocr") == " ".join(PROSE).replace("brown ", "").replace("jumps ", "")
    assert (seen(drawing, "hidden"), seen(drawing)) == ("brown jumps unprinted", "")


def test_words_under_a_small_picture_of_other_words_are_hidden():
    patch = read(pdf(text(2, 14, "something quite else"), size=(120, 20))).image
    assert seen(secret() + image(18, 36, 138, 56, patch), "hidden") == "a secret, here"


def test_lettering_with_a_picture_painted_through_it_is_not_lost():
    drawing = text(20, 50, "Gradient", 24, "Helvetica-Bold", mode=7)
    drawing = within(drawing.content.removesuffix("Q"), image(0, 0, 300, 200), resources=drawing.resources)
    assert seen(drawing, "ocr") == "Gradient"
