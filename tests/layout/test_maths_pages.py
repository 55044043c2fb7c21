"""Which pictures and pages go to the model, and which cost nothing."""

import math
from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw

from pagerush.document.blocks import Block
from pagerush.document.geometry import Rect
from pagerush.document.layer import Graphics, Shape
from pagerush.layout import lay_out
from pagerush.layout.marking import mark
from pagerush.layout.unread import find_unread
from support.formulas import Setter
from support.pdfs import image, lines, pdf, read, text
from support.pictures import PASSAGE, written

LETTER = lines(72, 200, ["Dear neighbour,", "the gutters will be cleared on Friday, so please leave the gate open."])


def pasted(picture, left=72, top=300):
    return image(left, top, left + picture.width / 2, top + picture.height / 2, picture)


def reasons(drawing, dpi=144):
    layout = lay_out(read(pdf(drawing), dpi=dpi))
    return layout.reason, [block.reason for block in layout.blocks if block.reason]


def table():
    picture = written([f"Workshop {n}        {n * 37} litres        {n * 911}" for n in range(5)], leading=40)
    for y in range(8, picture.height, 40):
        ImageDraw.Draw(picture).line(Rect(0, y, picture.width, y), "black", 2)
    return picture


def chart(width):
    picture = Image.new("RGB", (800, 400), "white")
    draw = ImageDraw.Draw(picture)
    for y in range(40, 380, 50):
        draw.line(Rect(60, y, 790, y), "black")
        draw.text((5, y - 8), f"{y}.0%", "black", font_size=18)
    for x in range(70, 780, 2 * width + 4):
        draw.rectangle(Rect(x, 200 + 120 * math.sin(x), x + width, 340), (40, 200, 0))
    draw.text((60, 360), "Litres of rain in each week of the years 2020 to 2024", "black", font_size=18)
    return picture


def photo():
    noise = np.random.default_rng(0).integers(0, 256, (30, 50, 3), np.uint8)
    return Image.fromarray(noise).resize((800, 480), Image.Resampling.BICUBIC)


def signature():
    picture = Image.new("RGB", (400, 120), "white")
    points = [(20 + t + 18 * math.cos(t / 5), 60 + 35 * math.sin(t / 5) * math.cos(t / 47)) for t in range(340)]
    ImageDraw.Draw(picture).line(points, "navy", 3)
    return picture


@pytest.mark.parametrize(
    "picture",
    [
        written(PASSAGE),
        written(PASSAGE, paper="black", ink="white"),
        written(PASSAGE, paper=(225, 215, 180)).rotate(1.5, Image.Resampling.BICUBIC, fillcolor=(225, 215, 180)),
        table(),
    ],
    ids=["plain", "inverted", "skewed", "table"],
)
def test_a_picture_of_text_is_left_for_the_model(picture):
    assert reasons(LETTER + pasted(picture)) == (None, ["picture_of_text"])


@pytest.mark.parametrize("dpi", [100, 200])
def test_at_any_resolution(dpi):
    assert reasons(LETTER + pasted(written(PASSAGE)), dpi) == (None, ["picture_of_text"])


@pytest.mark.parametrize("picture", [chart(4), chart(9), chart(40), photo(), signature(), written(["ACME Water"])])
def test_charts_photos_signatures_and_logos_cost_nothing(picture):
    assert reasons(LETTER + pasted(picture)) == (None, [])


def test_a_long_name_is_a_logo_only_in_the_letterhead():
    name = written(["The Royal Society for the Care of Gutters and Drains"])
    assert reasons(LETTER + pasted(name, top=40)) == (None, [])
    assert reasons(LETTER + pasted(name)) == (None, ["picture_of_text"])


def test_a_picture_in_strips_is_one_region():
    picture = written(PASSAGE)
    strips = sum(pasted(picture.crop(Rect(0, y, picture.width, y + 20)), top=300 + y / 2) for y in range(0, 120, 20))
    assert reasons(LETTER + strips) == (None, ["picture_of_text"])


