"""Running headers, page numbers and watermarks are left out with proof, and everything else is written once."""

import random
import re
from collections import Counter
from dataclasses import replace
from itertools import count

import pytest

from pagerush import Converter, Document, PageResult
from pagerush.document import Usage
from pagerush.document.blocks import Block
from support.pdfs import LETTER, lines, pdf, rule, text, translucent

CONVERTER = Converter()
BOLD = "Helvetica-Bold"
WORDS = [
    "ferry",
    "harbour",
    "keeper",
    "lantern",
    "meadow",
    "orchard",
    "river",
    "stone",
    "window",
    "winter",
    "copper",
    "basket",
    "market",
    "garden",
]
TITLE, PARTICULARS = "Quayside Bulletin", "VAT id GB 731449206"


def convert(*pages, **options):
    return CONVERTER.convert(pdf(*pages), read="text", **options)


def prose(seed, count=6):
    chance = random.Random(seed)
    return [" ".join(chance.choices(WORDS, k=11)) + "." * (n == count - 1) for n in range(count)]


def body(seed):
    return lines(72, 160, [prose(seed)[0].capitalize(), *prose(seed)[1:]], 11)


def tokens(written):
    return Counter(re.findall(r"[^\W\d_]+|-?\d+(?:[.,/]\d+)*", re.sub(r"(?m)^(?:- |\|[-| ]+\|$)|\\", "", written)))


class Maker:
    """Draws a document's body, and keeps every word of it."""

    def __init__(self, chance, top, bottom):
        self.chance, self.top, self.bottom, self.said = chance, top, bottom, []
        self.serial = count(chance.choice([1, 7, 1041]), chance.choice([1, 1, 36]))
        self.amount = chance.choice([None, "49.00"])  # every bill may have the same total

    def put(self, x, y, string, *style, **more):
        self.said.append(string)
        return text(x, y, string, *style, **more)

    def phrase(self, length):
        return " ".join(self.chance.choices(WORDS, k=length))

    def money(self):
        return f"{self.chance.randint(-900, 900)}.{self.chance.randint(10, 99)}"

    def pair(self, y, label, value):
        if self.value_at is None:
            return self.put(72, y, f"{label} {value}", 11)
        return self.put(72, y, label, 11) + self.put(self.value_at, y, value, 11)

    def invoice(self, page):
        if page == 1:
            self.value_at = self.chance.choice([None, 200, 480])
        head = self.pair(self.top, "Invoice number", str(next(self.serial)))
        head += self.pair(self.top + 15, "Date", f"{self.chance.choice([3, 3, 9])} March 2026")
        middle = sum(self.put(72, 200 + 14 * n, self.phrase(11), 11) for n in range(5))
        return head + middle + self.pair(self.bottom, "Total due", f"EUR {self.amount or self.money()}")

    def statement(self, page):
        if page == 1:
            self.pitch = self.chance.choice([14, 20, 26])
        levels = range(self.top, self.bottom + 1, self.pitch)
        rows = ((y, f"{n % 28 + 1:02}/{page:02}/2026", "Card payment", self.money()) for n, y in enumerate(levels))
        return sum(
            self.put(x, y, cell, 10) for y, *cells in rows for x, cell in zip((72, 200, 460), cells, strict=True)
        )

    def log(self, page):
        said = ["Service started", "Heartbeat ok", "Heartbeat ok", f"Worker {page} ready"]
        return sum(self.put(72, y, self.chance.choice(said), 10) for y in range(self.top, self.bottom + 1, 19))

    def slide(self, page):
        title = self.chance.choice([f"Sales in {2020 + page}", "Results", f"Step {page}"])
        points = sum(self.put(90, 200 + 30 * n, f"• {self.phrase(5)}", 14) for n in range(4))
        remark = f"Growth was {self.chance.choice([4, -4, 31])}% this year"
        return self.put(72, self.top + 10, title, 22, BOLD) + points + self.put(72, self.bottom, remark, 14)

    def table(self, page):
        head = ("Item", "Place", "Price")
        drawing = sum(text(x, self.top, cell, 10, BOLD) for x, cell in zip((76, 240, 440), head, strict=True))
        self.said += head * (page == 1)
        levels = range(self.top + 18, self.bottom + 1, 18)
        for y in levels:
            cells = self.phrase(1).title(), f"Bay {self.chance.randint(1, 3)}", self.money()
            drawing += sum(self.put(x, y, cell, 10) for x, cell in zip((76, 240, 440), cells, strict=True))
        drawing += sum(rule(72, y + 5, 540, y + 5) for y in (self.top - 18, self.top, *levels))
        return drawing + sum(rule(x, self.top - 13, x, levels[-1] + 5) for x in (72, 236, 436, 540))


