"""The Python names that the release's docs and examples show."""

import inspect
import pkgutil

import pikepdf
import pytest

import pagerush
from pagerush.pages import is_blank, limits, open_source, parse_pages
from pagerush.regions import Region
from support.released import BOOK, PDF, REPLY
from support.samples import encoded, noise, pdf
from support.scripted import INK, THREE_PAGES
from support.tiny import script

# Keywords that the release took through `**` are tested by calling, below.
SIGNATURES = {
    "convert": lambda file: ...,
    "Converter": lambda model="granite-docling": ...,
    "Converter.load": lambda self: ...,
    "Converter.convert": lambda self, file: ...,
    "Converter.pages": lambda self, file: ...,
    "Converter.convert_all": lambda self, files: ...,
    "parse": lambda raw, model="granite-docling", *, width=1000, height=1000, number=1: ...,
    "Document": lambda source, model, pages: ...,
    "Document.to_markdown": lambda self, headers=False, *, page_markers=False: ...,
    "Document.to_dict": lambda self: ...,
    "Document.to_json": lambda self: ...,
    "Document.to_html": lambda self: ...,
    "Document.to_pdf": lambda self, *, replace_ocr=False: ...,
    "Document.to_xlsx": lambda self: ...,
    "Document.chunks": lambda self, chunk_size=2000: ...,
    "regions.Region": lambda label, box: ...,
    "pages.open_source": lambda file: ...,
    "pages.parse_pages": lambda spec: ...,
    "pages.is_blank": lambda image: ...,
    "server.running.serve": lambda load, config: ...,
    "server.ServerConfig": lambda *, read="auto": ...,
}
CONVERTER_DEFAULTS = {
    "revision": None,
    "devices": "auto",
    "backend": None,
    "weights": "auto",
    "max_batch_size": 4,
    "ngram_size": None,
    "threads": None,
    "head": None,
    "head_variant": "vllm",
    "draft_tokens": 3,
    "layout": "PaddlePaddle/PP-DocLayoutV3_onnx",
}
METHOD_DEFAULTS = {
    "read": "auto",
    "ocr": "auto",
    "languages": "eng",
    "strict": False,
    "pages": None,
    "dpi": None,
    "password": None,
    "draft": "auto",
    "max_tokens": None,
    "prompt": None,
    "mode": None,
    "rotate": "auto",
    "render_timeout": 120.0,
    "figures": True,
}
METHODS = {
    "convert": lambda converter, file, **keywords: converter.convert(file, **keywords).pages,
    "pages": lambda converter, file, **keywords: list(converter.pages(file, **keywords)),
    "convert_all": lambda converter, file, **keywords: next(converter.convert_all([file], **keywords)).pages,
}


@pytest.fixture(scope="module")
def converter(tiny_checkpoint):
    converter = pagerush.Converter(model=tiny_checkpoint, devices="cpu", threads=1)
    script(converter.load().model, REPLY)
    return converter


@pytest.mark.parametrize("name", SIGNATURES)
def test_a_call_that_fitted_a_signature_still_does(name):
    released = inspect.signature(SIGNATURES[name]).parameters.values()
    now = inspect.signature(pkgutil.resolve_name(f"pagerush.{name}"))
    in_order = [each.name for each in released if each.kind is not each.KEYWORD_ONLY]
    assert now.bind(*in_order).arguments == {each: each for each in in_order}
    now.bind(**{each.name: None for each in released})
    now.bind(**{each.name: None for each in released if each.default is each.empty})
    for each in released:
        if each.default is not each.empty and each.name in now.parameters:
            assert now.parameters[each.name].default == each.default, each.name


def test_convert_takes_every_keyword(tiny_checkpoint):
    keywords = CONVERTER_DEFAULTS | METHOD_DEFAULTS | {"devices": "cpu", "threads": 1, "max_tokens": 3, "pages": 2}
    document = pagerush.convert(file=THREE_PAGES, model=tiny_checkpoint, **keywords)
    assert [(page.number, page.usage.completion_tokens) for page in document.pages] == [(2, 3)]


def test_a_converter_takes_every_keyword_and_loads_nothing_yet():
    assert isinstance(pagerush.Converter(model="no such model", **CONVERTER_DEFAULTS), pagerush.Converter)
    with pytest.raises(TypeError):
        pagerush.Converter(no_such_keyword=1)


@pytest.mark.parametrize(
    "keyword",
    [
        {"devices": "abacus"},
        {"backend": "abacus"},
        {"weights": "int1"},
        {"max_batch_size": 0},
        {"ngram_size": -1},
        {"threads": 0},
        {"head": "no such head"},
        {"draft_tokens": 0},
    ],
    ids=str,
)
def test_a_converter_heeds_its_keywords(tiny_checkpoint, keyword):
    with pytest.raises(pagerush.ModelError if "head" in keyword else pagerush.UsageError):
        pagerush.Converter(tiny_checkpoint, **{"devices": "cpu", "threads": 1} | keyword).load()


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_a_method_takes_every_keyword_with_its_default(converter, method):
    [plain], [spelled_out] = method(converter, PDF), method(converter, PDF, **METHOD_DEFAULTS)
    assert (plain.raw, plain.status, plain.dpi, len(plain.figures)) == (REPLY, "ok", 144, 1)
    assert (spelled_out.blocks, spelled_out.figures) == (plain.blocks, plain.figures)

    locked = pdf(INK, INK, INK, encryption=pikepdf.Encryption(user="key", owner="key"))
    keywords = {"password": "key", "dpi": 72, "rotate": 180, "max_tokens": 2, "prompt": "Read.", "draft": "none"}
    pages = method(converter, locked, pages=[1, 3], **keywords)
    found = [(page.number, page.width, page.rotation, page.status) for page in pages]
    assert found == [(1, 200, 180, "truncated"), (3, 200, 180, "truncated")]
    assert method(converter, PDF, figures=False)[0].figures == {}


