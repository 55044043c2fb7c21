"""Prints results as Markdown tables, a row as soon as it is known."""

import os
import platform
from pathlib import Path

from rapidfuzz.distance import Levenshtein


def heading(*columns: str) -> None:
    print()
    row(*columns)
    print("|---" * len(columns) + "|", flush=True)


def row(*cells: object) -> None:
    print("|", " | ".join(f"{cell:.2f}" if isinstance(cell, float) else str(cell) for cell in cells), "|", flush=True)


def error_rate(text: str, expected: str) -> float:
    """Character errors, in per cent."""
    return 100 * Levenshtein.distance(text, expected) / len(expected)


def machine() -> str:
    info = Path("/proc/cpuinfo")
    names = [line for line in info.read_text().splitlines() if line.startswith("model name")] if info.exists() else []
    name = names[0].partition(": ")[2] if names else platform.processor()
    return f"{name}, {os.cpu_count()} cores, load {os.getloadavg()[0]:.2f}"
