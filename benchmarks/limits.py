"""Builds and runs limits.cpp."""

import json
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Limits:
    """In billions a second."""

    float32: float
    int16: float
    int8: float
    memory: float
    one_stream: float  # from memory, if each thread reads a single range

    def __str__(self) -> str:
        return (
            f"Limits: float32 {self.float32:.0f} GFLOP/s, int16 {self.int16:.0f} GOP/s, int8 {self.int8:.0f} GOP/s, "
            f"memory {self.memory:.1f} GB/s ({self.one_stream:.1f} in one stream a thread)"
        )


def measure_limits(threads: int) -> Limits:
    with tempfile.TemporaryDirectory() as scratch:
        program, source = Path(scratch) / "limits", Path(__file__).with_suffix(".cpp")
        subprocess.run(["c++", "-O2", "-std=c++17", "-mavx2", "-mfma", "-pthread", source, "-o", program], check=True)
        return Limits(**json.loads(subprocess.check_output([program, str(threads)])))
