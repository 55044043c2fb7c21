"""The ink is accounted for, on scans that have no text layer."""

from dataclasses import replace

import numpy as np
import pytest
from PIL import Image, ImageDraw, ImageFilter, ImageOps

from pagerush.document.blocks import Block, Cell
from pagerush.document.geometry import union
from pagerush.options import Options
from support.scans import Scan, prose, reply


def texts(result):
    return [block.text for block in result.blocks]


def letter(**paper):
    scan = Scan(**paper)
    ink = "white" if paper.get("paper") == "navy" else "black"
    return scan, [scan.write(prose(n, 4), 60, 80 + 190 * n, ink) for n in range(3)]


def unsure(query):
    return reply([Block("text", None, "lorem ipsum dolor sit amet " * 4)], score=0.3)


def test_a_whole_reading_costs_nothing_more():
    scan, blocks = letter()
    result = scan.read(reply(blocks))
    assert (result.blocks, result.review, scan.asked) == (blocks, (), [])


@pytest.mark.parametrize("paper", ["white", "navy"])
def test_a_skipped_paragraph_is_read_and_put_in_its_place(paper):
    scan, blocks = letter(paper=paper)
    result = scan.read(first := reply(blocks[::2]))
    assert (texts(result), result.review, len(scan.asked)) == ([block.text for block in blocks], (), 1)
    assert result.raw == first.completion.text
    assert result.usage.completion_tokens > len(first.completion.tokens)


def test_a_skipped_column_follows_the_one_beside_it():
    scan = Scan()
    left, right = ([scan.write(prose(x + y, 4, 5), x, y) for y in (100, 215)] for x in (30, 430))
    foot = scan.write(prose(9, 2, 12), 30, 500)
    result = scan.read(reply([*left, foot]))
    assert " ".join(texts(result)) == " ".join(block.text for block in (*left, *right, foot))


def test_a_block_with_too_few_words_is_read_again():
    scan, blocks = letter()
    short = replace(blocks[1], label="list_item", text=blocks[1].text[:50])
    result = scan.read(reply([blocks[0], short, blocks[2]]))
    assert result.blocks[1] == replace(short, text=blocks[1].text, before=short.text)


def squeezed(blocks):
    """With the boxes of a model that loses its place: each has the first one's lines, or those just under them."""
    left, top, right, _ = blocks[0].box
    return [replace(block, box=(left, top + 30 * n, right, top + 30 * n + 28)) for n, block in enumerate(blocks)]


def test_text_under_a_box_that_has_drifted_is_not_written_again():
    scan, blocks = letter()
    result = scan.read(reply(squeezed(blocks)))
    assert texts(result) == [block.text for block in blocks]
    assert {each.reason for each in result.review} == {"unread_text"}


def test_an_ocr_layer_shows_that_only_the_boxes_have_drifted():
    scan, blocks = letter()
    result = scan.read(reply(squeezed(blocks)), words=scan.layer())
    assert (texts(result), result.review, scan.asked) == ([block.text for block in blocks], (), [])


def test_the_start_of_a_passage_in_the_box_of_its_neighbour_is_written_once():
    scan, blocks = letter()
    again = replace(blocks[0], text=blocks[1].text[:70])
    assert scan.read(reply([*blocks, again])).blocks == blocks


@pytest.mark.parametrize("layer", [False, True])
def test_an_address_that_is_printed_twice_is_written_twice(layer):
    scan = Scan()
    first, second = (scan.write(prose(5, 3), 60, top) for top in (60, 500))
    middle = scan.write(prose(6, 4), 60, 250)
    result = scan.read(reply([middle, second]), words=scan.layer() if layer else ())
    assert texts(result) == [first.text, middle.text, second.text]


