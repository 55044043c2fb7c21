import pytest

from pagerush.document.scripts import UNSPACED, has_left_to_right, has_right_to_left, is_cjk, is_right_to_left


@pytest.mark.parametrize(
    ("text", "mostly", "some"),
    [("plain", False, False), ("שלום 2024-01-01", True, True), ("ﻣﺮﺣﺒﺎ", True, True), ("say שם", False, True)],
)
def test_the_letters_give_the_direction(text, mostly, some):
    assert (is_right_to_left(text), has_right_to_left(text)) == (mostly, some)


def test_digits_have_no_direction():
    assert not any(has(digits) for has in (has_left_to_right, has_right_to_left) for digits in ("12", "١٢"))


def test_korean_is_cjk_and_spaced_and_thai_is_neither():
    assert UNSPACED.findall("a漢か。한ก") == list("漢か。ก")
    assert list(filter(is_cjk, "a漢か。한ก")) == list("漢か。한")
