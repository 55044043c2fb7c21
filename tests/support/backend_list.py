"""How to open each back end for the conformance suite. One that cannot run here skips."""

import os
from functools import partial

import pytest

from pagerush.backends import open_backend
from pagerush.backends.cpu import CpuBackend, _native
from pagerush.backends.devices import find_gpu
from support.triton_device import triton_device

GPU = find_gpu()
if GPU is None:
    # Triton reads this when it is first imported, which torch or transformers may do in any test.
    os.environ.setdefault("TRITON_INTERPRET", "1")


def library(name, devices, vendors=()):
    if vendors and GPU not in vendors:
        pytest.skip(f"there is no {' or '.join(vendors)} GPU")
    pytest.importorskip(name)
    return open_backend(name, devices)


def mlx_bfloat16(monkeypatch):
    pytest.importorskip("mlx")
    from pagerush.backends.mlx import MlxBackend

    return MlxBackend(gpu=False, bfloat16=True)


def triton(monkeypatch):
    device = triton_device(monkeypatch)
    from pagerush.backends.torch import TorchBackend, kernels

    return TorchBackend(device, kernels)


# A GPU's arithmetic without the GPU. Too slow for whole models, so only the operations' tests take these.
EMULATED = {"mlx-bfloat16": mlx_bfloat16, "triton": triton}
BACKENDS = {
    **{f"cpu-{target}": partial(CpuBackend, 2, target) for target in _native.targets()},
    "torch-cpu": lambda: library("torch", "cpu"),
    "torch-gpu": lambda: library("torch", "gpu", ["NVIDIA", "AMD"]),
    "mlx": lambda: library("mlx", "cpu"),
    "mlx-gpu": lambda: library("mlx", "gpu", ["Apple"]),
}
