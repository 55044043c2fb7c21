import os
import struct
import sys

import pytest

from pagerush.backends import open_backend
from pagerush.backends.cpu import _native
from pagerush.models.loading import Loader
from pagerush.system.cores import fastest_cores, usable_cores

SIBLINGS = {f"sys/devices/system/cpu/cpu{cpu}/topology/thread_siblings_list": f"{cpu % 4}" for cpu in range(8)}


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        ({}, 8),
        (SIBLINGS, 4),
        ({"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "max 100000\n"}, 8),
        ({"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/cpu.max": "250000 100000\n"}, 2),
        ({"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/cpu.max": "50000 100000\n"}, 1),
        (
            {
                "proc/self/cgroup": "5:memory:/x\n4:cpu,cpuacct:/docker/x\n",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_quota_us": "300000\n",
                "sys/fs/cgroup/cpu,cpuacct/cpu.cfs_period_us": "100000\n",
            },
            3,
        ),
    ],
)
def test_usable_cores(tmp_path, monkeypatch, files, expected):
    monkeypatch.setattr(sys, "platform", "linux")
    monkeypatch.setattr(os, "sched_getaffinity", lambda pid: set(range(8)), raising=False)
    for name, content in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    assert usable_cores(tmp_path) == expected


@pytest.mark.parametrize(("classes", "expected"), [([0] * 4, 4), ([1] * 6 + [0] * 8, 6), ([], 0)])
def test_windows_counts_its_performance_cores(classes, expected):
    records = b"".join(struct.pack("<IIBB38x", 0, 48, 1, kind) for kind in classes)
    assert fastest_cores(records) == expected


def test_quantising_at_load_keeps_to_the_threads_asked_for(monkeypatch):
    backend, asked = open_backend("cpu", threads=7), []
    monkeypatch.setattr(_native, "Device", lambda threads, target: asked.append(threads))
    Loader(None, backend, "int4")
    assert asked == [7]
