"""Pages that are not upright."""

import pytest

from pagerush import Converter
from pagerush.engine import Engine
from pagerush.options import Options
from support.scripted import ONE_PAGE, REPLY, Loader
from support.tiny import script


@pytest.fixture
def converter(monkeypatch, tiny_checkpoint):
    Loader(monkeypatch)
    return Converter(tiny_checkpoint, devices="cpu", threads=1)


def test_boxes_refer_to_the_page_as_it_is_stored(converter):
    [page] = converter.convert(ONE_PAGE, rotate=90).pages
    # The reply's box is the left half of what the model saw.
    assert (page.rotation, page.width, page.height, page.blocks[0].box) == (90, 400, 200, (0, 100, 400, 200))


@pytest.mark.parametrize(
    ("rivals", "rotation", "tries"),
    [([0, 0, 0], 90, 1), ([2, 0, 0], 270, 2), ([2, 1, 3], 270, 3), ([2, 2, 1], 0, 3)],
)
def test_ways_up_are_tried_until_one_convinces_and_the_surest_is_kept(converter, monkeypatch, rivals, rotation, tries):
    model, submit, submitted = converter.load().model, Engine.submit, []
    tokens = model.tokenizer.encode(REPLY)

    def submit_with_rivals(engine, request):
        """Each rival for a token takes some of its probability."""
        others = list(range(600, 600 + rivals[len(submitted)]))
        script(model, lambda so_far: [tokens[len(so_far)], *others] if len(so_far) < len(tokens) else [])
        submitted.append(request)
        return submit(engine, request)

    monkeypatch.setattr(Engine, "submit", submit_with_rivals)
    monkeypatch.setattr(Options, "turns", lambda options, page: (90, 270, 0))
    [page] = converter.convert(ONE_PAGE).pages
    assert (page.rotation, len(submitted), page.raw) == (rotation, tries, REPLY)
    assert page.usage.completion_tokens == tries * (len(tokens) + 1)
