"""GLM-OCR's own clients, against a tiny checkpoint."""

import io
import sys
from types import ModuleType

import pytest

from pagerush.backends.cpu import CpuBackend
from pagerush.models import load_model
from support.harness import CHAT, PATIENCE, image, joined, png
from support.tiny import noise


@pytest.fixture
def model(tiny_grids):
    return load_model(str(tiny_grids["glm"]), CpuBackend(threads=1))


def test_the_glmocr_client(serve, monkeypatch):
    monkeypatch.setitem(sys.modules, "fitz", ModuleType("fitz"))  # its AGPL PDF library, which images do not need
    config = pytest.importorskip("glmocr.config")
    from glmocr.dataloader import PageLoader
    from glmocr.ocr_client import OCRClient

    server = serve("<table><tr><td>Arı</td></tr></table>")
    client = OCRClient(config.OCRApiConfig(api_host="127.0.0.1", api_port=server.port, api_scheme="http"))
    client.start()
    loader = PageLoader(config.PageLoaderConfig(task_prompt_mapping={"table": "Table Recognition:"}))
    reply, status = client.process(loader.build_request_from_image(noise(477, 80), "table"))
    client.stop()
    assert (status, reply["choices"][0]["message"]["content"]) == (200, "<table><tr><td>Arı</td></tr></table>")
    request = server.submitted[-1]
    assert "Table Recognition:" in server.engine.model.tokenizer.decode(request.prompt.tokens)
    assert request.sampling.repetition_penalty == 1.1


def test_doclings_preset(serve):
    from docling.datamodel.base_models import ConversionStatus, DocumentStream, InputFormat
    from docling.datamodel.pipeline_options import VlmConvertOptions, VlmPipelineOptions
    from docling.datamodel.vlm_engine_options import ApiVlmEngineOptions
    from docling.document_converter import DocumentConverter, ImageFormatOption
    from docling.pipeline.vlm_pipeline import VlmPipeline

    engine = ApiVlmEngineOptions(url=serve("# Bees\n\nArılar uçar.").url + CHAT, timeout=PATIENCE)
    options = VlmPipelineOptions(
        vlm_options=VlmConvertOptions.from_preset("glm_ocr", engine_options=engine), enable_remote_services=True
    )
    converter = DocumentConverter(
        format_options={InputFormat.IMAGE: ImageFormatOption(pipeline_cls=VlmPipeline, pipeline_options=options)}
    )
    result = converter.convert(DocumentStream(name="a.png", stream=io.BytesIO(png(200, 300))))
    assert result.status == ConversionStatus.SUCCESS
    assert result.document.export_to_markdown() == "# Bees\n\nArılar uçar."


def test_a_thin_crop_whose_reply_is_not_utf8(serve, model):
    first_byte = model.tokenizer.encode("\u0640")[0]  # 0xD9
    client = serve([*model.tokenizer.encode("a"), first_byte, *model.tokenizer.encode(" b"), first_byte])
    parts = image(png(477, 80)), "Text Recognition:"
    assert client.text(*parts) == joined(client.chunks(*parts)) == "a\ufffd b\ufffd"
