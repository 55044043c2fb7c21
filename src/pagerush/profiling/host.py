"""The machine and the software, without anything that names their owner: reports get shared."""

import platform
import re
import subprocess
import sys
from contextlib import suppress
from importlib import metadata
from pathlib import Path

import psutil

from pagerush import __version__
from pagerush.profiling.load import usable_cpus

_PACKAGES = ("numpy", "pillow", "pypdfium2", "tokenizers", "torch", "triton", "mlx")


def describe_host() -> dict[str, object]:
    return {
        "system": platform.platform(),
        "processor": _processor(),
        "cores": psutil.cpu_count(logical=False),
        "usable_cpus": len(usable_cpus()),
        "memory_bytes": psutil.virtual_memory().total,
    }


def versions() -> dict[str, str]:
    found = {"pagerush": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            found[package] = metadata.version(package)
    return found


def _processor() -> str:
    with suppress(OSError, subprocess.SubprocessError):
        if sys.platform == "darwin":
            return subprocess.check_output(["sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
        if name := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return name[1]
    return platform.processor() or platform.machine()
