"""The cpu back end: numpy arrays and the C++ kernels."""

from pagerush.backends.cpu.backend import CpuBackend

__all__ = ["CpuBackend"]
