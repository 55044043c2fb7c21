"""Paragraphs and their order."""

from layout.typeset import FILLER, blocks, first_words, labels, line, lines, paragraph, texts
from pagerush.pages.layer import Shape

WHOLE = " ".join(FILLER)
WIDE = "runs right across both of the columns of the page, from the one margin over to the other"


def test_space_divides_paragraphs():
    assert texts(paragraph(100, 300) + paragraph(100, 410)) == [WHOLE, WHOLE]


def test_an_indent_divides_paragraphs():
    full = [*FILLER[:3], "who have booked to go on as far as the city."]
    words = lines(100, 300, full) + line(130, 396, FILLER[0]) + lines(100, 420, FILLER[1:])
    assert texts(words) == [" ".join(full), WHOLE]


def test_double_spacing_divides_nothing():
    assert texts(paragraph(100, 300, pitch=2.3)) == [WHOLE]


def test_entries_with_hanging_indents_are_paragraphs():
    words = [w for y in (300, 372) for w in line(100, y, FILLER[0] + " then") + lines(130, y + 24, FILLER[1:3])]
    assert first_words(words) == ["The", "The"]


def test_an_address_keeps_its_line_breaks():
    address = ["The Harbour Master and Partners", "4 Quay", "Oban"]
    assert texts(lines(100, 300, address) + paragraph(100, 420))[0] == "\n".join(address)


def test_columns_are_read_down_between_what_spans_them():
    words = line(100, 260, f"Top {WIDE}") + paragraph(100, 320, "Aaa") + paragraph(100, 440, "Bbb")
    words += paragraph(620, 320, "Ccc") + paragraph(620, 440, "Ddd") + line(100, 600, f"Mid {WIDE}")
    words += paragraph(100, 660, "Eee") + paragraph(620, 660, "Fff")
    expected = ["Top", "Aaa", "Bbb", "Ccc", "Ddd", "Mid", "Eee", "Fff"]
    assert first_words(words) == expected
    assert first_words(sorted(words, key=lambda word: (word.baseline, word.x))) == expected
    assert first_words(sorted(words, key=lambda word: (-word.baseline, word.x))) == expected


def test_the_content_settles_what_geometry_leaves_open():
    date, address = line(900, 300, "May 4"), lines(100, 400, ["Ms Orr", "4 Quay"])
    assert first_words(date + address) == ["May", "Ms"]


def test_right_to_left_columns_begin_on_the_right():
    left, right = (lines(x, 300, [" ".join([word] * 9)] * 4) for x, word in ((100, "שמאל"), (620, "ימין")))
    assert first_words(left + right) == ["ימין", "שמאל"]


def test_a_drop_cap_begins_its_word():
    words = line(100, 324, "T", size=56) + lines(132, 300, [FILLER[0][1:], FILLER[1]]) + lines(100, 348, FILLER[2:])
    assert texts(words) == [WHOLE]


def test_footnotes_follow_the_last_column():
    words = paragraph(100, 1200, "Aaa") + line(100, 1340, "1 See the timetable.", size=15) + paragraph(620, 1200, "Bbb")
    assert labels(words) == ["text", "text", "footnote"]


def test_line_numbers_stay_out_of_prose_but_a_list_keeps_its_numbers():
    numbers = lines(40, 300, [str(n) for n in range(11, 19)])
    assert texts(numbers + paragraph(100, 300) + paragraph(100, 396)) == [WHOLE, WHOLE]
    listed = " ".join(texts(numbers + lines(100, 300, [FILLER[0]] * 8)))
    assert all(str(n) in listed for n in range(11, 19))


def test_a_diagonal_watermark_stays_out_and_a_stamp_in_the_margin_is_read():
    watermark = line(200, 360, "DRAFT", size=120, angle=315)
    stamp = [w._replace(box=(30, 900 - w.box[2], 50, 900 - w.box[0]), angle=270) for w in line(0, 0, "Filed on Monday")]
    assert texts(paragraph(100, 600) + watermark + stamp) == ["Filed on Monday", WHOLE]


def test_a_chart_keeps_its_labels_and_has_its_caption():
    bars = [Shape((150 + 50 * n, 700 - 60 * n, 180 + 50 * n, 800), True, True) for n in range(4)]
    axes = [(140, 799, 400, 801), (139, 500, 141, 800)]
    words = paragraph(100, 300) + line(150, 825, "Mon   Tue   Wed", size=14) + line(110, 520, "40", size=14)
    words += line(100, 870, "Figure 2: Passengers") + paragraph(100, 950)
    _, picture, caption, _ = blocks(words, shapes=bars, rules=axes)
    assert (picture.label, picture.text) == ("picture", "40\nMon Tue Wed")
    assert (caption.label, caption.parent) == ("caption", 1)


def test_a_sentence_about_a_figure_is_no_caption():
    assert labels(line(100, 640, "Figure 2 shows the quay."), images=[(100, 300, 500, 600)]) == ["picture", "text"]


def test_a_background_is_no_picture():
    behind = (80, 260, 600, 420)
    assert labels(paragraph(100, 300), images=[behind], shapes=[Shape(behind, True, True)]) == ["text"]
