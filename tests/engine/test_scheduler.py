"""Batching, drafts and failures, on every back end."""

import gc
import weakref
from dataclasses import replace

import numpy as np
import pytest

from pagerush.engine import Completion, Engine, Sampling
from pagerush.errors import UsageError
from pagerush.models import load_model
from support.tiny import ask, noise, script


def run(engine, requests):
    jobs = [engine.submit(request) for request in requests]
    while engine.busy:
        engine.step()
    return [job.completion for job in jobs]


def mixed_requests(model):
    return [
        ask(model, noise(50, 70), "Read.", max_tokens=30),
        ask(model, "Only text. " * 30, max_tokens=12),
        ask(model, noise(90, 20), noise(33, 33), max_tokens=20, sampling=Sampling(repetition_penalty=1.3)),
        ask(model, noise(10, 10), max_tokens=25, sampling=Sampling(temperature=0.9, top_p=0.9, seed=7)),
        ask(model, "x", max_tokens=25, sampling=Sampling(ngram_size=2)),
    ]


@pytest.mark.parametrize("weights", ["bf16", "int8"])
def test_batching_and_drafts_change_no_token(tiny_checkpoint, backend, weights):
    model = load_model(str(tiny_checkpoint), backend, weights=weights)
    requests = mixed_requests(model)
    alone = [Engine(model).generate(replace(request, draft="none")) for request in requests]
    assert all(reply.steps == len(reply.tokens) > 5 for reply in alone)
    drafted = [replace(r, draft="text", expected_text=a.text) for r, a in zip(requests, alone, strict=True)]
    together = run(Engine(model, 4), drafted)
    assert [reply.tokens for reply in together] == [reply.tokens for reply in alone]
    assert sum(reply.steps for reply in together) < sum(reply.steps for reply in alone)


TEXT = "The quick brown fox jumps over the lazy dog, then rests in the shade of an old oak. Öğle vakti 中文."


@pytest.mark.parametrize(
    ("expected_text", "most_steps"),
    [(TEXT, 20), (TEXT.replace("lazy", "1azy").replace(" in ", "\n"), 30), ("Something else entirely", 200), ("", 200)],
)
def test_the_expected_text_saves_steps_and_never_changes_the_reply(model, expected_text, most_steps):
    script(model, f"<text>{TEXT}</text>")
    reply = Engine(model).generate(ask(model, draft="text", expected_text=expected_text))
    assert (reply.text, reply.finish) == (f"<text>{TEXT}</text>", "stop")
    assert reply.steps <= most_steps


@pytest.mark.parametrize("max_tokens", [1, 2, 40])
def test_a_draft_never_runs_past_the_token_limit(model, max_tokens):
    script(model, TEXT)
    reply = Engine(model).generate(ask(model, max_tokens=max_tokens, draft="text", expected_text=TEXT))
    assert (reply.text, reply.finish) == (TEXT[:max_tokens], "length")


def test_the_context_bounds_prompt_and_reply(model):
    model.context = 40
    request = ask(script(model, TEXT), max_tokens=10**9)
    reply = Engine(model).generate(request)
    assert (reply.prompt_tokens + len(reply.tokens), reply.finish) == (40, "length")
    with pytest.raises(UsageError, match="context is 40"):
        ask(model, "long " * 20)


def test_deltas_join_to_the_reply_and_a_stop_string_inside_a_draft_ends_it(model):
    events = []
    engine = Engine(script(model, TEXT))
    engine.submit(ask(model, stop=["old oak"], draft="text", expected_text=TEXT), events.append)
    run(engine, [])
    *deltas, reply = events
    assert "".join(delta.text for delta in deltas) == reply.text == TEXT.partition("old oak")[0]
    assert reply.finish == "stop"


def test_special_tokens_stay_unless_skipped(model):
    engine = Engine(script(model, "<text>a</text>"))
    assert engine.generate(ask(model)).text == "<text>a</text>"
    assert engine.generate(ask(model, skip_special_tokens=True)).text == "a"


@pytest.mark.parametrize("draft", ["none", "text"])
def test_the_ngram_guard_applies_at_drafted_positions(model, draft):
    a, b, c, x = model.tokenizer.encode("abcx")
    script(model, lambda so_far: [{a: b, b: c}.get(so_far[-1], a) if so_far else a, x])
    request = ask(model, max_tokens=8, draft=draft, expected_text="abc" * 9, sampling=Sampling(ngram_size=4))
    assert Engine(model).generate(request).text == "abcabcxa"


