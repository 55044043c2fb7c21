"""Which GPU this machine has, and what can be wrong with it.

It is found from its driver's files, as importing torch to ask takes seconds.
"""

import os
import platform
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Literal, Self

from pagerush.errors import ModelError

Vendor = Literal["Apple", "NVIDIA", "AMD"]

_NVIDIA_FILES = ("dev/nvidia[0-9]*", "dev/nvgpu", "usr/lib/wsl/lib/libcuda.so*")  # a card, a Jetson, WSL
_AMD_VARIABLES = ("ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES")
_LEAST_SIMDS = 32  # the graphics built into most AMD processors have fewer, and ROCm does not support them


class UnavailableError(ModelError):
    """A back end or its GPU cannot be used here. The message says why, and what would help."""


class DeviceMemoryError(ModelError, MemoryError):
    """The device is full. While loading that is the model's error, and later a reason to try a smaller batch."""

    @classmethod
    def on(cls, device: str, detail: str = "") -> Self:
        advice = "close other programs, lower --max-batch-size or --max-tokens, or use --backend cpu"
        return cls(f"out of memory on {device}{f' ({detail})' if detail else ''}; {advice}")


def find_gpu(root: Path = Path("/"), environment: Mapping[str, str] = os.environ) -> Vendor | None:
    """A GPU that is present and not hidden. Only its own library can say whether it works."""
    if platform.system() == "Darwin":
        return "Apple" if platform.machine() == "arm64" else None
    if not _hides_all(environment.get("CUDA_VISIBLE_DEVICES")) and _has_nvidia(root, environment):
        return "NVIDIA"
    hidden = any(_hides_all(environment.get(name)) for name in _AMD_VARIABLES)
    if not hidden and os.path.exists(root / "dev/kfd") and max(_amd_simds(root), default=0) >= _LEAST_SIMDS:
        return "AMD"
    return None


def _hides_all(visible: str | None) -> bool:
    """The drivers read such a list up to the first entry that is neither an index nor an id."""
    return visible is not None and not re.match(r"\s*(\d|GPU-|MIG-)", visible)


def _has_nvidia(root: Path, environment: Mapping[str, str]) -> bool:
    if platform.system() == "Windows":
        return os.path.exists(Path(environment.get("SYSTEMROOT", "C:/Windows"), "System32/nvcuda.dll"))
    return any(path for pattern in _NVIDIA_FILES for path in root.glob(pattern))


def _amd_simds(root: Path) -> Iterator[int]:
    for node in root.glob("sys/class/kfd/kfd/topology/nodes/*"):
        with suppress(OSError):  # a container may not read about the GPUs that it was not given
            if count := re.search(r"^simd_count (\d+)", (node / "properties").read_text(), re.MULTILINE):
                yield int(count[1])
