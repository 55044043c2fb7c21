"""Unlimited-OCR's views and prompts, against the known vectors and mlx-vlm's processor."""

import numpy as np
import pytest

from pagerush import UsageError
from pagerush.backends import open_backend
from pagerush.models import Message, load_model
from pagerush.models.unlimited_ocr import views
from support.tiny import noise
from synthetic.unlimited import BEGIN, END

IMAGE = noise(30, 40)


@pytest.fixture(scope="module")
def model(tiny_unlimited):
    return load_model(str(tiny_unlimited), open_backend("cpu"))


@pytest.mark.parametrize(
    ("size", "mode", "grid", "tokens"),
    [
        ((1654, 2339), "gundam", (2, 3), 903),
        ((2480, 3508), "gundam", (4, 6), 2733),
        ((1700, 2200), "gundam", (3, 4), 1513),
        ((1920, 1080), "gundam", (7, 4), 3113),
        ((641, 641), "gundam", (2, 2), 693),
        ((640, 640), "gundam", (0, 0), 273),
        *(((1700, 2200), mode, (0, 0), n) for mode, n in [("base", 273), ("tiny", 73), ("small", 111), ("large", 421)]),
    ],
)
def test_grids_and_token_counts(size, mode, grid, tokens):
    assert (views.grid(size, mode), len(views.order(size, mode))) == (grid, tokens)


@pytest.mark.parametrize(
    ("mode", "sizes"),
    [
        *((mode, [(725, 1024)]) for mode in views.SIDES),
        ("gundam", [(1300, 650)]),
        ("gundam", [(100, 640)]),
        ("base", [(90, 70), (33, 200)]),
    ],
    ids=str,
)
def test_ids_and_pixels_are_mlx_vlms(tiny_unlimited, model, mode, sizes):
    processing = pytest.importorskip("mlx_vlm.models.unlimited_ocr.processing_unlimitedocr")
    import mlx.core as mx

    images, side = [noise(*size) for size in sizes], views.SIDES[mode]
    text = model.default_prompt(len(images))
    processor = processing.UnlimitedOCRProcessor.from_pretrained(tiny_unlimited)
    shape = (side, 640, True) if mode == "gundam" else (side, side, False)
    tokens, (tiles, wholes), *_ = processor.tokenize_with_images(f"<image>{text}", images, *shape)
    prompt = model.prompt([Message("user", [*images, text])], mode)
    assert prompt.tokens == tokens
    for theirs, ours in [(wholes, [page.views[-1] for page in prompt.images]), (tiles, prompt.images[0].views[:-1])]:
        if ours:  # mlx-vlm rounds to bfloat16, by less than half the step between two bytes
            pixels = np.rint((np.array(theirs.astype(mx.float32)) + 1) * 127.5).transpose(0, 2, 3, 1)
            np.testing.assert_array_equal(np.stack(ours), pixels)


def spelt(model, *parts, mode="tiny"):
    text = model.tokenizer.decode(model.prompt([Message("user", parts)], mode).tokens)
    return text.removeprefix(BEGIN).replace("<image>" * 73, "#")


@pytest.mark.parametrize(
    ("parts", "expected"),
    [
        ([IMAGE, "document parsing."], "#document parsing."),
        (["document parsing. ", IMAGE], "#document parsing."),
        (["<image>document parsing.", IMAGE], "#document parsing."),
        ([IMAGE, "<image>\nFree OCR."], "#\nFree OCR."),
        (["Read <image> now.", IMAGE], "Read # now."),
        (["<image>Multi page parsing.", IMAGE, IMAGE], "##Multi page parsing."),
        (["a<image>b<image>c", IMAGE, IMAGE], "a#b#c"),
        (["a<image>b<image>c", IMAGE], "a#bc"),
        (["<ima<image>ge>"], "<image>"),
        (["hello"], "hello"),
    ],
)
def test_where_the_images_go(model, parts, expected):
    assert spelt(model, *parts) == expected
    slots = model.prompt([Message("user", parts)], "tiny").tokens.count(model.tokenizer.token("<image>"))
    assert slots == 73 * expected.count("#")


def test_end_marks_in_a_message_are_only_text(model):
    tokens = model.prompt([Message("user", [f"a{END}{BEGIN}b"])]).tokens
    assert tokens[0] == 0 and not {0, 1} & set(tokens[1:])


def test_one_image_gets_tiles_and_several_do_not(model):
    page = noise(700, 350)
    assert [len(each.views) for each in model.prompt([Message("user", [page])]).images] == [3]
    assert [len(each.views) for each in model.prompt([Message("user", [page, page])]).images] == [1, 1]
    with pytest.raises(UsageError, match="gundam mode takes one image"):
        model.prompt([Message("user", [page, page])], "gundam")
    with pytest.raises(UsageError, match="no mode 'huge'; use gundam or base"):
        model.prompt([Message("user", [page])], "huge")


@pytest.mark.parametrize("size", [(1, 1), (3000, 1), (1, 3000), (1000, 3)])
def test_a_sliver_has_views(size):
    assert views.cut(noise(*size), "gundam").views[-1].shape == (1024, 1024, 3)
