import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageFont

from pagerush.pages import decode_image, is_blank
from support.samples import encoded, first_page, noise, pdf, text_at

SIZE = (850, 1100)


def written(text, size, ink, paper="white", position=(420, 1040)):
    page = Image.new("RGB", SIZE, paper)
    ImageDraw.Draw(page).text(position, text, ink, ImageFont.load_default(size))
    return page


def scanned(page, sigma=4):
    """Uneven light, a soft lens, sensor noise and JPEG."""
    light = np.linspace(0.8, 0.95, page.width)[None, :, None] * (1, 0.97, 0.88)
    values = np.asarray(page.filter(ImageFilter.GaussianBlur(0.5))) * light
    values += np.random.default_rng(0).normal(0, sigma, (page.height, page.width, 1))
    return decode_image(encoded(Image.fromarray(values.clip(0, 255).astype(np.uint8)), "JPEG", quality=85))


@pytest.mark.parametrize("colour", ["white", "black", "gray", "navy"])
@pytest.mark.parametrize("size", [SIZE, (1, 1), (3000, 2)])
def test_uniform(colour, size):
    assert is_blank(Image.new("RGB", size, colour))


@pytest.mark.parametrize("sigma", [0, 2, 5, 10])
def test_scanner_noise(sigma):
    assert is_blank(scanned(Image.new("RGB", SIZE, "white"), sigma))


def test_dust():
    assert is_blank(Image.fromarray(np.random.default_rng(0).random(SIZE) > 0.0003))


def test_show_through():
    reverse = written("the other side\n" * 20, 24, (235, 235, 235), position=(200, 200))
    assert is_blank(scanned(reverse.filter(ImageFilter.GaussianBlur(2))))


@pytest.mark.parametrize("finish", [lambda page: page, scanned], ids=["clean", "scanned"])
@pytest.mark.parametrize(
    "writing",
    [
        ("1", 12, "black"),
        ("i", 16, "black"),
        ("7", 16, "gray"),
        ("see note", 24, (220, 220, 220)),
        ("end", 14, "white", "black"),
        ("end", 20, "yellow"),
        ("end", 20, (255, 0, 0), (0, 130, 0)),
        ("9", 14, "black", "white", (0, -3)),
    ],
    ids=str,
)
def test_any_writing(writing, finish):
    assert not is_blank(finish(written(*writing)))


@pytest.mark.parametrize("dpi", [72, 144, 300])
def test_lone_page_number_in_a_pdf(dpi):
    assert not is_blank(first_page(pdf("0.6 g " + text_at(300, 30, "1", 6), size=(612, 792)), dpi).image)


def test_large_and_out_of_focus():
    assert not is_blank(scanned(written("EXIT", 200, "black", position=(99, 99)).filter(ImageFilter.GaussianBlur(8))))


def test_picture():
    assert not is_blank(noise(SIZE))


def punched(page):
    """With two holes, a slanted dark edge and some specks."""
    draw = ImageDraw.Draw(page)
    draw.polygon([(0, 0), (22, 0), (9, 1100), (0, 1100)], (30, 30, 30))
    draw.rectangle((0, 1088, 850, 1100), (60, 60, 60))
    for y in (400, 700):
        draw.ellipse((40, y, 64, y + 24), "black")
    for x, y in ((200, 90), (610, 480), (300, 900)):
        draw.rectangle((x, y, x + 1, y + 1), "black")
    return page


@pytest.mark.parametrize("finish", [lambda page: page, scanned], ids=["clean", "scanned"])
def test_holes_edges_and_specks(finish):
    assert is_blank(finish(punched(Image.new("RGB", SIZE, "white"))))


@pytest.mark.parametrize(
    "writing", [("1", 12, "black"), ("see note", 24, (228, 228, 228)), ("O", 34, "black", "white", (40, 100))], ids=str
)
def test_writing_among_holes(writing):
    assert not is_blank(punched(written(*writing)))


def test_writing_on_a_dark_band_at_the_edge():
    page = Image.new("RGB", SIZE, "white")
    page.paste("black", (0, 0, 850, 50))
    ImageDraw.Draw(page).text((400, 15), "Notes", "white", ImageFont.load_default(18))
    assert not is_blank(page)
