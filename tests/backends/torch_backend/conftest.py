"""The Triton kernels run on the GPU where there is one, and otherwise under Triton's interpreter."""

import importlib.util
import os

import numpy as np
import pytest

collect_ignore_glob = [] if importlib.util.find_spec("torch") else ["test_*.py"]


@pytest.fixture
def normal():
    random = np.random.default_rng(0)
    return lambda *shape: random.standard_normal(shape, np.float32)


@pytest.fixture
def device(monkeypatch):
    """Where the Triton kernels can run, multiplying in bfloat16."""
    import torch

    from pagerush.backends.torch.device import Device

    pytest.importorskip("triton")
    if os.environ.get("TRITON_INTERPRET") == "1":
        teach_interpreter_bfloat16(monkeypatch)
        return Device(torch.device("cpu"), "the interpreter", torch.bfloat16)
    if not torch.cuda.is_available():
        pytest.skip("torch cannot use this machine's GPU; set TRITON_INTERPRET=1")
    return Device(torch.device("cuda", 0), "the GPU", torch.bfloat16)


def teach_interpreter_bfloat16(monkeypatch):
    """It holds the type as uint16, and would multiply those bits as integers and truncate where a GPU rounds."""
    import torch
    import triton.language as tl
    from triton.runtime.interpreter import InterpreterBuilder, TensorHandle

    cast, dot = InterpreterBuilder.cast_impl, InterpreterBuilder.create_dot

    def widen(handle):
        if handle.dtype.scalar != tl.bfloat16:
            return handle
        return TensorHandle((handle.data.astype(np.uint32) << 16).view(np.float32), tl.float32)

    def cast_rounding(builder, source, target):
        if target.scalar != tl.bfloat16:
            return cast(builder, widen(source), target)
        rounded = torch.from_numpy(widen(source).data.astype(np.float32)).bfloat16()
        return TensorHandle(rounded.view(torch.uint16).numpy(), tl.bfloat16)

    monkeypatch.setattr(InterpreterBuilder, "cast_impl", cast_rounding)
    monkeypatch.setattr(
        InterpreterBuilder, "create_dot", lambda self, a, b, *rest: dot(self, widen(a), widen(b), *rest)
    )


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
