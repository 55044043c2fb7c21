"""Calling pdfium once for each of thousands of characters or objects, with the results in arrays.

Handles are plain addresses here. The loop runs in `map`, and no ctypes object is made for a call.
"""

import ctypes
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from itertools import repeat
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pagerush.pdf.pdfium import Handle, raw

Floats = NDArray[np.float64]
Indices = NDArray[np.intp]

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


def each(name: str, *arguments: int | Sequence[int]) -> list[Any]:
    """The result for each place of the arguments that are sequences."""
    return list(map(function(name), *(repeat(given) if isinstance(given, int) else given for given in arguments)))


def outputs(name: str, *arguments: int | Sequence[int], kind: type, count: int = 1, fields: int = 1) -> Floats:
    """What each call writes to its last `count` arguments, which point to `fields` numbers each. A failure gives 0."""
    calls = next(len(given) for given in arguments if not isinstance(given, int))
    values: NDArray[Any] = np.zeros((calls, count * fields), kind)
    start, size = values.ctypes.data, values.itemsize * fields
    each(name, *arguments, *(range(start + n * size, start + values.nbytes, count * size) for n in range(count)))
    return bounded(values.astype(np.float64), FARTHEST_UNSCALED)


def bounded(values: Floats, limit: float = FARTHEST) -> Floats:
    return np.fmin(np.fmax(values, -limit), limit)


def wide_text(name: str, *arguments: Handle) -> str:
    """The answer of a function that fills a buffer with UTF-16, and returns the size that it needs."""
    return _ask(name, arguments).decode("utf-16-le", "replace").rstrip("\0")


def narrow_text(name: str, *arguments: Handle) -> str:
    return _ask(name, arguments).decode(errors="replace").rstrip("\0")


def _ask(name: str, arguments: Iterable[Handle]) -> bytes:
    buffer = ctypes.create_string_buffer(function(name)(*arguments, None, 0))
    function(name)(*arguments, buffer, len(buffer))
    return buffer.raw
