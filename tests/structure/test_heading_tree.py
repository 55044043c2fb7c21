"""Headings over whole documents: from outlines, tags, numbers and type, for every reader."""

import random
from dataclasses import replace

import pikepdf
import pytest
from pikepdf import Dictionary, Name, OutlineItem

from pagerush import Converter
from pagerush.document import PageContent, Usage
from pagerush.document.blocks import HEADINGS, Block, Face, Run, TextLine
from pagerush.layout import lay_out
from pagerush.layout.text.wording import number_of
from pagerush.pages import open_source
from pagerush.structure.headings import HeadingTree, body_face, with_page_headings
from pagerush.structure.running import judged
from support.pdfs import lines, pdf, read, text, within

BOLD, ITALIC = "Helvetica-Bold", "Helvetica-Oblique"
PROSE = [
    "The ferry leaves the north pier on the hour and calls at both islands before it",
    "returns with the afternoon post and whatever the fishing boats have landed.",
]
BODY = Face(10, "Serif")


def sheet(*headings):
    """Each heading is its text, size and font, and has a paragraph under it."""
    drawings = (
        text(72, 130 + 90 * n, *heading) + lines(72, 155 + 90 * n, PROSE, 10) for n, heading in enumerate(headings)
    )
    return sum(drawings)


def outlined(*entries):
    """Each entry is its depth, title and page."""

    def edit(document):
        with document.open_outline() as outline:
            lists = [outline.root]
            for depth, title, page in entries:
                lists[depth - 1].append(item := OutlineItem(title, page - 1))
                lists[depth:] = [item.children]

    return edit


def pages_of(file, reader="layer", numbers=None):
    """A model gives every heading the same level, with or without boxes. A scan has no words."""
    with open_source(file) as source:
        for number in numbers or range(1, source.page_count + 1):
            page = source.with_words(source.page(number))
            blocks = lay_out(page).blocks
            if reader != "layer":
                blocks = [replace(block, lines=()) for block in blocks]
                blocks = [Block("section_header", b.box, b.text, 1) if b.label in HEADINGS else b for b in blocks]
            if reader == "no boxes":
                blocks = [replace(block, box=None) for block in blocks]
            page = replace(page, words=()) if reader == "scan" else page
            blocks = with_page_headings(blocks, page)
            yield PageContent(number, *page.image.size, "ok", "", blocks, Usage(), body=body_face(blocks, page))


def hashes(pages):
    blocks = (block for page in pages for block in page.blocks if block.label in HEADINGS)
    return [f"{'#' * ((block.level or 0) + 1)} {block.text}" for block in blocks]


def with_heading_tree(pages):
    return HeadingTree(pages).applied(pages)


def tree(file, *arguments):
    return hashes(with_heading_tree(list(pages_of(file, *arguments))))


def heading(words, size=None, label="section_header", box=None, **face):
    own = (TextLine(0, 0, 0, 0, 0, Face(size, **{"font": "Sans", "bold": True} | face)),) if size else ()
    return Block(label, box, words, 1 if label == "section_header" else None, lines=own)


PARAGRAPH = Block("text", None, " ".join(PROSE))


def settled(*pages):
    made = [PageContent(n, 1000, 1000, "ok", "", list(blocks), Usage(), body=BODY) for n, blocks in enumerate(pages, 1)]
    return list(with_heading_tree(judged(made)))


def with_text(*headings):
    return [block for each in headings for block in (each, PARAGRAPH)]


@pytest.mark.parametrize("reader", ["layer", "boxes", "no boxes", "scan"])
def test_levels_follow_the_type_across_pages(reader):
    file = pdf(
        sheet(("Island ferries", 24, BOLD), ("Routes", 17, BOLD), ("Both islands", 13, BOLD)),
        sheet(("Sailings by day", 13, BOLD), ("Tickets", 17, BOLD), ("The north pier", 13, BOLD)),
    )
    assert tree(file, reader) == [
        *("# Island ferries", "## Routes", "### Both islands"),
        *("### Sailings by day", "## Tickets", "### The north pier"),
    ]


