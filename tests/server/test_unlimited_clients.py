"""The requests that Unlimited-OCR's clients send, against a tiny checkpoint."""

import io
import json

import pytest

from pagerush.backends.cpu import CpuBackend
from pagerush.models import load_model
from support.harness import CHAT, PATIENCE, body, content, error_of, events, image, in_process, joined, png

REPLY = (
    "<|det|>title [100, 50, 600, 90]<|/det|>Bees\n"
    "<|det|>table [100, 200, 800, 400]<|/det|>"
    "<table><tr><td>Hive</td><td>Arı</td></tr><tr><td>1</td><td>9</td></tr></table>"
)
PAGE = image(png(700, 350))  # two tiles
GUNDAM, BASE = 273 + 210, 273


@pytest.fixture
def model(tiny_unlimited):
    return load_model(str(tiny_unlimited), CpuBackend(threads=1))


def sent(client):
    """The last request's image slots, the text after them, and its guard."""
    request, tokenizer = client.submitted[-1], client.engine.model.tokenizer
    text = tokenizer.decode(request.prompt.tokens[1:])
    guard = request.sampling.ngram_size, request.sampling.ngram_window or request.prompt.ngram_window
    return text.count("<image>"), text.rpartition("<image>")[2], guard


def test_doclings_preset(serve):
    from docling.datamodel.base_models import ConversionStatus, DocumentStream, InputFormat
    from docling.datamodel.pipeline_options import VlmConvertOptions, VlmPipelineOptions
    from docling.datamodel.vlm_engine_options import ApiVlmEngineOptions
    from docling.document_converter import DocumentConverter, ImageFormatOption
    from docling.pipeline.vlm_pipeline import VlmPipeline

    client = serve(REPLY)
    engine = ApiVlmEngineOptions(url=client.url + CHAT, timeout=PATIENCE)
    options = VlmPipelineOptions(
        vlm_options=VlmConvertOptions.from_preset("unlimited_ocr", engine_options=engine), enable_remote_services=True
    )
    converter = DocumentConverter(
        format_options={InputFormat.IMAGE: ImageFormatOption(pipeline_cls=VlmPipeline, pipeline_options=options)}
    )
    result = converter.convert(DocumentStream(name="a.png", stream=io.BytesIO(png(200, 300))))
    assert result.status == ConversionStatus.SUCCESS
    assert [text.text for text in result.document.texts] == ["Bees"]
    assert [cell.text for cell in result.document.tables[0].data.table_cells] == ["Hive", "Arı", "1", "9"]
    assert sent(client)[1:] == ("document parsing.", (None, 128))


@pytest.mark.parametrize(
    ("parts", "mode", "window", "slots"),
    [
        (["document parsing.", PAGE], "gundam", 128, GUNDAM),
        (["document parsing.", PAGE], "small", 128, 111),
        (["Multi page parsing.", PAGE, PAGE], "base", 1024, 2 * BASE),
    ],
)
def test_baidus_sglang_request(serve, parts, mode, window, slots):
    client = serve(REPLY)
    fields = {"images_config": {"image_mode": mode}, "custom_params": {"ngram_size": 35, "window_size": window}}
    fields["custom_logit_processor"] = json.dumps({"callable": "80049500"})
    request = body(*parts, model="Unlimited-OCR", temperature=0, stream=True, skip_special_tokens=False, **fields)
    assert client.get("/health").status_code == 200
    assert joined(events(client.post(CHAT, json=request))) == REPLY
    assert sent(client) == (slots, parts[0], (35, window))


def test_vllms_recipe(serve):
    client = serve(REPLY)
    fields = {"max_tokens": 8192, "skip_special_tokens": False, "vllm_xargs": {"ngram_size": 35, "window_size": 128}}
    assert client.text("<image>document parsing.", PAGE, model="baidu/Unlimited-OCR", **fields) == REPLY
    assert sent(client) == (GUNDAM, "document parsing.", (35, 128))
    client.text(PAGE, PAGE)
    assert sent(client) == (2 * BASE, "Multi page parsing.", (None, 1024))


def test_unlimited_ocr_maxs_request(serve):
    client, prompt = (
        serve(REPLY, model_name="kthierbach/unlimited-ocr-max"),
        "<|grounding|>Convert the document to markdown.",
    )
    assert "unlimited-ocr-max" in [card["id"] for card in client.get("/v1/models").json()["data"]]
    chunks = client.chunks(
        prompt, PAGE, model="unlimited-ocr-max", max_tokens=8192, stream_options={"include_usage": True}
    )
    assert joined(chunks) == REPLY and chunks[-1]["usage"]["prompt_tokens"] > BASE
    assert sent(client)[:2] == (BASE, prompt)


def test_what_this_model_cannot_do_is_a_400(serve):
    client = serve(REPLY)
    assert "no mode 'huge'" in error_of(client.send_chat(PAGE, images_config={"image_mode": "huge"}), 400)["message"]
    assert "Unlimited-OCR-2" in error_of(client.send_chat(PAGE, model="baidu/Unlimited-OCR-2"), 400)["message"]


def test_the_other_servers_flags(tiny_unlimited, tmp_path):
    flags = [str(tiny_unlimited), "--trust-remote-code", "--logits_processors", "a.b:C", "--no-enable-prefix-caching"]
    flags += ["--mm-processor-cache-gb", "0", "--revision", "v0.4.0", "--weights", "int8", "--ngram-size", "0"]
    with in_process(tiny_unlimited, tmp_path / "log", *flags, "--max-batch-size", "8", "--mode", "tiny") as client:
        reply = client.chat(PAGE, "a", max_tokens=3)
    assert content(reply) and reply["usage"]["prompt_tokens"] == 75
