"""The scheduler under a GPU's schedule: admission in groups, tiles in batches, and steps that are queued ahead."""

import itertools
import weakref
from dataclasses import replace

import numpy as np
import pytest

from pagerush.backends.cpu import CpuBackend
from pagerush.backends.picking import Picks
from pagerush.backends.schedule import GPU_SCHEDULE
from pagerush.engine import Delta, Engine, Request, Sampling, loops
from pagerush.errors import ModelError
from pagerush.models import load_model
from support.backend_list import library
from support.tiny import ask, noise, script

AHEAD = replace(GPU_SCHEDULE, runs_ahead=True)
TEXT = "The quick brown fox jumps over the lazy dog, then rests in the shade of an old oak."


def exact(**changes):
    """The cpu back end gives the same bytes in any batch, so every difference is the scheduler's."""
    backend = CpuBackend(1)
    backend.schedule = replace(AHEAD, **changes)
    return backend


def load(folder, backend, weights="bf16"):
    return load_model(str(folder), backend, weights=weights)


@pytest.fixture
def model(tiny_checkpoint):
    return load(tiny_checkpoint, exact())


@pytest.fixture(params=["granite", "unlimited", "glm", "qwen"])
def folder(request, tiny_checkpoint, tiny_unlimited, tiny_grids):
    return {"granite": tiny_checkpoint, "unlimited": tiny_unlimited, **tiny_grids}[request.param]


def run(engine, requests):
    jobs = [engine.submit(request) for request in requests]
    while engine.busy:
        engine.step()
    return [job.completion for job in jobs]


def watch(owner, name, note):
    """Returns a list that gets `note` of the arguments of each call."""
    real, calls = getattr(owner, name), []
    setattr(owner, name, lambda *arguments: (calls.append(note(*arguments)), real(*arguments))[1])
    return calls


def events_of_steps(model):
    """A list that gets "queue" at each forward pass, and "read" when the host waits for a step's tokens."""
    events, pick = watch(model, "forward", lambda *_: "queue"), model.backend.pick

    def watched(logits, wanted):
        picks = pick(logits, wanted)
        return Picks(lambda: (events.append("read"), picks.picked)[1], picks.on_device)

    model.backend.pick = watched
    return events


def replies(model, requests, batch):
    engine, events = Engine(model, batch), [[] for _ in requests]
    jobs = [engine.submit(request, own.append) for request, own in zip(requests, events, strict=True)]
    run(engine, [])
    logprobs = [[entry for each in own if isinstance(each, Delta) for entry in each.logprobs] for own in events]
    return [(job.completion.finish, job.tokens, job.completion.scores) for job in jobs], logprobs


@pytest.mark.parametrize("batch", [1, 8])
def test_the_schedule_changes_no_token_score_or_logprob(folder, batch):
    plain, scheduled = load(folder, CpuBackend(1)), load(folder, exact(prefill_rows=50))
    samplings = [
        Sampling(),
        Sampling(ngram_size=1),
        Sampling(temperature=0.9, seed=1),
        Sampling(temperature=1.5, top_k=3, seed=2, ngram_size=1),
        Sampling(repetition_penalty=1.3),
    ]
    requests = [
        ask(plain, "word " * (1 + 9 * i), max_tokens=20 + i, sampling=each, draft="none", scored=True, logprobs=1)
        for i, each in enumerate(samplings)
    ]
    for request in list(requests):
        text = Engine(plain).generate(request).text
        requests.append(replace(request, draft="text", expected_text=text[:12] + "?" + text[13:]))
    expected = replies(plain, requests, 1)
    assert all(finish != "failed" for finish, _, _ in expected[0])
    assert replies(scheduled, requests, batch) == expected


@pytest.mark.parametrize("forget", [1, 5, 70])
def test_a_row_that_was_queued_ahead_is_dropped_with_a_loop(folder, forget, monkeypatch):
    def tokens(backend):
        model, calls = load(folder, backend), itertools.count(1)
        model.eos_tokens = frozenset()
        recovery = loops.Recovery(forget, frozenset())
        monkeypatch.setattr(loops.LoopGuard, "observe", lambda *_: recovery if next(calls) == 80 else None)
        return Engine(model).generate(ask(model, max_tokens=90, draft="none")).tokens

    expected = tokens(CpuBackend(1))
    assert len(expected) == 90 and tokens(exact()) == expected


def test_the_next_step_is_queued_before_the_last_is_read(tiny_checkpoint):
    model = load(tiny_checkpoint, library("torch", "cpu"))
    events = events_of_steps(model)
    requests = [ask(model, text, max_tokens=6, draft="none") for text in ("One.", "Two, three.")]
    tokens = [reply.tokens for reply in run(Engine(model, 2), requests)]
    assert events == ["queue", "read", "queue", *["queue", "read"] * 4, "read"]
    twin = load(tiny_checkpoint, CpuBackend(1))
    assert tokens == [reply.tokens for reply in run(Engine(twin), requests)]


