"""Telling glibc what to do with freed memory. Other C libraries are left to themselves."""

import ctypes
import sys
from typing import Any

_LIBC: Any = ctypes.CDLL(None) if sys.platform == "linux" else None
_IS_GLIBC = hasattr(_LIBC, "malloc_trim")
_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3  # in malloc.h
_LARGEST_KEPT = 32 * 2**20  # bytes in one block: the most that glibc allows, and four ordinary pages' pixels


def give_back_free_memory() -> None:
    """glibc keeps what a page's pictures have freed, in a heap for each thread, where no KV cache can use it."""
    if _IS_GLIBC:
        _LIBC.malloc_trim(0)


def keep_free_memory() -> None:
    """For the next page's pictures. Getting theirs from the system again costs over a millisecond a page."""
    if _IS_GLIBC:
        _LIBC.mallopt(_M_MMAP_THRESHOLD, _LARGEST_KEPT)
        _LIBC.mallopt(_M_TRIM_THRESHOLD, 2 * _LARGEST_KEPT)
