"""What the text layer cannot give: mathematics, pictures of text, garbled fonts and scans."""

from pagerush.layout.marking import mark
from pagerush.layout.maths.display import find_formulas
from pagerush.layout.maths.inline import with_inline_maths
from pagerush.layout.unread import find_unread

__all__ = ["find_formulas", "find_unread", "mark", "with_inline_maths"]
