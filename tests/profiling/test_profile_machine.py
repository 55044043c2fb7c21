"""Memory, CPU load and GPUs. The GPU tools are stand-ins that print what the real ones do."""

import json
import os
import subprocess
import sys
import time
from collections import namedtuple

import psutil
import pytest

from pagerush.errors import PagerushError
from pagerush.profiling import gpus, load, memory
from pagerush.settings import Settings

pytestmark = pytest.mark.skipif(os.name != "posix", reason="the stand-ins are shell scripts")

GPU = Settings(devices="gpu")
CARDS = "0, GPU-aaa, 0, H100\n1, GPU-bbb, 0, H100\n2, GPU-ccc, 97, H100"


@pytest.fixture
def tool(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    for name in ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER"):
        monkeypatch.delenv(name, raising=False)

    def install(name, answers):
        cases = "".join(f"{argument}*) echo '{output}';;\n" for argument, output in answers.items())
        (tmp_path / name).write_text(f'#!/bin/sh\ncase "$1" in\n{cases}*) exit 9;;\nesac\n')
        (tmp_path / name).chmod(0o755)

    return install


def nvidia(tool, cards=CARDS):
    tool("nvidia-smi", {"--query-gpu": cards, "--query-compute-apps": "GPU-aaa, 4242, train, v2"})


def verdict(settings=GPU):
    try:
        return gpus.require_free_gpu(settings)
    except PagerushError as error:
        return str(error).partition(";")[0]


@pytest.mark.parametrize(
    ("visible", "expected"),
    [
        (None, "GPU 0 is in use by process 4242 (train, v2)"),
        ("GPU-aa", "GPU 0 is in use by process 4242 (train, v2)"),
        ("1,0", "free"),
        ("GPU-bbb", "free"),
        ("2", "GPU 2 is in use by a process that is not listed (97% busy)"),
        ("", "no NVIDIA or AMD GPU is visible"),
        ("-1", "no NVIDIA or AMD GPU is visible"),
    ],
)
def test_nvidia(tool, monkeypatch, visible, expected):
    nvidia(tool)
    if visible is not None:
        monkeypatch.setenv("CUDA_VISIBLE_DEVICES", visible)
    assert verdict() == expected


def test_an_index_is_not_trusted_among_unlike_cards(tool, monkeypatch):
    nvidia(tool, "0, GPU-aaa, 0, T4\n1, GPU-bbb, [N/A], H100")
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "1")
    assert verdict().startswith("GPU 0 is in use")
    monkeypatch.setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID")
    assert verdict() == "free"


def test_a_busy_gpu_matters_only_to_a_run_that_would_use_it(tool, monkeypatch):
    nvidia(tool)
    assert verdict(Settings(devices="cpu")) == verdict(Settings(backend="cpu")) == "not needed"
    monkeypatch.setattr(gpus, "_DESCRIBE_BACKEND", "print('cpu (avx2, 2 threads)')")
    assert verdict(Settings()) == "not needed"
    monkeypatch.setattr(gpus, "_DESCRIBE_BACKEND", "print('torch on NVIDIA H100')")
    assert verdict(Settings()).startswith("GPU 0 is in use")


def test_the_back_ends_can_be_asked_what_they_would_use():
    command = [sys.executable, "-c", gpus._DESCRIBE_BACKEND, "cpu", "auto"]
    assert subprocess.check_output(command).startswith(b"cpu ")


@pytest.mark.parametrize("name", ["amd-smi", "rocm-smi"])
def test_amd(tool, monkeypatch, name):
    listed = [
        {"gpu": 0, "process_list": [{"process_info": "No running processes detected"}]},
        {"gpu": 1, "process_list": [{"process_info": {"name": "python3", "pid": 77}}]},
    ]
    users = "PID 76 is using 0 DRM device(s)\nPID 77 is using 1 DRM device(s):\n1 \n====="
    tool(name, {"process": json.dumps(listed), "--showpidgpus": users, "--showid": "GPU[0] : 0x1\nGPU[1] : 0x1"})
    assert verdict() == "free"
    monkeypatch.setenv("ROCR_VISIBLE_DEVICES", "1,0")
    assert verdict().startswith("GPU 1 is in use by process 77")
    monkeypatch.setenv("HIP_VISIBLE_DEVICES", "1")
    assert verdict() == "free"


def test_a_broken_tool_is_a_warning(tool, caplog):
    assert verdict() == "no NVIDIA or AMD GPU is visible"
    tool("nvidia-smi", {})
    assert verdict() == "failed: nvidia-smi exited with code 9"
    assert "cannot tell whether the GPU is free" in caplog.text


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
