"""What pdfium does not tell of a file: its units, its members, and where its pages are cropped."""

import io
from copy import copy

import pikepdf
import pytest
from pikepdf import Dictionary, Name

import pagerush
from pagerush.document.targets import Destination, destination_of
from pagerush.pages import open_source, portfolio
from pagerush.pages.limits import MAX_PORTFOLIO_DEPTH
from pagerush.system.workers import Watch
from support.pdfs import annotation, form, lines, pdf, read, text

PROSE = ["The harbour committee met on Tuesday to discuss", "the dredging of the channel, which has silted up."]
NOTICE = text(72, 99, "For the best experience, open this PDF portfolio in Acrobat X or Adobe Reader X.")
WAIT = text(72, 99, "Please wait... If this message is not replaced, your PDF viewer cannot display this document.")


def convert(file, **options):
    return pagerush.convert(file, read="text", ocr="none", **options)


@pytest.mark.parametrize("unit", [0.5, 10])
@pytest.mark.parametrize("watch", [None, Watch()], ids=["here", "in the renderer"])
def test_a_user_unit_scales_the_page(unit, watch):
    def scale(document):
        document.pages[0].UserUnit = unit

    file = pdf(form(lines(72, 99, PROSE), scale=1 / unit), size=(600 / unit, 800 / unit), edit=scale)
    with open_source(file, watch=watch) as source:
        page = source.studied(1, 144, copy)
    assert page.image.size == (1200, 1600)
    assert {(word.visibility, round(word.size)) for word in page.words} == {("visible", 24)}


def linked(view, rotate=0, unit=1, inherited=False, **boxes):
    def edit(document):
        target = document.pages[1]
        target.Rotate, target.UserUnit = rotate, unit
        for key, value in boxes.items():
            (document.Root.Pages if inherited else target.obj)[f"/{key}"] = value
        document.pages[0].Annots[0].Dest = [target.obj, *view]

    sections = (text(72, y, name, 16, "Helvetica-Bold") + lines(72, y + 24, PROSE) for y, name in SECTIONS)
    return pdf(text(72, 150, "See the times") + annotation(70, 138, 160, 154, "Link"), sum(sections), edit=edit)


SECTIONS = [(200, "Harbour fees"), (300, "Ferry times"), (400, "Tide tables")]


@pytest.mark.parametrize("view", [[Name.XYZ, 72, 510, None], [Name.FitH, 510], [Name.FitR, 72, 400, 400, 510]])
@pytest.mark.parametrize(
    "options",
    [
        {"CropBox": [0, 100, 612, 792]},
        {"CropBox": [50, 100, 560, 690], "inherited": True},
        {"CropBox": [0, 0, 612, 690]},
        {"MediaBox": [-100, -100, 612, 792]},
        {"unit": 2},
    ],
)
def test_a_link_reaches_its_heading_on_a_cropped_page(view, options):
    assert "(#ferry-times)" in convert(linked(view, **options)).markdown


@pytest.mark.parametrize(("rotate", "place"), [(0, (20, 200)), (90, (400, 20)), (180, (480, 400)), (270, (200, 480))])
def test_a_destination_turns_with_its_page(rotate, place):
    page = read(linked([Name.XYZ, 70, 500, None], rotate, CropBox=[50, 100, 550, 700]))
    assert destination_of(page.words[0].links[0].target) == Destination(2, *place)


def collection(files, cover=NOTICE, then=None, **entries):
    def edit(document):
        for name, content in files.items():
            document.attachments[name] = pikepdf.AttachedFileSpec(document, content, filename=name)
        document.Root.Collection = Dictionary(Type=Name.Collection, **entries)
        if then:
            then(document)

    return pdf(cover, edit=edit)


def letter(*words):
    return pdf(*(text(72, 300, each) for each in words))


def texts(document):
    return [page.error or page.markdown.strip() for page in document.pages]


def test_a_portfolio_has_the_pages_of_its_members():
    inner = collection({"c.pdf": letter("three")})
    document = convert(collection({"a.pdf": letter("one", "two"), "b.pdf": inner, "d.pdf": letter("four")}))
    assert texts(document) == ["one", "two", "three", "four"]
    with open_source(document.to_pdf()) as searchable:
        assert [searchable.page(n).text for n in range(1, searchable.page_count + 1)] == texts(document)


def test_a_cover_with_content_stays_and_mere_attachments_are_not_read():
    cover, files = text(72, 300, "Tender documents"), {"a.pdf": letter("one")}
    assert texts(convert(collection(files, cover))) == ["Tender documents", "one"]
    assert texts(convert(collection(files, cover, lambda file: file.Root.__delattr__("Collection")))) == [
        "Tender documents"
    ]


