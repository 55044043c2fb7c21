from pagerush.document.geometry import Rect
from pagerush.layout.order import reading_order

TITLE = Rect(100, 50, 900, 90)
COLUMNS = [Rect(left, top, left + 380, top + 180) for left in (100, 520) for top in (100, 300)]


def test_plain_boxes_are_read_by_columns():
    assert reading_order([*COLUMNS[::-1], TITLE]) == [4, 3, 2, 1, 0]
    assert reading_order([TITLE, *COLUMNS], right_to_left=True) == [0, 3, 4, 1, 2]
    assert reading_order([]) == []
