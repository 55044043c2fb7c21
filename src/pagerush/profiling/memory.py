"""The most memory that a process has used."""

import ctypes
import re
import sys
import threading
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import psutil

_SAMPLE_SECONDS = 0.1


@dataclass(frozen=True)
class Peak:
    bytes: int
    method: str


class MemoryWatch:
    """Samples while it is entered, for a process that dies and for a system that keeps no high-water mark."""

    def __init__(self, pid: int) -> None:
        self.peak: Peak | None = None
        self._pid = pid
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="pagerush-memory", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._thread.join()
        self._sample()

    def _watch(self) -> None:
        self._sample()
        while not self._done.wait(_SAMPLE_SECONDS):
            self._sample()

    def _sample(self) -> None:
        with suppress(OSError, psutil.Error):
            now = high_water_mark(self._pid) or Peak(psutil.Process(self._pid).memory_info().rss, "sampled")
            if now.bytes > (self.peak.bytes if self.peak else 0):
                self.peak = now


def high_water_mark(pid: int) -> Peak | None:
    if sys.platform == "darwin":
        # rusage_info_v4, as 64-bit words. The footprint, unlike the resident size, includes Metal's buffers.
        usage, version, lifetime_max_phys_footprint = (ctypes.c_uint64 * 64)(), 4, 30
        failed = ctypes.CDLL(None).proc_pid_rusage(pid, version, usage)
        return None if failed else Peak(usage[lifetime_max_phys_footprint], "peak footprint")
    elif sys.platform == "win32":  # noqa: RET505
        # A virtual environment's python.exe is a launcher, whose child does the work.
        process = psutil.Process(pid)
        return Peak(max(p.memory_info().peak_wset for p in (process, *process.children())), "peak working set")
    else:
        with suppress(OSError):
            if mark := re.search(rb"^VmHWM:\s*(\d+) kB", Path(f"/proc/{pid}/status").read_bytes(), re.MULTILINE):
                return Peak(int(mark[1]) * 1024, "peak resident set")
        return None
