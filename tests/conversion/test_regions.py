"""Reading by regions: the detector's wrapper, the choice of regions, their assembly, and a real page."""

import numpy as np
import pytest
from PIL import Image

from pagerush import Converter, ModelError
from pagerush.document.blocks import Block
from pagerush.models.granite_docling.tiles import on_sheet
from pagerush.profiling.scoring import body_text, score
from pagerush.regions import DocLayout, Region, assemble, select
from pagerush.regions.detector import stretch
from pagerush.samples import SAMPLES
from support.samples import encoded, pdf, text_at
from support.scripted import INK
from support.tiny import noise, script
from test_real_model import share_read


def write_detector(path, rows, names=("image", "im_shape", "scale_factor")):
    """A graph with the makers' inputs and outputs. `rows` have boxes in 800ths, and scores times the mean of red."""
    onnx = pytest.importorskip("onnx")
    pytest.importorskip("onnxruntime")
    image, shape, scale = names
    numbers = ", ".join(str(float(x)) for row in rows for x in row)
    text = f"""
        <ir_version: 9, opset_import: ["" : 17]>
        layout (float[N, 3, 800, 800] {image}, float[N, 2] {shape}, float[N, 2] {scale})
            => (float[M, 7] rows, int32[1] counts, int32[1, 1, 1] masks)
        <float[{len(rows)}, 7] found = {{{numbers}}}, float[1, 1] one = {{1}}, float[1, 1] side = {{800}},
         int64[4] xyxy = {{1, 0, 1, 0}}, int64 red = {{0}}>
        {{
            sizes = Div({shape}, {scale})
            factors = Div(sizes, side)
            box = Gather<axis = 1>(factors, xyxy)
            plane = Gather<axis = 1>({image}, red)
            mean = ReduceMean<keepdims = 0>(plane)
            score = Mul(one, mean)
            all = Concat<axis = 1>(one, score, box, one)
            rows = Mul(found, all)
            counts = Constant<value = int32[1] {{{len(rows)}}}>()
            masks = Constant<value = int32[1, 1, 1] {{0}}>()
        }}"""
    onnx.save(onnx.parser.parse_model(text), path)
    return path


def test_the_wrapper_feeds_and_reads_the_makers_graph(tmp_path):
    rows = [
        (21, 0.9, 400, 400, 800, 600, 7),
        (6, 0.8, 0, 0, 400, 100, 2),
        (22, 0.35, 0, 0, 9, 9, 0),
        (-1, 1, 0, 0, 9, 9, 0),
    ]
    write_detector(tmp_path / "inference.onnx", rows)
    found = DocLayout(str(tmp_path))(Image.new("RGB", (400, 1600), (204, 0, 0)))
    assert [(r.label, r.box, round(r.score, 2)) for r in found] == [
        ("doc_title", (0, 0, 200, 200), 0.64),
        ("table", (200, 800, 400, 1200), 0.72),
    ]


def test_another_graph_is_refused(tmp_path):
    with pytest.raises(ModelError, match="not PP-DocLayoutV3's"):
        DocLayout(str(write_detector(tmp_path / "a.onnx", [[0] * 7], ("x", "y", "z"))))
    (tmp_path / "b.onnx").write_text("nonsense")
    with pytest.raises(ModelError, match=r"b\.onnx: cannot be loaded"):
        DocLayout(str(tmp_path / "b.onnx"))


@pytest.mark.parametrize("size", [(130, 17), (9, 200)])
def test_stretching_is_torchs_bicubic(size):
    torch = pytest.importorskip("torch")
    pixels = np.array(noise(*size))
    theirs = torch.nn.functional.interpolate(
        torch.from_numpy(pixels).permute(2, 0, 1)[None].float(), (40, 40), mode="bicubic"
    )
    np.testing.assert_allclose(stretch(pixels, 40), theirs[0].permute(1, 2, 0).clamp(0, 255), atol=0.51)


@pytest.mark.parametrize(
    ("regions", "kept"),
    [
        ([("text", (0, 0, 50, 50), 0.5), ("text", (0, 0, 50, 45), 0.9)], [1]),
        ([("table", (0, 0, 90, 90)), ("text", (10, 10, 20, 20)), ("chart", (30, 30, 40, 40))], [0, 2]),
        ([("text", (0, 0, 50, 50)), ("abstract", (2, 2, 51, 51))], [0]),
        ([("image", (0, 0, 100, 99)), ("text", (10, 10, 20, 20))], [1]),
        ([("image", (0, 0, 100, 99))], [0]),
        ([("reference", (0, 0, 90, 90)), ("reference_content", (10, 10, 20, 20))], [1]),
        ([("reference", (0, 0, 90, 90))], [0]),
        ([("footnote", (0, 90, 90, 99), 0.4), ("text", (200, 0, 300, 9)), ("text", (0, 0, 9, 9))], [0, 2]),
    ],
)
def test_which_regions_are_kept(regions, kept):
    regions = [Region(*region) for region in regions]
    assert select(regions, 100, 100) == [regions[i] for i in kept]


