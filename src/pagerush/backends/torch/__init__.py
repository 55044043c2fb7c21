"""The torch back end: Triton kernels and CUDA graphs on NVIDIA and AMD GPUs, and their plain twins anywhere."""

from pagerush.backends.torch.backend import TorchBackend
from pagerush.backends.torch.opening import open_torch

__all__ = ["TorchBackend", "open_torch"]
