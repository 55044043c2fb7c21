"""Rules, shapes, images and form fields."""

import random

import pytest
from pikepdf import Dictionary, Name

from pagerush.document.geometry import Rect
from pagerush.document.layer import Graphics, Shape
from pagerush.pages import open_source
from support.pdfs import (
    WHITE,
    Drawing,
    annotation,
    box,
    clipped,
    form,
    image,
    pdf,
    read,
    rule,
    text,
    translucent,
    within,
)

SIZE = (300, 200)


def graphics(drawing):
    return read(pdf(drawing, size=SIZE), dpi=72).graphics


def rounded(boxes):
    return sorted(tuple(round(side, 2) for side in box) for box in boxes)


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [
        (rule(10, 20, 90, 20, 1), [(10, 19.5, 90, 20.5)]),
        (box(10, 20, 11, 90), [(10, 20, 11, 90)]),
        (image(10, 20, 14, 20.5), [(10, 20, 14, 20.5)]),
        (Drawing("1 w 10 -20 m 90 -20 l 50 -10 m 50 -60 l S"), [(10, 19.5, 90, 20.5), (49.5, 10, 50.5, 60)]),
        (Drawing("10 -20 m 90 -20 l 89 -21 l 11 -21 l f"), [(10, 20, 90, 21)]),
        (form(form(rule(0, 5, 20, 5), 5, 0), 10, 20, scale=2), [(20, 29.5, 60, 30.5)]),
        (clipped(30, 0, 50, 99, form(rule(10, 20, 90, 20, 1))), [(30, 19.5, 50, 20.5)]),
        (form(clipped(10, 0, 20, 99, rule(0, 5, 90, 5)), 10, 20, scale=2), [(30, 29.5, 50, 30.5)]),
        (box(0, 0, 99, 99, 0x8080FF) + rule(10, 20, 90, 20, 1, WHITE), [(10, 19.5, 90, 20.5)]),
        (Drawing("10 -20 m 30 -20 l 50 -60 l 70 -60 l S"), []),
    ],
)
def test_rules(drawing, expected):
    assert rounded(graphics(drawing).rules) == expected


@pytest.mark.parametrize("frame", [box(10, 20, 90, 60, filled=False), Drawing("10 -60 80 40 re 11 -59 78 38 re f*")])
def test_a_frame_has_four_rules(frame):
    found = graphics(frame)
    assert sorted(round(max(x1 - x0, y1 - y0)) for x0, y0, x1, y1 in found.rules) == [40, 40, 80, 80]
    assert not any(shape.filled for shape in found.shapes)


def test_shapes_and_images():
    curve = Drawing("100 -100 m 100 -80 140 -80 140 -100 c S")
    found = graphics(box(10, 20, 90, 60) + curve + clipped(0, 0, 200, 200, image(150, 10, 250, 50)))
    assert [shape._replace(box=rounded([shape.box])[0]) for shape in found.shapes] == [
        Shape(Rect(10, 20, 90, 60), rectangular=True, filled=True),
        Shape(Rect(100, 80, 140, 100), rectangular=False, filled=False),
    ]
    assert (rounded(found.images), found.rules) == ([(150, 10, 200, 50)], [])


def test_what_does_not_show_is_left_out():
    drawing = box(10, 20, 90, 60, WHITE) + rule(10, 80, 90, 80, colour=WHITE) + translucent(0, box(10, 90, 90, 120))
    assert graphics(drawing + clipped(0, 0, 5, 5, image(10, 10, 50, 50)) + rule(400, 9, 500, 9)) == Graphics(
        [], [], [], []
    )


