"""Morphology and connected components agree with their plain definitions, and no picture is too small to search."""

import numpy as np
import pytest
from PIL import Image

from pagerush.document.geometry import Rect
from pagerush.ink.components import clusters, components
from pagerush.ink.filters import dilated, in_runs
from pagerush.ink.labels import labels_in
from pagerush.ink.writing import line_heights, line_profiles, writing_in

SHAPES = [(1, 1), (1, 40), (40, 1), (2, 300), (17, 23)]


def scattered(shape, share=0.4):
    return np.random.default_rng(0).random(shape) < share


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(("down", "across"), [(0, 0), (1, 0), (0, 6), (3, 30)])
def test_a_dilation_is_the_largest_value_nearby(shape, down, across):
    plane = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
    near = [plane[max(y - down, 0) : y + down + 1, max(x - across, 0) : x + across + 1] for y, x in np.ndindex(shape)]
    assert dilated(plane, down, across).ravel().tolist() == [window.max() for window in near]


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("length", [1, 2, 5, 17])
def test_only_long_runs_are_kept(shape, length):
    mask, kept = scattered(shape, 0.85), np.zeros(shape, np.bool_)
    for top in range(shape[0] - length + 1):
        kept[top : top + length] |= mask[top : top + length].all(0)
    assert (in_runs(mask, length) == kept).all()


def test_pixels_that_touch_at_a_corner_are_one_component():
    found = components(np.array([[1, 0, 0, 1, 1], [0, 1, 0, 0, 1], [0, 0, 0, 0, 0], [1, 1, 1, 0, 0]], np.bool_))
    assert found.boxes.tolist() == [[0, 0, 2, 2], [3, 0, 5, 2], [0, 3, 3, 4]]
    assert (found.pixels.tolist(), found.runs.tolist()) == ([2, 3, 3], [2, 2, 1])


def test_rectangles_are_clustered_through_those_between_them():
    rects = [Rect(0, 0, 50, 50), Rect(400, 400, 450, 450), Rect(200, 0, 250, 50), Rect(40, 40, 210, 45)]
    assert [clusters(rects[:count], (600, 600)) for count in (0, 1, 3, 4)] == [
        [],
        [[0]],
        [[0], [1], [2]],
        [[0, 2, 3], [1]],
    ]


@pytest.mark.parametrize("shape", SHAPES[:4])
def test_a_sliver_has_no_text(shape):
    image = Image.fromarray(mask := scattered(shape))
    box = Rect(0, 0, *image.size)
    assert (len(line_heights(mask)), line_profiles(mask), list(labels_in(image, box, (), 1))) == (0, [], [])
    assert writing_in(image, box, (), 144).length == writing_in(image, Rect(0, 0, 0, 0), (), 144).length == 0