def test_assembly_labels_blocks_and_numbers_formulas():
    said = [("paragraph_title", 0, "2.1 Wings"), ("display_formula", 20, "$$a$$"), ("formula_number", 22, "(3)")]
    said += [("formula_number", 60, "(4)"), ("footnote", 80, "1 A note"), ("number", 90, "7")]
    blocks = assemble(
        [(Region(label, (0, top, 9, top + 9)), [Block("text", None, text)]) for label, top, text in said], 100
    )
    assert [(block.label, block.text, block.level) for block in blocks] == [
        ("section_header", "2.1 Wings", 2),
        ("formula", "a \\tag{3}", None),
        ("text", "(4)", None),
        ("footnote", "1 A note", None),
        ("page_footer", "7", None),
    ]


def test_glm_reads_each_crop_with_its_own_prompt_and_text(tiny_grids, tmp_path):
    rows = [
        (6, 1, 0, 0, 800, 300, 0),
        (21, 1, 0, 400, 400, 800, 1),
        (14, 1, 400, 400, 800, 800, 2),
        (22, 1, 0, 310, 800, 390, 3),
    ]
    converter = Converter(tiny_grids["glm"], devices="cpu", layout=write_detector(tmp_path / "a.onnx", rows))
    engine, asked = converter.load(), []
    script(engine.model, "Hum")
    submit = engine.submit
    engine.submit = lambda request: asked.append(request) or submit(request)
    document = pdf(
        text_at(10, 80, "Big bees", 12) + text_at(10, 20, "Cell", 12) + text_at(120, 20, "Art", 12), size=(200, 100)
    )
    [page] = converter.convert(document).pages
    prompts = [engine.model.tokenizer.decode(request.prompt.tokens).rpartition("image|>")[2] for request in asked]
    assert prompts == ["Text Recognition:<|assistant|>", "Table Recognition:<|assistant|>"]
    assert [request.expected_text.strip() for request in asked] == ["Big bees", "Cell"]
    assert (page.status, page.markdown, list(page.figures)) == ("ok", "# Hum\n\nHum\n\n<!-- figure -->", [2])
    assert page.usage.completion_tokens == 8
    assert converter.convert(document, max_tokens=2).pages[0].status == "truncated"


def test_a_reply_that_runs_away_from_a_speck_is_cut_off(tiny_grids):
    converter = Converter(tiny_grids["glm"], devices="cpu", layout=lambda image: [Region("text", (30, 30, 50, 50))])
    script(converter.load().model, " ".join(map(str, range(200))))
    [page] = converter.convert(encoded(noise(200, 200), "PNG")).pages
    assert (page.status, page.usage.completion_tokens) == ("truncated", 114)


def test_a_page_without_regions_is_read_whole(tiny_grids):
    converter = Converter(tiny_grids["glm"], devices="cpu", layout=lambda image: [])
    script(converter.load().model, "# Hum")
    assert converter.convert(pdf(INK)).markdown == "# Hum"


def test_granite_docling_reads_one_element_of_a_crop_and_all_of_a_page(tiny_checkpoint):
    for regions, markdown in ([Region("text", (0, 0, 100, 40))], "Hum"), ([], "Hum\n\nInvented"):
        converter = Converter(tiny_checkpoint, devices="cpu", layout=lambda image, regions=regions: regions)
        script(converter.load().model, "Hum</text>\n<text>Invented</text>")
        assert converter.convert(pdf(text_at(5, 90, "Bees", 12), size=(200, 100)), mode="regions").markdown == markdown


@pytest.mark.parametrize(
    ("size", "sheet_size"), [((477, 80), (1024, 512)), ((10, 10), (1024, 512)), ((1000, 3), (1536, 512))]
)
def test_a_crop_keeps_its_pixels_on_a_sheet_of_its_own_paper(size, sheet_size):
    crop = Image.new("RGB", size, (250, 240, 200))
    crop.putpixel((2, 1), (0, 0, 0))
    sheet, box = on_sheet(crop, 512)
    assert (sheet.size, sheet.getpixel((0, 0))) == (sheet_size, (250, 240, 200))
    assert sheet.crop(box).tobytes() == crop.tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("name", ["report", "table"])
def test_granite_docling_reads_a_real_page_by_rapid_layouts_regions(name):
    finder = pytest.importorskip("rapid_layout").RapidLayout(conf_thresh=0.3)
    labels = {"title": "paragraph_title", "figure": "image", "equation": "display_formula"}
    labels |= {"figure_caption": "figure_title", "table_caption": "figure_title"}

    def detect(image):
        found = finder(np.asarray(image)[:, :, ::-1])
        regions = zip(found.class_names, found.boxes, found.scores, strict=True)
        return sorted(
            (Region(labels.get(n, n), tuple(map(int, b)), float(s)) for n, b, s in regions), key=lambda r: r.box[1]
        )

    [page] = Converter(layout=detect).pages(SAMPLES[name].path, mode="regions")
    assert page.status == "ok"
    assert share_read(SAMPLES[name].text, page) > 0.9
    wrong = score(body_text(page.blocks), SAMPLES[name].text)  # which counts invented text too
    assert wrong.errors < 0.1 * wrong.characters
    assert any(block.cells for block in page.blocks)
