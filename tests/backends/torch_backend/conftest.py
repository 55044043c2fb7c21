import importlib.util

import numpy as np
import pytest

from support.triton_device import triton_device

collect_ignore_glob = [] if importlib.util.find_spec("torch") else ["test_*.py"]


@pytest.fixture
def normal():
    random = np.random.default_rng(0)
    return lambda *shape: random.standard_normal(shape, np.float32)


@pytest.fixture
def device(monkeypatch):
    return triton_device(monkeypatch)


@pytest.fixture
def graphed(device, monkeypatch):
    """The back end as a GPU gets it. Its `captures` lists what has been recorded."""
    from pagerush.backends.torch import TorchBackend, kernels
    from pagerush.backends.torch.graphs import Graphs, capture_cuda

    captures = []

    def capture(run):
        captures.append(capture_cuda(run) if device.place.type == "cuda" else capture_launches(run, monkeypatch))
        return captures[-1]

    backend = TorchBackend(device, kernels, Graphs(capture))
    backend.captures = captures
    return backend


def capture_launches(run, monkeypatch):
    """Stands in for a CUDA graph: nothing runs now, and a replay repeats the launches with frozen arguments.

    Whatever was allocated meanwhile is filled with NaN before each replay. Any other torch operation is refused,
    which covers copies to and from the host.
    """
    import torch
    from torch.utils._python_dispatch import TorchDispatchMode
    from triton.runtime.interpreter import InterpretedFunction

    launches, scratch = [], []

    class OnlyAllocating(TorchDispatchMode):
        def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
            assert "empty" in str(operation), f"{operation} was called inside a step"
            scratch.append(operation(*args, **kwargs or {}))
            return scratch[-1]

    with monkeypatch.context() as patch, OnlyAllocating():
        patch.setattr(InterpretedFunction, "run", lambda *args, **keywords: launches.append((args, keywords)))
        output = run()

    def replay():
        for tensor in scratch:
            tensor.fill_(torch.nan)
        for args, keywords in launches:
            InterpretedFunction.run(*args, **keywords)

    return replay, output
