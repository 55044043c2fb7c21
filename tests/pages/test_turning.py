"""Finding a page's way up."""

from dataclasses import replace

import pytest
from PIL import Image

from pagerush.pages.turning import TURNS, likely_turns, turn_box, turned
from pagerush.samples import __file__ as samples
from support.samples import first_page, pdf, text_at

SAMPLES = samples.removesuffix("__init__.py")


@pytest.mark.parametrize("name", ["scan.jpg", "prose.pdf", "two-columns.pdf", "turkish.pdf"])
def test_a_turned_scan_is_suspected_and_an_upright_one_is_not(name):
    scan = replace(first_page(SAMPLES + name), text="", text_turn=None)
    assert likely_turns(scan) == (0,)
    assert [likely_turns(turned(scan, turn)) for turn in TURNS[1:]] == [(270, 90, 0), (0, 180), (90, 270, 0)]


@pytest.mark.parametrize("turn", TURNS)
def test_a_text_layer_tells_the_way_up(turn):
    def rotate(document):
        document.pages[0].Rotate = turn

    lines = "".join(text_at(5, y, "Sphinx of black quartz, judge my vow", 10) for y in range(10, 90, 12))
    assert likely_turns(first_page(pdf(lines, edit=rotate)))[0] == -turn % 360


@pytest.mark.parametrize("turn", TURNS)
def test_boxes_turn_with_the_pixels(turn):
    image, box = Image.new("L", (50, 30)), (3, 5, 20, 11)
    image.paste(255, box)
    assert image.rotate(-turn, expand=True).getbbox() == turn_box(box, image.size, turn)
