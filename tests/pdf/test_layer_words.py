"""The words of the text layer: their places, styles and spelling."""

import pikepdf
import pytest
from pikepdf import Dictionary, Name

from pagerush.pages import open_source
from pagerush.pages.turning import TURNS, turned
from support.pdfs import Drawing, annotation, box, form, image, lines, pdf, read, rule, text, within

SIZE = (300, 200)
PANGRAM = "Sphinx of black quartz judge my vow and go home"


def words(drawing, **options):
    return read(pdf(drawing, size=SIZE, **options)).words


def spelt(drawing):
    return "".join(word.text for word in words(drawing)).strip()


def shown(array, font="Helvetica", spacing=0):
    """A TJ array, whose numbers move the pen back by thousandths of an em."""
    drawing = text(20, 50, "", font=font, spacing=spacing)
    return Drawing(drawing.content.replace("<> Tj", f"[{array}] TJ"), drawing.resources)


@pytest.mark.parametrize("dpi", [72, 144, 300])
def test_a_word_has_its_place_and_style(dpi):
    page = read(pdf(text(20, 50, "ab cd", 10, "Courier-BoldOblique", 0x204080), size=SIZE), dpi=dpi)
    first, second = page.words
    scale = dpi / 72
    assert (first.text, second.text, first.font, first.colour) == ("ab ", "cd\n", "Courier-BoldOblique", 0x204080)
    assert (first.bold, first.italic, first.monospace, first.angle) == (True, True, True, 0)
    assert (first.size, first.baseline) == pytest.approx((10 * scale, 50 * scale), abs=0.2)
    assert [side / scale for side in second.box] == pytest.approx((38, 42, 50, 52), abs=1.2)


def test_size_and_place_follow_a_forms_matrix():
    (word,) = words(form(text(10, 20, "Large", 6), 30, 40, scale=3))
    assert (word.size, word.box[0], word.baseline) == pytest.approx((36, 120, 200), abs=0.1)
    assert (word.bold, word.italic, word.monospace) == (False, False, False)


def test_a_type_3_font_is_measured():
    def font(document):
        glyph = document.make_stream(b"60 0 0 0 50 70 d1 0 0 50 70 re f")
        return Dictionary(
            Type=Name.Font,
            Subtype=Name.Type3,
            FontBBox=[0, 0, 50, 70],
            FontMatrix=[1, 0, 0, 1, 0, 0],
            CharProcs=Dictionary(H=glyph),
            Encoding=Dictionary(Differences=[72, Name.H]),
            FirstChar=72,
            LastChar=72,
            Widths=[60],
        )

    (word,) = words(Drawing("BT /T 0.12 Tf 20 -50 Td (HHH) Tj ET", {("Font", "T"): font}))
    assert (word.text, word.visibility, word.size) == ("HHH\n", "visible", pytest.approx(24, abs=0.5))


@pytest.mark.parametrize(("name", "expected"), [("Listing", True), ("SimSun", False)])
def test_even_widths_of_half_an_em_are_code_unless_the_font_is_cjk(name, expected):
    def narrow(document):
        (font,) = document.pages[0].Resources.Font.values()
        font.BaseFont, font.FirstChar, font.LastChar, font.Widths = Name("/" + name), 32, 126, [500] * 95

    assert {word.monospace for word in words(text(20, 50, PANGRAM, 8), edit=narrow)} == {expected}


def test_a_word_ends_where_its_style_or_baseline_changes():
    water = text(20, 50, "H", 10, "Courier") + text(26, 52, "2", 5, "Courier") + text(29, 50, "O", 10, "Courier")
    found = words(water + text(35, 50, "!", 10, "Courier-Bold") + text(120, 50, "far") + text(20, 70, "next"))
    assert [word.text for word in found] == ["H", "2", "O", "! ", "far\n", "next\n"]


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [
        (shown("(no) -250 (spaces) 30 (hip)"), "no spaceship"),
        (shown("(fal ) 278 (se one)"), "false one"),
        (shown("(chef) -230 (of)", "Times-Italic"), "chef of"),
        (text(20, 50, "ANNUAL REPORT", spacing=4), "ANNUAL REPORT"),
        (shown(" -300 ".join(f"({c})" for c in "WIDE") + " -800 (S) -300 (E) -300 (T)"), "WIDE SET"),
        (shown("(tightly) -270 (set)", spacing=-2.5), "tightly set"),
        (text(20, 50, "N O T I C E"), "NOTICE"),
        (text(20, 50, "A B C D E F"), "A B C D E F"),
        (text(20, 50, "1 5 2 9 4 7"), "1 5 2 9 4 7"),
        (lines(20, 50, ["a well-known exam-", "ple"]), "a well-known exam\u00adple"),
        (text(20, 50, "well-known", reads={"-": "\u00ad"}), "well-known"),
    ],
)
def test_spaces_follow_the_gaps(drawing, expected):
    assert spelt(drawing) == expected


