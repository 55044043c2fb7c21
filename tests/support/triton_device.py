"""The Triton kernels run on the GPU where there is one, and otherwise under Triton's interpreter."""

import os

import numpy as np
import pytest


def triton_device(monkeypatch):
    """Where the Triton kernels can run, multiplying in bfloat16."""
    torch = pytest.importorskip("torch")
    pytest.importorskip("triton")
    from pagerush.backends.torch.device import Device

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
