"""Running on one MLX device from any thread, and noticing when its memory runs out."""

import os
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache

import mlx.core as mx

from pagerush.backends.devices import DeviceMemoryError

# MLX raises a plain RuntimeError both for a refused allocation and for a command buffer that Metal could not fit.
_OUT_OF_MEMORY = re.compile(r"malloc\]|insufficient memory|out of memory", re.IGNORECASE)
# MLX keeps freed buffers for reuse, up to nearly all of memory, and ragged steps keep asking for new sizes.
_SPARE_BYTES = 1 << 30
_TF32 = "MLX_ENABLE_TF32"
_TURN = threading.RLock()  # one for all devices, because MLX has one default device for the whole process


def forbid_tf32() -> None:
    """From the M5 on, MLX rounds the operands of float32 matmuls to TF32. A user who has set the variable keeps it."""
    if os.environ.setdefault(_TF32, "0") == "0":
        mx.config.update(_TF32, 0)  # MLX reads the variable only once, which a host program may have made it do


def start(*arrays: mx.array) -> None:
    """Allocates for these arrays and sets the device to work on them, without waiting."""
    mx.async_eval(*arrays)  # type: ignore[no-untyped-call, unused-ignore]


class Device:
    """MLX's default streams work only in the thread that made them. This one is shared, so threads take turns."""

    def __init__(self, gpu: bool) -> None:
        device = mx.Device(mx.gpu if gpu else mx.cpu)
        info = mx.device_info(device)
        self.name = str(info.get("device_name", "gpu")) if gpu else "cpu"
        self._working_set = int(info.get("max_recommended_working_set_size", 1 << 62))
        self._stream = mx.new_thread_unsafe_stream(device)

    @contextmanager
    def use(self) -> Iterator[None]:
        """Sends operations to this device. The host program's defaults are back in place afterwards."""
        with _TURN, mx.stream(self._stream):
            try:
                yield
            except RuntimeError as error:
                if not _OUT_OF_MEMORY.search(str(error)):
                    raise
                mx.clear_cache()
                raise DeviceMemoryError.on(self.name) from error

    def finish(self, *arrays: mx.array) -> None:
        """Computes these arrays, and waits for everything that was started before them.

        Metal reports a failure once, to whoever waits next, and leaves nonsense in the results. So nothing may
        be in flight when another request gets its turn. `mx.eval` can return ahead of that report.
        """
        start(*arrays)
        mx.synchronize(self._stream)
        if mx.get_cache_memory() > _SPARE_BYTES:
            mx.clear_cache()

    def settle(self, error: BaseException) -> bool:
        """Waits for what was started before `error`, and says whether all of that ran properly."""
        try:
            mx.synchronize(self._stream)
        except RuntimeError:
            return False
        return "command buffer" not in f"{error} {error.__cause__}".lower()

    def free_bytes(self) -> int:
        return min(mx.get_memory_limit(), self._working_set) - mx.get_active_memory()

    def require(self, size: int) -> None:
        """Refuses in good time. Left alone, MLX goes into swap, and its CPU allocator crashes when it fails."""
        if size > (free := self.free_bytes()):
            raise DeviceMemoryError.on(self.name, f"{size >> 20} MiB more are needed, {max(free, 0) >> 20} are free")


@cache
def open_device(gpu: bool) -> Device:
    """One of each per process, because a stream is never freed."""
    return Device(gpu)
