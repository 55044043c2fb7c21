import gc
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pikepdf
import pypdfium2
import pytest
from pikepdf import Dictionary, Name

from pagerush.errors import InputError, UsageError
from pagerush.pages import open_source
from pagerush.pages import pdf as pdf_module
from pagerush.pdf import pdfium
from support.samples import BLACK, WHITE, first_page, pdf, refusal, text_at
from support.systems import posix

HELLO = text_at(20, 50, "Hello")
SQUARE_AT_ORIGIN = "0 0 20 20 re f "


def setting(**entries):
    return lambda document: [document.pages[0].obj.__setitem__("/" + k, v) for k, v in entries.items()]


@pytest.mark.parametrize("dpi", [72, 144, 157])
def test_pixels_equal_pypdfium2s(dpi):
    data = pdf(HELLO + "0.9 0.2 0.1 rg 5.3 7.7 40 9 re f", size=(200.3, 99.6))
    with pypdfium2.PdfDocument(data) as document:
        expected = document[0].render(scale=dpi / 72).to_pil().convert("RGB")
    page = first_page(data, dpi)
    assert (page.number, page.dpi, page.text, page.image.mode) == (1, dpi, "Hello", "RGB")
    assert (page.image.size, page.image.tobytes()) == (expected.size, expected.tobytes())


def test_rotation():
    page = first_page(pdf(SQUARE_AT_ORIGIN + text_at(150, 50, "Hello"), edit=setting(Rotate=90)))
    assert page.image.size == (200, 400)
    assert (page.image.getpixel((5, 5)), page.image.getpixel((5, 395))) == (BLACK, WHITE)
    assert page.text == "Hello"


def test_crop_box_limits_pixels_and_text():
    lines = [(110, 90, "above"), (110, 60, "one"), (5, 40, "left"), (110, 40, "two"), (110, 2, "below")]
    content = "100 20 10 10 re f " + "".join(text_at(*line) for line in lines)
    page = first_page(pdf(content, edit=setting(CropBox=[100, 20, 200, 80])))
    assert page.image.size == (200, 120)
    assert page.image.getpixel((2, 117)) == BLACK
    assert page.text == "one\ntwo"


def test_line_end_hyphen_is_soft():
    lines = text_at(10, 80, "a well-known exam-") + text_at(10, 66, "ple here") + text_at(10, 52, "next")
    assert first_page(pdf(lines)).text == "a well-known exam\u00adple here\nnext"


def test_surrogate_pairs_join_and_strays_vanish():
    def remap(document):
        cmap = b"begincmap 2 beginbfchar <41> <D835DC00> <42> <D835> endbfchar endcmap"
        document.pages[0].Resources.Font.F1.ToUnicode = document.make_stream(cmap)

    assert first_page(pdf(text_at(10, 50, "xAyBz"), edit=remap)).text == "x\U0001d400yz"


@pytest.mark.parametrize("need_appearances", [True, False])
def test_filled_field_without_an_appearance_is_drawn(need_appearances):
    def form(value):
        def add_field(document):
            page = document.pages[0]
            field = Dictionary(Subtype=Name.Widget, FT=Name.Tx, T="name", V=value, DA="/F1 12 Tf 0 g", F=4)
            field.Rect = [10, 40, 190, 60]
            page.Annots = [document.make_indirect(field)]
            document.Root.AcroForm = Dictionary(Fields=page.Annots, DR=page.Resources, NeedAppearances=need_appearances)

        return first_page(pdf("", edit=add_field)).image.convert("L")

    assert form("").getextrema() == (255, 255)
    assert form("Alice").crop((20, 80, 380, 120)).getextrema()[0] < 50


@pytest.mark.parametrize("size", [(14400, 14400), (1e7, 3e6), (1e6, 1)])
def test_enormous_page_is_rendered_smaller(size):
    page = first_page(pdf(SQUARE_AT_ORIGIN, size=size), max_pixels=1_000_000)
    assert page.image.width * page.image.height <= 1_000_000
    assert 900 < page.image.width <= 32_000
    assert page.image.width == pytest.approx(size[0] * page.dpi / 72, abs=1)


