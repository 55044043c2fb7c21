"""All that annotations draw is read, and nothing that they hide."""

import numpy as np
import pytest
from pikepdf import Array, Dictionary, Name

import pagerush
from pagerush.document.layer import MAX_FIELDS, MAX_LINKS
from pagerush.pages import open_source
from pagerush.reading.queries import Query
from support.pdfs import WHITE, Drawing, annotation, box, image, lines, pdf, read, text, within

pytestmark = pytest.mark.filterwarnings("ignore::pikepdf.PageCopyWarning")  # on saving widgets without a form

LABEL = text(20, 48, "Name:")
PLACE = (60, 33, 260, 53)
PROSE = ["The harbour committee met on Tuesday to discuss", "the dredging of the channel, which has silted up."]


def markdown(file):
    return pagerush.convert(file, read="text", ocr="none").markdown


def drawn(content, then=None):
    """An edit that gives the first annotation of each page this appearance."""

    def edit(document):
        font = Dictionary(Type=Name.Font, Subtype=Name.Type1, BaseFont=Name.Helvetica)
        for page in document.pages:
            left, bottom, right, top = page.Annots[0].Rect
            entries = {"BBox": [0, 0, right - left, top - bottom], "Resources": Dictionary(Font=Dictionary(F=font))}
            page.Annots[0].AP = Dictionary(N=document.make_stream(content.encode(), Subtype=Name.Form, **entries))
        if then:
            then(document)

    return edit


def saying(words, then=None):
    return drawn(f"BT /F 10 Tf 2 5 Td ({words}) Tj ET", then)


def without_form(document):
    del document.Root.AcroForm


@pytest.mark.parametrize("then", [None, without_form])
@pytest.mark.parametrize(
    "entries",
    [
        {"FT": Name.Tx, "T": "a", "V": "Mira Oakley"},
        {"FT": Name.Tx, "T": "a"},
        {"FT": Name.Ch, "T": "a", "Ff": 1 << 17},
        {"FT": Name.Sig, "T": "a", "V": Dictionary(Type=Name.Sig)},
        {"FT": Name.Btn, "T": "a", "Ff": 1 << 16},
        {},
    ],
)
def test_a_widget_is_read_as_it_is_drawn(entries, then):
    file = pdf(LABEL + annotation(*PLACE, "Widget", **entries), edit=saying("Mira Oakley", then))
    assert markdown(file).strip() == "Name: Mira Oakley"


def test_fields_without_a_form_or_an_appearance():
    tick = annotation(20, 70, 32, 82, "Widget", FT=Name.Btn, T="b", V=Name.Yes, AS=Name.Yes) + text(36, 80, "Agreed")
    name = annotation(*PLACE, "Widget", FT=Name.Tx, T="a", V="Mira Oakley", DA="/Helv 10 Tf 0 g")
    assert markdown(pdf(LABEL + name + tick, edit=without_form)).split() == "Name: Mira Oakley - [x] Agreed".split()  # noqa: SIM905


@pytest.mark.parametrize("value", ["Li 李明 42", "Dan שלום", "Ali علي", "李明", "שלום", "Ivan Иванов", "राम Rao"])
@pytest.mark.parametrize("subtype", ["Widget", "FreeText"])
def test_a_value_in_scripts_that_pdfium_has_no_font_for(value, subtype):
    def values(over=None, colour=0):
        entries = {"FT": Name.Tx, "T": "a", "V": value, "Contents": value, "DA": f"/Helv 10 Tf {colour} g"}
        page = read(pdf(annotation(*PLACE, subtype, **entries) + (over or Drawing())))
        return [field.value for field in page.graphics.fields if field.value]

    assert values() == [value]
    assert values(colour=1) == values(annotation(55, 30, 270, 56, "Redact")) == []
    assert values(annotation(55, 30, 270, 56, "Square", IC=[0, 0, 0])) == []


@pytest.mark.parametrize(("colour", "expected"), [(0, "Li 李明 42"), (1, "")])
def test_an_appearance_in_a_cjk_font_that_is_not_embedded(colour, expected):
    def name_font(document):
        system = Dictionary(Registry="Adobe", Ordering="GB1", Supplement=2)
        name = {"Type": Name.Font, "BaseFont": Name("/STSong-Light")}
        glyphs = Dictionary(Subtype=Name.CIDFontType0, CIDSystemInfo=system, **name)
        font = Dictionary(Subtype=Name.Type0, Encoding=Name("/UniGB-UCS2-H"), DescendantFonts=[glyphs], **name)
        document.pages[0].Annots[0].AP.N.Resources.Font.F = font

    content = f"{colour} g BT /F 10 Tf 2 5 Td <{'Li 李明 42'.encode('utf-16-be').hex()}> Tj ET"
    field = annotation(*PLACE, "Widget", FT=Name.Tx, T="a", V="Li 李明 42")
    assert read(pdf(field, edit=drawn(content, name_font))).graphics.fields[0].value == expected


