"""Whether another process is using the GPU that a run would take, which is the first visible one."""

import json
import logging
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass

from pagerush.errors import PagerushError
from pagerush.settings import Settings

_log = logging.getLogger(__name__)
_TOOL_SECONDS = 60
# Processes in other containers are not listed, but their work shows. A desktop stays below this.
_BUSY_PERCENT = 30
_DESCRIBE_BACKEND = (
    "import sys; from pagerush.backends import open_backend; "
    "print(open_backend(sys.argv[1] or None, sys.argv[2]).description)"
)


@dataclass(frozen=True)
class Gpu:
    index: str
    users: Sequence[str]
    uuid: str = ""
    name: str = ""


def require_free_gpu(settings: Settings) -> str:
    """Raises if the run would share a GPU. Otherwise says what was found, for the record."""
    if settings.devices == "cpu" or settings.backend in ("cpu", "mlx"):
        return "not needed"
    try:
        gpus = _candidates()
    except (OSError, subprocess.SubprocessError, ValueError, LookupError, TypeError) as error:
        if not _would_use_gpu(settings):
            return "not needed"
        _log.warning("warning: cannot tell whether the GPU is free (%s)", error)
        return f"failed: {error}"
    if not (taken := [gpu for gpu in gpus if gpu.users]):
        return "free" if gpus else "no NVIDIA or AMD GPU is visible"
    if not _would_use_gpu(settings):
        return "not needed"
    raise PagerushError(
        f"GPU {taken[0].index} is in use by {', '.join(taken[0].users)}; wait until it is free, "
        "choose another with CUDA_VISIBLE_DEVICES, or use --devices cpu"
    )


def _would_use_gpu(settings: Settings) -> bool:
    """Only the back ends know what `auto` comes to. Another process asks, so that this one holds no GPU memory."""
    if settings.devices == "gpu":
        return True
    command = [sys.executable, "-P", "-c", _DESCRIBE_BACKEND, settings.backend or "", settings.devices]
    answer = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL)
    return answer.returncode == 0 and not re.search(rb"\bcpu\b", answer.stdout)


def _candidates() -> list[Gpu]:
    """The GPU that would be used, or every one that might be."""
    if shutil.which("nvidia-smi"):
        return _nvidia()
    if shutil.which("amd-smi"):
        gpus = _amd_smi()
    elif shutil.which("rocm-smi"):
        gpus = _rocm_smi()
    else:
        return []
    # HIP numbers the devices that the runtime below it has left visible.
    hip = "HIP_VISIBLE_DEVICES" if "HIP_VISIBLE_DEVICES" in os.environ else "CUDA_VISIBLE_DEVICES"
    index = _visible(hip)[0]
    if "ROCR_VISIBLE_DEVICES" in os.environ:
        index = {str(place): name for place, name in enumerate(_visible("ROCR_VISIBLE_DEVICES"))}.get(index, "")
    if index.startswith("GPU-"):
        raise ValueError("AMD's tools do not list processes by UUID")
    return [gpu for gpu in gpus if gpu.index == index]


def _visible(variable: str) -> list[str]:
    return [name.strip() for name in os.environ.get(variable, "0").split(",")]


def _nvidia() -> list[Gpu]:
    first = _visible("CUDA_VISIBLE_DEVICES")[0]
    if first.startswith("MIG-"):
        raise ValueError("nvidia-smi does not list processes by MIG instance")
    processes = _nvidia_query("compute-apps", "gpu_uuid", "pid", "process_name")
    gpus = []
    for index, uuid, percent, name in _nvidia_query("gpu", "index", "uuid", "utilization.gpu", "name"):
        users = [f"process {pid} ({program})" for on, pid, program in processes if on == uuid]
        if not users and percent.isdecimal() and int(percent) >= _BUSY_PERCENT:
            users = [f"a process that is not listed ({percent}% busy)"]
        gpus.append(Gpu(index, users, uuid, name))
    if first.startswith("GPU-"):
        return [gpu for gpu in gpus if gpu.uuid.startswith(first)]
    chosen = [gpu for gpu in gpus if gpu.index == first]
    # CUDA numbers cards fastest first and nvidia-smi by their slots, which agree only if the cards are alike.
    same_order = len({gpu.name for gpu in gpus}) == 1 or os.environ.get("CUDA_DEVICE_ORDER") == "PCI_BUS_ID"
    return gpus if chosen and not same_order else chosen


def _nvidia_query(subject: str, *fields: str) -> list[list[str]]:
    output = _ask("nvidia-smi", f"--query-{subject}={','.join(fields)}", "--format=csv,noheader,nounits")
    return [[cell.strip() for cell in line.split(",", len(fields) - 1)] for line in output.splitlines() if "," in line]


def _amd_smi() -> list[Gpu]:
    gpus = []
    for entry in json.loads(_ask("amd-smi", "process", "--json")):
        # An idle GPU has a sentence in place of a process.
        found = [each["process_info"] for each in entry["process_list"] if isinstance(each, dict)]
        users = [f"process {info['pid']} ({info['name']})" for info in found if isinstance(info, dict)]
        gpus.append(Gpu(str(entry["gpu"]), users))
    return gpus


def _rocm_smi() -> list[Gpu]:
    using = re.findall(r"PID (\d+) is using \d+ DRM device\(s\):\s*([\d ]+)", _ask("rocm-smi", "--showpidgpus"))
    indexes = dict.fromkeys(re.findall(r"GPU\[(\d+)\]", _ask("rocm-smi", "--showid")))
    return [Gpu(index, [f"process {pid}" for pid, on in using if index in on.split()]) for index in indexes]


def _ask(*command: str) -> str:
    answer = subprocess.run(command, capture_output=True, stdin=subprocess.DEVNULL, timeout=_TOOL_SECONDS)
    if answer.returncode:
        raise OSError(f"{command[0]} exited with code {answer.returncode}")
    return answer.stdout.decode(errors="replace")