@pytest.mark.parametrize(
    "expected",
    [
        ["## 1 Soil", "### 1.1 Sand", "#### 1.1.1 Grit", "### 1.2 Clay", "## 2 Water", "## References"],
        ["## I. Soil", "### A. Sand", "#### 1) Grit", "#### 2) Dust", "### B. Clay", "## II. Water", "### A. Rain"],
        ["## Part I Soil", "### Chapter 1 Sand", "#### 1.1 Grit", "## Part II Water", "### Chapter 2 Rain"],
        ["## 7 Results", "## A Proofs", "### A.1 Lemma", "### A.2 Theorem", "## Appendix B: Data", "### B.1 Wells"],
        ["## 第一章 总则", "### 第一节 目的", "#### 一、范围", "##### （一）土壤", "#### 二、定义", "## 第二章 附则"],
        ["## 제1장 총칙", "### 1. 목적", "#### 가. 범위", "#### 나. 정의", "### 2. 적용", "## 제2장 부칙"],
        ["## I. Soil", *(f"### {letter}. Sand" for letter in "ABCDEFGHIJ"), "## II. Water"],
        ["## 1.0 Soil", "### 1.1 Sand", "## 2.0 Water", "### 2.2 Rain"],
    ],
)
@pytest.mark.parametrize("size", [12, None])
def test_levels_follow_the_numbers_where_the_type_is_the_same_or_unknown(expected, size):
    assert hashes(settled(with_text(*(heading(each.lstrip("# "), size) for each in expected)))) == expected


@pytest.mark.parametrize("words", ["2024 in review", "Part time work", "Chapters", "3D printing", "R: a language"])
def test_what_is_no_number(words):
    assert number_of(words) is None


@pytest.mark.parametrize(
    ("upper", "lower"),
    [
        ({}, {"bold": False, "italic": True}),
        ({}, {"italic": True}),
        ({"colour": 0x2050A0}, {}),
        ({"font": "Slab"}, {}),
    ],
)
def test_levels_of_one_size(upper, lower):
    names = [heading("Soil", 12, **upper), heading("Sand", 12, **lower), heading("Clay", 12, **lower)]
    found = hashes(settled(with_text(*names, heading("Water", 12, **upper))))
    assert found == ["## Soil", "### Sand", "### Clay", "## Water"]


def test_capitals_make_a_level_and_acronyms_or_code_do_not():
    found = hashes(settled(with_text(*(heading(each, 12) for each in ["OVERVIEW", "Sand", "USE", "Rain"]))))
    assert found == ["## OVERVIEW", "### Sand", "## USE", "### Rain"]
    names = [heading("Install", 14), heading("API", 14), heading("open()", 11.4, monospace=True), heading("Help", 14)]
    assert hashes(settled(with_text(*names))) == ["## Install", "## API", "## open()", "## Help"]


def test_numbered_steps_and_a_large_label_leave_the_sections_as_they_are():
    names = [("1 Soil", 16), ("1. Dig", 11), ("1.1 Sand", 13), ("Sales", 30), ("1.2 Clay", 13), ("2 Water", 16)]
    found = hashes(settled(with_text(heading("Gardens", 40)), with_text(*(heading(*each) for each in names))))
    assert found == ["# Gardens", "## 1 Soil", "### 1. Dig", "### 1.1 Sand", "### Sales", "### 1.2 Clay", "## 2 Water"]