@pytest.mark.parametrize(
    "left",
    [
        "q",
        "q 2 0 0 2 90 0 cm q",
        "q 0 0 1 1 re W n q q",
        "Q Q 0.5 0 0 0.5 0 0 cm",
        "q 1 g 3 Tr q BT",
        "/A BMC",
        "q 1.1 0 0 1 0 0 cm " * 40,
    ],
)
@pytest.mark.parametrize("rotate", [0, 90])
def test_no_state_that_the_page_leaves_behind_reaches_a_field(left, rotate):
    field = annotation(*PLACE, "Widget", FT=Name.Tx, T="a", V="stale")
    page = read(pdf(LABEL + field + Drawing(left), rotate=rotate, edit=saying("Mira Oakley")))
    assert [field.value for field in page.graphics.fields] == ["Mira Oakley"]


def test_pages_with_fields_can_be_read_again_in_any_order(tmp_path):
    def share(document):
        document.pages[1].Contents = document.pages[0].Contents = document.make_indirect(
            Array([document.pages[0].Contents])
        )
        document.pages[1].Resources = document.pages[0].Resources = document.make_indirect(document.pages[0].Resources)

    fields = (LABEL + annotation(*PLACE, "Widget", FT=Name.Tx, T=name, V=name) for name in ("one", "two"))
    (path := tmp_path / "form.pdf").write_bytes(pdf(*fields, edit=share))
    with open_source(path) as source:
        values = [source.with_words(source.page(number)).graphics.fields[0].value for number in (1, 2, 1, 1, 2)]
    assert values == ["one", "two", "one", "one", "two"]


@pytest.mark.parametrize("subtype", ["FreeText", "Stamp", "Watermark", "Line", "Square", "Ink", "Text", "Link", "Odd"])
def test_any_annotation_that_draws_text(subtype):
    file = pdf(lines(20, 120, PROSE) + annotation(*PLACE, subtype, Contents="a comment"), edit=saying("Span 4.20 m"))
    assert markdown(file).count("Span 4.20 m") == 1
    assert "comment" not in markdown(file)


@pytest.mark.parametrize(
    ("subtype", "entries", "expected"),
    [
        ("FreeText", {"Contents": "Paid in full"}, "Paid in full"),
        ("Line", {"Contents": "a comment", "L": [60, 750, 260, 750]}, ""),
        ("Stamp", {"Name": Name.NotApproved, "Contents": "a comment"}, "NOT APPROVED"),
    ],
)
def test_annotations_without_an_appearance(subtype, entries, expected):
    assert markdown(pdf(annotation(*PLACE, subtype, **entries))).strip() == expected


def test_a_long_note_without_an_appearance_is_whole():
    note = " ".join(PROSE)
    assert markdown(pdf(annotation(60, 30, 200, 130, "FreeText", Contents=note, DA="/Helv 10 Tf 0 g"))).strip() == note


def test_a_watermarks_words_do_not_enter_a_field():
    mark = annotation(0, 0, 612, 792, "Watermark") + annotation(*PLACE, "Widget", FT=Name.Tx, T="a", V="Mira")
    page = read(pdf(mark, edit=drawn("BT /F 12 Tf 200 745 Td (Copy for the harbour master) Tj ET")))
    assert [field.value for field in page.graphics.fields] == ["Mira"]
    assert "".join(word.text for word in page.words).strip() == "Copy for the harbour master"


def test_a_stamp_without_text_is_a_picture():
    page = read(pdf(LABEL + annotation(*PLACE, "Stamp"), edit=drawn("5 5 m 50 15 90 0 150 15 c S")))
    assert page.graphics.images == [pytest.approx([2 * side for side in PLACE])]


@pytest.mark.parametrize("subtype", ["Text", "FileAttachment"])
@pytest.mark.parametrize("edit", [None, drawn("1 1 0 rg 0 0 20 20 re f 0 g BT /F 9 Tf 7 6 Td (?) Tj ET")])
def test_an_icon_hides_nothing(subtype, edit):
    price = text(20, 48, "Costs 1350000 pounds")
    file = pdf(price + annotation(60, 33, 80, 53, subtype, Contents="Is this right?"), edit=edit)
    assert markdown(file).strip() == "Costs 1350000 pounds"
    assert read(file).image == read(pdf(price)).image


