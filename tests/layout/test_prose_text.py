"""Words to lines, and lines to text."""

import pytest

from layout.typeset import line, lines
from pagerush.layout.text.hyphens import vocabulary
from pagerush.layout.text.spelling import spell_words


def test_words_come_in_the_order_of_the_page_and_not_of_the_content():
    words = lines(100, 100, ["one two three", "four five"])
    assert spell_words(words[::-1]).text == "one two three four five"


def test_scripts_are_written_as_maths():
    words = (
        line(100, 100, "m")
        + line(110, 93, "2", size=13)
        + line(127, 100, "of H")
        + line(167, 104, "2", size=13)
        + line(174, 100, "O")
    )
    assert spell_words(words).text == "m$^{2}$ of H$_{2}$O"


def test_small_capitals_are_no_script():
    assert spell_words(line(100, 100, "F") + line(110, 100, "ERRY", size=15)).text == "FERRY"


def test_struck_words_are_a_run_of_their_own():
    spelling = spell_words(line(100, 100, "Rent is") + line(180, 100, "850", struck=True) + line(220, 100, "910"))
    assert [(run.text, run.struck) for run in spelling.runs] == [("Rent is", False), ("850", True), ("910", False)]


@pytest.mark.parametrize(
    ("upper", "lower", "elsewhere", "joined"),
    [
        ("recommen-", "dation", "", "recommendation"),
        ("recommen\u00ad", "dation", "", "recommendation"),
        ("well-", "trained", "", "well-trained"),
        ("state-of-", "the-art", "", "state-of-the-art"),
        ("Anglo-", "Saxon", "", "Anglo-Saxon"),
        ("COVID-", "19", "", "COVID-19"),
        ("pre-", "and post-war", "", "pre- and post-war"),
        ("sea-", "wall", "the sea-wall", "sea-wall"),
        ("high-", "lights", "the highlights", "highlights"),
        ("https://example.org/a/", "b.html", "", "https://example.org/a/b.html"),
        ("pages 3–", "5", "", "pages 3–5"),
        ("one –", "two", "", "one – two"),
        ("雨水の", "収集", "", "雨水の収集"),
        ("빗물", "수집", "", "빗물 수집"),
    ],
)
def test_the_join_between_two_lines(upper, lower, elsewhere, joined):
    assert spell_words(lines(100, 100, [upper, lower]), vocabulary(line(0, 0, elsewhere))).text == joined


def test_right_to_left_text_keeps_the_order_of_latin_words_in_it():
    assert spell_words(line(100, 100, "היום New York שלום")).text == "שלום New York היום"
    assert spell_words(line(100, 100, "They said עולם שלום to us")).text == "They said שלום עולם to us"