@pytest.mark.parametrize(("ascending", "expected"), [(True, ["two", "one"]), (False, ["one", "two"])])
def test_members_come_in_the_collections_order(ascending, expected):
    def rank(document):
        for name, place in ("a.pdf", 10), ("b.pdf", 9):
            document.attachments[name].obj.CI = Dictionary(Order=place)

    files = {"a.pdf": letter("one"), "b.pdf": letter("two")}
    assert texts(convert(collection(files, then=rank, Sort=Dictionary(S=Name.Order, A=ascending)))) == expected


def test_members_keep_their_links_fields_and_layers():
    def switch_off(document):
        document.pages[0].Annots[1].OC = layer = document.make_indirect(Dictionary(Type=Name.OCG, Name="Notes"))
        document.Root.OCProperties = Dictionary(OCGs=[layer], D=Dictionary(OFF=[layer]))

    name = text(20, 348, "Name:") + annotation(60, 333, 260, 353, "Widget", FT=Name.Tx, T="a", V="Mira")
    filled = pdf(name + annotation(60, 400, 260, 420, "FreeText", Contents="secret"), edit=switch_off)
    written = convert(collection({"a.pdf": filled, "b.pdf": linked([Name.FitH, 510])})).markdown
    assert "Name: Mira" in written and "(#ferry-times)" in written and "secret" not in written


def locked(file):
    with pikepdf.open(io.BytesIO(file)) as document:
        document.save(copy := io.BytesIO(), encryption=pikepdf.Encryption(user="key", owner="master"))
    return copy.getvalue()


def xfa(drawing, dynamic=True):
    def edit(document):
        form = document.Root.get("/AcroForm", Dictionary(Fields=[]))
        form.XFA = document.make_stream(b"<xdp/>")
        document.Root.AcroForm, document.Root.NeedsRendering = form, dynamic

    return pdf(drawing, edit=edit)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"a,b\n1,2\n", "no PDF"),
        (letter("lost")[:400], "truncated"),
        (locked(letter("lost")), "password"),
        (xfa(WAIT), "XFA"),
    ],
    ids=["other", "truncated", "locked", "form"],
)
def test_a_member_that_cannot_be_read_is_named(content, cause):
    document = convert(collection({"a.pdf": letter("one"), "b.bin": content, "c.pdf": letter("two")}))
    first, fault, last = texts(document)
    assert (first, last, document.pages[1].status) == ("one", "two", "failed")
    assert "b.bin" in fault and cause in fault


@pytest.mark.parametrize(
    "file",
    [locked(collection({"a.pdf": letter("one")})), collection({"a.pdf": locked(letter("one"))})],
    ids=["outer", "inner"],
)
def test_a_locked_portfolio_gives_a_locked_pdf(file):
    document = convert(file, password="key")
    assert texts(document) == ["one"]
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(io.BytesIO(document.to_pdf()))


def test_nesting_is_bounded():
    file = letter("deep")
    for depth in range(1, MAX_PORTFOLIO_DEPTH + 2):
        file = collection({"a.pdf": file, "b.pdf": letter("near")})
        assert ("portfolios" if depth > MAX_PORTFOLIO_DEPTH else "deep") in texts(convert(file))[0]


@pytest.mark.parametrize(("limit", "cause"), [({"size": 5000}, "MiB"), ({"members": 1}, "files")])
def test_size_is_bounded(monkeypatch, limit, cause):
    allowance = portfolio.Allowance(**limit)
    monkeypatch.setattr(portfolio, "Allowance", lambda: allowance)
    with open_source(collection({"a.pdf": letter("one"), "b.pdf": letter("two") + b" " * 9000})) as source:
        assert source.page(1).text == "one"
        with pytest.raises(pagerush.InputError, match=f"b.pdf: .*{cause}"):
            source.page(2)


@pytest.mark.parametrize("file", [xfa(WAIT), xfa(WAIT, dynamic=False), xfa(text(72, 99, "Bitte warten..."))], ids="abc")
def test_a_dynamic_form_is_an_error(file):
    with pytest.raises(pagerush.InputError, match="dynamic XFA form"):
        convert(file)


@pytest.mark.parametrize("dynamic", [False, True])
def test_a_static_form_is_read(dynamic):
    name = text(20, 348, "Name:") + annotation(60, 333, 260, 353, "Widget", FT=Name.Tx, T="a", V="Mira")
    assert texts(convert(xfa(name, dynamic))) == ["Name: Mira"]
    assert "Please wait" in convert(pdf(WAIT)).markdown