def furniture(chance, pages):
    """For each page its drawing, and what should be written once."""
    first, size = chance.choice([1, 1, 17]), chance.choice([8, 9, 10])
    form = chance.choice(["{n}", "Page {n}", "Page {n} of {last}", "- {n} -"])
    x, y = chance.choice([(300, 764), (490, 764), (490, 30)])
    titled, signed = chance.random() < 0.7, chance.random() < 0.4
    drawings = [text(x, y, form.format(n=n, last=first + pages - 1), size) for n in range(first, first + pages)]
    fixed = [text(72, 30, TITLE, size)] * titled + [text(72, 764, PARTICULARS, size)] * signed
    return [sum([drawing, *fixed]) for drawing in drawings], [PARTICULARS] * signed


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("kind", ["invoice", "statement", "log", "slide", "table"])
def test_every_word_of_the_body_is_written_once_and_no_furniture(kind, seed):
    chance = random.Random(f"{kind} {seed}")
    runs, length = seed % 2, chance.randint(2, 5)
    maker = Maker(chance, *chance.choice([(72, 720), (100, 690)] + [(40, 750)] * (not runs)))
    pages = [getattr(maker, kind)(number) for number in range(1, length + 1)]
    margins, once = furniture(chance, length) if runs else ([], [])
    document = convert(*(map(sum, zip(pages, margins, strict=True)) if runs else pages))
    written, owed = tokens(document.markdown), tokens(" ".join(maker.said + once))
    assert (owed - written, written - owed) == ({}, {})
    assert not any(each.reason == "unplaced_text" for page in document.pages for each in page.review)


def test_what_is_left_out_is_listed_with_its_reason():
    document = convert(*(text(72, 30, TITLE, 9) + body(n) + text(300, 764, str(n), 9) for n in (1, 2)))
    listed = [[(each["reason"], each["text"]) for each in page["left_out"]] for page in document.to_dict()["pages"]]
    assert listed == [[("running_header", TITLE), ("page_number", number)] for number in "12"]
    assert [each.text for each in document.left_out[2]] == [TITLE, "2"]
    assert TITLE not in document.pages[0].markdown
    assert document.to_markdown(headers=True).count(TITLE) == 2


def test_a_page_number_takes_nothing_else_in_its_row_with_it():
    feet = [text(72, 764, f"Checked by {name}", 9) + text(500, 764, str(n), 9) for n, name in ((1, "Ada"), (2, "Ben"))]
    written = convert(body(1) + feet[0], body(2) + feet[1]).markdown
    assert re.findall(r"Checked by \w+|\d", written) == ["Checked by Ada", "Checked by Ben"]


def test_the_first_copy_of_particulars_loses_only_its_page_number():
    written = convert(*(body(n) + text(72, 764, f"{PARTICULARS} | Page {n} of 3", 9) for n in (1, 2, 3))).markdown
    assert (written.count(PARTICULARS), "Page" in written, "|" in written) == (1, False, False)


def test_each_bill_in_a_file_keeps_its_particulars():
    bills = (text(72, 30, "Issued 3 March 2026", 9) + body(n) + text(490, 764, "Page 1 of 1", 9) for n in range(3))
    assert convert(*bills).markdown.count("Issued 3 March 2026") == 3


@pytest.mark.parametrize("line", ["All amounts in thousands", "* estimated", "As of 31.03.2026", "ada@example.org"])
def test_a_legend_or_a_date_on_every_page_is_written_once(line):
    written = convert(*(body(n) + text(72, 764, line, 8) for n in range(3))).markdown
    assert written.count(line.lstrip("* ")) == 1


def test_a_paragraph_goes_on_past_the_first_copy_of_a_footer():
    cut = lines(72, 690, [line.rstrip(".") for line in prose(1, 3)], 11), lines(72, 80, prose(2, 3), 11)
    written = convert(*(each + text(72, 764, PARTICULARS, 8) for each in cut)).markdown
    assert written == " ".join(prose(1, 3) + prose(2, 3)).replace(". ", " ") + f"\n\n{PARTICULARS}"