def layered(choose, base=None):
    """An edit that puts all annotations on what `choose` makes of a layer that is on and one that is off."""

    def edit(document):
        on, off = (document.make_indirect(Dictionary(Type=Name.OCG, Name=name)) for name in ("on", "off"))
        default = Dictionary(BaseState=Name.OFF, ON=[on]) if base else Dictionary(OFF=[off])
        document.Root.OCProperties = Dictionary(OCGs=[on, off], D=default)
        for each in document.pages[0].Annots:
            each.OC = choose(on, off)

    return edit


def membership(**entries):
    return Dictionary(Type=Name.OCMD, **entries)


@pytest.mark.parametrize("subtype", ["FreeText", "Widget", "Watermark"])
@pytest.mark.parametrize("base", [False, True])
@pytest.mark.parametrize(
    ("choose", "shows"),
    [
        (lambda on, off: on, True),
        (lambda on, off: off, False),
        (lambda on, off: membership(OCGs=off), False),
        (lambda on, off: membership(OCGs=[on, off]), True),
        (lambda on, off: membership(OCGs=[on, off], P=Name.AllOn), False),
        (lambda on, off: membership(OCGs=[on], P=Name.AnyOff), False),
        (lambda on, off: membership(OCGs=[off], P=Name.AllOff), True),
        (lambda on, off: membership(VE=[Name.And, on, [Name.Not, off]]), True),
        (lambda on, off: membership(OCGs=[on], VE=[Name.Or, off, [Name.Not, on]]), False),
    ],
)
def test_an_annotation_shows_only_if_its_layer_is_on(subtype, base, choose, shows):
    note = annotation(*PLACE, subtype, FT=Name.Tx, T="a", V="secret", Contents="secret")
    page = read(pdf(LABEL + note, edit=saying("secret", layered(choose, base))))
    assert ("secret" in repr((page.words, page.graphics))) == shows
    assert (page.image != read(pdf(LABEL)).image) == shows


def test_a_layer_that_is_off_within_an_appearance():
    def name_layer(document):
        layered(lambda on, off: on)(document)
        document.pages[0].Annots[0].AP.N.Resources.Properties = Dictionary(L=document.Root.OCProperties.OCGs[1])

    content = "BT /F 10 Tf 2 5 Td (plain) Tj ET /OC /L BDC BT /F 10 Tf 80 5 Td (secret) Tj ET EMC"
    assert markdown(pdf(annotation(*PLACE, "Stamp"), edit=drawn(content, name_layer))).strip() == "plain"


def link(*place, address="https://example.org/zebulon"):
    return annotation(*place, "Link", A=Dictionary(S=Name.URI, URI=address))


def test_a_cover_or_a_link_on_a_layer_that_is_off_does_nothing():
    over = annotation(10, 30, 99, 60, "Square", IC=[0, 0, 0]) + link(10, 30, 99, 60)
    assert markdown(pdf(LABEL + over, edit=layered(lambda on, off: off))).strip() == "Name:"


def courier(x, y, words, **style):
    return text(x, y, words, 10, "Courier", **style)


LINK = link(18, 40, 130, 54)
BLACKED_OUT = {
    "covered": courier(20, 50, "Profile of Zebulon") + box(85, 40, 130, 54),
    "whited out": courier(20, 50, "Profile of Zebulon") + box(85, 40, 130, 54, WHITE),
    "marked": courier(20, 50, "Profile of Zebulon") + annotation(85, 40, 130, 54, "Redact"),
    "removed": courier(20, 50, "Profile of") + box(85, 40, 130, 54),
    "on its next line": courier(20, 50, "Profile of") + box(20, 60, 70, 74) + link(20, 60, 70, 74),
}


@pytest.mark.parametrize("rotate", [0, 90])
@pytest.mark.parametrize("drawing", BLACKED_OUT.values(), ids=BLACKED_OUT)
def test_a_link_on_blacked_out_words_has_no_target(drawing, rotate):
    other = courier(20, 100, "Ferry times") + link(18, 90, 90, 104, address="https://example.org/ferry")
    page = read(pdf(drawing + LINK + other, rotate=rotate))
    assert {each.target for word in page.words for each in word.links} == {"https://example.org/ferry"}


