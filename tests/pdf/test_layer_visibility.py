"""Only what a reader sees is visible."""

import pytest
from pikepdf import Dictionary, Name
from PIL import ImageDraw

from pagerush.pages import open_source
from support.pdfs import (
    WHITE,
    Drawing,
    annotation,
    box,
    clipped,
    form,
    image,
    lines,
    pdf,
    read,
    text,
    translucent,
    within,
)
from support.samples import noise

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
    "printer's black ground": box(10, 30, 200, 60, 0x231F20) + secret(),
    "3% grey": secret(colour=0xF7F7F7),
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
    assert seen(secret() + box(10, 30, 200, 60, WHITE) + line() + line()) == LINE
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


def painted_through(string, size):
    drawing = text(20.3, 50.3, string, size, mode=7)
    return within(drawing.content.removesuffix("Q"), image(0, 0, 300, 100), resources=drawing.resources)


@pytest.mark.parametrize("size", [9, 24])
def test_lettering_with_a_picture_painted_through_it_is_visible(size):
    assert seen(painted_through("Gradient, in full", size)) == "Gradient, in full"


def masked(string):
    """As a browser prints a gradient: the letters are in a soft mask."""
    letters = text(20, 50, string)

    def state(document):
        group = form(letters).resources.popitem()[1](document)
        group.Group = Dictionary(S=Name.Transparency)
        return Dictionary(SMask=Dictionary(S=Name.Alpha, G=group))

    return within("q /Mask gs", box(10, 30, 200, 60, 0xC03060), resources={("ExtGState", "Mask"): state})


def test_transparent_text_is_visible_where_its_own_letters_show():
    assert seen(masked("a secret, here") + translucent(0, secret())) == "a secret, here"
    assert seen(masked("a public sign") + translucent(0, secret())) == "a"
    assert seen(masked("a secret, here") + translucent(0, secret()) + box(29, 38, 50, 54)) == "a here"


def test_text_with_a_transparent_copy_for_its_shadow_is_visible():
    shadow = translucent(0, text(21, 51, "a secret, here"))
    assert seen(shadow + secret()) == "a secret, here"
    assert seen(shadow + secret() + box(10, 30, 200, 60)) == ""


def test_a_sign_that_does_not_show_is_left_out_of_its_number():
    assert seen(text(20, 50, "-", 10, "Courier", WHITE) + text(26, 50, "42", 10, "Courier")) == "42"
    assert seen(text(20, 50, "-42", 10, "Courier") + box(18, 40, 26, 54, WHITE)) == "42"
    assert seen(text(20, 50, "a_b", 10, "Courier") + box(20, 50.3, 38, 52.5)) == "a_b"


@pytest.mark.parametrize("rotate", [0, 90, 180])
def test_a_thin_bar_hides_digits_whose_tops_and_feet_show(rotate):
    def crop(document):
        document.pages[0].CropBox = [10, 120, 250, 190]

    drawing = form(text(20, 50, "411178529999", 20, "Courier")) + box(68, 40.5, 116, 48) + text(20, 150, "cropped")
    assert seen(drawing, rotate=rotate, edit=crop) == "4111 9999"


def test_a_transcripts_word_may_sit_as_low_as_its_comma():
    scan = read(pdf(lines(20, 50, PROSE, 10, 20, font="Courier"), size=SIZE)).image
    transcript = lines(20, 70, PROSE[1:], 10, 20, font="Courier", mode=3)
    transcript += within("q 200 Tz", text(20, 53.2, PROSE[0], 5, "Courier", mode=3))
    assert sorted(seen(image(0, 0, *SIZE, scan) + transcript, "ocr").split()) == sorted(" ".join(PROSE).split())


def replaced(actual, drawing):
    return within(f"/Span <</ActualText <feff{actual.encode('utf-16-be').hex()}> /Alt (unseen)>> BDC", drawing, "EMC")


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [
        (replaced("something else", line()), LINE),
        (replaced("9", text(20, 50, "1")), "1"),
        (replaced("a whole unseen sentence", text(20, 50, "x", reads={"x": "\ue000"})), "\ue000"),
        (replaced(LINE, line()) + box(50, 40, 122, 54), "keep now"),
        (replaced("ffi", text(20, 50, "M")), "ffi"),
        (replaced("word", text(20, 50, "xx", reads={"x": "\ue000"})), "word"),
    ],
)
def test_replacement_text_counts_only_where_the_glyphs_need_it(drawing, expected):
    assert seen(drawing) == expected


def test_replacement_text_that_pages_share_is_read_the_same_twice():
    shared = {("Properties", "Span"): lambda document: Dictionary(ActualText="\ufb03")}
    with open_source(pdf(within("/Span /Span BDC", text(20, 50, "M"), "EMC", shared), size=SIZE)) as source:
        assert [source.with_words(source.page(1)).words[0].text for _ in range(2)] == ["ffi\n"] * 2


def crop_beyond_the_page(document):
    document.pages[0].CropBox = [-100, -100, 500, 500]


def filled(value, drawn=None, subtype="Widget", colour="0", over=None, edit=None, **entries):
    """The values of a page's fields, given one whose appearance draws `drawn`."""

    def draw(document):
        font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Courier)
        content = f"0 10 200 1 re f {colour} g BT /C 10 Tf 0 3 Td ({value if drawn is None else drawn}) Tj ET"
        resources = Dictionary(Font=Dictionary(C=font))
        appearance = document.make_stream(
            content.encode(), Subtype=Name.Form, BBox=[0, 0, 126, 20], Resources=resources
        )
        document.pages[0].Annots[0].AP = Dictionary(N=appearance)
        if edit:
            edit(document)

    entries = ({"FT": Name.Tx, "T": "name", "V": value} if subtype == "Widget" else {"Contents": value}) | entries
    drawing = text(20, 150, "plain") + annotation(20, 33, 146, 53, subtype, **entries) + (over or Drawing())
    return [field.value for field in read(pdf(drawing, size=SIZE, edit=draw)).graphics.fields if field.value]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, [LINE]),
        ({"drawn": "another value"}, ["another value"]),
        ({"drawn": f"{LINE} overflows"}, [LINE]),
        ({"drawn": ""}, []),
        ({"colour": "1"}, []),
        ({"F": 2}, []),
        ({"edit": crop_beyond_the_page}, [LINE]),
        ({"over": annotation(18, 30, 150, 56, "Square", IC=[0, 0, 0])}, []),
        ({"over": annotation(49, 38, 123, 56, "Square", IC=[0, 0, 0], Border=[0, 0, 0])}, ["keep now"]),
        ({"over": annotation(104, 38, 150, 56, "Redact") + annotation(49, 38, 70, 56, "Link")}, ["keep Hilly sec"]),
        ({"subtype": "FreeText", "drawn": "a note"}, ["a note"]),
        ({"subtype": "Stamp", "drawn": "PAID"}, ["PAID"]),
    ],
)
def test_a_field_has_the_value_that_it_shows(options, expected):
    assert filled(LINE, **options) == expected


def test_a_tick_under_a_black_box_is_left_out():
    tick = annotation(20, 40, 32, 52, "Widget", FT=Name.Btn, T="agreed", V=Name.Yes, AS=Name.Yes)
    assert len(read(pdf(tick, size=SIZE)).graphics.fields) == 1
    assert not read(pdf(tick + annotation(10, 30, 50, 60, "Square", IC=[0, 0, 0]), size=SIZE)).graphics.fields
