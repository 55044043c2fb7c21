"""Recorded steps: padding, reused buffers, and what happens when recording fails."""

import weakref
from concurrent.futures import ThreadPoolExecutor, wait

import numpy as np
import pytest
import torch

from pagerush.backends import open_backend
from pagerush.backends.base import Heads, Precision, Span
from pagerush.backends.torch import TorchBackend
from pagerush.engine import Engine, Request
from pagerush.models import Prompt, load_model
from support.tiny import ask, noise

HEADS = Heads(2, 1, 16, True)


class Network:
    def __init__(self, ops, seed=0):
        weights = np.random.default_rng(seed).standard_normal((64, 32), np.float32) / 6
        self.ops, self.qkv = ops, ops.matrix([weights], Precision.EXACT)

    def layers(self, x, batch):
        return self.ops.cached_attention(self.ops.linear(x, self.qkv), batch, 0)

    def cache(self):
        cache = self.ops.kv_cache(HEADS, 1, 12)
        with torch.inference_mode():
            cache.store.fill_(torch.nan)
        return cache

    def step(self, x, *spans):
        return self.ops.step(self.layers, self.ops.array(x), spans, x[:, :8])


@pytest.fixture
def launched(device):
    """The same kernels without graphs."""
    from pagerush.backends.torch import kernels

    return TorchBackend(device, kernels)


def test_replays_equal_launches_and_padding_touches_no_cache(graphed, launched, normal):
    # Sizes shrink and sequences come and go, so whatever a buffer kept from the step before would be used.
    steps = [[(0, 0, 4)], [(1, 0, 1)], [(1, 1, 3), (0, 2, 3)], [(2, 0, 2), (0, 5, 1)], [(2, 1, 5)], [(1, 4, 1)]]
    inputs = [normal(sum(rows for *_, rows in step), 32) for step in steps]

    def run(network):
        caches = [network.cache() for _ in range(3)]
        outputs = [
            network.step(x, *(Span(caches[i], cached, rows) for i, cached, rows in step))
            for x, step in zip(inputs, steps, strict=True)
        ]
        assert all(output.isfinite().all() for output in outputs)
        return outputs, [cache.store for cache in caches]

    torch.testing.assert_close(run(Network(graphed)), run(Network(launched)), rtol=1e-5, atol=1e-6, equal_nan=True)
    assert len(graphed.captures) == 2


def test_two_threads_do_not_share_a_recordings_buffers(graphed, normal, monkeypatch):
    from pagerush.backends.torch.kernels.plan import Batch

    network, inputs, fill, others = Network(graphed), [normal(1, 32), normal(1, 32)], Batch.fill, []

    def step(x):
        return network.step(x, Span(network.cache(), 0, 1))

    def fill_and_give_way(batch, spans, angles):
        monkeypatch.setattr(Batch, "fill", fill)
        others.append(thread.submit(step, inputs[1]))
        wait(others, timeout=1)  # runs out, as the other step has to wait for this one
        fill(batch, spans, angles)

    expected = [step(x) for x in inputs]
    monkeypatch.setattr(Batch, "fill", fill_and_give_way)
    with ThreadPoolExecutor(1) as thread:
        torch.testing.assert_close([step(inputs[0]), others[0].result()], expected)


def test_a_spoilt_row_does_not_outlast_its_step(graphed, normal):
    network = Network(graphed)
    network.step(normal(4, 32) * np.nan, Span(network.cache(), 0, 4))
    assert network.step(normal(1, 32), Span(network.cache(), 0, 1)).isfinite().all()


def test_each_model_has_its_own_recordings_and_they_keep_nothing_alive(graphed, normal):
    networks, x = [Network(graphed, seed) for seed in range(2)], normal(1, 32)
    cache = networks[0].cache()
    assert not torch.equal(*(network.step(x, Span(cache, 0, 1)) for network in networks))
    references = [weakref.ref(thing) for thing in (cache, cache.store, networks[0].qkv.weights)]
    graphed.captures.clear()
    del cache, networks
    assert [reference() for reference in references] == [None] * 3


@pytest.mark.parametrize("full", [True, False])
def test_a_failed_capture(device, launched, normal, caplog, full):
    from pagerush.backends.torch import kernels
    from pagerush.backends.torch.graphs import Graphs

    def capture(run):
        raise torch.OutOfMemoryError("no room") if full else RuntimeError("capture is not supported\nand so on")

    networks, x = [Network(TorchBackend(device, kernels, Graphs(capture))), Network(launched)], normal(2, 32)
    outputs = (network.step(x, Span(network.cache(), 0, 2)) for network in networks)
    if full:
        with pytest.raises(MemoryError):
            next(outputs)
    else:
        assert torch.equal(*outputs)
        assert caplog.messages == ["decoding will be slower, without graphs (capture is not supported)"]


def test_a_model_generates_as_the_twin_does_from_another_thread(graphed, tiny_checkpoint):
    def generate(backend):
        with torch.inference_mode():
            model = load_model(str(tiny_checkpoint), backend, weights="bf16")
        with ThreadPoolExecutor(1) as thread:
            request = Request(Prompt([5, 80, 300]), max_tokens=4, draft="none")
            return thread.submit(Engine(model).generate, request).result()

    actual, expected = generate(graphed), generate(open_backend("torch", "cpu"))
    assert (actual.finish, actual.tokens) == ("length", expected.tokens)


@pytest.mark.slow
@pytest.mark.parametrize("weights", ["bf16", "int8"])
def test_a_batch_with_images_and_drafts_generates_as_the_twin_does(graphed, tiny_checkpoint, weights):
    def generate(backend):
        model = load_model(str(tiny_checkpoint), backend, weights=weights)
        engine = Engine(model, 2)
        requests = [ask(model, noise(64, 20), "Read.", max_tokens=8, draft="text"), ask(model, max_tokens=8)]
        jobs = [engine.submit(request) for request in requests]
        while engine.busy:
            engine.step()
        return [job.completion.tokens for job in jobs]

    assert generate(graphed) == generate(open_backend("torch", "cpu"))
