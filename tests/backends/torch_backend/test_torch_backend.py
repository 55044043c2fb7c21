"""What the conformance suite leaves out: memory, a host program's settings, sampling, and the real model."""

import json
import weakref
from unittest.mock import Mock, call

import numpy as np
import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode

from pagerush.backends import open_backend
from pagerush.backends.base import Heads, Precision
from pagerush.backends.choice import Choice, choose
from pagerush.backends.torch import TorchBackend, plain
from pagerush.backends.torch.device import Device, download
from pagerush.engine import Engine
from pagerush.errors import ModelError
from pagerush.models import load_model
from pagerush.options import Options
from pagerush.options.settings import Settings
from pagerush.pages import open_source
from support.tiny import ask, noise


@pytest.fixture
def ops():
    return open_backend("torch", "cpu")


@pytest.fixture
def model(ops, tiny_checkpoint):
    return load_model(str(tiny_checkpoint), ops, weights="bf16")


def finish(engine, requests):
    jobs = [engine.submit(request) for request in requests]
    while engine.busy:
        engine.step()
    return [job.completion for job in jobs]


def test_a_cache_that_cannot_fit_is_a_memory_error(ops):
    with pytest.raises(MemoryError, match="out of memory on the CPU; close"):
        ops.kv_cache(Heads(1, 1, 64, True), 1, 2**50)


@pytest.mark.parametrize(
    "error",
    [torch.OutOfMemoryError("Tried to allocate\n2 GiB"), RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED")],
)
def test_running_out_while_loading_is_a_one_line_model_error(ops, tiny_checkpoint, monkeypatch, error):
    def fail(matrix):
        raise error

    monkeypatch.setattr(plain, "pack", fail)
    with pytest.raises(ModelError, match=r"\Aout of memory on .*\Z"):
        load_model(str(tiny_checkpoint), ops)


def test_a_batch_that_runs_out_midway_gives_the_same_tokens_one_job_at_a_time(model, monkeypatch):
    requests = [ask(model, text, max_tokens=12) for text in ("One.", "Two, three.")]
    expected, attend, failures = finish(Engine(model), requests), plain.cached_attention, []

    def attend_alone(qkv, batch, layer):
        if layer == 1 and len(batch.spans) > 1:
            failures.append(layer)
            raise torch.OutOfMemoryError
        return attend(qkv, batch, layer)

    monkeypatch.setattr(plain, "cached_attention", attend_alone)
    assert [done.tokens for done in finish(Engine(model, 2), requests)] == [done.tokens for done in expected]
    assert failures


def test_a_finished_jobs_cache_is_freed(model):
    new_cache, stores = model.new_cache, []

    def watched(capacity, prompt):
        cache = new_cache(capacity, prompt)
        assert cache.store.nbytes == model.cache_bytes(capacity)
        stores.append(weakref.ref(cache.store))
        return cache

    model.new_cache = watched
    engine = Engine(model)
    engine.generate(ask(model, max_tokens=3))
    assert [store() for store in stores] == [None]


def test_a_host_programs_autocast_changes_nothing(ops, normal):
    x, matrix = ops.array(normal(3, 8)), ops.matrix([normal(5, 8)], Precision.EXACT)
    with torch.autocast("cpu", torch.float16):
        inside = ops.linear(x, matrix)
    assert torch.equal(inside, ops.linear(x, matrix))


def test_the_twin_in_bfloat16_stays_close(ops, tiny_checkpoint):
    """This is what a GPU without Triton runs."""
    narrow = TorchBackend(Device(torch.device("cpu"), "the CPU", torch.bfloat16), plain)
    scores = []
    for backend in (ops, narrow):
        model, events = load_model(str(tiny_checkpoint), backend), []
        engine = Engine(model)
        engine.submit(ask(model, noise(64, 20), "Read.", max_tokens=2, logprobs=5), events.append)
        while engine.busy:
            engine.step()
        scores.append([value for _, value in events[0].logprobs[0].top])
    np.testing.assert_allclose(*scores, atol=0.1)


def test_choosing_agrees_with_the_plain_way_and_reads_back_once(ops, normal):
    class Reads(TorchDispatchMode):
        count = 0

        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            self.count += any(name in str(operation) for name in ("item", "local_scalar", "nonzero", "masked_select"))
            return operation(*args, **kwargs or {})

    random = np.random.default_rng(1)
    for _ in range(200):
        scores = normal(1, 400) * 3
        choice = Choice(
            penalised=random.permutation(400)[: random.choice([0, 50])].tolist(),
            penalty=1.3,
            banned=random.permutation(400)[: random.choice([0, 200, 400])].tolist(),
            temperature=float(random.choice([0, 5e-324, 0.7, 50])),
            top_k=int(random.choice([0, 5, 10**9])),
            top_p=float(random.choice([0, 0.5, 0.99, 1])),
            uniform=float(random.choice([0, random.random()])),
        )
        with Reads() as reads:
            token = ops.choose(ops.array(scores), 0, choice)
        assert (token, reads.count) == (choose(scores[0], choice), 1), choice


@pytest.mark.slow
def test_the_real_model_reproduces_a_reference_page(shared):
    """On the GPU, where there is one."""
    reference = json.loads((shared / "reference/slide.json").read_text())
    engine = Settings(backend="torch", weights="bf16").load()
    with open_source(shared / "corpus/pages/slide.pdf") as source:
        request = Options().request(engine.model, source.page(1, 144))
    assert list(engine.generate(request).tokens) == reference["ids"]


def test_a_gpus_free_memory_includes_what_the_allocator_holds_unused(ops, monkeypatch):
    for name, size in [("mem_get_info", (1000, 8000)), ("memory_reserved", 700), ("memory_allocated", 500)]:
        monkeypatch.setattr(torch.cuda, name, lambda _, size=size: size)
    assert Device(torch.device("cuda", 0), "a GPU", torch.bfloat16).free_bytes() == 1200
    assert ops.free_bytes() is None


def test_a_download_waits_for_its_own_event_and_only_when_it_is_read(monkeypatch):
    stream, tensor = Mock(), Mock(is_cuda=True)
    monkeypatch.setattr(torch.cuda, "current_stream", lambda _: stream)
    arrival = download([tensor])
    tensor.to.assert_called_once_with("cpu", non_blocking=True)
    assert stream.mock_calls == [call.record_event()]
    assert arrival() == [tensor.to.return_value]
    assert stream.mock_calls == [call.record_event(), call.record_event().synchronize()]
