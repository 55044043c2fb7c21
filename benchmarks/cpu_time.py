"""CPU time with every worker process counted. `python cpu_time.py COMMAND...` prints a command's seconds, on Linux."""

import ctypes
import os
import resource
import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress

import psutil

_SET_CHILD_SUBREAPER = 36  # in linux/prctl.h


def so_far() -> float:
    """Of this process and its descendants, both the running ones and those that were waited for."""
    seconds = 0.0
    for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
        with suppress(psutil.NoSuchProcess):
            times = process.cpu_times()
            seconds += times.user + times.system + times.children_user + times.children_system
    return seconds


def of_command(command: Sequence[object], allowed: Sequence[int] = (0,)) -> float:
    """From its start until the last of its descendants has ended. `allowed` are exit codes."""
    done = subprocess.run([sys.executable, __file__, *map(str, command)], capture_output=True, text=True)
    if done.returncode not in allowed:
        raise SystemExit(f"{' '.join(map(str, command))} failed:\n{done.stderr[-2000:]}")
    return float(done.stdout)


def main() -> int:
    """`time` misses a worker that its parent did not wait for. A subreaper inherits those, and waits for them."""
    if sys.platform != "linux" or ctypes.CDLL(None).prctl(_SET_CHILD_SUBREAPER, *map(ctypes.c_ulong, (1, 0, 0, 0))):
        raise SystemExit("counting a command's workers needs Linux's subreapers")
    code = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
    with suppress(ChildProcessError):
        while True:
            os.wait()
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    print(usage.ru_utime + usage.ru_stime)
    return code


if __name__ == "__main__":
    sys.exit(main())