@pytest.mark.parametrize(("finish", "columns"), [("stop", 2), ("looped", 1)])
def test_a_picture_of_a_table_that_was_read_as_loose_text_is_read_as_a_table(finish, columns):
    scan, rows = Scan(), [(f"Orchard number {name}", f"{n}05.25") for n, name in enumerate("ABCDEF", 1)]
    title = scan.write(["Yields of the season"], 60, 30)
    loose = [scan.write([row[c]], 60 + 330 * c, 130 + 30 * r) for c in (0, 1) for r, row in enumerate(rows)]
    cells = tuple(Cell(text, r, c) for r, row in enumerate(rows) for c, text in enumerate(row))
    first = reply([title, *loose[: 6 * columns]], finish)
    result = scan.read(first, lambda query: reply([Block("table", None, cells=cells)]))
    assert [query.task for query in scan.asked] == ["table"]
    assert (result.status, result.review, [block.cells for block in result.blocks]) == ("ok", (), [(), cells])


@pytest.mark.parametrize("second_try", [12, 11])
def test_a_table_without_its_row_of_totals_is_read_again_or_marked(second_try):
    scan, rows = Scan(), [(f"Orchard {name}", f"{n}05.25", "heavy clay") for n, name in enumerate("ABCDEFGHJKL", 1)]
    rows.append(("Total", "80", "all"))
    drawn = [
        scan.write([text], 60 + 220 * c, 60 + 30 * r).box for r, row in enumerate(rows) for c, text in enumerate(row)
    ]

    def table(count):
        cells = tuple(Cell(text, r, c) for r, row in enumerate(rows[:count]) for c, text in enumerate(row))
        return Block("table", union(drawn), cells=cells)

    result = scan.read(reply([table(11)]), lambda query: reply([table(second_try)]))
    assert (texts(result), len(scan.asked)) == ([table(second_try).text], 1)
    assert [each.reason for each in result.review] == ["doubtful_table"] * (second_try == 11)


def test_cells_that_a_tables_box_cuts_off_are_not_read_again():
    scan, rows = Scan(), [(f"Orchard {name}", "heavy clay", f"{n}05.25 kg") for n, name in enumerate("ABCDEF", 1)]
    drawn = [
        scan.write([text], 60 + 220 * c, 60 + 30 * r).box for r, row in enumerate(rows) for c, text in enumerate(row)
    ]
    cells = tuple(Cell(text, r, c) for r, row in enumerate(rows) for c, text in enumerate(row))
    left, top, right, bottom = union(drawn)
    result = scan.read(reply([Block("table", (left + 65, top, right - 70, bottom), cells=cells)]))
    assert (scan.asked, result.review, [block.cells for block in result.blocks]) == ([], (), [cells])


def test_loose_text_stays_if_the_table_has_less():
    scan = Scan()
    loose = [scan.write([f"Orchard {r} by {c}"], 60 + 330 * c, 130 + 30 * r) for c in (0, 1) for r in range(6)]
    table = Block("table", None, cells=tuple(Cell(f"Orchard {r} by {c}", r, c) for r in range(4) for c in (0, 1)))
    assert scan.read(reply(loose), lambda query: reply([table])).blocks == loose


def test_a_box_that_is_too_small_for_its_text_is_no_gap():
    scan, blocks = letter()
    left, top, right, bottom = blocks[1].box
    blocks[1] = replace(blocks[1], box=(left, top, right, bottom - 26))
    assert (scan.read(reply(blocks)).blocks, scan.asked) == (blocks, [])


@pytest.mark.parametrize(
    "answer", [unsure, lambda query: reply([]), lambda query: reply([Block("text", None, " ".join(prose(7, 20)))])]
)
def test_what_cannot_be_read_is_marked_and_nothing_is_made_up(answer):
    scan, blocks = letter()
    result = scan.read(reply(blocks[::2]), answer)
    [place] = result.review
    assert (result.blocks, place.reason, len(scan.asked)) == (blocks[::2], "unread_text", 2)
    assert np.allclose(place.box, blocks[1].box, atol=6)


def test_text_on_bare_paper_is_removed():
    scan, blocks = letter()
    invented = Block("text", (480, 600, 760, 640), "Please do not hesitate to write to us at any time")
    result = scan.read(reply([*blocks, invented]))
    assert (result.blocks, result.removed) == (blocks, (replace(invented, removal="no_ink"),))


def test_a_word_whose_box_has_slipped_off_its_ink_stays():
    scan, blocks = letter()
    number = replace(scan.write(["15"], 400, 620), box=(400, 650, 420, 664))
    assert texts(scan.read(reply([*blocks, number])))[-1] == "15"


