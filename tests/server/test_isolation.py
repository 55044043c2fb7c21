"""Requests that wait, fail or go away, and the others beside them."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import numpy as np
import pytest

from support.harness import body, content, error_of, events, file, image, joined, png, read_to, until
from support.samples import pdf, text_at

SIZES = [(20, 20), (200, 30), (31, 170), (64, 64), (300, 200), (1, 90)]


def test_replies_at_concurrency_8_are_those_sent_alone(serve, model):
    client = serve(batch=8)
    requests = [
        ([image(png(*size)) for size in SIZES[n % 6 : n % 6 + n % 3]] + ["Read this. " * (1 + n * 7 % 20)], fields)
        for n, fields in enumerate([{}, {"draft": "text"}, {"draft": "none"}, {"temperature": 1, "seed": 5}] * 4)
    ]

    def answer(request):
        parts, fields = request
        return client.chat(*parts, max_tokens=80, logprobs=True, **fields)["choices"]

    alone = list(map(answer, requests))
    widths, forward = [], model.forward
    model.forward = lambda x, spans: widths.append(len(spans)) or forward(x, spans)
    # Until all eight are in, the engine stands still, so the batch fills however fast the machine is.
    engine, step = client.engine, client.engine.step
    engine.step = lambda: until(lambda: widths or engine.running + engine.waiting == 8) and step()
    with ThreadPoolExecutor(8) as threads:
        together = list(threads.map(answer, requests))
    assert max(widths) == 8
    assert together == alone
    assert len({choices[0]["message"]["content"] for choices in alone}) > 8


@pytest.mark.parametrize("stream", [False, True])
def test_a_disconnect_frees_the_slot_at_the_next_step(serve, hold, stream):
    client = serve(hold, batch=1)
    with client.begin(body(stream=stream, draft="none")):
        hold.wait()
    client.wait_for(cancelled=1)
    hold.release()
    client.wait_for(pagerush_running=0, pagerush_completion_tokens_total=4)
    assert client.text() == hold.text


def test_requests_that_leave_the_queue_never_run(serve, hold):
    client = serve(hold, batch=1)
    with client.begin(body(draft="none")) as first:
        hold.wait()
        with ExitStack() as queue:
            for n in range(6):
                queue.enter_context(client.begin(body(stream=n % 2 == 0)))
            queue.enter_context(client.begin(body(), withhold=5))
            client.wait_for(pagerush_waiting=6, pagerush_open_requests=8)
        client.wait_for(cancelled=7)
        hold.release()
        read_to(first, hold.text.encode())
    assert client.idle()["pagerush_completion_tokens_total"] == len(client.engine.model.tokenizer.encode(hold.text)) + 1
    assert client.text() == hold.text


def test_a_disconnect_ends_a_whole_document(serve, hold):
    client = serve(hold, batch=1)
    with client.begin(body(file(pdf(*[text_at(10, 40, "Page", 30)] * 20)), draft="none")):
        hold.wait()
    client.wait_for(cancelled=1)
    hold.release()
    client.wait_for(pagerush_running=0, pagerush_waiting=0, pagerush_completion_tokens_total=4)
    assert len(client.submitted) <= client.server.service.dispatcher.capacity


def test_a_queued_stream_is_kept_alive_and_still_checked_first(serve, hold):
    client = serve(hold, batch=1, keep_alive_seconds=0.05)
    with ExitStack() as ahead:
        for _ in range(client.server.service.dispatcher.capacity):
            ahead.enter_context(client.begin(body()))
        hold.wait()
        client.wait_for(pagerush_running=1, pagerush_waiting=2)
        error_of(client.send_chat("x" * 5000, stream=True), 400)
        with client.begin(body(stream=True)) as queued:
            read_to(queued, b": keep-alive\n\n")
            hold.release()
            read_to(queued, b'"finish_reason":"stop"')


def test_non_finite_logits_fail_only_their_own_request(serve, model):
    client = serve(batch=4)
    expected = client.text(max_tokens=200)
    embed_prompt = model.embed_prompt

    def broken_for_images(prompt):
        rows = yield from embed_prompt(prompt)
        return rows * np.nan if prompt.images else rows

    model.embed_prompt = broken_for_images
    with ThreadPoolExecutor(1) as beside:
        healthy = beside.submit(client.text, max_tokens=200)
        whole, streamed = client.send_chat(image(png())), events(client.send_chat(image(png()), stream=True))
    assert "not finite" in error_of(whole, 500)["message"]
    assert whole.headers["x-should-retry"] == "false"
    assert streamed[-1]["error"] == whole.json()["error"]
    assert joined(streamed) == ""
    assert healthy.result() == expected
    assert client.idle()["failed"] == 2


def test_the_server_outlives_a_step_that_fails(serve):
    client = serve("fine")
    step = client.engine.step

    def fail_once():
        client.engine.step = step
        raise RuntimeError("out of the blue")

    client.engine.step = fail_once
    assert "out of the blue" in error_of(client.send_chat(), 500)["message"]
    assert content(client.chat()) == "fine"
    client.idle()


def test_health_fails_once_the_engine_has_stopped(serve):
    client = serve("a")
    client.server.service.dispatcher.worker.stop()
    assert error_of(client.get("/health"), 503)["code"] == "engine_stopped"
    assert error_of(client.send_chat(), 503)["code"] == "engine_stopped"