def test_a_header_that_repeats_a_heading_needs_no_twin():
    pages = text(72, 100, "2.1 Compost", 16, BOLD) + body(1), text(72, 30, "2.1. COMPOST", 9) + body(2)
    assert convert(*pages).markdown.casefold().count("compost") == 1


@pytest.mark.parametrize(("header", "is_kept"), [("2.1. COMPOST AND THE ...", False), ("2.1. COMPOST OR A ...", True)])
def test_a_header_may_shorten_its_heading(header, is_kept):
    pages = text(72, 100, "2.1 Compost and the worms in it", 16, BOLD) + body(1), text(72, 30, header, 9) + body(2)
    assert ("COMPOST" in convert(*pages).markdown) == is_kept


def test_a_header_goes_although_a_bookmark_that_is_one_page_out_names_it():
    header = text(72, 30, "2.1. COMPOST", 9)
    file = pdf(header + body(1) + text(72, 600, "2.1 Compost", 16, BOLD), header + body(2))
    first, second = CONVERTER.convert(file, read="text").pages
    named = replace(second.blocks[0], label="section_header", outline=2, verdict=None)
    written = Document("a.pdf", "", [first, replace(second, blocks=[named, *second.blocks[1:]])]).markdown
    assert "2.1 Compost" in written and "COMPOST" not in written


def test_page_numbers_from_100_count_the_pages_behind_front_matter():
    pages = (text(72, 30, TITLE, 9) + text(520, 30, str(n + 100), 9) + body(n) for n in range(4))
    written = CONVERTER.convert(pdf(*[body(0)] * 105, *pages), read="text", pages="106-109").markdown
    assert TITLE not in written and not any(str(n) in written for n in range(100, 104))


def test_a_header_goes_although_the_gap_under_it_matches_one_in_the_text():
    def sheet(n):
        paragraph = [f"On day {n} the keeper of the harbour counted the boats that lay at the quay and"] * 3
        header = text(72, 40, TITLE) + text(530, 40, str(n))
        return header + lines(72, 90, paragraph, leading=14) + text(72, 168, f"Then he rested {n} hours.")

    assert TITLE not in convert(*map(sheet, range(2, 6))).markdown


@pytest.mark.parametrize(("foot", "is_kept"), [("480", True), ("1", False), ("Page 7 of 9", False)])
def test_on_a_single_page_a_number_must_show_that_it_counts(foot, is_kept):
    assert (foot in convert(body(1) + text(300, 764, foot, 9)).markdown) == is_kept


def test_pages_that_come_one_by_one_are_judged_by_those_before():
    file = pdf(*(text(72, 30, TITLE, 9) + body(n) for n in range(3)))
    pages = list(CONVERTER.pages(file, read="text"))
    assert [TITLE in page.markdown for page in pages] == [True, False, False]
    assert Document("a.pdf", "", pages).markdown == CONVERTER.convert(file, read="text").markdown


def test_a_page_that_is_taken_out_of_its_document_has_its_header_again():
    document = convert(*(text(72, 30, TITLE, 9) + body(n) for n in range(3)))
    alone = Document("a.pdf", "", document.pages[1:2])
    assert (alone.markdown.startswith(TITLE), alone.left_out) == (True, {})


def scanned(*pages):
    """From a model's blocks: a header, some text and a footer."""
    boxes = (100, 60, 600, 90), (100, 300, 1100, 900), (580, 1500, 620, 1530)
    results = []
    for number, (head, foot) in enumerate(pages, 1):
        parts = zip(("page_header", "text", "page_footer"), boxes, (head, " ".join(prose(number)), foot), strict=True)
        blocks = [Block(*part) for part in parts if part[2]]
        results.append(PageResult(number, 2 * LETTER[0], 2 * LETTER[1], "ok", "", blocks, Usage()))
    return Document("a.pdf", "", results).markdown


@pytest.mark.parametrize(
    "heads",
    [
        ["Invoice 1041", "Invoice 1042", "Invoice 1043"],
        ["Question 1", "Question 2", "Question 3"],
        ["Growth -4", "Growth 4", "Growth +4"],
        ["Dose 5 mg", "Dose 5 g", "Dose 5 ml"],
        ["Alder Nurseries", "", ""],
    ],
    ids=lambda heads: heads[0],
)
def test_what_a_model_took_for_a_header_stays_without_proof(heads):
    written = scanned(*((head, "") for head in heads))
    assert all(head in written for head in heads)


