"""Text in a CJK font that is not embedded is judged as a viewer would show it, whatever fonts the system has."""

import pytest
from pikepdf import Dictionary, Name

import pagerush
from support.pdfs import WHITE, Drawing, annotation, box, clipped, form, pdf, read, text, translucent, within

SIZE = (300, 200)
LINE = "今日の議題は、予算①です。"


def japanese(string=LINE, x=20, y=50, before="", encoding="UniJIS-UCS2-H"):
    def font(document):
        system = Dictionary(Registry="Adobe", Ordering="Japan1", Supplement=2)
        name = {"Type": Name.Font, "BaseFont": Name("/HeiseiMin-W3")}
        glyphs = Dictionary(Subtype=Name.CIDFontType0, CIDSystemInfo=system, **name)
        return Dictionary(Subtype=Name.Type0, Encoding=Name("/" + encoding), DescendantFonts=[glyphs], **name)

    content = f"q BT {before} /{encoding} 10 Tf {x} {-y} Td <{string.encode('utf-16-be').hex()}> Tj ET Q"
    return Drawing(content, {("Font", encoding): font})


def one_by_one(before=""):
    return sum(japanese(character, 20 + 10 * place, before=before) for place, character in enumerate(LINE))


def seen(drawing, **options):
    words = read(pdf(drawing, size=SIZE, **options)).words
    return "".join(word.text for word in words if word.visibility == "visible").strip()


SHOWN = {
    "plain": japanese(),
    "glyph by glyph": one_by_one(),
    "vertical": japanese(y=20, encoding="UniJIS-UCS2-V"),
    "in a form": form(japanese(), 5, 20, 1.5),
    "slanted": within("q 0.866 -0.5 0.5 0.866 30 0 cm", japanese()),
    "sideways": within("q 0 -1 1 0 150 0 cm", japanese()),
    "light grey": japanese(before="0.8 g"),
    "outlined": japanese(before="1 g 0 G 1 Tr"),
    "white on black": box(10, 30, 200, 60) + japanese(before="1 g"),
    "over white text": japanese("秘密計画書", before="1 g") + japanese(),
}
HIDDEN = {
    "white": japanese(before="1 g"),
    "white glyph by glyph": one_by_one("1 g"),
    "invisible": japanese(before="3 Tr"),
    "invisible glyph by glyph": one_by_one("3 Tr"),
    "black on black": box(10, 30, 200, 60) + japanese(),
    "under black": japanese() + box(10, 30, 200, 60),
    "under white": japanese() + box(10, 30, 200, 60, WHITE),
    "under a thin bar": japanese() + box(10, 43, 200, 49.5),
    "under an annotation": japanese() + annotation(10, 30, 200, 60, "Square", IC=[0, 0, 0]),
    "marked for redaction": japanese() + annotation(10, 30, 200, 60, "Redact"),
    "clipped": clipped(0, 100, 300, 200, japanese()),
    "transparent form": translucent(0, form(japanese())),
}


@pytest.mark.parametrize("name", SHOWN)
def test_what_a_viewer_shows_is_visible(name):
    assert seen(SHOWN[name]) == LINE


@pytest.mark.parametrize("name", HIDDEN)
def test_what_a_viewer_hides_stays_hidden(name):
    assert seen(HIDDEN[name]) == ""


def test_a_cover_takes_only_its_own_characters():
    assert seen(japanese("氏名山田太郎様") + box(40, 38, 80, 54)).split() == ["氏名", "様"]


def test_squares_of_the_same_font_are_a_cover():
    for secret in (japanese("山田太郎"), text(21, 50, "Yamada", 10)):
        assert seen(secret + japanese("■■■■")) == "■■■■"


def test_a_layer_that_is_off_hides_it():
    def switch_off(document):
        layer = document.pages[0].Resources.Properties.L
        document.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))

    layer = {("Properties", "L"): lambda document: Dictionary(Type=Name.OCG, Name="L")}
    assert seen(within("/OC /L BDC", japanese(), "EMC", layer), edit=switch_off) == ""


def test_the_page_is_converted_without_the_model():
    page = sum(japanese(y=50 + 14 * line) for line in range(3)) + japanese("秘密計画書", y=150, before="1 g")
    markdown = pagerush.convert(pdf(page, size=SIZE), read="text", ocr="none").markdown
    assert "".join(markdown.split()) == LINE * 3