@pytest.mark.parametrize(
    ("drawing", "expected"),
    [
        (text(20, 50, "oXce", reads={"X": "\ufb03"}), "office"),
        (text(20, 50, "xAy", reads={"A": "\U0001d400"}), "x\U0001d400y"),
        (shown(r"(caf) -110 (\264) 443 (e Schr) -110 (\250) 443 (odinger)"), "café Schrödinger"),
        (shown(r"(Jan facade) 5400 (\264) -2400 (\270)", "Courier"), "Ján façade"),
        (text(20, 50, "naive", 10, "Courier", reads={"i": "ı"}) + text(32, 50, "¨", 10, "Courier"), "naïve"),
        (lines(20, 50, ["2.1", "~~~"], leading=11, font="Courier"), "2.1\n~~~"),
        (text(20, 50, "a ^b ~c `d`"), "a ^b ~c `d`"),
        (text(20, 50, "• one", reads={"•": "\uf0b7"}), "• one"),
        (text(20, 50, "a", font="Symbol", reads={"a": "\uf061"}), "α"),
        (text(20, 50, "•", reads={"•": "\ue001"}) + text(32, 50, "one"), "• one"),
        (text(20, 50, "abcd", reads=dict(zip("abcd", "םולש", strict=True))), "שלום"),
        (text(20, 50, "abc", reads={"a": "\ufee1", "b": "\ufefc", "c": "\ufeb3"}), "سلام"),
        (text(20, 50, "abc", reads={"a": "م", "b": "لا", "c": "س"}), "سلام"),
    ],
)
def test_spelling(drawing, expected):
    assert spelt(drawing) == expected


@pytest.mark.parametrize(
    ("visual", "logical"),
    [
        ("fed ,12.5% (cba)", "(אבג) 12.5%, דהו"),
        ("fedcba ,PDF X cba", "אבג PDF X, אבגדהו"),
        ("THE WORDS fed 42 cba MEAN", "THE WORDS אבג 42 דהו MEAN"),
    ],
)
def test_lines_of_both_directions_are_in_logical_order(visual, logical):
    assert spelt(text(20, 50, visual, reads=dict(zip("abcdef", "אבגדהו", strict=True)))) == logical


def test_stacked_ideographs_run_down_the_page():
    (word,) = words(lines(50, 50, "MWOQG", 12, 12, reads=dict(zip("MWOQG", "縦書きの文", strict=True))))
    assert (word.text, word.angle) == ("縦書きの文\n", 90)


def test_text_drawn_twice_is_kept_once():
    shadow = lines(21, 51, ["Hello all"], colour=0x999999) + lines(20, 50, ["Hello all"])
    assert spelt(shadow) == "Hello all"
    strokes = [lines(20 + shift, 50, [f"line {n}" for n in range(8)]) for shift in (0, 0.3)]
    found = words(sum(strokes))
    assert [word.text.strip() for word in found] == [part for n in range(8) for part in ("line", str(n))]
    assert all(word.bold for word in found)


@pytest.mark.parametrize("angle", [30, 90, 180, 270, 315])
def test_text_at_an_angle(angle):
    found = words(text(150, 100, "on a slant", angle=angle))
    assert [(word.text.strip(), word.angle, word.visibility) for word in found] == [
        (part, angle, "visible") for part in ("on", "a", "slant")
    ]


@pytest.mark.parametrize("turn", TURNS[1:])
def test_a_rotated_page_turns_back_with_all_that_it_holds(turn):
    drawing = text(20, 50, "level text") + text(200, 150, "rising", angle=270) + rule(19, 46.5, 46, 46.5)
    drawing += (
        box(30, 80, 90, 120) + image(100, 80, 160, 120) + annotation(20, 150, 90, 170, "Widget", FT=Name.Tx, T="a")
    )
    plain, back = read(pdf(drawing, size=SIZE)), turned(read(pdf(drawing, size=SIZE, rotate=turn)), 360 - turn)

    def numbers(page):
        rules, shapes, images, fields = page.graphics
        boxes = [*rules, *images, *(item.box for item in (*shapes, *fields, *page.words))]
        return [side for box in boxes for side in box] + [n for w in page.words for n in (w.baseline, w.angle, w.x)]

    assert sorted((word.text, word.struck) for word in plain.words) == [
        ("level ", True),
        ("rising\n", False),
        ("text\n", False),
    ]
    assert sorted((w.text, w.struck) for w in back.words) == sorted((w.text, w.struck) for w in plain.words)
    assert sorted(numbers(back)) == pytest.approx(sorted(numbers(plain)), abs=0.1)