@pytest.mark.parametrize(
    "drawing",
    [
        box(18, 40, 130, 54) + courier(50, 50, "Profile", colour=WHITE),
        courier(20, 50, "Profile") + courier(20.5, 50, "Pro", mode=3),
        courier(20, 50, "Profile —— of") + box(122, 44, 127, 49),
    ],
)
def test_other_links_keep_their_targets(drawing):
    assert any(word.links for word in read(pdf(drawing + LINK)).words if word.visibility == "visible")


def marked_scan():
    scan = read(pdf(lines(20, 50, [*PROSE, "The witness is Zebulon Quarr of Leith"], 12, 20, font="Courier")), dpi=200)
    return pdf(image(0, 0, 612, 792, scan.image) + annotation(124, 78, 226, 95, "Redact"))


@pytest.mark.parametrize("dpi", [72, 300])
def test_what_is_marked_for_redaction_is_not_in_the_pixels_or_the_text(dpi):
    quads = [85, 752, 130, 752, 85, 738, 130, 738]
    mark = annotation(0, 0, 300, 99, "Redact", QuadPoints=quads, F=2)
    one, other = (read(pdf(courier(20, 50, f"Profile of {name}") + mark), dpi=dpi) for name in ("Zebulon", "Mira"))
    assert np.array_equal(one.image, other.image)
    assert one.text == "Profile of"


def test_tesseract_does_not_read_under_a_redaction_mark(tesseract):
    written = pagerush.convert(marked_scan(), read="text", ocr="tesseract").markdown
    assert "witness" in written
    assert "Zebulon" not in written


@pytest.mark.parametrize(("extra", "expected"), [(0, []), (1, ["over_limit"])])
def test_a_page_with_too_many_links_is_marked(extra, expected):
    links = Drawing(annotations=link(300, 300, 310, 310).annotations * (MAX_LINKS + extra))
    page = pagerush.convert(pdf(LABEL + links), read="text", ocr="none").pages[0]
    assert [each.reason for each in page.review] == expected


def test_a_page_with_too_many_fields_says_so():
    places = ((14 * (n % 40), 14 * (n // 40)) for n in range(MAX_FIELDS + 1))
    ticks = (annotation(x, y, x + 9, y + 9, "Widget", FT=Name.Btn, T=f"{x} {y}", AS=Name.Off) for x, y in places)
    assert read(pdf(sum(ticks))).over_limit


@pytest.mark.parametrize(("shown", "stated"), [("$", "£"), ("A", "B"), ("-", " "), ("-", "+"), ("O", "0")])
def test_replacement_text_changes_no_plain_glyph(shown, stated):
    span = f"/Span <</ActualText <feff{stated.encode('utf-16-be').hex()}>>> BDC"
    page = read(pdf(within(span, courier(20, 50, shown), "EMC") + courier(26, 50, "42")))
    assert "".join(word.text for word in page.words).strip() == f"{shown}42"


def test_checks_and_crosses_stay_apart():
    signs = {"a": "☑", "b": "☒"}
    rows = (
        text(20, y, sign, reads=signs) + text(36, y, name) for y, sign, name in [(50, "a", "Sails"), (80, "b", "Oars")]
    )
    assert markdown(pdf(sum(rows))).split() == ["☑", "Sails", "☒", "Oars"]


def test_a_printed_tick_under_an_empty_widget_stays():
    row = text(20, 50, "b", reads={"b": "☒"}) + text(36, 50, "Sails")
    assert "[x] Sails" in markdown(pdf(row + annotation(18, 40, 30, 53, "Widget", FT=Name.Btn, T="a", AS=Name.Off)))


def test_hundreds_of_drawn_ticks_are_read():
    places = [(20 + 70 * (n % 8), 30 + 18 * (n // 8)) for n in range(320)]
    form = sum(box(x, y, x + 9, y + 9, filled=False) + text(x + 13, y + 8, "Yes", 9) for x, y in places)
    written = markdown(pdf(form))
    assert written.count("[ ]") + written.count("☐") == len(places)


def test_a_page_with_masked_words_does_not_replay_what_was_read_from_its_unmasked_pixels():
    def switch_off(document):
        layer = document.make_indirect(Dictionary(Type=Name.OCG, Name="Notes"))
        document.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))
        document.pages[0].Annots[0].OC = layer

    note, plain = annotation(*PLACE, "FreeText", Contents="secret"), "page turn=0 box=None scale=1"
    assert Query(read(pdf(note))).key == plain
    assert Query(read(pdf(note, edit=switch_off))).key != plain
    assert Query(read(pdf(text(60, 45, "secret") + annotation(*PLACE, "Redact")))).key != plain
