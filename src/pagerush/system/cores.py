"""How many threads are worth running here."""

import math
import os
import struct
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

_RELATION_PROCESSOR_CORE = 0


def usable_cores(root: Path = Path("/")) -> int:
    """The physical cores that this process may run on, or its container's quota if that is less.

    Two threads on one core share its multipliers, and a thread that spins spends quota. On macOS and Windows only
    performance cores count, since every step waits for its slowest thread.
    """
    if cores := _performance_cores():
        return cores
    allowed = os.sched_getaffinity(0) if hasattr(os, "sched_getaffinity") else range(os.cpu_count() or 1)
    cores = len({_core_of(cpu, root) for cpu in allowed})
    return min([cores, *(max(1, math.floor(quota)) for quota in _quotas(root))])


def _performance_cores() -> int:
    """0 where the system does not say."""
    if sys.platform == "darwin":
        import ctypes

        count, size = ctypes.c_int(0), ctypes.c_size_t(ctypes.sizeof(ctypes.c_int))
        for name in (b"hw.perflevel0.physicalcpu", b"hw.physicalcpu"):  # the first is there from macOS 12 on
            if not ctypes.CDLL(None).sysctlbyname(
                name, ctypes.byref(count), ctypes.byref(size), None, ctypes.c_size_t(0)
            ):
                return count.value
    if sys.platform == "win32":
        import ctypes

        describe, size = ctypes.windll.kernel32.GetLogicalProcessorInformationEx, ctypes.c_ulong(0)
        describe(_RELATION_PROCESSOR_CORE, None, ctypes.byref(size))
        records = ctypes.create_string_buffer(size.value)
        if describe(_RELATION_PROCESSOR_CORE, records, ctypes.byref(size)):
            return fastest_cores(records.raw[: size.value])
    return 0


def fastest_cores(records: bytes) -> int:
    """How many of Windows' SYSTEM_LOGICAL_PROCESSOR_INFORMATION_EX records of cores have the highest class."""
    classes, start = [], 0
    while start < len(records):
        _relation, size, _flags, efficiency_class = struct.unpack_from("<IIBB", records, start)
        classes.append(efficiency_class)
        start += size
    return classes.count(max(classes, default=0))


def _core_of(cpu: int, root: Path) -> str:
    try:
        return (root / f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list").read_text()
    except OSError:
        return str(cpu)


def _quotas(root: Path) -> Iterator[float]:
    """The limits, in cores, of this process's control group and of those above it."""
    try:
        groups = [line.split(":", 2) for line in (root / "proc/self/cgroup").read_text().splitlines()]
    except OSError:
        return
    for _, controllers, path in groups:
        if controllers and "cpu" not in controllers.split(","):
            continue
        group = Path(path.lstrip("/"))
        for ancestor in (group, *group.parents):
            folder = root / "sys/fs/cgroup" / controllers / ancestor
            files = ("cpu.cfs_quota_us", "cpu.cfs_period_us") if controllers else ("cpu.max",)
            with suppress(OSError, ValueError):  # no limit reads "max" in version 2, and -1 in version 1
                quota, period = map(int, " ".join((folder / name).read_text() for name in files).split())
                if quota > 0:
                    yield quota / period
