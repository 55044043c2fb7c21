"""How to open each back end for the conformance suite. One that cannot run here skips."""

import pytest

from pagerush.backends.cpu import CpuBackend, _native


def cpu(target):
    if target not in _native.targets():
        pytest.skip(f"this processor has no {target}")
    return CpuBackend(2, target)


BACKENDS = {
    "cpu-avx2": lambda: cpu("avx2"),
    "cpu-portable": lambda: cpu("portable"),
}
