"""The server of the release: its routes, the fields of their requests and replies, and its metrics.

The routes behind the viewer are the viewer's own, and may change with it.
"""

import pytest

from pagerush.backends.cpu import CpuBackend
from pagerush.engine import Engine
from pagerush.models import load_model
from support.harness import body, data_url, events, file, image, in_thread, png
from support.released import BOOK, PDF, REPLY, fields
from support.tiny import script

EVERYTHING = {"include_image_base64": True, "include_blocks": True, "extract_header": True, "extract_footer": True}


@pytest.fixture(scope="module")
def client(tiny_checkpoint):
    model = script(load_model(str(tiny_checkpoint), CpuBackend(threads=1)), REPLY)
    with in_thread(Engine(model, 2)) as client:
        yield client


def replies(client, prefix):
    """Calls every route, and yields a name for the call with its response."""
    yield "GET /health", client.get(f"{prefix}/health")
    yield "GET /models", client.get(f"{prefix}/models")
    yield "GET /models/NAME", client.get(f"{prefix}/models/owner/name")

    chat, scores = f"{prefix}/chat/completions", {"logprobs": True, "top_logprobs": 1, "max_tokens": 4}
    streamed = {"stream": True, "stream_options": {"include_usage": True}}
    yield "POST /chat/completions", client.post(chat, json=body(image(png()), "Read.", **scores))
    yield "POST /chat/completions (file)", client.post(chat, json=body(file(PDF), max_tokens=4))
    yield "POST /chat/completions (stream)", client.post(chat, json=body(**scores, **streamed))
    yield "POST /chat/completions (refused)", client.post(chat, json=body(n=2))

    upload = client.post(f"{prefix}/files", files={"file": ("a.pdf", PDF)}, data={"purpose": "ocr"})
    yield "POST /files", upload
    identifier = upload.json()["id"]
    for tail in ("", "/url", "/content"):
        yield f"GET /files/ID{tail}", client.get(f"{prefix}/files/{identifier}{tail}")
    for granularity, document in (("word", {"file_id": identifier}), ("block", {"document_url": data_url(PDF)})):
        request = {"model": "any", "document": document, "pages": [0], "table_format": "html", **EVERYTHING}
        yield "POST /ocr", client.post(f"{prefix}/ocr", json=request | {"confidence_scores_granularity": granularity})
    request = {"model": "any", "document": {"document_url": data_url(BOOK)}, "read": "text", **EVERYTHING}
    yield "POST /ocr", client.post(f"{prefix}/ocr", json=request)
    yield "DELETE /files/ID", client.delete(f"{prefix}/files/{identifier}")
    yield "GET /files/ID (deleted)", client.get(f"{prefix}/files/{identifier}")
    form = {"to_formats": ["md", "text", "html"], "image_export_mode": "embedded", "page_range": [1, 1]}
    yield "POST /convert/file", client.post(f"{prefix}/convert/file", files={"files": ("a.pdf", PDF)}, data=form)
    yield "GET /metrics", client.get(f"{prefix}/metrics")
    yield "GET /", client.get("/")


def reply_facts(client, prefix):
    for name, response in replies(client, prefix):
        kind = response.headers["content-type"].partition(";")[0]
        yield f"{name} gives {response.status_code} {kind}"
        if kind in ("application/json", "text/event-stream"):
            for value in [response.json()] if kind == "application/json" else events(response):
                yield from fields(value, f"{name} reply")
    yield from (f"GET /metrics has {name}" for name in client.metrics())


def described_facts(client):
    description = client.get("/openapi.json").json()
    for path, methods in description["paths"].items():
        yield from (f"{method.upper()} {path}" for method in methods)
    for name in ("ChatRequest", "OcrRequest"):
        schema = description["components"]["schemas"][name]
        yield f"{name} requires {' '.join(schema['required'])}"
        yield from (f"{name} takes {field}" for field in schema["properties"])


@pytest.mark.parametrize("prefix", ["/v1", ""])
def test_every_route_answers_with_its_fields(client, prefix, lost):
    assert lost("replies.txt", reply_facts(client, prefix)) == []


def test_every_route_and_request_field_is_described(client, lost):
    assert lost("openapi.txt", described_facts(client)) == []
