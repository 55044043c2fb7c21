"""Footnotes and their marks, as typesetters really set them."""

import pytest

import pagerush
from support.pdfs import Drawing, lines, pdf, rule, text

PROSE = ["The ferry leaves the harbour at seven and", "calls at both of the outer islands before it"] * 3


def markdown(*pages):
    return pagerush.convert(pdf(*pages), read="text", ocr="none").markdown


def test_a_fonts_own_superior_figures_are_marks():
    own = {"reads": {"¹": "1", "²": "2"}}
    body = lines(72, 100, [*PROSE, "returns.¹ Its deck has 90 m² of room."], **own)
    written = markdown(body + rule(72, 690, 200, 690) + text(72, 705, "¹Weather permitting.", 9, **own))
    assert written.endswith("returns.[^1] Its deck has 90 m$^{2}$ of room.\n\n[^1]: Weather permitting.")


def test_the_numerator_of_a_fraction_is_no_superscript():
    assert markdown(text(72, 100, "Add ¹/2 cup of milk.", reads={"¹": "1"})) == "Add 1/2 cup of milk."


@pytest.mark.parametrize("numbered", [True, False])
@pytest.mark.parametrize("count", [1, 2])
def test_a_footnote_in_each_column_is_no_running_footer(numbered, count):
    notes = [["Storms may keep it in port", "for days at a time."], ["Tickets are sold on board", "and at the quay."]]
    page = text(303, 762, "1", 9) if numbered else Drawing()
    for number, (left, note) in enumerate(zip((56, 320), notes, strict=True), 1):
        page += lines(left, 100, PROSE, 11)
        page += text(left, 735, str(number), 9) + lines(left + 14, 735, note[:count], 9)
    written = markdown(page)
    assert all(" ".join(note[:count]) in written for note in notes)
