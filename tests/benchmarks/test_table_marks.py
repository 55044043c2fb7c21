"""Written tables are set against the true ones, each with its mark."""

from measures.relations import Placed, relations
from table_marks import verdicts


def table(*rows):
    cells = ((text, y, x) for y, row in enumerate(rows) for x, text in enumerate(row))
    return relations(Placed(text, range(y, y + 1), range(x, x + 1)) for text, y, x in cells)


FIRST, SECOND = table("ab", "cd"), table("ef", "gh")


def test_each_written_table_is_scored_against_the_true_one_that_suits_it():
    written = [(SECOND, False), (table("ab", "cx"), True), (table("pq"), False)]
    assert list(verdicts(written, [[[FIRST]], [[SECOND]]])) == [(1, False), (0.5, True), (0, False)]


def test_a_missed_table_is_wrong_and_unmarked_unless_no_table_is_a_fair_reading():
    assert list(verdicts([], [[[FIRST]], [[], [SECOND]]])) == [(0, False)]


def test_a_missed_table_is_marked_if_most_of_its_texts_are():
    assert [list(verdicts([], [[[FIRST]]], doubted)) for doubted in ("A, b c", "a b")] == [[(0, True)], [(0, False)]]
