"""Slow files, clients that stall or leave, and an engine that fails. None may hold up anybody else."""

import os
import signal
import socket
from contextlib import ExitStack

import numpy as np
import psutil
import pytest

from pagerush.server import Limits
from pagerush.system.workers import pool
from support.harness import OCR, PATIENCE, body, error_of, events, file, in_process, ocr_body, png, read_to, until
from support.samples import endless, pdf, text_at
from support.scripted import INK, MARKDOWN, ONE_PAGE, REPLY, SECOND_PAGE_DAMAGED, THREE_PAGES, element, page
from support.systems import posix

SLOW = pdf("/X Do", edit=endless)
NO_TIMEOUT = Limits(render_timeout=10 * PATIENCE)  # so a test can only pass by not waiting for it
ASKING = {"chat": lambda c: c.begin(body(file(SLOW))), "ocr": lambda c: c.begin(ocr_body(SLOW), path=OCR)}


def busy_renderers():
    return len(pool(os.getpid())._busy)


@pytest.mark.parametrize("route", ASKING)
def test_slow_files_hold_up_nobody_and_end_with_their_clients(serve, route):
    client = serve(REPLY, batch=1, threads=1, limits=NO_TIMEOUT)
    with ExitStack() as slow:
        for _ in range(3):
            slow.enter_context(ASKING[route](client))
        until(lambda: busy_renderers() == 3)
        assert client.text(file(ONE_PAGE)) == client.text() == REPLY
        assert "Bees" in client.ocr(ONE_PAGE)[0]["markdown"]
    until(lambda: not busy_renderers())
    assert client.idle()["cancelled"] == 3


@posix
@pytest.mark.parametrize("route", ASKING)
def test_stopping_does_not_wait_for_a_slow_file(tiny_checkpoint, tmp_path, route):
    flags = "--shutdown-timeout=1", f"--render-timeout={NO_TIMEOUT.render_timeout}"
    with in_process(tiny_checkpoint, tmp_path / "log", *flags) as client, ASKING[route](client) as connection:
        [renderer] = until(psutil.Process(client.process.pid).children)
        client.process.send_signal(signal.SIGTERM)
        assert client.process.wait(PATIENCE) == 0 and read_to(connection, b"\r\n").startswith(b"HTTP/1.1 503")
    until(lambda: not renderer.is_running() or renderer.status() == psutil.STATUS_ZOMBIE)


def test_a_short_document_does_not_wait_for_the_end_of_a_book(serve):
    client = serve(batch=1, threads=1, read="text")
    lines = "".join(text_at(10, 10 + 9 * n, "The bees have swarmed. " * 6, 7) for n in range(80))
    with client.begin(ocr_body(pdf(*[lines] * 1000, size=(600, 800))), path=OCR):
        until(busy_renderers)
        assert client.ocr(ONE_PAGE)[0]["markdown"].endswith("Some words")
    assert client.idle()["cancelled"] == 1


def test_readers_that_stall_lose_their_places_and_none_of_their_pages(serve):
    client = serve(batch=1, read="text")
    lines = "".join(text_at(10, 10 + 4 * n, "The bees have swarmed twice. " * 4, 3) for n in range(20))
    client.server.servers[0].sockets[0].setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, 4096)
    path = client.upload(pdf(*[lines] * 100))
    with ExitStack() as stalled:
        responses = [stalled.enter_context(client.stream("POST", path, json={})) for _ in range(2)]
        assert client.ocr(ONE_PAGE)[0]["markdown"].endswith("Some words")
        assert client.wait_for(stop=1)["pagerush_open_requests"] == 2
        for response in responses:
            response.read()
            assert sorted(event["number"] for event in events(response) if "status" in event) == list(range(1, 101))


def test_a_client_that_leaves_at_once_leaves_no_file_in_the_renderer(serve):
    client = serve(REPLY)
    before, request = set(pool(os.getpid()).documents), body(file(THREE_PAGES + b"%" * 2_000_000 + b"\n%%EOF"))
    for _ in range(10):
        with client.begin(request):
            until(lambda: pool(os.getpid()).documents - before or not client.metrics()["pagerush_open_requests"])
    client.idle()
    until(lambda: pool(os.getpid()).documents <= before)


def test_ocr_gives_the_engines_reason(serve, model):
    client = serve()
    embed_prompt = model.embed_prompt

    def not_finite(prompt):
        return (yield from embed_prompt(prompt)) * np.nan

    model.embed_prompt = not_finite
    assert "not finite" in error_of(client.send_ocr(png()), 500)["message"]
    failed, blank = client.ocr(pdf(INK, ""))
    assert (failed["status"], blank["error"]) == ("failed", None) and "not finite" in failed["error"]


def test_ocr_gives_the_reason_for_a_step_that_fails(serve):
    client = serve(REPLY)

    def fail(*arguments):
        raise RuntimeError("out of the blue")

    client.engine._run = fail
    assert "out of the blue" in error_of(client.send_ocr(png()), 500)["message"]


def test_ocr_gives_the_reason_for_a_damaged_page(serve):
    first, second, _ = serve(REPLY).ocr(SECOND_PAGE_DAMAGED)
    assert first["markdown"].endswith(MARKDOWN) and "damaged" in second["error"]


def test_headers_and_footers_are_escaped_as_the_markdown_is(serve):
    client = serve(page(element("page_header", "[a](b) *c*"), element("text", "Bees"), element("page_footer", "# 1")))
    [apart], [within] = (client.ocr(ONE_PAGE, extract_header=flag, extract_footer=flag) for flag in (True, False))
    assert (apart["header"], apart["footer"]) == (r"[a\](b) \*c\*", r"\# 1")
    assert within["markdown"] == "\n\n".join([apart["header"], apart["markdown"], apart["footer"]])
