"""libtiff's complaints, which it would write to standard error without naming the file."""

import ctypes
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from PIL import _imaging

_Handler = ctypes.CFUNCTYPE(None, ctypes.c_char_p, ctypes.c_char_p, ctypes.c_void_p)
_listening = threading.local()
_previous: int | None = None


@contextmanager
def complaints() -> Iterator[list[bytes]]:
    """Those of this thread within the block. Any others go where they went before."""
    _listening.heard = heard = list[bytes]()
    try:
        yield heard
    finally:
        del _listening.heard


def _handle(module: bytes, template: bytes, arguments: int) -> None:
    if hasattr(_listening, "heard"):
        _listening.heard[:] = [template]  # a bad fax has one for each line
    elif _previous:
        _Handler(_previous)(module, template, arguments)


_HANDLER = _Handler(_handle)
# Pillow's extension leads to the libtiff that it loaded, except where that is linked in, as on Windows.
with suppress(OSError, AttributeError):
    _install = ctypes.CDLL(_imaging.__file__).TIFFSetErrorHandler
    _install.restype = ctypes.c_void_p
    _previous = _install(_HANDLER)