def test_a_scanned_books_alternating_headers_are_left_out():
    heads = [f"{n} THE BEE BOOK." if n % 2 == 0 else f"SWARMS {n}" for n in range(26, 32)]
    assert not re.search(r"[A-Z]|\d", scanned(*((head, "") for head in heads)))


def slanted(words, size, colour, opacity=1):
    return translucent(opacity, text(150, 520, words, size, BOLD, colour, angle=-40))


@pytest.mark.parametrize("mark", [slanted("DRAFT", 100, 0xD0D0D0), slanted("DRAFT", 120, 0xFF0000, 0.2)])
def test_a_watermark_is_left_out_if_other_pages_have_it_too(mark):
    document = convert(mark + body(1), mark + body(2))
    assert "DRAFT" not in document.markdown
    assert [(each.reason, each.text) for each in document.left_out[2]] == [("watermark", "DRAFT")]
    once = convert(mark + body(1), body(2))
    assert (once.markdown.count("DRAFT"), once.left_out) == (1, {})


@pytest.mark.parametrize("stamp", [slanted("PAID", 40, 0xCC0000), slanted("PAID", 40, 0xCC0000, 0.4)])
def test_a_stamp_is_written_on_every_page_that_has_it(stamp):
    assert convert(stamp + body(1), stamp + body(2)).markdown.count("PAID") == 2


def test_a_tiled_watermark_is_its_own_proof():
    tiles = sum(text(x, y, "Copy 41", 10, colour=0xCCCCCC, angle=-30) for x in (60, 260, 460) for y in (100, 400, 700))
    document = convert(tiles + body(1))
    assert "Copy" not in document.markdown
    assert [each.text for each in document.left_out[1]] == ["Copy 41"] * 9


@pytest.mark.parametrize("step", [1, 5, 10])
@pytest.mark.parametrize("unit", ["mg ", ""])
def test_quantities_that_start_lines_are_no_line_numbers(step, unit):
    rows = enumerate(prose(3, 12), 1)
    document = convert(
        sum(text(72, 100 + 16 * n, str(step * n)) + text(100, 100 + 16 * n, unit + row) for n, row in rows)
    )
    assert re.findall(r"\d+", document.markdown) == [str(step * n) for n in range(1, 13)]


@pytest.mark.parametrize("step", [1, 5])
def test_numbers_that_count_the_lines_are_listed(step):
    numbers = range(step, 31, step)
    margin = sum(text(40, 100 + 16 * n, str(n), 7) for n in numbers)
    document = convert(margin + lines(72, 116, prose(4, 30), 11, 16))
    assert not re.search(r"\d", document.markdown)
    assert [(each.reason, each.text) for each in document.left_out[1]] == [("line_number", " ".join(map(str, numbers)))]


@pytest.mark.parametrize(
    "feet",
    [
        ["Result: pass", "Result: fail", "Result: pass", "Result: pass"],
        ["Paid", "Overdue", "Paid", "Paid"],
        ["Net pay 2,150.00"] * 3,
        ["Te betalen 49,00"] * 3,
        ["Gross weight 12 kg"] * 3,
        ["Box 1 of 3", "Box 2 of 3", "Box 3 of 3"],
    ],
    ids=lambda feet: feet[0],
)
def test_a_value_that_recurs_in_the_margin_is_written_each_time(feet):
    written = convert(*(body(n) + text(72, 764, foot, 9) for n, foot in enumerate(feet))).markdown
    assert [written.count(foot) for foot in feet] == list(map(feet.count, feet))


def test_a_header_that_changes_back_is_written_again():
    heads = ["Account 41-A", "Account 77-B", "Account 41-A"]
    pages = (text(72, 30, heads[n // 2], 9) + body(n) + text(300, 764, str(n + 1), 9) for n in range(6))
    assert re.findall(r"Account \S+", convert(*pages).markdown) == heads


def test_a_pale_stamp_that_only_some_pages_have_is_written():
    stamp = slanted("CANCELLED", 70, 0xC0C0C0)
    assert convert(stamp + body(1), body(2), stamp + body(3)).markdown.count("CANCELLED") == 2


def test_the_days_of_a_calendar_are_no_line_numbers():
    days = (text(72, 80 + 21 * n, str(n)) + text(110, 80 + 21 * n, "Market day" * (n % 3 == 0)) for n in range(1, 32))
    assert len(re.findall(r"\d+", convert(sum(days)).markdown)) == 31
