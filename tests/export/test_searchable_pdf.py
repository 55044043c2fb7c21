"""The PDF format: the same pixels, and words that readers find where the ink is."""

import io
import json
import re
import shutil
import subprocess
from dataclasses import replace
from html import unescape

import numpy as np
import pikepdf
import pypdfium2
import pytest
from PIL import Image

from pagerush.document import Usage
from pagerush.document.blocks import Block
from pagerush.document.content import OcrWord
from pagerush.export.results import Document, PageResult
from pagerush.models.granite_docling import GraniteDocling
from pagerush.pages import open_source
from pagerush.pages.turning import TURNS, turn_box, turn_point
from support import pdfs
from support.samples import encoded, first_page, noise, pdf, text_at, tiff

LINES = ["Sphinx of black quartz, judge my vow", "while seven wizards pack their boxes", "with 1,850 liquor jugs"]
PRINTED = pdf("".join(text_at(40, 150 - 20 * n, line, 14) for n, line in enumerate(LINES)), size=(320, 200))
SCAN = first_page(PRINTED).image
PARAGRAPH = Block("text", (76, 74, 560, 188), " ".join(LINES))
PICTURE = pdfs.image(0, 0, 320, 200, SCAN)
MISREAD = ["Sphlnx ol black qnartz, jndge rny vow", "whilc scvcn wizards pack thcir boxcs", "wlth 1,B5O liqnor jugs"]


def searchable(file, *blocks, status="ok", password=None, replace_ocr=False, **known):
    page = first_page(file, password=password)
    result = PageResult(1, *page.image.size, status, "", list(blocks), Usage(), dpi=page.dpi, **known)
    return Document("a", "model", [result], file, password).to_pdf(replace_ocr=replace_ocr)


def pdfium_words(data):
    """Each word, and its box as shares of the page from its top left."""
    page = pypdfium2.PdfDocument(data)[0]
    (width, height), text, found = page.get_size(), page.get_textpage(), []
    for word in re.finditer(r"\S+", text.get_text_range()):
        boxes = np.array([text.get_charbox(index) for index in range(*word.span())]) / ([width, height] * 2)
        found.append((word[0], (boxes[:, 0].min(), 1 - boxes[:, 3].max(), boxes[:, 2].max(), 1 - boxes[:, 1].min())))
    return found


def poppler_words(data):
    if not shutil.which("pdftotext"):
        pytest.skip("pdftotext is not installed")
    html = subprocess.run(["pdftotext", "-bbox", "-", "-"], input=data, capture_output=True, check=True).stdout.decode()
    size = [*map(float, re.search(r'<page width="(.+?)" height="(.+?)"', html).groups())] * 2
    words = re.findall(r'xMin="(.+?)" yMin="(.+?)" xMax="(.+?)" yMax="(.+?)">(.+?)</word>', html)
    return [(unescape(word), tuple(np.array(box, float) / size)) for *box, word in words]


READERS = pytest.mark.parametrize("read", [pdfium_words, poppler_words])


def said(read, data):
    return " ".join(word for word, _ in read(data))


def page_of(drawing, **options):
    return pdfs.pdf(drawing, size=(320, 200), **options)


def middle(box):
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def within(point, box):
    return box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]


def pixels(data, **options):
    return first_page(data, **options).image.tobytes()


@READERS
@pytest.mark.parametrize("turn", TURNS)
def test_each_word_of_a_scan_lies_on_its_ink(read, turn):
    image = encoded(SCAN.rotate(-turn, expand=True), "PNG")
    block = Block("text", turn_box(PARAGRAPH.box, SCAN.size, turn), PARAGRAPH.text)
    found = dict(read(searchable(image, block, rotation=-turn % 360)))
    assert sorted(found) == sorted(PARAGRAPH.text.split())
    for word, box in pdfium_words(PRINTED):
        assert within(turn_point(*middle(found[word]), (1, 1), -turn), box), word


@pytest.mark.parametrize("turn", TURNS)
def test_a_turned_and_cropped_pdf_keeps_its_pixels_and_places(turn):
    with pikepdf.open(io.BytesIO(searchable(encoded(SCAN.rotate(turn, expand=True), "PNG", dpi=(144, 144))))) as scan:
        page = scan.pages[0]
        page.CropBox, page.MediaBox, page.Rotate = page.MediaBox, [-30, -50, 400, 400], turn
        scan.save(original := io.BytesIO())
    result = searchable(original.getvalue(), PARAGRAPH)
    assert pixels(result) == pixels(original.getvalue())
    with open_source(result) as source:
        page = source.with_words(source.page(1))
    assert page.text_within((70, 110, 600, 150)).split() == LINES[1].split()


