"""How to open each back end for the conformance suite. One that cannot run here skips."""

import os

import pytest

from pagerush.backends import open_backend
from pagerush.backends.cpu import CpuBackend, _native
from pagerush.backends.devices import find_gpu

GPU = find_gpu()
if GPU is None:
    # Triton reads this when it is first imported, which torch or transformers may do in any test.
    os.environ.setdefault("TRITON_INTERPRET", "1")


def cpu(target):
    if target not in _native.targets():
        pytest.skip(f"this processor has no {target}")
    return CpuBackend(2, target)


def library(name, devices, vendors=()):
    if vendors and GPU not in vendors:
        pytest.skip(f"there is no {' or '.join(vendors)} GPU")
    pytest.importorskip(name)
    return open_backend(name, devices)


BACKENDS = {
    "cpu-avx2": lambda: cpu("avx2"),
    "cpu-portable": lambda: cpu("portable"),
    "torch-cpu": lambda: library("torch", "cpu"),
    "torch-gpu": lambda: library("torch", "gpu", ["NVIDIA", "AMD"]),
    "mlx": lambda: library("mlx", "cpu"),
    "mlx-gpu": lambda: library("mlx", "gpu", ["Apple"]),
}