@pytest.mark.parametrize("keyword", [{"draft": "wild"}, {"mode": "wild"}, {"render_timeout": 0}], ids=str)
def test_a_method_refuses_a_wrong_value(converter, keyword):
    with pytest.raises(pagerush.UsageError):
        converter.convert(PDF, **keyword)


def test_a_bad_file_is_raised_by_convert_and_yielded_by_convert_all(converter, tmp_path):
    (good := tmp_path / "a.png").write_bytes(encoded(noise(), "PNG"))
    with pytest.raises(pagerush.InputError):
        converter.convert(b"")
    results = converter.convert_all([tmp_path / "absent.pdf", str(good)], max_tokens=1)
    assert list(map(type, results)) == [pagerush.InputError, pagerush.Document]


def test_a_function_of_regions_is_a_layout(tiny_grids):
    def layout(image):
        return [Region("text", (0, 0, image.width // 2, image.height))]

    converter = pagerush.Converter(tiny_grids["glm"], devices="cpu", threads=1, layout=layout)
    script(converter.load().model, "Bees")
    [page] = converter.convert(encoded(noise((200, 100)), "PNG"), mode="regions", rotate=0).pages
    assert [(block.text, block.box) for block in page.blocks] == [("Bees", (0, 0, 100, 100))]


def test_results_keep_their_attributes(converter):
    document = converter.convert(PDF, rotate=0)
    assert (document.complete, document.raw, document.markdown) == (True, REPLY, document.to_markdown())
    book = converter.convert(BOOK, read="text")
    assert book.markdown.count("Hives") < book.to_markdown(headers=True).count("Hives")
    assert "Bees" in document.to_html() and document.to_pdf().startswith(b"%PDF")

    [page], [written] = document.pages, document.to_dict()["pages"]
    assert isinstance(page, pagerush.PageResult) and isinstance(page.blocks[0], pagerush.Block)
    assert page.complete and next(iter(page.figures.values())).startswith(b"\x89PNG")

    def same(result, content, names):
        for name in names.split():
            assert getattr(result, name) == content.get(name), name

    same(page, written, "number label width height status error markdown raw rotation confidence")
    same(page.usage, written["usage"], "prompt_tokens completion_tokens steps seconds")
    layer = written["text_layer"]
    assert (page.comparison.agreement, list(page.comparison.skipped)) == (layer["agreement"], layer["skipped"])
    same(page.comparison.differences[0], layer["differences"][0], "model layer block start corrected")
    for block, content in zip(page.blocks, written["blocks"], strict=True):
        assert (block.box and list(block.box)) == content["box"]
        same(block, content, "label text source reason before confidence parent")
        same(block, content, "level depth number checked language picture_class")
        for cell, cell_content in zip(block.cells, content.get("cells", ()), strict=True):
            same(cell, cell_content, "text row column rowspan colspan header")
        for run, run_content in zip(block.runs, content.get("runs", ()), strict=True):
            same(run, run_content, "kind text")


def test_chunks_and_tables_keep_their_attributes(converter):
    document = converter.convert(PDF, rotate=0)
    chunk = next(chunk for chunk in document.chunks(1000) if "Honey" in chunk.text)
    (page, box), *_ = chunk.boxes
    assert (list(chunk.headings), list(chunk.pages), chunk.source) == (["Summer"], [1], document.source)
    assert (page, len(box)) == (1, 4)
    [table] = document.tables
    assert (list(table.columns), list(map(list, table.body)), len(table.rows)) == (["Month", "Yield"], [["1", "2"]], 2)
    assert (table.caption, list(table.pages), len(table.cells)) == ("Weights", [1], 4)
    assert document.to_xlsx().startswith(b"PK")


def test_a_strict_caller_gets_the_document_with_its_review(converter):
    with pytest.raises(pagerush.ReviewError) as caught:
        converter.convert(PDF, rotate=0, max_tokens=2, strict=True)
    document = caught.value.document
    assert isinstance(caught.value, pagerush.InputError) and document.review == {1: document.pages[0].review}
    assert ("incomplete", (0, 0, 400, 200)) in [(place.reason, place.box) for place in document.review[1]]


def test_parsed_replies_make_a_document():
    page = pagerush.parse(REPLY, number=2, finish_reason="length", revision=None)
    assert (page.number, page.status) == (2, "truncated")
    assert "Honey" in pagerush.Document("book.pdf", "granite-docling", [page]).markdown


@pytest.mark.parametrize("name", ["InputError", "UsageError", "ModelError", "OutputError"])
def test_errors_share_a_base(name):
    error = getattr(pagerush, name)("one line")
    assert isinstance(error, pagerush.PagerushError) and str(error) == "one line"


def test_pages_are_read_without_a_model():
    with open_source(THREE_PAGES) as source:
        pages = [source.page(number, dpi=144) for number in parse_pages("1,3-").numbers(source.page_count)]
    found = [(page.number, page.image.size, page.dpi, is_blank(page.image), page.text.strip()) for page in pages]
    assert found == [(number, (400, 200), 144, False, "Some words") for number in (1, 3)]


def test_limits_keep_their_names_and_values():
    released = {
        "MAX_PAGE_PIXELS": 25_000_000,
        "MAX_PDF_SIDE": 32_000,
        "MAX_DECODED_PIXELS": 80_000_000,
        "MAX_IMAGE_PIXELS": 250_000_000,
        "MAX_TIFF_FRAMES": 100_000,
        "MAX_PIPE_BYTES": 4 * 2**30,
    }
    assert {name: getattr(limits, name) for name in released} == released