@pytest.mark.parametrize("reader", ["layer", "boxes", "no boxes"])
def test_an_outline_gives_levels_and_finds_what_the_page_missed(reader):
    run_in = text(72, 400, "Fares.", 10, BOLD) + text(106, 400, PROSE[0], 10) + text(72, 412, PROSE[1], 10)
    file = pdf(
        sheet(("1 Routes", 14, BOLD), ("Winter", 14, BOLD), ("Night boats", 10)) + run_in,
        sheet(("Tickets", 14, BOLD)),
        edit=outlined((1, "Routes", 1), (2, "Winter", 1), (3, "Night boats", 1), (2, "Fares", 1), (1, "Tickets", 1)),
    )
    assert tree(file, reader) == ["## 1 Routes", "### Winter", "#### Night boats", "### Fares.", "## Tickets"]
    [page] = pages_of(file, reader, [1])
    assert hashes([page]) == ["## 1 Routes", "### Winter", "#### Night boats", "### Fares."]
    assert page.blocks[-1].text == " ".join(PROSE)


def test_a_sentence_that_begins_like_an_entry_stays_whole():
    assert tree(pdf(lines(72, 200, PROSE, 10), edit=outlined((1, "The ferry", 1)))) == []


def test_a_split_keeps_runs_scores_and_captions():
    page = read(
        pdf(text(72, 100, "Fares.", 10, BOLD) + text(106, 100, "See the map", 10), edit=outlined((1, "Fares", 1)))
    )
    runs = Run("text", "Fares.", bold=True), Run("text", "See the"), Run("text", "map", link="https://example.org")
    blocks = [Block("text", runs=runs, scores=(0.1, 0.2, 0.3, 0.4)), Block("picture"), Block("caption", parent=1)]
    head, rest, _, caption = with_page_headings(blocks, page)
    assert (head.label, head.text, head.runs, head.scores) == ("section_header", "Fares.", (), (0.1,))
    assert (rest.text, rest.runs, rest.scores, caption.parent) == ("See the map", runs[1:], (0.2, 0.3, 0.4), 2)


def test_a_flat_outline_is_not_believed():
    names = [("Soil", 17, BOLD), ("Sand", 12, BOLD), ("Water", 17, BOLD), ("Rain", 12, BOLD)]
    file = pdf(sheet(*names), edit=outlined(*((1, name, 1) for name, *_ in names)))
    assert tree(file) == ["## Soil", "### Sand", "## Water", "### Rain"]


def test_an_entry_that_holds_all_others_is_the_title_and_chosen_pages_keep_their_levels():
    file = pdf(
        sheet(("Ferries", 14, BOLD), ("Routes", 14, BOLD)),
        sheet(("Winter", 14, BOLD), ("Tickets", 14, BOLD)),
        edit=outlined((1, "Ferries", 1), (2, "Routes", 1), (3, "Winter", 2), (2, "Tickets", 2)),
    )
    assert tree(file) == ["# Ferries", "## Routes", "### Winter", "## Tickets"]
    assert tree(file, "layer", [2]) == ["### Winter", "## Tickets"]


def test_an_outline_that_holds_itself_ends():
    def edit(document):
        outlined((1, "Routes", 1), (2, "Winter", 1), (1, "Tickets", 1))(document)
        first = document.Root.Outlines.First
        first.First.First, first.Next.Next = first, first

    assert [(each.title, each.depth) for each in read(pdf(sheet(("Routes",)), edit=edit)).bookmarks] == [
        *(("Routes", 1), ("Winter", 2), ("Tickets", 1))
    ]


@pytest.mark.parametrize("reader", ["layer", "boxes"])
def test_tags_give_levels_find_a_run_in_heading_and_demote_a_bold_paragraph(reader):
    kinds = ["H1", "P", "H2", "P", "H3", "P", "P", "P", "H2", "P"]

    def tag(document):
        page, root = document.pages[0].obj, document.make_indirect(Dictionary(Type=Name.StructTreeRoot))
        entries = (
            Dictionary(Type=Name.StructElem, S=Name(f"/{kind}"), P=root, Pg=page, K=n) for n, kind in enumerate(kinds)
        )
        root.K = list(map(document.make_indirect, entries))
        root.ParentTree = Dictionary(Nums=[0, root.K])
        page.StructParents, document.Root.StructTreeRoot, document.Root.MarkInfo = 0, root, Dictionary(Marked=True)

    pieces = [
        drawing
        for n, words in enumerate(["Ferries", "Routes", "Winter", "MIND THE STEP"])
        for drawing in (text(72, 130 + 90 * n, words, 10, BOLD), lines(72, 155 + 90 * n, PROSE, 10))
    ]
    pieces += [text(72, 500, "Fares", 10, BOLD), text(102, 500, PROSE[0], 10) + text(72, 512, PROSE[1], 10)]
    file = pdf(sum(within(f"/P <</MCID {n}>> BDC", each, "EMC") for n, each in enumerate(pieces)), edit=tag)
    assert tree(file, reader) == ["# Ferries", "## Routes", "### Winter", "## Fares"]


