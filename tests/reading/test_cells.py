"""The model's grid is filled with the text layer's words."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from PIL import Image

from pagerush.document.blocks import Block, Cell, TableGrid
from pagerush.document.geometry import Rect
from pagerush.document.layer import Word
from pagerush.pages import Page
from pagerush.reading.checks.cells import filled

GUESS = Block("table", (0, 0, 900, 400), cells=(Cell("guess", 0, 0),), source="text_layer", reason="table")
PAGE = Page(1, Image.new("RGB", (900, 400), "white"), "", 144)
ROWS = [["Roof", "Area", "Volume"], ["Workshop", "48", "25,920"], ["Tool shed", "12", "5,400"], ["Porch", "", "12"]]


def printed(rows):
    """Words 20 pixels tall, in columns 300 apart. A newline in a cell wraps it."""
    words = []
    for row, cells in enumerate(rows):
        for column, cell in enumerate(cells):
            for number, line in enumerate(cell.split("\n")):
                x, y = 300 * column, 40 + 60 * row + 24 * number
                for text in line.split():
                    words.append(
                        Word(text + " ", x, y, Rect(x, y - 16, x + 10 * len(text), y + 4), size=20, baseline=y)
                    )
                    x += 10 * len(text) + 6
    return words


def reply(rows):
    return Block("table", cells=tuple(Cell(text, y, x) for y, row in enumerate(rows) for x, text in enumerate(row)))


def mended(said, shown=ROWS):
    table = filled(reply(said), GUESS, PAGE, printed(shown))
    return table and [row.split("\t") for row in table.text.split("\n")]


def test_a_true_reply_takes_the_place_of_the_guess():
    table = filled(reply(ROWS), GUESS, PAGE, printed(ROWS))
    assert (table.cells, table.box, table.source) == (reply(ROWS).cells, GUESS.box, "model")


@pytest.mark.parametrize(("fit", "is_taken"), [(0.5, False), (0.1, True)])
def test_the_models_grid_is_measured_and_must_beat_the_guess(fit, is_taken):
    shown = [ROWS[0], *ROWS[1:3] * 2]
    fused = [ROWS[0], *[[" ".join(pair) for pair in zip(*ROWS[1:3], strict=True)]] * 2]
    guess = replace(GUESS, grid=TableGrid(20, fit=fit))
    assert filled(reply(shown), guess, PAGE, printed(shown)).fit == 1
    table = filled(reply(fused), guess, PAGE, printed(shown))
    assert (0.1 < table.fit < 0.5) if is_taken else table is None


def test_misread_characters_are_the_layers():
    assert mended([ROWS[0], ["Worksh0p", "43", "25.920"], *ROWS[2:]]) == ROWS


def test_an_invented_cell_is_emptied():
    assert mended([*ROWS[:3], ["Porch", "12", "12"]]) == ROWS


def test_an_invented_row_is_dropped():
    assert mended([*ROWS, ROWS[-1], ["Total", "60", "31,332"]]) == ROWS


def test_a_skipped_or_shifted_cell_goes_to_the_column_that_it_is_printed_in():
    assert mended([ROWS[0], ["Workshop", "", "25,920"], ROWS[2], ["Porch", "12", ""]]) == ROWS


def test_wrapped_cells_and_spans_are_kept():
    shown = [["Roof", "Litres"], ["", "May", "June"], ["Shed by the\nnorth gate", "7", "7"]]
    said = [Cell("Roof", 0, 0, rowspan=2), Cell("Litres", 0, 1, colspan=2), Cell("May", 1, 1), Cell("June", 1, 2)]
    said += [Cell("Shed by the north gate", 2, 0), Cell("7", 2, 1), Cell("7", 2, 2)]
    assert filled(Block("table", cells=tuple(said)), GUESS, PAGE, printed(shown)).cells == tuple(said)


def test_a_reply_that_does_not_fit_is_refused():
    assert mended([["Name", "City"], ["Ann", "Leeds"]]) is None
    assert mended(ROWS[:2]) is None
    assert mended([]) is None
    assert filled(reply(ROWS), GUESS, PAGE, []) is None


def test_no_word_is_ever_lost_or_doubled():
    generator, accepted = random.Random(0), 0
    for _ in range(40):
        shown = [[generator.choice(["", "X", "12", "1.5", "Tin roof", "Slate"]) for _ in range(4)] for _ in range(6)]
        said = [[generator.choice([cell] * 20 + ["", "X", "99"]) for cell in row] for row in shown]
        if table := filled(reply(said), GUESS, PAGE, printed(shown)):
            assert Counter(table.text.split()) == Counter(word.text.strip() for word in printed(shown))
            accepted += 1
    assert accepted > 20


def test_a_skipped_row_goes_in_at_its_place():
    shown = [*ROWS, ["Barn", "310", "77,001"], ["Kennel", "2", "9"]]
    for row in range(len(shown)):
        assert mended(shown[:row] + shown[row + 1 :], shown) == shown


def test_a_skipped_column_is_not_run_into_its_neighbour():
    shown = [[f"The roof of house {name}", name, "25,920 litres a year"] for name in "ABCD"]
    assert mended([[first, last] for first, _, last in shown], shown) is None
