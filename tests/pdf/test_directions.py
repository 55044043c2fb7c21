"""Spaces in a right-to-left line."""

from dataclasses import fields

import numpy as np
import pytest

from pagerush.pdf.directions import in_logical_order
from pagerush.pdf.glyphs import Glyphs
from pagerush.pdf.spacing import SPACE


@pytest.mark.parametrize(("gap", "hinted", "spaces"), [(0.18, False, 0), (0.18, True, 1), (0.3, False, 1)])
def test_the_gap_beside_an_alef_is_a_space_only_if_it_is_wide_or_pdfium_sees_one(gap, hinted, spaces):
    letters, start = list("ةيناث"), np.array([0, 5, 10, 15 + 10 * gap, 20 + 10 * gap])
    columns = {field.name: np.zeros(5, bool) for field in fields(Glyphs)} | {
        "code": np.array(list(map(ord, letters))),
        "text": np.array(letters, object),
        "start": start,
        "end": start + 5,
        "level": np.zeros(5),
        "angle": np.zeros(5),
        "size": np.full(5, 10.0),
        "painted": np.ones(5, bool),
        "parted": np.arange(5) == 3 if hinted else np.zeros(5, bool),
    }
    order, after = in_logical_order(Glyphs(**columns))
    assert (order.tolist(), after.tolist().count(SPACE)) == ([4, 3, 2, 1, 0], spaces)