def test_a_sequence_with_a_draft_sits_out_a_step_and_holds_up_no_other(model):
    script(model, TEXT)
    plain = ask(model, draft="none")
    widths = watch(model, "forward", lambda x, spans: len(spans))
    drafted, *others = run(Engine(model, 4), [replace(plain, draft="text", expected_text=TEXT), *[plain] * 3])
    assert [reply.text for reply in (drafted, *others)] == [TEXT] * 4
    assert drafted.steps < len(TEXT) / 4
    assert len(widths) <= len(TEXT) + 2 and (3, 4) in itertools.pairwise(widths)


def test_drafts_share_the_rows_of_a_step(tiny_checkpoint):
    model = script(load(tiny_checkpoint, exact(decode_rows=12)), TEXT)
    rows = watch(model, "forward", lambda x, spans: [span.rows for span in spans])
    done = run(Engine(model, 4), [ask(model, draft="text", expected_text=TEXT)] * 4)
    assert [reply.text for reply in done] == [TEXT] * 4
    assert max(rows[1:]) == [3] * 4


def test_pages_are_admitted_together_and_share_the_encoders_passes_and_a_prefill(tiny_checkpoint, model):
    requests = [ask(model, noise(50 + i, 70), max_tokens=3) for i in range(6)]
    tiles = [len(request.prompt.images) for request in requests]
    passes = watch(model._encoder, "encode", lambda patches: len(patches) // 16)
    prefills = watch(model, "forward", lambda x, spans: sum(span.cached == 0 for span in spans))
    done = run(Engine(model, 8), requests)
    assert passes == [16, sum(tiles[:4]) - 16, sum(tiles[4:])]
    assert list(filter(None, prefills)) == [4, 2]
    alone = run(Engine(load(tiny_checkpoint, CpuBackend(1))), requests)
    assert [reply.tokens for reply in done] == [reply.tokens for reply in alone]


def test_prompts_share_the_rows_of_a_prefill_in_order(tiny_checkpoint):
    model = load(tiny_checkpoint, exact(prefill_rows=40))
    rows = watch(model, "forward", lambda x, spans: [span.rows for span in spans])
    run(Engine(model, 3), [Request(replace(ask(model).prompt, tokens=[5] * 30), 1)] * 3)
    assert rows == [[30, 10], [20, 20], [10]]


def test_an_image_that_breaks_the_encoder_fails_alone(model):
    good, bad = (ask(model, noise(50 + i, 70), max_tokens=3) for i in range(2))
    bad = replace(bad, prompt=replace(bad.prompt, images=[np.zeros((3, 3, 3), np.uint8)]))
    expected = Engine(model).generate(good).tokens
    done = run(Engine(model, 3), [good, bad, good])
    assert [(reply.finish, reply.tokens) for reply in done] == [
        ("length", expected),
        ("failed", []),
        ("length", expected),
    ]


def test_cancelling_one_of_a_group_leaves_the_others(model, monkeypatch):
    monkeypatch.setattr("pagerush.engine.scheduler._SLICE_SECONDS", 0)
    requests = [ask(model, noise(50 + i, 70), max_tokens=3) for i in range(2)]
    engine = Engine(model, 2)
    first, second = map(engine.submit, requests)
    engine.step()
    assert first.encoding and not second.waiting
    first.cancel()
    run(engine, [])
    assert (first.completion.finish, second.tokens) == ("cancelled", Engine(model).generate(requests[1]).tokens)


@pytest.mark.parametrize("stage", ["queueing", "reading"])
@pytest.mark.parametrize("call", [0, 1, 3])
def test_a_step_that_fails_once_harms_no_reply(tiny_checkpoint, stage, call):
    model = load(tiny_checkpoint, library("torch", "cpu"))
    sampling = Sampling(temperature=1, seed=3)
    requests = [ask(model, text, max_tokens=8, draft="none", sampling=sampling) for text in ("One.", "Two, three.")]
    expected, pick, calls = run(Engine(model, 2), requests), model.backend.pick, itertools.count()

    def fail():
        raise ModelError("the device is busy")

    def fragile(logits, wanted):
        picks = pick(logits, wanted)
        if next(calls) != call:
            return picks
        return fail() if stage == "queueing" else Picks(fail, picks.on_device)

    model.backend.pick = fragile
    assert [reply.tokens for reply in run(Engine(model, 2), requests)] == [reply.tokens for reply in expected]


@pytest.mark.parametrize("ending", ["stop", "cancelled"])
def test_an_idle_engine_keeps_no_cache_for_the_step_that_it_queued_ahead(tiny_checkpoint, ending):
    model = load(tiny_checkpoint, library("torch", "cpu"))
    model.eos_tokens = frozenset(Engine(model).generate(ask(model, max_tokens=3)).tokens[-1:] * (ending == "stop"))
    caches = watch(model, "forward", lambda x, spans: weakref.ref(spans[0].cache))
    engine = Engine(model)
    job = engine.submit(ask(model, draft="none"))
    while engine.busy:
        engine.step()
        if ending == "cancelled" and len(job.tokens) == 3:
            job.cancel()
    assert (job.completion.finish, caches[0]()) == (ending, None)
