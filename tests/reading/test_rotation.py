"""Pages that are not upright."""

import pytest

from pagerush import Converter
from support.scripted import ONE_PAGE, Loader


@pytest.fixture
def converter(monkeypatch, tiny_checkpoint):
    Loader(monkeypatch)
    return Converter(tiny_checkpoint, devices="cpu", threads=1)


def test_boxes_refer_to_the_page_as_it_is_stored(converter):
    [page] = converter.convert(ONE_PAGE, rotate=90).pages
    # The reply's box is the left half of what the model saw.
    assert (page.rotation, page.width, page.height, page.blocks[0].box) == (90, 400, 200, (0, 100, 400, 200))
