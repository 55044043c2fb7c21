"""Whether another process is using the GPU that a run would take, which is the first visible one."""

import logging
import re
import subprocess
import sys
from contextlib import suppress

import psutil

from pagerush.backends.devices import find_gpu
from pagerush.errors import PagerushError
from pagerush.options.settings import Settings

_log = logging.getLogger(__name__)
# Processes in other containers are not listed, but their work shows. A desktop stays below this.
_BUSY_PERCENT = 30
# Only the back ends know what `auto` comes to.
_DESCRIBE_BACKEND = (
    "import sys; from pagerush.backends import open_backend; "
    "print(open_backend(sys.argv[1] or None, sys.argv[2]).description)"
)
# CUDA numbers cards fastest first and NVML by their slots, so only a UUID names the same card to both.
_FIRST_CUDA_UUID = "import torch; print(torch.cuda.get_device_properties(0).uuid)"
_LIST_AMD_PROCESSES = "import torch; print(torch.cuda.list_gpu_processes(0))"


def require_free_gpu(settings: Settings) -> str:
    """Raises if the run would share a GPU. Otherwise says what was found, for the record."""
    if settings.devices == "cpu" or settings.backend in ("cpu", "mlx"):
        return "not needed"
    if (vendor := find_gpu()) not in ("NVIDIA", "AMD"):
        return "no NVIDIA or AMD GPU is visible"
    try:
        users = _nvidia_users() if vendor == "NVIDIA" else _amd_users()
    except Exception as error:  # NVML's errors have no base that can be named where its module is absent
        if not _would_use_gpu(settings):
            return "not needed"
        _log.warning("warning: cannot tell whether the GPU is free (%s)", error)
        return f"failed: {error}"
    if not users:
        return "free"
    if not _would_use_gpu(settings):
        return "not needed"
    raise PagerushError(
        f"the GPU is in use by {', '.join(users)}; wait until it is free, "
        "choose another with CUDA_VISIBLE_DEVICES, or use --devices cpu"
    )


def _would_use_gpu(settings: Settings) -> bool:
    if settings.devices == "gpu":
        return True
    with suppress(OSError):
        return not re.search(r"\bcpu\b", _run_python(_DESCRIBE_BACKEND, settings.backend or "", settings.devices))
    return False


def _nvidia_users() -> list[str]:
    import pynvml

    pynvml.nvmlInit()
    try:
        card = pynvml.nvmlDeviceGetHandleByUUID(f"GPU-{_run_python(_FIRST_CUDA_UUID)}")
        users = [_describe(process.pid) for process in pynvml.nvmlDeviceGetComputeRunningProcesses(card)]
        with suppress(pynvml.NVMLError_NotSupported):
            if not users and (percent := pynvml.nvmlDeviceGetUtilizationRates(card).gpu) >= _BUSY_PERCENT:
                return [f"a process that is not listed ({percent}% busy)"]
        return users
    finally:
        pynvml.nvmlShutdown()


def _amd_users() -> list[str]:
    """torch finds the card among amdsmi's, and answers in sentences: a list of processes, or why it has none."""
    listing = _run_python(_LIST_AMD_PROCESSES)
    if not re.search(r"^GPU:", listing, re.MULTILINE):
        raise OSError(listing)
    return [_describe(int(pid)) for pid in re.findall(r"^process +(\d+)", listing, re.MULTILINE)]


def _describe(pid: int) -> str:
    with suppress(psutil.Error):
        return f"process {pid} ({psutil.Process(pid).name()})"
    return f"process {pid}"


def _run_python(code: str, *arguments: str) -> str:
    """What `code` prints. It runs in another process, so that this one holds no GPU memory."""
    command = [sys.executable, "-P", "-c", code, *arguments]
    answer = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, text=True, errors="replace")
    if answer.returncode:
        raise OSError(answer.stderr.strip().rpartition("\n")[2] or f"Python exited with code {answer.returncode}")
    return answer.stdout.strip()
