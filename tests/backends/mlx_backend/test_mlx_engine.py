"""The engine on MLX: threads, lazy graphs, and a device that runs out of memory."""

import itertools
from concurrent.futures import ThreadPoolExecutor

import mlx.core as mx
import numpy as np
import pytest
from PIL import Image

from pagerush.backends.mlx import MlxBackend
from pagerush.engine import Engine, Request
from pagerush.errors import ModelError
from pagerush.models import Message, load_model

GPU = mx.is_available(mx.gpu)
REFUSED = "[metal::malloc] Resource limit (499000) exceeded."
ABORTED = "[METAL] Command buffer execution failed: Insufficient Memory (kIOGPUCommandBufferCallbackErrorOutOfMemory)"


def load(checkpoint):
    return load_model(str(checkpoint), MlxBackend(GPU, bfloat16=False), weights="bf16")


@pytest.fixture(scope="module")
def model(tiny_checkpoint):
    return load(tiny_checkpoint)


def request(model, seed):
    image = Image.fromarray(np.random.default_rng(seed).integers(0, 256, (30, 60, 3), np.uint8))
    return Request(model.prompt([Message("user", [image, "read"])]), max_tokens=12, draft="none")


@pytest.fixture(scope="module")
def expected(model):
    return [Engine(model).generate(request(model, seed)).tokens for seed in (0, 1)]


def two_running(model):
    engine = Engine(model, max_batch_size=2)
    jobs = [engine.submit(request(model, seed)) for seed in (0, 1)]
    while not all(job.decoding for job in jobs):
        engine.step()
    assert not any(job.completion for job in jobs)
    return engine, jobs


def outcomes(engine, jobs):
    while engine.busy:
        engine.step()
    return [job.completion for job in jobs]


def fail_once(monkeypatch, name, call, message):
    """Makes this call, counting from 0, of one of MLX's functions raise as it does on a Mac."""
    real, calls = getattr(mx, name), itertools.count()

    def failing(*args):
        if next(calls) == call:
            raise RuntimeError(message)
        return real(*args)

    monkeypatch.setattr(mx, name, failing)


def in_new_thread(function, *args):
    with ThreadPoolExecutor(1) as thread:
        return thread.submit(function, *args).result()


def test_every_step_may_come_from_another_thread(tiny_checkpoint, expected):
    model = in_new_thread(load, tiny_checkpoint)
    engine = Engine(model, max_batch_size=2)
    jobs = [engine.submit(request(model, seed)) for seed in (0, 1)]
    while engine.busy:
        in_new_thread(engine.step)
    assert [job.completion.tokens for job in jobs] == expected


def test_two_engines_may_run_at_once(model, expected):
    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(lambda seed: Engine(model).generate(request(model, seed)).tokens, (0, 1))) == expected


def test_the_encoder_works_before_each_pause(model, monkeypatch):
    real, waits = mx.synchronize, []
    monkeypatch.setattr(mx, "synchronize", lambda stream: waits.append(real(stream)))
    for _ in model.embed_prompt(request(model, 0).prompt):
        assert waits
        waits.clear()
    assert waits  # for the last tile's features


@pytest.mark.parametrize("call", range(4))  # each of two layers, the end of the step, and the head
def test_after_a_refused_allocation_the_jobs_go_on_unharmed(model, expected, monkeypatch, call):
    engine, jobs = two_running(model)
    fail_once(monkeypatch, "async_eval", call, REFUSED)
    assert [completion.tokens for completion in outcomes(engine, jobs)] == expected


@pytest.mark.parametrize("refused_first", [False, True])
def test_caches_are_not_trusted_after_the_device_aborts_a_step(model, expected, monkeypatch, refused_first):
    engine, jobs = two_running(model)
    if refused_first:
        fail_once(monkeypatch, "async_eval", 1, REFUSED)
    fail_once(monkeypatch, "synchronize", 0, ABORTED)
    for completion in outcomes(engine, jobs):
        assert completion.finish == "failed"
        assert "out of memory" in completion.error
    assert engine.generate(request(model, 0)).tokens == expected[0]


def test_a_cache_that_does_not_fit_fails_its_own_job_only(model, expected):
    engine = Engine(model, max_batch_size=2)
    first = engine.submit(request(model, 0))
    while not first.decoding:
        engine.step()
    second = engine.submit(Request(request(model, 1).prompt))
    limit = mx.set_memory_limit(mx.get_active_memory() + model.cache_bytes(256))
    try:
        kept, refused = outcomes(engine, [first, second])
    finally:
        mx.set_memory_limit(limit)
    assert kept.tokens == expected[0]
    assert refused.finish == "failed"
    assert "out of memory" in refused.error


def test_a_model_that_does_not_fit_is_a_one_line_model_error(tiny_checkpoint):
    limit = mx.set_memory_limit(mx.get_active_memory())
    try:
        with pytest.raises(ModelError, match=r"\Aout of memory on .*--backend cpu\Z"):
            load(tiny_checkpoint)
    finally:
        mx.set_memory_limit(limit)


def test_other_errors_are_not_called_a_lack_of_memory(model, monkeypatch):
    fail_once(monkeypatch, "async_eval", 0, "something else")
    with pytest.raises(RuntimeError, match="something else"):
        model.backend.to_numpy(model.embed([1]))


def test_finished_requests_leave_no_memory_behind(model, expected):
    before = mx.get_active_memory()
    outcomes(*two_running(model))
    assert mx.get_active_memory() <= before
