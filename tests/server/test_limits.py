"""Who is let in, and with how much."""

import pytest

from pagerush.server import Limits
from support.harness import CHAT, body, error_of, file, image, png, read_to
from support.samples import pdf, text_at

MIB = 2**20


def test_the_key_guards_every_route_but_health(serve):
    client = serve("a", api_key="s3cret")
    for header in ("", "Bearer", "Bearer s3cre", "Bearer s3crets", "Basic s3cret", "s3cret", "Bearer é".encode()):
        response = client.post(CHAT, json=body(), headers={"Authorization": header})
        assert error_of(response, 401)["code"] == "invalid_api_key"
    for path in ("/v1/models", "/models", "/metrics", "/openapi.json"):
        error_of(client.get(path), 401)
    assert client.get("/health").status_code == 200
    assert client.submitted == []
    client.headers["Authorization"] = "Bearer s3cret"
    assert client.text() == "a"
    assert client.metrics()["denied"] == 11


def test_without_a_key_foreign_web_pages_are_refused(serve):
    client = serve(allowed_hosts=["ocr.example"])
    for name, value, status in [
        ("Origin", "https://other.example", 403),
        ("Origin", "null", 403),
        ("Host", "other.example:8010", 403),
        ("Origin", "http://localhost:3000", 200),
        ("Origin", "https://ocr.example", 200),
        ("Host", "OCR.example:8010", 200),
        ("Host", "host.docker.internal:8010", 200),
    ]:
        assert client.get("/v1/models", headers={name: value}).status_code == status, value


def test_a_large_body_is_refused_however_it_is_sent(serve):
    client = serve("a", limits=Limits(max_body_mb=1))
    assert client.text(padding="a" * (MIB - 1000)) == "a"
    assert "--max-body-mb" in error_of(client.send_chat(padding="a" * MIB), 413)["message"]
    error_of(client.post(CHAT, content=iter([b" " * (MIB // 2)] * 3)), 413)
    error_of(client.send_chat(padding=[0] * 250_000), 413)
    with client.begin(body(padding="a" * MIB), withhold=MIB) as announced:
        assert read_to(announced, b"\r\n").startswith(b"HTTP/1.1 413")
    client.idle()


def test_an_upload_that_stalls_loses_its_place(serve):
    client = serve("a", upload_pause_seconds=0.1)
    with client.begin(body(), withhold=5) as stalled:
        assert read_to(stalled, b"\r\n").startswith(b"HTTP/1.1 408")
    client.idle()


@pytest.mark.parametrize("stream", [False, True])
def test_images_pixels_and_pages_are_limited(serve, stream):
    client = serve("a", limits=Limits(max_images=3, max_pixels=3000, max_pages=2))
    small, page = image(png(30, 30)), text_at(10, 40, "Page", 50)
    for parts in ([small] * 3, [image(png(60, 50))], [file(pdf(page, page))]):
        assert client.send_chat(*parts, stream=stream).status_code == 200
    for parts, problem in [
        ([small] * 4, "--max-images"),
        ([image(png(60, 51))], "60 x 51 pixels"),
        ([image(png(40, 40))] * 2, "pixels together"),
        ([file(pdf(page, page, page))], "--max-pages"),
    ]:
        assert problem in error_of(client.send_chat(*parts, stream=stream), 400)["message"]


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize("length", [5000, 500_000])
def test_an_over_long_prompt_never_reaches_the_model(serve, length, stream):
    client = serve("a")
    error = error_of(client.send_chat("x" * length, stream=stream), 400)
    assert error["type"] == "invalid_request_error"
    assert "context is 4096" in error["message"]
    assert client.submitted == []


def test_a_full_queue_says_when_to_retry(serve, hold):
    client = serve(hold, batch=1, limits=Limits(max_queue=1))
    with client.begin(body()) as running, client.begin(body()) as queued:
        client.wait_for(pagerush_open_requests=2)
        response = client.send_chat()
        assert error_of(response, 429)["type"] == "rate_limit_error"
        assert int(response.headers["Retry-After"]) > 0
        hold.release()
        for connection in (running, queued):
            read_to(connection, hold.text.encode())
    assert client.idle()["busy"] == 1
    assert client.text() == hold.text


def test_the_queue_is_limited_in_bytes_too(serve, hold):
    client = serve(hold, limits=Limits(max_body_mb=1, max_queue_mb=1))
    padding = "a" * (MIB * 2 // 3)
    with client.begin(body(padding=padding)):
        hold.wait()
        assert "--max-queue-mb" in error_of(client.send_chat(padding=padding), 429)["message"]
        hold.release()
    client.idle()
    assert client.text(padding=padding) == hold.text
