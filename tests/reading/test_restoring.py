"""Words that the model read leave a scan only with proof, and no place is written twice."""

import random
from collections import Counter
from dataclasses import replace

import pytest

from pagerush.document.blocks import Block, Cell
from pagerush.document.geometry import union
from support.scans import Scan, prose, reply

LINE = "Heather honey 500 g 7.20"


def words_in(blocks):
    return Counter(word for block in blocks for word in block.text.split())


def reasons(result):
    return {each.reason for each in result.review}


def letter():
    scan = Scan()
    return scan, [scan.write(prose(n, 4), 60, 40 + 140 * n) for n in range(3)]


def as_table(scan, rows, cells):
    """The page's result, if the model reads these rows as loose text, and then as a table of these cells."""
    loose = [scan.write([row[c]], 60 + 330 * c, 60 + 30 * r) for c in (0, 1) for r, row in enumerate(rows)]
    table = Block("table", None, cells=tuple(Cell(t, r, c) for r, row in enumerate(cells) for c, t in enumerate(row)))
    return loose, scan.read(reply(loose), lambda query: reply([table]))


@pytest.mark.parametrize("seed", range(4))
def test_what_a_table_lacks_of_the_scraps_that_it_replaces_is_put_back(seed):
    chance = random.Random(seed)
    rows = [(line, f"{chance.randrange(100, 999)}.{chance.randrange(10, 99)}") for line in prose(seed, 12, 2)]
    cells = list(rows)
    row = chance.randrange(12)
    cells[row] = (rows[row][0], "")
    loose, result = as_table(Scan(), rows, cells)
    assert result.blocks[0].cells and words_in(result.blocks) == words_in(loose)
    assert reasons(result) == {"unplaced_text"}
    assert [block.removal for block in result.removed] == ["replaced"] * 23


def test_a_scrap_that_the_model_wrote_twice_is_not_put_back_beside_its_table():
    scan, rows = Scan(), [(line, f"{n}71.40") for n, line in enumerate(prose(0, 8, 2), 2)]
    loose = [scan.write([row[c]], 60 + 330 * c, 60 + 30 * r) for c in (0, 1) for r, row in enumerate(rows)]
    table = Block("table", None, cells=tuple(Cell(t, r, c) for r, row in enumerate(rows) for c, t in enumerate(row)))
    twice = replace(loose[7], text=loose[6].text)
    result = scan.read(reply([*loose[:7], twice, *loose[8:]]), lambda query: reply([table]))
    assert words_in(result.blocks) == words_in(loose)


@pytest.mark.parametrize(
    ("read", "marks"), [("-105.25", set()), ("105.25", {"doubtful_text"}), ("-108.25", {"doubtful_text"})]
)
def test_two_readings_of_a_value_that_differ_are_written_once_and_marked(read, marks):
    rows = [(line, f"{n}71.40") for n, line in enumerate(prose(0, 7, 2), 2)]
    _, result = as_table(Scan(), [*rows, ("Balance", "-105.25")], [*rows, ("Balanse", read)])
    assert (len(result.blocks), reasons(result)) == (1, marks)


@pytest.mark.parametrize("in_one_box", [False, True])
def test_two_equal_lines_of_a_receipt_are_both_written(in_one_box):
    scan, blocks = letter()
    lines = [scan.write([LINE], 60, top) for top in (500, 525)]
    said = [replace(line, box=union(each.box for each in lines)) for line in lines] if in_one_box else lines[:1]
    result = scan.read(reply(blocks + said))
    assert ([block.text for block in result.blocks[3:]], result.review) == ([LINE, LINE], ())


def test_equal_lines_without_boxes_come_back_after_a_loop():
    scan = Scan()
    first, lines = scan.write(prose(1, 2), 60, 40), [scan.write([LINE], 60, 300 + 25 * n) for n in range(3)]

    def answer(query):
        return reply([replace(b, box=None) for b in (lines if query.shown[1] > 200 else [first])])

    said = [replace(block, box=None) for block in (first, *lines * 9)]
    assert [block.text for block in scan.read(reply(said, "looped"), answer).blocks].count(LINE) == 3


def test_quantities_on_their_own_ink_are_no_part_of_a_loop():
    scan, blocks = letter()
    counts = [scan.write([digit], 700, 60 + 60 * n) for n, digit in enumerate("22352")]
    loop = [Block("text", (500, y, 520, y + 14), "2") for y in range(480, 680, 14)]
    result = scan.read(reply(blocks + counts + loop, "looped"))
    assert words_in(result.blocks) == words_in(blocks + counts)
    assert {block.removal for block in result.removed} == {"loop"}


def test_a_second_reading_does_not_repeat_a_neighbour_whose_box_has_slipped():
    scan, blocks = letter()
    upper, lower = scan.write(prose(7, 2), 60, 480), scan.write(["Payable within thirty days of the date"], 60, 530)
    slipped = scan.write(["Thanks"], 60, 555)
    said = [replace(upper, box=union((upper.box, lower.box))), replace(slipped, text=f"{lower.text} Thanks")]
    result = scan.read(reply(blocks + said))
    assert words_in(result.blocks) == words_in([*blocks, upper, lower, slipped])


def test_part_of_a_paragraph_that_is_written_again_over_a_few_other_words_is_removed():
    scan, blocks = letter()
    stamp = scan.write(["Paid cash"], 60, 500)
    result = scan.read(reply([*blocks, replace(stamp, text=blocks[2].text[:70])]))
    assert (words_in(result.blocks), result.removed[0].removal) == (words_in([*blocks, stamp]), "duplicate")


def test_a_refused_reading_that_an_ocr_layer_confirms_is_put_back():
    scan, blocks = letter()
    total = scan.write(["Total 949.75"], 60, 560)
    for layer, found, mark in ((scan.layer(), [total.text], "unplaced_text"), ((), [], "doubtful_text")):
        result = scan.read(reply(blocks), lambda query: reply([replace(total, box=None)], score=0.4), words=layer)
        assert [block.text for block in result.blocks[3:]] == found
        assert mark in reasons(result)
