"""Lowering the priority of a process that keeps a core from others, without counting their time against it."""

import sys
import time
from contextlib import suppress

_NICENESS = 10  # about a tenth of a busy core
_LEAST_SHARE = 0.1  # of the time that passes, this much always counts, so that a process which sleeps still times out


class Demotion:
    def __init__(self, process_id: int) -> None:
        import psutil

        self._process: psutil.Process | None = None
        self._began, self._used_before = time.monotonic(), 0.0
        with suppress(psutil.Error):  # it has ended
            process = psutil.Process(process_id)
            self._used_before = sum(process.cpu_times()[:2])
            if sys.platform == "win32":
                process.nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
            else:
                process.nice(process.nice() + _NICENESS)
            self._process = process

    def seconds_lost(self) -> float:
        """How long it has gone without a core since."""
        import psutil

        passed = time.monotonic() - self._began
        with suppress(psutil.Error):
            if self._process:
                used = sum(self._process.cpu_times()[:2]) - self._used_before
                return passed - max(used, _LEAST_SHARE * passed)
        return 0
