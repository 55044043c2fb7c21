"""Footnotes, endnotes, and running headers that only the document shows."""

import re

import pytest

from pagerush.document.blocks import Block, Cell, TextLine
from support.made_up import BEGUN, BOTTOM, ENDED, TOP, document, item, markdown, set_in, table, text


def note(content, box=None):
    return text(content, box, "footnote")


@pytest.mark.parametrize("mark", ["$^{1}$", " $^{1}$", "¹", "<sup>1</sup>", "$^1$", "[^1]", "$^{1)}$"])
@pytest.mark.parametrize("begins", ["1 ", "1. ", "$^{1}$", "¹ "])
def test_a_mark_and_its_note_in_each_spelling(mark, begins):
    assert markdown([text(f"It sails.{mark} Then"), note(f"{begins}Daily.")]) == "It sails.[^1] Then\n\n[^1]: Daily."


def test_a_page_by_itself_keeps_its_notes_as_printed():
    assert document([text("It sails.$^{1}$"), note("1 Daily.")]).pages[0].markdown == "It sails.$^{1}$\n\n1 Daily."


def test_ids_are_unique_where_the_numbers_begin_again():
    pages = [
        [text(f"It sails$^{{1}}$ to {port}.*"), note(f"1 {port}."), note("* Or not.")] for port in ("Kiel", "Riga")
    ]
    assert re.findall(r"\[\^(.*?)\]", markdown(*pages)) == ["1", "star"] * 2 + ["1-2", "star-2"] * 2


@pytest.mark.parametrize(
    "content",
    [
        "It covers 40 m$^{2}$ or 3 km².",
        "Take x$^{2}$ and 10$^{2}$ and (a+b)$^{2}$ and $y^{2}$.",
        "As shown before,$^{2}$ and again,$^{3}$ and since.$^{4}$",
        "As shown before.$^{2-5}$",
        "As shown in [2].",
    ],
)
def test_an_exponent_or_a_citation_is_no_mark_and_the_note_stays_text(content):
    assert markdown([text(content), note("2 Daily.")]) == f"{content}\n\n2 Daily."


def test_the_mark_is_found_beside_an_exponent():
    assert markdown([text("A deck of 9 m$^{2}$ floats.$^{2}$"), note("2 So far.")]).startswith(
        "A deck of 9 m$^{2}$ floats.[^2]"
    )


def test_a_mark_that_the_model_wrote_on_the_line_is_known_from_the_text_layer():
    block = text("It sails. 1 Then 1 more.", lines=(TextLine(0, 0, 400, 20, 20, raised=(("sails.", "1"),)),))
    assert markdown([block, note("1 Daily.")]).startswith("It sails.[^1] Then 1 more.")


def test_a_bracket_after_a_mark_makes_no_link():
    assert markdown([text("It sails$^{1}$(daily)."), note("1 So far.")]).startswith(r"It sails[^1]\(daily).")


def test_marks_in_tables():
    assert "| 12[^a] |" in markdown([table("Part|Stock", "Hinge|12$^{a}$"), note("$^{a}$ Roughly.")])
    spanned = Block("table", cells=(Cell("Stock$^{a}$", 0, 0, colspan=2),))
    assert markdown([spanned, note("$^{a}$ Roughly.")]).endswith("</table>\n\n$^{a}$ Roughly.")


def test_notes_that_share_a_block_are_parted():
    written = markdown([text("Sails$^{1}$ and oars$^{2}$."), note("$^{1}$Cloth. $^{2}$Wood.")])
    assert written == "Sails[^1] and oars[^2].\n\n[^1]: Cloth.\n\n[^2]: Wood."


def test_a_note_goes_on_over_the_page_and_in_a_second_paragraph():
    first = [text("It sails.$^{1}$", TOP), note(f"1 {BEGUN}", BOTTOM)]
    second = [text("It lands.", TOP), note(ENDED, BOTTOM), note("A bus waits.", (100, 1405, 600, 1425))]
    assert markdown(first, second) == f"It sails.[^1]\n\n[^1]: {BEGUN} {ENDED}  \n    A bus waits.\n\nIt lands."


@pytest.mark.parametrize("content", ["1st class only.", "1/2 fare.", "1-5 May.", "1:30 at night.", "1 000 seats."])
def test_the_start_of_a_number_is_no_mark(content):
    assert markdown([text("It sails.$^{1}$"), note(content)]).endswith(f"\n\n{content}")


def test_a_page_may_have_hundreds_of_notes():
    marked = text(" ".join(f"Port.$^{{{n}}}$ and" for n in range(1, 301)))
    assert markdown([marked, *(note(f"{n} Daily.") for n in range(1, 301))]).count("]: Daily.") == 300


def test_a_numbered_list_at_the_end_of_a_page_is_not_its_notes():
    assert markdown([text("It sails.$^{1}$"), item("1. Board")]) == "It sails.$^{1}$\n\n1. Board"


@pytest.mark.parametrize(("heading", "tied"), [(None, True), ("Notes", True), ("References", False)])
def test_endnotes_are_tied_and_references_are_not(heading, tied):
    last = [text(heading, label="section_header")] if heading else [set_in("The end.", TOP)]
    last += [set_in("1. Daily.", BOTTOM, "list_item", size=16)]
    written = markdown([set_in("It sails.$^{1}$", TOP, slack=500)], last)
    assert (written.startswith("It sails.[^1]") and written.endswith("[^1]: Daily.")) == tied


def test_html_links_a_mark_to_its_note():
    html = document([text("It sails.†"), note("† Daily.")]).to_html()
    assert 'sails.<sup><a href="#note-dagger">†</a></sup>' in html
    assert re.search(r'id="note-dagger"[^>]*><sup>†</sup> Daily', html)


HEAD, FOOT = (100, 60, 600, 90), (580, 1500, 620, 1530)


@pytest.mark.parametrize("boxed", [True, False])
def test_what_a_models_pages_repeat_in_their_margins_is_left_out(boxed):
    head, body, foot = (HEAD, TOP, FOOT) if boxed else (None,) * 3
    pages = [[text("Ferry times", head), text(f"Day {n} is calm.", body), text(str(n), foot)] for n in (7, 8, 9)]
    assert markdown(*pages) == "Day 7 is calm.\n\nDay 8 is calm.\n\nDay 9 is calm."
    assert markdown(*pages, headers=True).count("Ferry times") == 3


def test_text_in_a_margin_that_does_not_run_stays():
    pages = [[text(f"Total {n}", FOOT), text(f"Day {n} is calm.", TOP)] for n in (40, 75, 12)]
    assert markdown(*pages).count("Total") == 3
    copies = [[text("Dear member", HEAD), text("It is calm.", TOP)]] * 3
    assert markdown(*copies).count("Dear member") == 3


def test_what_the_model_took_for_a_header_stays_if_it_is_printed_once():
    pages = [[text(f"Day {n} is calm.", TOP), text(str(n), FOOT, "page_footer")] for n in (1, 2, 3)]
    pages[0].insert(0, text("Invoice 4417", HEAD, "page_header"))
    assert markdown(*pages).startswith("Invoice 4417\n\nDay 1")
    pages[1].insert(0, text("Chapter two", HEAD, "page_header"))
    assert markdown(*pages).startswith("Invoice 4417\n\nDay 1 is calm.\n\nChapter two")
