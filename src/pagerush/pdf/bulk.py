"""Calling pdfium once for each of thousands of characters or objects, with the results in arrays.

Handles are plain addresses here. The loop runs in C++ (csrc/pdf.cpp).
"""

import ctypes
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagerush.document.arrays import Floats, Indices
from pagerush.pdf._loops import call_each
from pagerush.pdf.pdfium import Handle, raw

FARTHEST = 1e7  # far off any page, and small enough to multiply and to round to an integer
FARTHEST_UNSCALED = 1e12  # before a matrix applies; slides are drawn in units of which 12,700 make a point


@cache
def function(name: str) -> Callable[..., Any]:
    """The function of this name, taking and returning addresses where the binding has typed pointers."""
    original = getattr(raw, name)
    kinds = (original.restype, *original.argtypes)
    result, *arguments = (ctypes.c_void_p if hasattr(kind, "contents") else kind for kind in kinds)
    return ctypes.PYFUNCTYPE(result, *arguments)(address(original))


def address(handle: Handle) -> int:
    return ctypes.cast(handle, ctypes.c_void_p).value or 0


def each(name: str, *arguments: int | Indices) -> Indices:
    """The result for each place of the arguments that are arrays. The function must take and return no floats."""
    calls = _length(arguments)
    table, results = np.empty((len(arguments), calls), np.intp), np.empty(calls, np.intp)
    for row, given in enumerate(arguments):
        table[row] = given
    entry, returns_address = _entry(name)
    call_each(entry, table, results)
    return results if returns_address else results.astype(np.int32).astype(np.intp)


def outputs(name: str, *arguments: int | Indices, kind: type, count: int = 1, fields: int = 1) -> Floats:
    """What each call writes to its last `count` arguments, which point to `fields` numbers each. A failure gives 0."""
    values: NDArray[Any] = np.zeros((_length(arguments), count * fields), kind)
    start, size = values.ctypes.data, values.itemsize * fields
    each(name, *arguments, *np.arange(start, start + values.nbytes, size).reshape(-1, count).T)
    return bounded(values.astype(np.float64, copy=False), FARTHEST_UNSCALED)


def members(counts: Indices) -> tuple[Indices, Indices]:
    """For groups of these sizes, the group of each member and its place there. pdfium's -1 counts as none."""
    counts = np.maximum(counts, 0)
    groups = np.arange(len(counts)).repeat(counts)
    return groups, np.arange(len(groups)) - (counts.cumsum() - counts)[groups]


def bounded(values: Floats, limit: float = FARTHEST) -> Floats:
    return np.fmin(np.fmax(values, -limit), limit)


def wide_text(name: str, *arguments: Handle) -> str:
    """The answer of a function that fills a buffer with UTF-16, and returns the size that it needs."""
    return _ask(name, arguments).decode("utf-16-le", "replace").rstrip("\0")


def narrow_text(name: str, *arguments: Handle) -> str:
    return _ask(name, arguments).decode(errors="replace").rstrip("\0")


def utf16(text: str) -> Handle:
    return ctypes.cast(ctypes.create_string_buffer(f"{text}\0".encode("utf-16-le")), raw.FPDF_WIDESTRING)


@cache
def _entry(name: str) -> tuple[int, bool]:
    return address(getattr(raw, name)), function(name).restype is ctypes.c_void_p  # type: ignore[attr-defined]


def _length(arguments: Iterable[int | Indices]) -> int:
    return next(len(given) for given in arguments if isinstance(given, np.ndarray))


def _ask(name: str, arguments: Iterable[Handle]) -> bytes:
    buffer = ctypes.create_string_buffer(function(name)(*arguments, None, 0))
    function(name)(*arguments, buffer, len(buffer))
    return buffer.raw
