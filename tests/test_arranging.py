"""Cutting, joining and replacing a page's blocks."""

from pagerush.document.arranging import in_place_of, without
from pagerush.document.blocks import Block, Run
from pagerush.document.splicing import merged, part_of


def families(blocks):
    return [(block.text, None if block.parent is None else blocks[block.parent].text) for block in blocks]


PAGE = [Block("caption", text="over", parent=1), Block("table", text="grid"), Block("footnote", text="note", parent=1)]


def test_a_new_reading_keeps_the_old_blocks_parent():
    new = [Block("text", text="a"), Block("text", text="b")]
    expected = [("a", "grid"), ("b", "grid"), ("grid", None), ("note", "grid")]
    assert families(in_place_of(PAGE, range(1), new)) == expected


def test_a_new_reading_adopts_the_old_blocks_children_and_keeps_its_own():
    new = [Block("table", text="a"), Block("caption", text="b", parent=0)]
    assert families(in_place_of(PAGE, range(1, 2), new)) == [("over", "a"), ("a", None), ("b", "a"), ("note", "a")]


def test_a_dropped_block_leaves_no_parent_behind():
    assert families(without(PAGE, {1: None})) == [("over", None), ("note", None)]


def test_parts_keep_their_runs_and_scores_and_join_again():
    runs = (Run("text", "Rent"), Run("text", "850 euros", struck=True), Run("text", "910"))
    block = Block("text", (0, 0, 90, 10), runs=runs, scores=(0.1, 0.2, 0.3, 0.4))
    head, rest = part_of(block, 0, 8), part_of(block, 8)
    assert (head.text, head.scores, rest.text, rest.scores) == ("Rent 850", (0.1, 0.2), "euros 910", (0.3, 0.4))
    assert (merged([head, rest]), merged([head, rest]).scores) == (block, block.scores)