def test_real_text_on_a_background_is_not_read_again():
    assert reasons(pasted(Image.new("RGB", (1224, 1584), "ivory"), 0, 0) + lines(72, 200, PASSAGE * 4)) == (None, [])


@pytest.mark.parametrize(
    "layer",
    [text(0, 0, ""), text(72, 40, "Received 3 May, box 12"), lines(80, 120, PASSAGE * 6, 11, 15, mode=3)],
    ids=["bare", "stamped", "recognised"],
)
def test_a_scan_goes_to_the_model_whole(layer):
    sheet = Image.new("RGB", (1224, 1584), "white")
    sheet.paste(written(PASSAGE * 6), (144, 200))
    assert reasons(pasted(sheet, 0, 0) + layer)[0] == "scan"


def test_a_blank_page_needs_no_model():
    assert reasons(text(0, 0, "")) == (None, [])


def test_text_drawn_as_curves_is_found_by_its_shapes():
    page = read(pdf(LETTER + pasted(written(PASSAGE))))
    letters = [Shape(Rect(x, y, x + 9, y + 22), False, True) for x in range(160, 900, 11) for y in (618, 648, 678)]
    page = replace(page, graphics=Graphics(shapes=letters))
    assert [block.reason for block in find_unread(page)] == ["outlined_text"]
    assert mark(replace(page, words=()), [])[1] == "outlined_text"


def test_a_few_outlined_words_in_a_drawing_are_its_labels():
    page = read(pdf(LETTER + pasted(written(PASSAGE[:1]))))
    letters = [Shape(Rect(x, 616, x + 9, 640), False, True) for x in range(160, 780, 11)]
    arrow = Shape(Rect(400, 630, 420, 660), False, False)
    assert len(find_unread(replace(page, graphics=Graphics(shapes=letters)))) == 1
    assert find_unread(replace(page, graphics=Graphics(shapes=[*letters, arrow]))) == []


@pytest.mark.parametrize(("count", "whole"), [(1, None), (3, "garbled_text")])
def test_garbled_text_is_read_by_the_block_unless_there_is_much_of_it(count, whole):
    setter = Setter()
    for n in range(4):
        setter.at(100, 100 + 100 * n).roman(
            "Wkh yroxph wkdw d urri froohfwv" if n < count else PASSAGE[0], garbled=n < count
        )
    layout = lay_out(setter.page())
    assert layout.reason == ("garbled_text" if whole else None)
    assert [block.reason for block in layout.blocks] == ["garbled_text"] + [whole] * 3


@pytest.mark.parametrize(("prose", "whole"), [("It follows that", "formula"), ("Şu eşitliği görürüz", None)])
def test_regions_dearer_than_the_page_send_it_whole_unless_the_model_would_misspell_it(prose, whole):
    page = Setter().roman(prose).page()
    blocks = [Block("formula", Rect(50, 50 * n, 850, 50 * n + 40), "x", reason="formula") for n in range(12)]
    assert mark(page, blocks[:8])[1] is None
    assert mark(page, blocks)[1] == whole


def test_absurd_graphics_are_passed_over():
    page = read(pdf(LETTER))
    wild = [Rect(math.nan, 0, 9, 9), Rect(-1e30, -1e30, 1e30, 1e30), Rect(5, 5, 5, 5), Rect(0, 0, math.inf, 9)]
    specks = [Shape(Rect(n % 1200, n // 20, n % 1200 + 1, n // 20 + 1), False, True) for n in range(0, 30_000, 3)]
    page = replace(page, graphics=Graphics(shapes=specks + [Shape(box, False, True) for box in wild], images=wild))
    assert find_unread(page) == []


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("formats/garbled-text-layer.pdf", "garbled_text"),
        ("formats/text-as-outlines.pdf", "outlined_text"),
        ("pages/old-book-scan.pdf", "scan"),
        ("pages/turkish.pdf", None),
    ],
)
def test_real_pages(shared, name, reason):
    assert lay_out(read(shared / "corpus" / name)).reason == reason
