"""No visible word is lost or written twice, whatever the page."""

import math
import random
import re
import time
import unicodedata
from collections import Counter

import pytest

from layout.typeset import blocks, line
from pagerush.document.geometry import Rect
from pagerush.document.layer import Field, Shape, Word
from pagerush.layout import lay_out
from pagerush.pages import open_source

STARTS = ["", "", "", "• ", "1. ", "2.1 ", "Figure 1. ", "☐ ", "Source: ", "7 "]
STYLES = [{}, {}, {}, {"bold": True}, {"monospace": True}, {"struck": True}, {"angle": 90}, {"visibility": "hidden"}]


def jumble(rng):
    """Stretches of lines anywhere, even on one another, in which every word is different."""
    words, names = [], (f"w{n}z" for n in range(10**6))
    for _ in range(rng.randrange(1, 14)):
        x, y, size = rng.choice([100, 620, rng.uniform(0, 1100)]), rng.uniform(20, 1560), rng.choice([12, 20, 20, 40])
        style, length = rng.choice(STYLES), rng.randrange(1, 9)
        for row in range(rng.randrange(1, 7)):
            text = rng.choice(STARTS) + rng.choice([" ", " ", "     "]).join(next(names) for _ in range(length))
            words += line(x, y + 1.2 * size * row, text + rng.choice(["", "", ".", " .... 4"]), size, **style)
    corners = [(rng.uniform(0, 1100), rng.uniform(0, 1500)) for _ in range(rng.randrange(30))]
    rects = [Rect(x, y, x + rng.uniform(0, 400), y + rng.uniform(0, 300)) for x, y in corners]
    return words, {
        "images": rects[:2],
        "shapes": [Shape(rect, True, True) for rect in rects[2:12]],
        "rules": [Rect(left, top, right, top + 1) for left, top, right, _ in rects[12:]],
    }


@pytest.mark.parametrize("seed", range(60))
def test_every_visible_word_is_written_once(seed):
    words, graphics = jumble(random.Random(seed))
    found = blocks(words, **graphics)
    shown = " ".join(word.text for word in words if word.visibility == "visible")
    written = " ".join(block.text for block in found)
    assert sorted(re.findall(r"w[0-9]+z", written)) == sorted(re.findall(r"w[0-9]+z", shown))
    assert all(block.box and block.source == "text_layer" for block in found)
    assert all(found[block.parent].label in ("picture", "table", "code") for block in found if block.parent is not None)


@pytest.mark.parametrize("number", [math.nan, math.inf, -1e30, 0.0])
def test_impossible_places_cost_only_their_own_words(number):
    rect = Rect(*[number] * 4)
    odd = [Word("odd ", number, number, rect, size=number, baseline=number)] * 3
    graphics = {
        "rules": [rect],
        "images": [rect],
        "shapes": [Shape(rect, False, True)] * 3,
        "fields": [Field("tick", rect)],
    }
    assert "Still here" in [block.text for block in blocks(line(100, 300, "Still here") + odd, **graphics)]


@pytest.mark.parametrize("columns", [1, 60, 10**6])
def test_a_crowded_page_takes_time_in_proportion(columns):
    def seconds(count):
        words = [line(n % columns * 3, 200 + n // columns * 0.3, "word", size=0.1)[0] for n in range(count)]
        began = time.process_time()
        assert sum(block.text.count("word") for block in blocks(words)) == count
        return time.process_time() - began

    assert seconds(2400) < 24 * seconds(300) + 0.2  # eight times the words; 64 times as long would be quadratic


@pytest.mark.parametrize(
    "name", ["pages/two-column-paper", "pages/dense-prose", "pages/arabic", "documents/korean-report-4-pages"]
)
def test_real_pages_keep_every_letter(shared, name):
    def letters(text):
        return Counter(re.findall(r"[^\W\d_\u0370-\u03ff]", unicodedata.normalize("NFKC", text)))  # Greek becomes LaTeX

    with open_source(shared / "corpus" / f"{name}.pdf") as source:
        page = source.with_words(source.page(1))
    written = letters(" ".join(block.text for block in lay_out(page).blocks))
    assert not letters("".join(word.text for word in page.words if word.visibility == "visible")) - written
