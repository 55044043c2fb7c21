"""A block's text is canonical."""

from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from pagerush.document.blocks import Block, Cell, Run, spelt

RUNS = (Run("text", "Add"), Run("formula", "x"), Run("text", "to it", bold=True), Run("text", ".", attached=True))
CELLS = (Cell("1", 0, 0), Cell("", 0, 1), Cell("1", 0, 2), Cell("two\nlines", 1, 0))


def test_text_is_spelt_from_runs_or_cells():
    assert Block("text", runs=RUNS).text == "Add $x$ to it."
    assert Block("table", cells=CELLS).text == "1\t\t1\ntwo lines"
    assert replace(Block("table", cells=CELLS), cells=(Cell("new", 0, 0),)).text == "new"


def test_an_edit_reaches_the_run_and_keeps_its_style():
    block = Block("text", runs=RUNS, scores=(0.5,)).edited(11, 13, "them")
    assert (block.text, block.runs[2], block.scores) == ("Add $x$ to them.", Run("text", "to them", bold=True), ())


def test_an_edit_reaches_the_right_one_of_equal_and_empty_cells():
    table = Block("table", cells=CELLS)
    assert [cell.text for cell in table.edited(3, 4, "7").cells] == ["1", "", "7", "two\nlines"]
    assert [cell.text for cell in table.edited(2, 2, "x").cells] == ["1", "x", "1", "two\nlines"]
    assert table.edited(5, 8, "three").cells[3].text == "three\nlines"


@given(st.lists(st.text("ab ", max_size=4), min_size=1, max_size=5), st.text("ab", max_size=3), st.data())
def test_cells_and_their_runs_stay_slices_of_the_text(texts, new, data):
    table = Block("table", cells=tuple(Cell(text, 0, n, runs=(Run("text", text),)) for n, text in enumerate(texts)))
    column = data.draw(st.integers(0, len(texts) - 1))
    start, end = sorted(data.draw(st.integers(0, len(texts[column]))) for _ in range(2))
    offset = sum(len(text) + 1 for text in texts[:column])
    table = table.edited(offset + start, offset + end, new)
    texts[column] = texts[column][:start] + new + texts[column][end:]
    assert table.text.split("\t") == texts == [c.text for c in table.cells] == [spelt(c.runs) for c in table.cells]
