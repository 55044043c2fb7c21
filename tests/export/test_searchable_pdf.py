"""The PDF format: the same pixels, and words that readers find where the ink is."""

import io
import json
import re
import shutil
import subprocess
from html import unescape

import numpy as np
import pikepdf
import pypdfium2
import pytest
from PIL import Image

from pagerush.blocks import Block
from pagerush.document import Usage
from pagerush.models.granite_docling import GraniteDocling
from pagerush.pages import open_source
from pagerush.pages.turning import TURNS, turn_box, turn_point
from pagerush.results import Document, PageResult
from pagerush.verify.comparison import compare
from support.samples import encoded, first_page, noise, pdf, text_at, tiff

LINES = ["Sphinx of black quartz, judge my vow", "while seven wizards pack their boxes", "with 1,850 liquor jugs"]
PRINTED = pdf("".join(text_at(40, 150 - 20 * n, line, 14) for n, line in enumerate(LINES)), size=(320, 200))
SCAN = first_page(PRINTED).image
PARAGRAPH = Block("text", (76, 74, 560, 188), " ".join(LINES))


def searchable(file, *blocks, rotation=0, password=None):
    with open_source(file, password=password) as source:
        page = source.with_words(source.page(1))
    known = {"dpi": page.dpi, "rotation": rotation, "comparison": compare(blocks, page.words)}
    result = PageResult(1, *page.image.size, "ok", "", list(blocks), Usage(), **known)
    return Document("a", "model", [result], file, password).to_pdf()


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


def middle(box):
    return (box[0] + box[2]) / 2, (box[1] + box[3]) / 2


def within(point, box):
    return box[0] <= point[0] <= box[2] and box[1] <= point[1] <= box[3]


def pixels(data, **options):
    return first_page(data, **options).image.tobytes()


@pytest.mark.parametrize("read", [pdfium_words, poppler_words])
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


@pytest.mark.parametrize("read", [pdfium_words, poppler_words])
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
    misread = Block("text", PARAGRAPH.box, PARAGRAPH.text.replace("quartz", "quarts"))
    assert searchable(PRINTED, misread) == PRINTED


def test_only_what_the_layer_lacks_is_added():
    result = searchable(PRINTED, PARAGRAPH, Block("text", (76, 300, 300, 340), "Stamped by the post office"))
    assert sorted(word for word, _ in pdfium_words(result)) == sorted(
        f"{PARAGRAPH.text} Stamped by the post office".split()
    )
    assert pixels(result) == pixels(PRINTED)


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
    locked = pdf("0 0 50 50 re f", encryption=pikepdf.Encryption(user="secret", owner="master"))
    result = searchable(locked, Block("text", (0, 100, 100, 200), "Hidden"), password="secret")
    assert first_page(result, password="secret").text == "Hidden"
    with pytest.raises(pikepdf.PasswordError):
        pikepdf.open(io.BytesIO(result))


@pytest.mark.parametrize("read", [pdfium_words, poppler_words])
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