@pytest.mark.parametrize("box", [(62, 272, 380, 368), (420, 270, 760, 360)], ids=["same place", "beside"])
def test_ink_that_is_read_twice_is_written_once(box):
    scan, blocks = letter()
    again = replace(blocks[1], box=box, text=blocks[1].text.replace("e", "c", 2))
    assert scan.read(reply([*blocks, again])).blocks == blocks


def test_a_paragraph_that_the_page_does_repeat_stays():
    scan = Scan()
    blocks = [scan.write(prose(1, 3), 60, top) for top in (80, 300)]
    assert scan.read(reply(blocks)).blocks == blocks


def test_a_column_that_comes_after_the_section_below_it_moves_up():
    scan = Scan()
    left, right = (scan.write(prose(x, 4, 5), x, 100) for x in (30, 430))
    heading = replace(scan.write(["Prices"], 30, 260, label="section_header"), level=1)
    below = scan.write(prose(9, 2, 12), 30, 290)
    assert scan.read(reply([left, heading, below, right])).blocks == [left, right, heading, below]


def test_pictures_codes_rules_and_shadows_are_not_asked_about():
    scan, blocks = letter(size=(1000, 700))
    chance, draw = np.random.default_rng(0), ImageDraw.Draw(scan.image)
    code = Image.fromarray(chance.random((29, 29)) > 0.5).resize((145, 145))
    grain = Image.fromarray(chance.integers(0, 256, (60, 90), np.uint8)).resize((300, 200), Image.Resampling.BICUBIC)
    scan.image.paste(code, (560, 40))
    scan.image.paste(grain, (560, 230))
    for n in range(9):
        draw.rectangle((560 + 30 * n, 640 - 15 * (n * 5 % 9 + 2), 578 + 30 * n, 640), "teal")
    draw.line((60, 660, 900, 672), "black", 2)
    for x in range(60, 500, 12):
        draw.rectangle((x, 230, x + 6, 232), "black")
    light = np.linspace(0.5, 1, 1000)[None, :, None]
    scan.image = Image.fromarray((np.asarray(scan.image) * light).astype(np.uint8))
    assert (scan.read(reply(blocks)).review, scan.asked) == ((), [])


def test_a_passage_that_the_model_took_for_a_picture_is_read():
    scan, blocks = letter()
    left, top, right, bottom = blocks[1].box
    picture = Block("picture", (left - 10, top - 10, right + 10, bottom + 10))
    assert texts(scan.read(reply([blocks[0], picture, blocks[2]]))) == [block.text for block in blocks]


def table(rows):
    cells = (Cell(text, row, column) for row, own in enumerate(rows) for column, text in enumerate(own))
    return Block("table", cells=tuple(cells))


@pytest.mark.parametrize("most_rows", [12, 6, 0], ids=["whole", "in bands", "never"])
def test_an_empty_table_is_read_again_as_a_table(most_rows):
    scan, columns = Scan(), [prose(seed, 12, 2) for seed in range(3)]
    for number, column in enumerate(columns):
        scan.write(column, 40 + 250 * number, 100)

    def answer(query):
        rows = [
            row for n, row in enumerate(zip(*columns, strict=True)) if query.shown[1] < 112 + 25 * n < query.shown[3]
        ]
        return reply([table(rows)] * (query.task == "table" and len(rows) <= most_rows))

    result = scan.read(reply([Block("table", (30, 90, 770, 410))]), answer)
    assert [block.cells for block in result.blocks] == [table(zip(*columns, strict=True)).cells * bool(most_rows)]
    assert [each.reason for each in result.review] == ["lost_table"] * (not most_rows)


LOOPS = {
    "phrase": lambda block: [replace(block, text=block.text[:40] + " and so on" * 60)],
    "counting": lambda block: [replace(block, text=block.text[:40] + "".join(f" {n}." for n in range(200)))],
    "drifting boxes": lambda block: [Block("text", (55, y, 75, y + 14), "1") for y in range(270, 700, 14)],
    "one paragraph": lambda block: [block] + [replace(block, box=(500, y, 790, y + 30)) for y in range(0, 600, 99)],
    "rows": lambda block: [replace(table([("0", "0")] * 90), box=block.box)],
}


