"""Back ends: where and how a model's operations run."""

from pagerush.backends.base import Backend
from pagerush.errors import UsageError

__all__ = ["Backend", "open_backend"]


def open_backend(name: str | None = None, devices: str = "auto", threads: int | None = None) -> Backend:
    if name not in (None, "cpu"):
        raise UsageError(f"there is no back end {name!r} in this version; use cpu")
    if devices not in ("auto", "cpu"):
        raise UsageError(f"this version cannot run on {devices!r}; use --devices cpu")
    from pagerush.backends.cpu import CpuBackend

    return CpuBackend(threads)
