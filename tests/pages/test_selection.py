import pytest

from pagerush.errors import UsageError
from pagerush.pages import parse_pages


@pytest.mark.parametrize(
    ("spec", "expected"),
    [
        ("1,3-5,8-", [1, 3, 4, 5, 8, 9]),
        (" 7 , 2 - 3,3, 9 - ", [2, 3, 7, 9]),
        ("8-99999999999999999999", [8, 9]),
        ("10,12-", []),
    ],
)
def test_numbers(spec, expected):
    assert parse_pages(spec).numbers(9) == expected


@pytest.mark.parametrize(
    "spec",
    ["", "1,", "a", "0", "1-0", "5-3", "-3", "1-2-3", "1 2", "1.5", "²", "9" * 5000],
    ids=lambda spec: spec[:9],
)
def test_malformed(spec):
    with pytest.raises(UsageError, match="--pages"):
        parse_pages(spec)