@pytest.mark.parametrize("kind", LOOPS)
def test_a_loop_is_cut_and_the_rest_is_read_by_regions(kind):
    scan, blocks = letter()
    result = scan.read(first := reply([blocks[0], *LOOPS[kind](blocks[1])], "looped"))
    assert (result.status, texts(result), result.review) == ("ok", [block.text for block in blocks], ())
    assert result.raw == first.completion.text


def test_a_loop_that_cannot_be_mended_keeps_its_good_part_and_its_status():
    scan, blocks = letter()
    result = scan.read(reply([blocks[0], *LOOPS["drifting boxes"](blocks[1])], "looped"), unsure)
    assert (result.status, result.blocks) == ("looped", blocks[:1])
    assert [each.reason for each in result.review].count("unread_text") == 2


@pytest.mark.parametrize("finish", ["stop", "looped"])
def test_a_reading_without_boxes_is_completed_too(finish):
    scan, blocks = letter()
    written = [replace(block, box=None) for block in blocks]
    assert (scan.read(reply(written)).blocks, scan.asked) == (written, [])
    start = [written[0], replace(written[1], text=written[1].text[:60] + " and so on" * 60 * (finish == "looped"))]
    result = scan.read(reply(start, finish))
    assert (result.status, result.blocks) == ("ok", written)


def test_the_users_token_limit_and_prompt_are_the_last_word():
    scan, blocks = letter()
    assert scan.read(reply(blocks[:1], "length"), max_tokens=30).status == "truncated"
    assert texts(scan.read(reply([Block("text", (600, 600, 700, 650), "A letter.")]), prompt="What?")) == ["A letter."]
    assert not scan.asked
    assert scan.read(reply(blocks[:1], "length")).status == "ok"


def test_regions_cost_no_more_than_two_pages():
    scan = Scan(size=(1400, 1600))
    for n in range(40):
        scan.write(prose(n, 1, 3), 30 + 340 * (n % 4), 60 + 150 * (n // 4))
    result = scan.read(reply([]), unsure)
    assert 10 < sum(query.tiles for query in scan.asked) <= 42
    assert len(result.review) >= 30


def test_a_dark_page_is_shown_to_the_model_on_white():
    scan = Scan((95, 75, 40))
    scan.write(prose(1, 6), 60, 80, (30, 24, 12))
    scan.read(reply([]))
    assert np.percentile(scan.asked[0].image().convert("L"), (0.2, 50)) == pytest.approx((0, 255), abs=60)


@pytest.mark.parametrize(("right", "probes"), [(90, 1), (270, 2), (0, 3)])
def test_the_way_up_is_found_from_a_few_lines(monkeypatch, right, probes):
    scan = Scan(size=(800, 800))
    block = scan.write(prose(1, 8), 60, 80)
    for _ in range(4):  # so that every way up has lines to try
        scan.image = scan.image.transpose(Image.Transpose.ROTATE_90)
        scan.write(prose(1, 8), 60, 80)
    monkeypatch.setattr(Options, "turns", lambda options, page: (90, 270, 0))
    lines, loop = " ".join(prose(1, 2)), "1 " * 30

    def answer(query):
        return reply([Block("text", None, lines if query.turn == right else loop)], score=0.85)

    result = scan.read(reply([block]), answer)
    assert (result.rotation, sum(bool(query.max_tokens) for query in scan.asked)) == (right, probes)


@pytest.mark.parametrize(("is_back", "number", "status"), [(True, "", "blank"), (True, "7", "ok"), (False, "", "ok")])
def test_show_through_is_told_from_faint_writing_by_its_mirror_image(is_back, number, status):
    scan = Scan()
    block = scan.write(prose(1, 6), 60, 80, (228, 228, 228))
    scan.image = (ImageOps.mirror(scan.image) if is_back else scan.image).filter(ImageFilter.GaussianBlur(0.6))
    printed = [scan.write([number], 400, 650)] if number else []

    def answer(query):
        return reply([Block("text", None, " ".join(prose(1, 2)) if query.mirrored == is_back else "1 " * 30)])

    result = scan.read(reply(printed if is_back else [block]), answer)
    assert (result.status, result.blocks, result.review) == (status, printed if is_back else [block], ())