def test_fields():
    def widget(row, kind, **entries):
        return annotation(20, 16 * row, 200, 16 * row + 14, "Widget", FT=Name(kind), T=f"field {row}", **entries)

    drawing = sum(
        [
            widget(0, "/Tx", V="Odile"),
            widget(1, "/Tx"),
            widget(2, "/Ch", V="r", Opt=[["o", "Old Town"], ["r", "Riverside"]], Ff=1 << 17),
            widget(3, "/Btn", V=Name.Yes, AS=Name.Yes),
            widget(4, "/Btn", V=Name.Off, AS=Name.Off),
            widget(5, "/Tx", V="white", DA="/Helv 10 Tf 1 g"),
            widget(6, "/Tx", V="password", Ff=1 << 13),
            widget(7, "/Tx", V="hidden", F=2),
            widget(8, "/Btn", Ff=1 << 16),
            widget(9, "/Tx", V="redacted") + annotation(10, 143, 210, 159, "Redact"),
            widget(30, "/Tx", V="off the page"),
        ]
    )
    fields = graphics(drawing).fields
    assert [(field.kind, field.value, field.checked) for field in fields] == [
        ("text", "Odile", False),
        ("text", "", False),
        ("choice", "Riverside", False),
        ("tick", "", True),
        ("tick", "", False),
        ("text", "", False),
        ("text", "********", False),
    ]
    assert fields[2].box == pytest.approx((20, 32, 200, 46))


def test_a_typed_note_is_a_field():
    def appear(document):
        content = b"BT /F 10 Tf 2 5 Td (Signed) Tj ET"
        fonts = Dictionary(Font=Dictionary(F=Dictionary(Subtype=Name.Type1, BaseFont=Name.Helvetica)))
        stream = document.make_stream(content, Subtype=Name.Form, BBox=[0, 0, 80, 20], Resources=fonts)
        for note in document.pages[0].Annots:
            note.AP = Dictionary(N=stream)

    notes = annotation(20, 20, 100, 40, "FreeText", Contents="Signed")
    notes += annotation(20, 60, 100, 80, "FreeText", Contents="Unseen", F=2)
    assert [field.value for field in read(pdf(notes, size=SIZE, edit=appear)).graphics.fields] == ["Signed"]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_absurd_numbers_leave_the_rest_of_the_page(seed):
    chance = random.Random(seed)

    def numbers(count):
        return " ".join(chance.choices(["0", "1", "-1", "0.000001", "50", "2147483647", "9" * 38 + ".0"], k=count))

    drawing = text(20, 50, "sound")
    for _ in range(12):
        piece = chance.choice([text(9, 9, "é`x y", chance.choice([0, -5, 9])), rule(1, 1, 9, 1), box(1, 1, 5, 5)])
        piece = chance.choice([piece, form(piece), clipped(0, 0, 0, 0, piece)])
        drawing = Drawing(f"q {numbers(6)} cm {numbers(1)} Tz 1 g") + translucent(0.01, piece) + Drawing("Q") + drawing
    page = read(pdf(drawing, size=SIZE))
    assert "sound" in [word.text.strip() for word in page.words if word.visibility == "visible"]
    assert all(abs(side) < 1e9 for word in page.words for side in (*word.box, word.baseline))
    assert all(0 <= side <= 601 for box in page.graphics.rules for side in box)


def test_a_rule_drawn_in_tiny_units_keeps_its_length():
    drawing = within("q 0.00001 0 0 0.00001 0 0 cm", rule(2e6, 5e6, 28e6, 5e6, 1e5))
    (found,) = read(pdf(drawing, size=(300, 200))).graphics.rules
    assert found == pytest.approx((40, 99, 560, 101), abs=0.1)


def test_drawing_on_a_page_s_image_does_not_change_what_counts_as_visible():
    with open_source(pdf(text(20, 50, "secret", colour=WHITE) + box(0, 0, 10, 10, 0xC08040))) as source:
        page = source.page(1)
        page.image.paste((0, 0, 0), (30, 70, 200, 110))
        assert [word.visibility for word in source.with_words(page).words] == ["hidden"]
    assert (page.image.mode, page.image.getpixel((5, 5))) == ("RGB", (0xC0, 0x80, 0x40))