@READERS
@pytest.mark.parametrize(
    "text", ["Arılar uçar Ünïcödé", "Съешь же ещё", "今天天气很好𠮷", "שלום", "مرحبا", "नमस्ते दुनिया"]
)
def test_any_script_can_be_found(read, text):
    data = searchable(encoded(SCAN, "PNG"), Block("text", (76, 74, 560, 108), text))
    letters = "".join(word for word, _ in read(data))
    # Asked for boxes, poppler gives right-to-left words in the order in which they are drawn.
    assert letters == text.replace(" ", "") or (
        read is poppler_words and text in ("שלום", "مرحبا") and letters == text[::-1]
    )


def test_a_good_layer_is_not_doubled():
    assert searchable(PRINTED, PARAGRAPH) == PRINTED
    assert searchable(PRINTED, replace(PARAGRAPH, box=(0, 0, 640, 400))) == PRINTED
    misread = Block("text", PARAGRAPH.box, PARAGRAPH.text.replace("quartz", "quarts"))
    assert searchable(PRINTED, misread) == PRINTED


@READERS
def test_only_what_the_layer_lacks_is_added(read):
    typed = "A caption that is typed"
    original = page_of(PICTURE + pdfs.text(40, 130, typed, 14))
    result = searchable(original, PARAGRAPH, Block("text", (76, 230, 400, 270), typed))
    assert (said(read, result), pixels(result)) == (f"{PARAGRAPH.text} {typed}", pixels(original))


@READERS
def test_a_garbled_word_is_added_without_its_sound_neighbours(read):
    original = page_of(pdfs.lines(40, 50, LINES, 14, 20, reads={"q": "\ue000"}))
    assert sorted(said(read, searchable(original, PARAGRAPH)).split()) == sorted(
        [*said(read, original).split(), "quartz,", "liquor"]
    )


def test_what_a_form_field_shows_is_not_doubled():
    field = pdfs.annotation(38, 36, 300, 96, "Widget", FT=pikepdf.Name.Tx, T="notes", V=PARAGRAPH.text, Ff=4096)
    original = page_of(field)
    assert searchable(original, PARAGRAPH) == original


def test_nothing_is_added_that_the_ink_does_not_hold():
    scan = page_of(PICTURE)
    invented, loop = Block("text", (76, 300, 300, 340), "On bare paper"), replace(PARAGRAPH, text="again and " * 200)
    ones = [Block("text", (76, 74 + 40 * n, 120, 108 + 40 * n), "1") for n in range(3)]
    estimate = [Block("picture", PARAGRAPH.box), replace(PARAGRAPH, label="table", parent=0)]
    assert searchable(scan, invented, loop) == searchable(scan, *estimate) == scan
    assert searchable(scan, *ones, status="looped") == scan
    assert said(pdfium_words, searchable(scan, PARAGRAPH, PARAGRAPH)) == PARAGRAPH.text


@READERS
def test_a_poor_layer_keeps_its_phrases_and_gains_only_the_lines_that_it_lacks(read):
    whole = page_of(PICTURE + pdfs.lines(40, 50, MISREAD, 14, 20, mode=3))
    short = page_of(PICTURE + pdfs.lines(40, 70, MISREAD[1:], 14, 20, mode=3))
    assert searchable(whole, PARAGRAPH) == whole
    assert said(read, searchable(short, PARAGRAPH)) == " ".join([LINES[0], *MISREAD[1:]])


def test_a_note_just_beside_a_hidden_layers_line_does_not_break_into_it():
    scan = page_of(PICTURE + pdfs.lines(40, 50, ["Sphinx of black quartz,", *LINES[1:]], 14, 20, mode=3))
    assert searchable(scan, Block("text", (372, 74, 560, 108), "judge my vow")) == scan


@READERS
@pytest.mark.parametrize("layer", ["invisible", "in a form", "under the picture"])
def test_a_poor_layer_is_replaced_when_that_is_asked_for(read, layer):
    hidden, stamp = pdfs.lines(40, 50, MISREAD, 14, 20, mode=3), "Received 4 May"
    drawing = {
        "invisible": PICTURE + hidden + pdfs.text(40, 150, stamp),
        "in a form": pdfs.form(hidden + pdfs.text(40, 150, stamp))
        + pdfs.image(0, 0, 320, 120, SCAN.crop((0, 0, 640, 240))),
        "under the picture": pdfs.lines(40, 50, MISREAD, 14, 20) + PICTURE,
    }[layer]
    original = page_of(drawing)
    result = searchable(original, PARAGRAPH, replace_ocr=True)
    assert said(read, result) == PARAGRAPH.text + f" {stamp}" * (layer != "under the picture")
    assert pixels(result) == pixels(original)


