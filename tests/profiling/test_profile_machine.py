"""Memory, CPU load and GPUs. The GPUs' drivers are stand-ins."""

import os
import subprocess
import sys
import time
from collections import namedtuple
from types import SimpleNamespace

import psutil
import pytest

from pagerush.errors import PagerushError
from pagerush.options.settings import Settings
from pagerush.profiling import gpus, load, memory

GPU = Settings(devices="gpu")
NO_SUCH_PID = 99999999
Card = namedtuple("Card", "pids percent")


def verdict(settings=GPU):
    try:
        return gpus.require_free_gpu(settings)
    except PagerushError as error:
        return str(error).partition(";")[0]


@pytest.fixture
def nvidia(monkeypatch):
    """Cards behind the real pynvml's names. Returns a function that makes one of them CUDA's first."""
    pynvml = pytest.importorskip("pynvml")
    cards = {
        "GPU-taken": Card([os.getpid(), NO_SUCH_PID], 0),
        "GPU-idle": Card([], 5),
        "GPU-working": Card([], 97),
        "GPU-silent": Card([], None),
    }

    def find(uuid):
        if uuid not in cards:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_FOUND)
        return cards[uuid]

    def utilization(card):
        if card.percent is None:
            raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)
        return pynvml.c_nvmlUtilization_t(gpu=card.percent)

    def processes(card):
        return [pynvml.c_nvmlProcessInfo_t(pid=pid) for pid in card.pids]

    monkeypatch.setattr(gpus, "find_gpu", lambda: "NVIDIA")
    monkeypatch.setattr(pynvml, "nvmlInit", lambda: None)
    monkeypatch.setattr(pynvml, "nvmlShutdown", lambda: None)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetHandleByUUID", find)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetUtilizationRates", utilization)
    monkeypatch.setattr(pynvml, "nvmlDeviceGetComputeRunningProcesses", processes)
    return lambda uuid: monkeypatch.setattr(gpus, "_FIRST_CUDA_UUID", f"print({uuid!r})")


@pytest.mark.parametrize(
    ("uuid", "expected"),
    [
        ("taken", "the GPU is in use by {this_process}, process 99999999"),
        ("idle", "free"),
        ("silent", "free"),
        ("working", "the GPU is in use by a process that is not listed (97% busy)"),
        ("unknown", "failed: Not Found"),
    ],
)
def test_nvidia(nvidia, uuid, expected):
    nvidia(uuid)
    assert verdict() == expected.format(this_process=f"process {os.getpid()} ({psutil.Process().name()})")


def test_a_busy_gpu_matters_only_to_a_run_that_would_use_it(nvidia, monkeypatch):
    nvidia("taken")
    assert verdict(Settings(devices="cpu")) == verdict(Settings(backend="cpu")) == "not needed"
    for code in ("print('cpu (avx2, 2 threads)')", "raise SystemExit(1)"):
        monkeypatch.setattr(gpus, "_DESCRIBE_BACKEND", code)
        assert verdict(Settings()) == "not needed"
    monkeypatch.setattr(gpus, "_DESCRIBE_BACKEND", "print('torch on NVIDIA H100')")
    assert verdict(Settings()).startswith("the GPU is in use")


def test_the_back_ends_can_be_asked_what_they_would_use():
    command = [sys.executable, "-c", gpus._DESCRIBE_BACKEND, "cpu", "auto"]
    assert subprocess.check_output(command).startswith(b"cpu ")


@pytest.mark.parametrize(
    ("pids", "expected"),
    [
        ([], "free"),
        ([NO_SUCH_PID], "the GPU is in use by process 99999999"),
        (None, "failed: amdsmi module not found, please install amdsmi"),
    ],
)
def test_amd(monkeypatch, pids, expected):
    """The sentences are those of the real torch, over a stand-in for amdsmi."""
    torch = pytest.importorskip("torch")
    amdsmi = SimpleNamespace(
        amdsmi_init=lambda: None,
        amdsmi_get_processor_handles=lambda: ["card"],
        amdsmi_get_gpu_process_list=lambda card: [{"pid": pid, "memory_usage": {"vram_mem": 1}} for pid in pids],
    )
    monkeypatch.setitem(sys.modules, "amdsmi", None if pids is None else amdsmi)
    monkeypatch.setattr(torch.version, "hip", "7.0")
    monkeypatch.setattr(torch.cuda.memory, "_get_amdsmi_device_index", lambda device: device)
    monkeypatch.setattr(gpus, "find_gpu", lambda: "AMD")
    monkeypatch.setattr(gpus, "_LIST_AMD_PROCESSES", f"print({torch.cuda.list_gpu_processes(0)!r})")
    assert verdict() == expected


def test_a_missing_library_is_a_warning(monkeypatch, caplog):
    monkeypatch.setattr(gpus, "find_gpu", lambda: None)
    assert verdict() == "no NVIDIA or AMD GPU is visible"
    monkeypatch.setattr(gpus, "find_gpu", lambda: "AMD")
    monkeypatch.setattr(gpus, "_LIST_AMD_PROCESSES", "import absent")
    assert verdict() == "failed: ModuleNotFoundError: No module named 'absent'"
    monkeypatch.setattr(gpus, "find_gpu", lambda: "NVIDIA")
    monkeypatch.setitem(sys.modules, "pynvml", None)
    assert verdict().startswith("failed: import of pynvml")
    assert caplog.text.count("cannot tell whether the GPU is free") == 2


@pytest.fixture
def child():
    """A process that has held 200 MiB and let it go."""
    code = "x = b'x' * (200 << 20); del x; print(flush=True); input()"
    with subprocess.Popen([sys.executable, "-c", code], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        process.stdout.readline()
        yield process
        process.kill()


def test_the_peak_includes_memory_that_was_freed_before_anyone_looked(child, monkeypatch):
    if memory.high_water_mark(child.pid) is None:
        pytest.skip("this system keeps no high-water mark")
    with memory.MemoryWatch(child.pid) as watch:
        pass
    assert 200 <= watch.peak.bytes / 2**20 < 260

    monkeypatch.setattr(memory, "high_water_mark", lambda pid: None)
    with memory.MemoryWatch(child.pid) as watch:
        pass
    assert watch.peak.method == "sampled"


def test_load_counts_other_processes_on_our_cpus(monkeypatch, caplog):
    Cpu = namedtuple("Cpu", "user system idle iowait guest")
    Own = namedtuple("Own", "user system")
    now = [1]
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(load, "usable_cpus", lambda: {0, 1})
    shares = [(0.9, 0.1, 0, 0, 0.3), (0.5, 0, 0.4, 0.1, 0), (1, 0, 0, 0, 0)]
    monkeypatch.setattr(psutil, "cpu_times", lambda percpu: [Cpu(*(s * now[0] for s in cpu)) for cpu in shares])
    monkeypatch.setattr(psutil.Process, "cpu_times", lambda self: Own(0.6 * now[0], 0.1 * now[0]))
    meter = load.LoadMeter()
    now[0] += 10
    assert meter.cores() == pytest.approx(0.8)

    load.warn_if_busy(0.1, "before the run")
    load.warn_if_busy(None, "before the run")
    assert not caplog.text
    load.warn_if_busy(meter.cores(), "during the run")
    assert "other processes used 0.8 of 2 CPUs during the run" in caplog.text