@pytest.mark.parametrize(
    ("mark", "expected"),
    [
        (rule(44, 47, 74, 47), "wrong"),
        (box(44, 46.7, 62, 47.3), "wro"),
        (annotation(44, 41, 74, 53, "StrikeOut"), "wrong"),
        (rule(44, 51.5, 74, 51.5), ""),
        (rule(44, 42, 74, 42), ""),
        (rule(5, 47, 290, 47), ""),
        (rule(100, 47, 110, 47), ""),
    ],
)
def test_struck(mark, expected):
    found = words(text(20, 50, "not wrong now", 10, "Courier") + mark)
    assert "".join(word.text for word in found if word.struck).strip() == expected
    assert "".join(word.text for word in found) == "not wrong now\n"


@pytest.mark.parametrize(
    "reads",
    [
        {letter: chr(ord(letter) - 1) for letter in "bcdefghijklmnopqrstuvwxyz"},
        {letter: chr(ord(letter) - ord("a") + ord("а")) for letter in "abcdefghijklmnopqrstuvwxyz"},
        {letter: chr(ord(letter) + 0x4E00) for letter in "abcdefghijklmnopqrstuvwxyz"},
        {letter: chr(ord(letter) + 0xE000) for letter in "abcdefghijklmnopqrstuvwxyz"},
    ],
    ids=["shifted", "cyrillic", "ideographs", "private"],
)
def test_a_font_with_a_wrong_mapping_is_garbled(reads):
    found = words(text(10, 50, PANGRAM, font="Times-Roman", reads=reads) + text(10, 80, PANGRAM))
    assert {(word.font, word.garbled) for word in found} == {("Times-Roman", True), ("Helvetica", False)}


@pytest.mark.parametrize("font", ["Times-Italic", "Courier", "Helvetica-Bold"])
def test_one_bad_glyph_spoils_one_word(font):
    found = words(text(5, 50, PANGRAM, 9, font, reads={"z": "\ue000"}))
    assert [word.text for word in found if word.garbled] == ["quart\ue000 "]


def test_capitals_that_read_as_lower_case_are_not_garbled():
    found = words(text(5, 50, PANGRAM.upper(), 8, reads={letter.upper(): letter for letter in PANGRAM}))
    assert [word.garbled for word in found] == [False] * 10


def test_tags():
    def tag(document):
        page, root = document.pages[0].obj, document.make_indirect(Dictionary(Type=Name.StructTreeRoot))

        def element(kind, parent, **entries):
            return document.make_indirect(Dictionary(Type=Name.StructElem, S=Name(kind), P=parent, Pg=page, **entries))

        top = element("/Document", root)
        top.K = [element("/Title", top, K=1), element("/P", top, K=0)]
        root.K, root.RoleMap = top, Dictionary(Title=Name.H1)
        root.ParentTree = Dictionary(Nums=[0, pikepdf.Array([top.K[1], top.K[0]])])
        page.StructParents, document.Root.StructTreeRoot, document.Root.MarkInfo = 0, root, Dictionary(Marked=True)

    drawing = within("/P <</MCID 0>> BDC", text(20, 80, "body"), "EMC")
    drawing += within("/H1 <</MCID 1>> BDC", form(text(20, 50, "title")), "EMC")
    drawing += within("/Artifact BMC", text(20, 180, "7"), "EMC") + text(20, 120, "loose")
    assert {word.text.strip(): word.tags for word in words(drawing, edit=tag)} == {
        "title": (("Document", 1), ("H1", 2)),
        "body": (("Document", 1), ("P", 3)),
        "7": (("Artifact", 0),),
        "loose": (),
    }


def test_words_do_not_depend_on_which_page_was_read_last():
    file = pdf(text(20, 50, "one") + text(20, 80, "gone", colour=0xFFFFFF), text(20, 50, "two"), size=SIZE)
    with open_source(file) as source:
        first = source.page(1)
        source.page(2)
        assert source.with_words(first) == read(file) == source.with_words(source.page(1))
    assert source.with_words(first) == first


def test_real_files(shared):
    def page(name):
        return read(shared / "corpus" / name).words

    garbled = page("formats/garbled-text-layer.pdf")
    assert sum(word.garbled for word in garbled) > 0.9 * len(garbled)
    arabic = page("pages/arabic.pdf")
    assert "".join(word.text for word in arabic).startswith("تحسين الإنتاجية وحل المشكلات")
    assert {(word.visibility, word.garbled) for word in arabic + page("formats/ligatures.pdf")} == {("visible", False)}
    assert {word.visibility for word in page("pages/scan-poor-ocr-layer.pdf")} == {"ocr"}