def test_a_page_by_itself_has_the_title_and_the_levels_of_a_document_of_one_page():
    file = pdf(sheet(("Ferries", 22, BOLD), ("Routes", 16, BOLD), ("Winter", 12, BOLD), ("Fares", 16, BOLD)))
    assert hashes(pages_of(file)) == tree(file) == ["# Ferries", "## Routes", "### Winter", "## Fares"]


def test_a_later_page_has_no_title_and_a_models_levels_stay_on_their_page():
    file = pdf(sheet(("Ferries", 22, BOLD)), sheet(("Routes", 22, BOLD), ("Winter", 12, BOLD)))
    assert hashes(pages_of(file, "layer", [2])) == ["## Routes", "### Winter"]
    assert hashes(pages_of(file, "model", [2])) == ["## Routes", "## Winter"]


def test_a_heading_that_is_set_like_later_ones_is_no_title():
    pages = with_text(heading("Soil", 20, "title"), heading("Sand", 12)), with_text(heading("Water", 20, "title"))
    assert hashes(settled(*pages)) == ["## Soil", "### Sand", "## Water"]


def test_a_cover_has_the_title_although_chapters_are_larger():
    cover = [heading("Gardens", 18), heading("Ann Orr", 14)]
    chapters = [
        [heading(f"Chapter {n}", 20), heading(name, 24), PARAGRAPH] for n, name in enumerate(["Soil", "Water"], 1)
    ]
    assert hashes(settled(cover, *chapters)) == ["# Gardens", "## Chapter 1 Soil", "## Chapter 2 Water"]


def test_authors_contents_lines_and_running_titles_are_no_headings():
    running = heading("Notes on gardens", 10, box=(100, 30, 400, 50))
    first = [
        heading("Gardens", 24),
        heading("Ann Orr", 15),
        *with_text(heading("Abstract", 11)),
        heading("Contents", 13),
    ]
    first += [heading("1 Soil", 10), heading("2 Water 3", 10), heading("3 Light", 10)]
    later = [[running, *with_text(heading(name, 13))] for name in ("1 Soil", "2 Water", "3 Light")]
    pages = settled(first, *later)
    assert hashes(pages) == ["# Gardens", "## Abstract", "## Contents", "## 1 Soil", "## 2 Water", "## 3 Light"]
    assert [page.blocks[0].label for page in pages[1:]] == ["page_header"] * 3


def test_the_document_finds_a_heading_by_its_type_or_its_number():
    names = [
        heading(name, 13, "text" if name == "Clay" else "section_header") for name in ("Sand", "Clay", "Silt", "Peat")
    ]
    assert hashes(settled(with_text(*names))) == ["## Sand", "## Clay", "## Silt", "## Peat"]
    names = [heading("1. Sand", 10), heading("2. Clay", 10, "list_item"), heading("7. Peat", 10, "list_item")]
    assert hashes(settled(with_text(*names))) == ["## 1. Sand", "## 2. Clay"]


def test_a_title_that_is_broken_into_lines_is_one():
    title = text(72, 70, "Island ferries:", 20, BOLD) + text(72, 94, "A history of the western routes", 20, BOLD)
    assert tree(pdf(title + sheet(("Routes", 13, BOLD)))) == [
        "# Island ferries: A history of the western routes",
        "## Routes",
    ]