def test_logprobs(model):
    a, b = model.tokenizer.encode("ab")
    events = []
    engine = Engine(script(model, lambda so_far: [] if so_far else [a, b]))
    engine.submit(ask(model, logprobs=2), events.append)
    run(engine, [])
    [entry] = events[0].logprobs
    first = -np.log1p(np.exp(-1))
    assert (entry.token, entry.logprob) == (a, pytest.approx(first))
    assert entry.top == [(a, pytest.approx(first)), (b, pytest.approx(first - 1))]


def test_running_streams_go_on_while_a_page_is_encoded(model, monkeypatch):
    monkeypatch.setattr("pagerush.engine.scheduler._SLICE_SECONDS", 0)
    engine = Engine(model, 2)
    stream = engine.submit(ask(model, "x", max_tokens=500, draft="none"))
    while not stream.decoding:
        engine.step()
    page = engine.submit(ask(model, noise(64, 64), "long " * 40, max_tokens=1))
    steps = 0
    while not page.completion:
        engine.step()
        steps += 1
    assert steps > (10 if model.backend.schedule.tiles == 1 else 2)  # two layers for each pass over tiles
    assert len(stream.tokens) == 1 + steps


def test_cancelling_frees_the_slot(model):
    engine = Engine(script(model, TEXT))
    first, second, third = (engine.submit(ask(model, draft="none")) for _ in range(3))
    engine.step()
    first.cancel()
    second.cancel()
    engine.step()
    assert [job.completion.finish for job in (first, second)] == ["cancelled"] * 2
    assert (third.waiting, third.encoding, engine.running, engine.waiting) == (False, False, 1, 0)


def test_pixels_are_freed_once_encoded_and_the_engine_keeps_no_finished_sequence(cpu_model):
    engine = Engine(cpu_model)
    requests = [ask(cpu_model, noise(50, 70), max_tokens=9, draft="none") for _ in range(2)]
    pixels = [weakref.ref(request.prompt.images[0]) for request in requests]
    running, waiting = map(engine.submit, requests)
    del requests
    waiting.cancel()
    while not running.decoding:
        engine.step()
    assert not running.completion and [tile() for tile in pixels] == [None, None]
    run(engine, [])
    sequences = [weakref.ref(running), weakref.ref(waiting)]
    del running, waiting
    gc.collect()
    assert [sequence() for sequence in sequences] == [None, None]


def test_a_request_that_breaks_a_step_harms_no_other(model):
    script(model, TEXT)
    forward, long = model.forward, ask(model, "long " * 12)

    def fragile(x, spans):
        if any(span.rows == len(long.prompt.tokens) for span in spans):
            raise MemoryError
        return forward(x, spans)

    model.forward = fragile
    before, broken, after = run(Engine(model, 3), [ask(model), long, ask(model)])
    assert (before.text, after.text) == (TEXT, TEXT)
    assert (broken.finish, broken.error[:13]) == ("failed", "out of memory")


def test_a_batch_that_does_not_fit_runs_one_request_at_a_time(model):
    script(model, TEXT)
    forward = model.forward

    def small(x, spans):
        if len(spans) > 1:
            raise MemoryError
        return forward(x, spans)

    model.forward = small
    assert [reply.text for reply in run(Engine(model, 3), [ask(model) for _ in range(3)])] == [TEXT] * 3


def test_a_listener_that_raises_cancels_only_its_own_request(model):
    engine = Engine(script(model, TEXT), 2)
    job = engine.submit(ask(model), lambda event: 1 / 0)
    assert run(engine, [ask(model)])[0].text == TEXT
    assert job.completion.finish == "cancelled"


def test_scores_that_are_not_finite_fail_the_request(model):
    embed, ops, events = model.embed, model.backend, []
    model.embed = lambda tokens: ops.array(ops.to_numpy(embed(tokens)) * np.float32("nan"))
    engine = Engine(model)
    engine.submit(ask(model), events.append)
    run(engine, [])
    [reply] = events
    assert isinstance(reply, Completion)
    assert (reply.finish, reply.text) == ("failed", "")
    assert "not finite" in reply.error


@pytest.mark.parametrize(
    "settings", [{"temperature": -1}, {"temperature": float("nan")}, {"top_p": 1.5}, {"repetition_penalty": 0}]
)
def test_unusable_sampling_is_refused(settings):
    with pytest.raises(UsageError, match=next(iter(settings))):
        Sampling(**settings)
