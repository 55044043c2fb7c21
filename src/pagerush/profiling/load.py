"""How much CPU other processes use."""

import logging
import time
from contextlib import suppress

import psutil

_log = logging.getLogger(__name__)
# Kernel threads wait for one another at every layer, so a part of one core is enough to show in the figures.
_BUSY_CORES = 0.25
_BUSY_SHARE = 0.05  # of a large machine, where housekeeping alone passes the mark above
_LEAST_SECONDS = 0.5  # the system counts CPU time in ticks of 10 ms
_NOT_WORK = ("idle", "iowait", "guest", "guest_nice")  # a guest's time is in "user" and "nice" as well


class LoadMeter:
    """Starts measuring when it is made. This process and those in `pids` are ours; the rest are others."""

    def __init__(self, *pids: int) -> None:
        own = psutil.Process()
        self._ours = [own]
        with suppress(psutil.Error):
            for process in map(psutil.Process, pids):
                self._ours += [process, *process.children(recursive=True)]
        self._cpus = usable_cpus()
        self._start = time.perf_counter()
        self._before = self._others_seconds()

    def cores(self) -> float | None:
        """The cores that others have kept busy, on average, or None if the system does not tell."""
        time.sleep(max(0, self._start + _LEAST_SECONDS - time.perf_counter()))
        now = self._others_seconds()
        if now is None or self._before is None:
            return None
        return max(0, now - self._before) / (time.perf_counter() - self._start)

    def _others_seconds(self) -> float | None:
        try:
            cpus = [times._asdict() for cpu, times in enumerate(psutil.cpu_times(percpu=True)) if cpu in self._cpus]
            ours = sum(times.user + times.system for times in (process.cpu_times() for process in self._ours))
        except (OSError, psutil.Error):
            return None
        work = sum(seconds for times in cpus for kind, seconds in times.items() if kind not in _NOT_WORK)
        return float(work - ours) if work else None  # some sandboxes report only zeros


def usable_cpus() -> set[int]:
    affinity = getattr(psutil.Process(), "cpu_affinity", None)  # macOS has none
    return set(affinity() if affinity else range(psutil.cpu_count() or 1))


def is_busy(cores: float | None) -> bool:
    return cores is not None and cores > max(_BUSY_CORES, _BUSY_SHARE * len(usable_cpus()))


def warn_if_busy(cores: float | None, when: str) -> None:
    if is_busy(cores):
        _log.warning(
            "warning: other processes used %.1f of %d CPUs %s, so the speeds will be low; close them and run again",
            cores,
            len(usable_cpus()),
            when,
        )
