"""Starting the workers early, and as cheaply as the system allows."""

import gc
import os
import sys
import threading
from contextlib import suppress
from importlib import import_module

from pagerush.system.cores import usable_cores
from pagerush.system.workers import Watch, WorkerFailure, pool

_MOST_FORKS = 16  # each takes 2 ms, whether or not a page comes for it. Any more are spawned when they are needed.


def start_workers(count: int | None) -> None:
    """If none can start, opening a PDF says why."""
    # Forking is safe only on Linux, and only while there is one thread. Once numpy is loaded, BLAS may have others.
    if sys.platform == "linux" and threading.active_count() == 1 and "numpy" not in sys.modules:
        gc.disable()  # imports make no garbage, and what they make lasts
        import_module("pagerush.conversion.worker")
        gc.freeze()
        gc.enable()
        with suppress(OSError):
            pool(os.getpid()).fork(min(count or usable_cores(), _MOST_FORKS))
    else:
        threading.Thread(target=_spawn, name="pagerush-worker-start", daemon=True).start()


def _spawn() -> None:
    """One worker does its imports while this process does its own."""
    with suppress(OSError, WorkerFailure), pool(os.getpid()).lease(Watch()):
        pass