def test_centred_headings_are_above_flush_ones():
    names = [(220, "Method"), (72, "Boats"), (72, "Crews"), (220, "Results")]
    drawings = (
        text(x, 130 + 120 * n, name, 10, BOLD) + lines(72, 155 + 120 * n, PROSE * 2, 10)
        for n, (x, name) in enumerate(names)
    )
    assert tree(pdf(sum(drawings))) == ["## Method", "### Boats", "### Crews", "## Results"]


def test_the_name_of_a_program_or_a_function_is_a_heading():
    file = pdf(sheet(("Tools", 14, BOLD), ("pipx", 10, BOLD), ("Calls", 14, BOLD), ("open()", 10, "Courier-Bold")))
    assert tree(file) == ["## Tools", "### pipx", "## Calls", "### open()"]


def test_alternate_running_titles_and_a_charts_title_are_no_headings():
    pages = [with_text(heading(name, 12)) for name in ("Soil", "Water", "Light", "Wind")]
    pages[2][:0] = [heading("Mean Rainfall", 16), Block("picture")]
    for number in (2, 4):
        pages[number - 1].insert(0, heading(f"{number + 30} Ann Orr", 14, box=(100, 30, 400, 50)))
    assert hashes(settled(*pages)) == ["## Soil", "## Water", "## Light", "## Wind"]


def test_pages_without_cues_keep_the_models_levels_without_gaps():
    blocks = [Block("title", None, "Gardens"), *(Block("section_header", None, "Soil", n) for n in (2, 4, 4, 2))]
    assert hashes(settled(blocks)) == ["# Gardens", "## Soil", "### Soil", "### Soil", "## Soil"]


@pytest.mark.parametrize("seed", range(40))
def test_any_document_keeps_its_words_and_skips_no_level(seed):
    chance = random.Random(seed)

    def block():
        words = chance.choice(
            ["Chapter 2", "Part I", "1 Soil", "1.1 Sand", "A.1 Data", "I. Rain", "Contents", "Note", "?", " "]
        )
        face = chance.choice([None, Face(chance.choice([0, 10, 12, 20]), chance.choice(["", "Sans"]))])
        own = chance.choice([(), (TextLine(0, 0, 0, 0, 0, face, chance.choice(["", "P", "Title", "H1", "H3"])),)])
        label, outline = chance.choice([*HEADINGS, "text"]), chance.choice([None, None, None, 0, 1, 3])
        return chance.choice([PARAGRAPH, Block(label, None, words, lines=own, outline=outline)])

    pages = [[block() for _ in range(chance.randrange(12))] for _ in range(4)]
    found = settled(*pages)
    assert [" ".join(b.text for b in page.blocks).split() for page in found] == [
        " ".join(b.text for b in blocks).split() for blocks in pages
    ]
    levels = [len(each.split()[0]) for each in hashes(found) if each.strip("# ")]
    assert levels.count(1) <= 1
    assert all(level <= before + 1 for before, level in zip([1, *levels], levels, strict=False))


@pytest.mark.parametrize("with_outline", [True, False])
def test_a_paper_has_its_outline(shared, tmp_path, with_outline):
    def entries(items, depth):
        return [each for item in items for each in [(depth, item.title), *entries(item.children, depth + 1)]]

    with pikepdf.open(shared / "corpus/documents/paper-14-pages.pdf") as document:
        expected = entries(document.open_outline().root, 1)
        if not with_outline:
            del document.Root.Outlines
        document.save(tmp_path / "paper.pdf")
    pages = with_heading_tree(Converter().convert(tmp_path / "paper.pdf", read="text").pages)
    found = [(b.level, number_of(b.text)) for page in pages for b in page.blocks if b.label == "section_header"]
    assert len(expected) == 26
    assert [(level, number.title) for level, number in found if number] == expected
