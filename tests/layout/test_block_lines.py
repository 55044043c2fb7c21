"""The record that blocks keep of their lines."""

from dataclasses import replace

from layout.typeset import blocks, line, lines, page, paragraph
from pagerush.document.blocks import Block, Cell, Face
from pagerush.layout.text.block_lines import with_lines
from pagerush.store.pages import dumped, loaded
from support import made_up

WORDS = line(100, 300, "Routes", size=30, bold=True, tags=(("H2", 1),)) + paragraph(100, 360)


def test_a_block_keeps_the_place_the_type_and_the_tag_of_each_line():
    heading, text = blocks(WORDS)
    assert (heading.face, heading.tagged_level, heading.is_bold) == (Face(15, "Bold", bold=True), 2, True)
    assert [(each.left, each.top, each.bottom) for each in text.lines] == [
        (100, n, n + 20) for n in range(344, 440, 24)
    ]
    assert (text.size, text.is_rough, text.tagged_level) == (20, False, None)


def test_a_line_names_the_word_that_its_hyphen_breaks():
    [block] = blocks(lines(100, 300, ["They all had the recommen-", "dation of the harbour master."]))
    assert [each.hyphen for each in block.lines] == [("recommen", "dation"), None]


def test_the_models_blocks_get_the_same_lines_unless_their_boxes_hold_other_text():
    laid = blocks(WORDS)
    written = [Block(block.label, block.box, block.text) for block in laid]
    assert [block.lines for block in with_lines(written, page(WORDS))] == [block.lines for block in laid]
    assert with_lines([replace(written[1], text="A few other words")], page(WORDS))[0].lines == ()


def test_the_models_table_gets_its_columns():
    words = lines(100, 300, ["Port      Fare", "Oban      1200"])
    cells = tuple(Cell(word.text.strip(), *divmod(n, 2)) for n, word in enumerate(words))
    [table] = with_lines([Block("table", (90, 280, 260, 340), cells=cells)], page(words))
    assert table.grid.columns == ((100, 140), (200, 240))


def test_lines_are_stored_and_are_not_in_the_json():
    laid = blocks(WORDS)
    stored = loaded(dumped(made_up.page(*laid, body=laid[1].face)))
    assert [block.lines for block in stored.blocks] == [block.lines for block in laid]
    assert stored.body.font == "Roman"
    assert "Roman" not in made_up.document(stored).to_json()
