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
    bfloat16: float  # 0 where the processor has no such dot product
    int16: float
    int8: float
    wide_dots: bool  # products of bytes are summed in 32 bits
    memory: float
    one_stream: float  # from memory, if each thread reads a single range

    @property
    def int8_full(self) -> float:
        """For Precision.INT8_FULL, which takes a second pass where sums have 16 bits."""
        return self.int8 if self.wide_dots else self.int8 / 2

    @property
    def int8_attention(self) -> float:
        """For attention that may use 8 bits, and does so only with wide dots."""
        return self.int8 if self.wide_dots else self.int16

    def __str__(self) -> str:
        bfloat16 = f"bfloat16 {self.bfloat16:.0f} GFLOP/s, " if self.bfloat16 else ""
        return (
            f"Limits: float32 {self.float32:.0f} GFLOP/s, {bfloat16}int16 {self.int16:.0f} GOP/s, "
            f"int8 {self.int8:.0f} GOP/s, memory {self.memory:.1f} GB/s "
            f"({self.one_stream:.1f} in one stream a thread)"
        )


def measure_limits(threads: int) -> Limits:
    with tempfile.TemporaryDirectory() as scratch:
        program, source = Path(scratch) / "limits", Path(__file__).with_suffix(".cpp")
        subprocess.run(["c++", "-O2", "-std=c++17", "-march=native", "-pthread", source, "-o", program], check=True)
        return Limits(**json.loads(subprocess.check_output([program, str(threads)])))
