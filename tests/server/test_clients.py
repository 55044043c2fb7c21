"""Other people's clients, unchanged, against the real granite-docling."""

import io
from concurrent.futures import ThreadPoolExecutor

import openai
import pytest
from PIL import Image

from pagerush import Converter
from support import strip
from support.harness import PATIENCE, body, content, file, image, in_thread
from support.samples import encoded, first_page, pdf, text_at

PROMPT = "Convert this page to docling."


@pytest.fixture(scope="module")
def real():
    # An engine has one stepping thread, so the server does not borrow the one in `real_converter`.
    with in_thread(Converter(devices="cpu", max_batch_size=8).load(), api_key="s3cret") as client:
        client.headers["Authorization"] = "Bearer s3cret"
        yield client


def sdk(client, key="s3cret"):
    return openai.OpenAI(base_url=f"{client.url}/v1", api_key=key)


def test_the_openai_sdk_reads_an_image_and_streams_a_pdf(real):
    page = image(encoded(first_page(strip.PDF).image, "PNG"))
    with sdk(real) as client:
        [model] = client.models.list()
        whole = client.chat.completions.create(model=model.id, **body(page, PROMPT))
        with client.chat.completions.stream(
            model=model.id, **body(file(strip.PDF), PROMPT), stream_options={"include_usage": True}
        ) as stream:
            streamed = stream.get_final_completion()
    openai.types.chat.ChatCompletion.model_validate(whole.to_dict())
    text = whole.choices[0].message.content
    assert text.startswith("<doctag>")
    assert text.endswith("</doctag>")
    assert strip.TEXT in text
    assert streamed.choices[0].message.content == text
    assert whole.choices[0].finish_reason == streamed.choices[0].finish_reason == "stop"
    assert streamed.usage.total_tokens == whole.usage.total_tokens


def test_the_openai_sdk_raises_its_own_errors(real):
    with sdk(real, "wrong") as client, pytest.raises(openai.AuthenticationError):
        client.models.list()
    with sdk(real) as client, pytest.raises(openai.BadRequestError, match="context is 8192"):
        client.chat.completions.create(model="any", stream=True, **body("word " * 9000))


def test_the_openai_sdk_raises_a_failure_and_does_not_retry_it(serve):
    def broken(so_far):
        if so_far:
            raise MemoryError
        return [70]

    server = serve(broken)
    with sdk(server) as client:
        with pytest.raises(openai.InternalServerError, match="out of memory"):
            client.chat.completions.create(model="any", **body())
        with pytest.raises(openai.APIError, match="out of memory"):
            list(client.chat.completions.create(model="any", stream=True, **body()))
    assert len(server.submitted) == 2


def test_docling_converts_a_page_with_its_granite_preset(real):
    from docling.datamodel.base_models import ConversionStatus, DocumentStream, InputFormat
    from docling.datamodel.pipeline_options import VlmConvertOptions, VlmPipelineOptions
    from docling.datamodel.vlm_engine_options import ApiVlmEngineOptions
    from docling.document_converter import DocumentConverter, ImageFormatOption
    from docling.pipeline.vlm_pipeline import VlmPipeline

    engine = ApiVlmEngineOptions(
        url=f"{real.url}/v1/chat/completions", headers={"Authorization": "Bearer s3cret"}, timeout=PATIENCE
    )
    options = VlmPipelineOptions(
        vlm_options=VlmConvertOptions.from_preset("granite_docling", engine_options=engine),
        enable_remote_services=True,
    )
    converter = DocumentConverter(
        format_options={InputFormat.IMAGE: ImageFormatOption(pipeline_cls=VlmPipeline, pipeline_options=options)}
    )
    page = io.BytesIO(encoded(first_page(strip.PDF).image, "PNG"))
    result = converter.convert(DocumentStream(name="strip.png", stream=page))
    assert result.status == ConversionStatus.SUCCESS
    assert result.document.export_to_markdown().strip() == strip.TEXT


@pytest.mark.slow
def test_real_replies_at_concurrency_8_are_those_sent_alone(real):
    page = first_page(strip.PDF).image
    two_rows = Image.new("RGB", (1224, 500), "white")
    two_rows.paste(page, (0, 120))
    pictures = [page, two_rows, page.resize((918, 195)), page.crop((0, 90, 700, 170))]
    requests = [
        *([image(encoded(picture, "PNG")), PROMPT] for picture in pictures),
        [file(strip.PDF)],
        [file(pdf(text_at(30, 50, "Clear the gutters in April and again in November."), size=(400, 90)))],
        ["What is a gutter?"],
        ["Count from one to twenty. " * 20],
    ]

    def answer(parts):
        response = real.post("/v1/chat/completions", json=body(*parts, max_tokens=150, logprobs=True), timeout=None)
        return {"choices": response.json()["choices"]}

    alone = list(map(answer, requests))
    with ThreadPoolExecutor(8) as threads:
        assert list(threads.map(answer, requests)) == alone
    assert strip.TEXT in content(alone[0])
