"""A step that the cpu back end replays natively is the step that Python would have run."""

import gc
import weakref

import numpy as np
import pytest

from pagerush.backends.base import Backend, Heads, Precision, Span
from pagerush.backends.cpu import CpuBackend
from pagerush.engine import Engine
from pagerush.models import load_model
from support.tiny import ask, noise


class Eager(CpuBackend):
    step = Backend.step


class Counting(CpuBackend):
    calls = 0

    def cached_attention(self, *arguments):
        self.calls += 1
        return super().cached_attention(*arguments)


def replies(model):
    engine = Engine(model, 3)
    requests = [ask(model, noise(40, 50), "Read." * count, max_tokens=12, scored=True) for count in (1, 30, 5)]
    sequences = list(map(engine.submit, requests))
    while engine.busy:
        engine.step()
    return [(sequence.completion.tokens, sequence.completion.scores) for sequence in sequences]


@pytest.mark.parametrize("checkpoint", ["tiny_checkpoint", "tiny_unlimited"])
def test_python_runs_each_layer_once_and_the_replies_are_the_same(request, checkpoint):
    folder = str(request.getfixturevalue(checkpoint))
    model = load_model(folder, Counting(1))
    recorded = replies(model)
    assert recorded == replies(load_model(folder, Eager(1))) and all(tokens for tokens, _ in recorded)
    assert model.backend.calls == model.decoder.config.layers


def step(ops, layers, width=8):
    span = Span(ops.kv_cache(Heads(1, 1, 16, True), 1, 4), 0, 1)
    return ops.step(layers, np.ones((1, width), np.float32), [span], np.zeros((1, 8), np.float32))


def test_layers_that_cannot_be_recorded_still_run():
    ops = CpuBackend(1)
    matrix = ops.matrix([np.ones((8, 8), np.float32)], Precision.EXACT)
    assert step(ops, lambda x, _: ops.add(ops.linear(x, matrix), x)).tolist() == [[9] * 8]


def test_a_replay_checks_its_shapes():
    ops = CpuBackend(1)
    matrix = ops.matrix([np.ones((8, 8), np.float32)], Precision.EXACT)
    with pytest.raises(ValueError, match="another width"):
        step(ops, lambda x, _: ops.linear(x, matrix), width=9)


def test_a_recording_goes_with_its_model(tiny_checkpoint):
    model = load_model(str(tiny_checkpoint), ops := CpuBackend(1))
    replies(model)
    assert len(ops._recordings) == 1
    gone = weakref.ref(model)
    del model
    gc.collect()
    assert not gone() and not ops._recordings
