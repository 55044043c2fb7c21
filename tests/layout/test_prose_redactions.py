"""The hole that a redaction leaves in a line."""

from pagerush.layout import lay_out
from support.pdfs import box, lines, pdf, read, text


def test_a_line_reads_on_across_a_black_bar():
    first = (
        text(72, 200, "The complaint was brought by")
        + box(235, 189, 400, 204)
        + text(404, 200, "on the first of May, and")
    )
    rest = lines(72, 214.4, ["it was heard by the board in the following week, when all of its members were in town."])
    [block] = [block for block in lay_out(read(pdf(first + rest))).blocks if block.text]
    assert block.text.startswith("The complaint was brought by on the first of May, and it was heard")
