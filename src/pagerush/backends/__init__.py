"""Back ends: where and how a model's operations run."""

import logging
from importlib import import_module

from pagerush.backends.base import Backend, check_threads
from pagerush.backends.devices import UnavailableError, find_gpu
from pagerush.errors import UsageError

__all__ = ["BACKENDS", "DEVICES", "Backend", "open_backend"]

BACKENDS = ("cpu", "torch", "mlx")
DEVICES = ("auto", "cpu", "gpu")
_INSTALL = {"torch": 'pip install ".[gpu]" in the pagerush checkout', "mlx": 'pip install "mlx[cpu]"'}


def open_backend(name: str | None = None, devices: str = "auto", threads: int | None = None) -> Backend:
    """Opens the named back end, or else the one that suits the device. Only `auto` falls back to the CPU."""
    if name not in (None, *BACKENDS):
        raise UsageError(f"backend must be one of {', '.join(BACKENDS)}, not {name!r}")
    if devices not in DEVICES:
        raise UsageError(f"devices must be one of {', '.join(DEVICES)}, not {devices!r}")
    if name == "cpu" and devices == "gpu":
        raise UsageError("the cpu back end cannot run on a GPU; leave out --backend or --devices")
    check_threads(threads)
    if name == "cpu" or devices == "cpu":
        return _open(name or "cpu", False, threads)

    vendor = find_gpu()
    suited = "mlx" if vendor == "Apple" else "torch"
    if devices == "gpu":
        # The library has the last word, since it may know a GPU that the quick look missed.
        try:
            return _open(name or suited, True, threads)
        except UnavailableError as error:
            found = f"the {vendor} GPU cannot be used" if vendor else "no GPU was found"
            raise UnavailableError(f"{found}: {error}, or use --devices cpu") from error
    if vendor is None or name not in (None, suited):
        return _open(name or "cpu", False, threads)
    try:
        return _open(suited, True, threads)
    except UnavailableError as error:
        backend = _open(name or "cpu", False, threads)
        logging.getLogger(__name__).warning("using the CPU and not the %s GPU: %s", vendor, error)
        return backend


def _open(name: str, gpu: bool, threads: int | None) -> Backend:
    backend = _create(name, gpu, threads)
    backend.threads = threads or backend.threads
    return backend


def _create(name: str, gpu: bool, threads: int | None) -> Backend:
    if name == "torch":
        _require("torch", "torch")
        from pagerush.backends.torch import open_torch

        return open_torch(gpu, threads)
    if name == "mlx":
        _require("mlx", "mlx.core")
        from pagerush.backends.mlx import MlxBackend

        try:
            return MlxBackend(gpu)
        except UsageError as error:
            raise UnavailableError("MLX sees no GPU; run it on a Mac with Apple silicon") from error
    from pagerush.backends.cpu import CpuBackend

    return CpuBackend(threads)


def _require(name: str, module: str) -> None:
    try:
        import_module(module)
    except (ImportError, OSError) as error:  # the second is a shared library that does not load
        absent = isinstance(error, ModuleNotFoundError) and error.name in (name, module)
        cause = "is not installed" if absent else f"does not load ({' '.join(str(error).split())})"
        raise UnavailableError(f"{name} {cause}; run {_INSTALL[name]}") from error