def test_enormous_embedded_image_is_refused():
    def embed(document):
        image = document.make_stream(b"\0", Subtype=Name.Image, Width=30000, Height=30000, BitsPerComponent=8)
        image.ColorSpace = Name.DeviceRGB
        form = document.make_stream(b"/I Do", Subtype=Name.Form, BBox=[0, 0, 9, 9])
        form.Resources = Dictionary(XObject=Dictionary(I=image))
        document.pages[0].Resources.XObject = Dictionary(X=form)

    assert "30000 x 30000" in refusal(pdf("/X Do", edit=embed))


def test_passwords():
    locked = pdf(HELLO, encryption=pikepdf.Encryption(user="şifre", owner="owner"))
    assert "needs a password" in refusal(locked)
    assert "password is wrong" in refusal(locked, password="guess")
    assert first_page(locked, password="şifre").text == "Hello"
    restricted = pdf(HELLO, encryption=pikepdf.Encryption(user="", owner="owner"))
    assert first_page(restricted, password="for another file").text == "Hello"


def test_junk_around_the_file():
    assert first_page(b"HTTP/1.1 200 OK\r\n" * 40 + pdf(HELLO) + b"\0" * 10_000).text == "Hello"


@pytest.mark.parametrize("linearize", [False, True])
def test_truncation_is_reported(linearize):
    data = pdf(*[HELLO] * 9, linearize=linearize)
    assert "truncated" in refusal(data[: len(data) * 2 // 3])


def test_no_pages():
    assert "no pages" in refusal(pdf())


def test_damaged_page_leaves_the_others():
    data = pdf(HELLO, HELLO, text_at(9, 9, "last"))
    with open_source(data.replace(b" 4 0 R 5 0 R", b" 0 0 R 5 0 R"), name="a.pdf") as source:
        with pytest.raises(InputError, match=r"a\.pdf: page 2 is damaged"):
            source.page(2)
        assert [source.page(n).text for n in (1, 3)] == ["Hello", "last"]


def test_misuse():
    with open_source(pdf(HELLO, HELLO)) as source:
        for number in (0, -1, 3):
            with pytest.raises(InputError, match=f"no page {number}; choose from pages 1-2"):
                source.page(number)
        for dpi in (0, -1, float("nan"), float("inf")):
            with pytest.raises(UsageError):
                source.page(1, dpi)
    source.close()
    with pytest.raises(InputError, match="closed"):
        source.page(1)


@posix  # Windows does not let an open file be deleted
def test_reopening_is_invisible(tmp_path, monkeypatch):
    monkeypatch.setattr(pdf_module, "REOPEN_AFTER_BYTES", 1)
    path = tmp_path / "a.pdf"
    path.write_bytes(pdf(*(text_at(9, 9, n) for n in "1234")))
    with open_source(path) as source:
        assert [source.page(n).text for n in (1, 2)] == ["1", "2"]
        assert len(pdfium._open) == 1
        path.unlink()
        path.write_bytes(pdf(*[HELLO] * 4))
        assert [source.page(n).text for n in (3, 4)] == ["3", "4"]
    assert not pdfium._open


def test_threads():
    data = pdf(*(text_at(20, 50, f"page {n}") for n in range(1, 5)))
    with open_source(data) as shared:
        expected = [shared.page(n) for n in range(1, 5)]

        def read(i):
            source = shared if i % 3 else open_source(data)  # Left to the garbage collector.
            return source.page(i % 4 + 1) == expected[i % 4]

        with ThreadPoolExecutor(6) as pool:
            assert all(pool.map(read, range(200)))


def test_collection_waits_for_the_lock():
    source = open_source(pdf(HELLO))
    document = source._document
    with pdfium.locked():
        del source
        gc.collect()
        assert document in pdfium._open
    assert document not in pdfium._open


@posix
def test_libraries_load_on_demand_and_exit_is_quiet():
    script = (
        "import sys; from pagerush.pages import open_source\n"
        "assert not {'pypdfium2', 'pi_heif'} & set(sys.modules)\n"
        "left_open = open_source('/dev/stdin'); print(left_open.page(1).text)"
    )
    result = subprocess.run([sys.executable, "-c", script], input=pdf(HELLO), capture_output=True)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"Hello\n", b"")