def test_a_layer_is_not_replaced_by_less():
    original = page_of(PICTURE + pdfs.lines(40, 50, MISREAD, 14, 20, mode=3))
    assert searchable(original, PARAGRAPH, status="truncated", replace_ocr=True) == original
    assert searchable(original, Block("text", (76, 74, 170, 108), "Sphinx"), replace_ocr=True) == original
    assert searchable(PRINTED, PARAGRAPH, replace_ocr=True) == PRINTED


@READERS
@pytest.mark.parametrize("turn", [0, 90])
def test_tesseracts_boxes_place_the_words_where_the_ink_could_not(read, turn):
    boxes = {"Tbe": (50, 80, 100, 110), "hy-": (400, 80, 440, 110), "phenated": (50, 200, 300, 230)}
    boxes |= {"|": (310, 200, 315, 230), "word": (500, 200, 600, 230)}
    guides = tuple(OcrWord(text, turn_box(box, SCAN.size, turn), box[1]) for text, box in boxes.items())
    grey = Image.new("RGB", SCAN.size, "grey").rotate(-turn, expand=True)
    block = Block("text", turn_box((40, 70, 610, 240), SCAN.size, turn), "The hyphenated word", source="ocr")
    found = dict(read(searchable(encoded(grey, "PNG"), block, ocr_words=guides, rotation=-turn % 360)))
    assert sorted(found) == ["The", "hyphenated", "word"]
    for word, guide in zip(block.text.split(), ["Tbe", "phenated", "word"], strict=True):
        assert within(np.multiply(turn_point(*middle(found[word]), (1, 1), -turn), SCAN.size), boxes[guide])


@pytest.mark.parametrize("mode", ["1", "L", "RGB"])
def test_every_frame_of_an_image_is_kept_without_loss(mode):
    frames = [noise(mode=mode, seed=seed) for seed in (0, 1)]
    with pikepdf.open(io.BytesIO(searchable(tiff(*frames)))) as result:
        kept = [pikepdf.PdfImage(page.Resources.XObject.Scan).as_pil_image() for page in result.pages]
    assert [each.convert("RGB").tobytes() for each in kept] == [each.convert("RGB").tobytes() for each in frames]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpeg_is_not_compressed_again_and_shows_the_right_way_up(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    jpeg = encoded(noise((4, 3)).resize((160, 120)), "JPEG", exif=exif, dpi=(144, 144))
    result = searchable(jpeg)
    shown, expected = (np.asarray(first_page(each).image, int) for each in (result, jpeg))
    assert jpeg in result and np.abs(shown - expected).mean() < 3


def test_a_locked_pdf_stays_locked():
    locked = pdf("10 10 20 20 re 40 10 20 20 re f", encryption=pikepdf.Encryption(user="secret", owner="master"))
    result = searchable(locked, Block("text", (0, 100, 100, 200), "Hidden"), password="secret")
    assert first_page(result, password="secret").text == "Hidden"
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(io.BytesIO(result))


@READERS
def test_a_real_scan(shared, read):
    original = (shared / "corpus/pages/scan-brochure.pdf").read_bytes()
    raw, image = json.loads((shared / "reference/scan-brochure.json").read_text())["text"], first_page(original).image
    blocks = [block for block in GraniteDocling.parse(raw, *image.size) if block.text]
    result = searchable(original, *blocks)
    assert pixels(result) == pixels(original) and pixels(result, dpi=300) == pixels(original, dpi=300)
    found = [(word, np.array(box) * (image.size * 2)) for word, box in read(result)]
    wanted = [(word, np.add(block.box, [-8, -8, 8, 8])) for block in blocks for word in block.text.split()]
    hits = [any(word == other and within(middle(at), box) for other, at in found) for word, box in wanted]
    inked = [image.crop(tuple(box.round())).convert("L").getextrema()[0] < 128 for _, box in found]
    print(f"{sum(hits)} of {len(hits)} words are in their block, and {sum(inked)} of {len(inked)} on ink")
    assert np.mean(hits) > 0.99 and np.mean(inked) > 0.99
