"""glibc keeps what a page's pictures have freed, in a heap for each thread, where no KV cache can use it."""

import ctypes
import sys

_TRIM = getattr(ctypes.CDLL(None), "malloc_trim", None) if sys.platform == "linux" else None


def give_back_free_memory() -> None:
    if _TRIM:
        _TRIM(0)
