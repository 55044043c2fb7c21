"""Finding a GPU, and choosing a back end for it."""

import platform
import subprocess
import sys

import pytest

from pagerush import backends
from pagerush.backends import open_backend
from pagerush.backends.devices import UnavailableError, find_gpu
from pagerush.errors import UsageError

NVIDIA = {"dev/nvidiactl": "", "dev/nvidia3": ""}
NODES = "sys/class/kfd/kfd/topology/nodes"
AMD = {"dev/kfd": "", f"{NODES}/0/properties": "simd_count 0\n", f"{NODES}/1/properties": "a 0\nsimd_count 192\n"}


@pytest.mark.parametrize(
    ("system", "files", "environment", "expected"),
    [
        ("Linux x86_64", {}, {}, None),
        ("Linux x86_64", {}, {"CUDA_VISIBLE_DEVICES": "0"}, None),
        ("Linux x86_64", {"dev/nvidiactl": ""}, {}, None),
        ("Linux x86_64", NVIDIA, {}, "NVIDIA"),
        ("Linux x86_64", NVIDIA, {"CUDA_VISIBLE_DEVICES": "1,-1"}, "NVIDIA"),
        ("Linux x86_64", NVIDIA, {"CUDA_VISIBLE_DEVICES": "GPU-8932f937"}, "NVIDIA"),
        ("Linux x86_64", NVIDIA, {"CUDA_VISIBLE_DEVICES": ""}, None),
        ("Linux x86_64", NVIDIA, {"CUDA_VISIBLE_DEVICES": "-1"}, None),
        ("Linux x86_64", {"usr/lib/wsl/lib/libcuda.so.1": ""}, {}, "NVIDIA"),
        ("Linux x86_64", AMD, {}, "AMD"),
        ("Linux x86_64", AMD, {"HIP_VISIBLE_DEVICES": "-1"}, None),
        ("Linux x86_64", AMD, {"ROCR_VISIBLE_DEVICES": ""}, None),
        ("Linux x86_64", AMD | {f"{NODES}/1/properties": "simd_count 4\n"}, {}, None),
        ("Linux x86_64", AMD | NVIDIA, {}, "NVIDIA"),
        ("Windows AMD64", {"System32/nvcuda.dll": ""}, {}, "NVIDIA"),
        ("Windows AMD64", {}, {}, None),
        ("Darwin arm64", {}, {}, "Apple"),
        ("Darwin x86_64", {}, {}, None),
    ],
)
def test_finding_a_gpu(tmp_path, monkeypatch, system, files, environment, expected):
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    monkeypatch.setattr(platform, "system", lambda: system.split()[0])
    monkeypatch.setattr(platform, "machine", lambda: system.split()[1])
    assert find_gpu(tmp_path, environment | {"SYSTEMROOT": str(tmp_path)}) == expected


@pytest.mark.parametrize(
    ("vendor", "name", "devices", "expected"),
    [
        (None, None, "auto", ("cpu", False)),
        ("NVIDIA", None, "auto", ("torch", True)),
        ("AMD", None, "gpu", ("torch", True)),
        ("Apple", None, "auto", ("mlx", True)),
        ("Apple", None, "gpu", ("mlx", True)),
        ("NVIDIA", None, "cpu", ("cpu", False)),
        ("NVIDIA", "cpu", "auto", ("cpu", False)),
        ("NVIDIA", "torch", "auto", ("torch", True)),
        ("NVIDIA", "torch", "cpu", ("torch", False)),
        ("NVIDIA", "mlx", "auto", ("mlx", False)),
        ("Apple", "torch", "auto", ("torch", False)),
        (None, "torch", "auto", ("torch", False)),
        (None, "mlx", "auto", ("mlx", False)),
    ],
)
def test_the_choice(monkeypatch, caplog, vendor, name, devices, expected):
    monkeypatch.setattr(backends, "find_gpu", lambda: vendor)
    monkeypatch.setattr(backends, "_open", lambda name, gpu, threads: (name, gpu))
    assert open_backend(name, devices) == expected
    assert not caplog.messages


@pytest.mark.parametrize(
    ("vendor", "module", "command"), [("NVIDIA", "torch", '".[gpu]"'), ("Apple", "mlx.core", '"mlx')]
)
def test_a_gpu_without_its_library(monkeypatch, caplog, vendor, module, command):
    monkeypatch.setattr(backends, "find_gpu", lambda: vendor)
    monkeypatch.setitem(sys.modules, module, None)
    assert open_backend().name == "cpu"
    [warning] = caplog.messages
    assert vendor in warning and f"pip install {command}" in warning and "\n" not in warning
    for arguments in [(None, "gpu"), (module.split(".")[0], "auto")]:
        with pytest.raises(UnavailableError, match="not installed; run pip install"):
            open_backend(*arguments)


@pytest.mark.skipif(find_gpu() is not None, reason="this machine has a GPU")
@pytest.mark.parametrize("name", [None, "torch", "mlx"])
def test_asking_for_an_absent_gpu_is_an_error(name):
    with pytest.raises(UnavailableError, match=r"^no GPU was found: .*--devices cpu$"):
        open_backend(name, "gpu")


@pytest.mark.parametrize("arguments", [("cuda",), (None, "tpu"), ("cpu", "gpu"), ("torch", "cpu", 0), ("",)])
def test_unknown_and_contradictory_values(arguments):
    with pytest.raises(UsageError):
        open_backend(*arguments)


@pytest.mark.skipif(find_gpu() is not None, reason="this machine has a GPU")
def test_without_a_gpu_no_large_library_is_imported():
    code = "import sys, pagerush.backends as b; b.open_backend(); print({'torch', 'triton', 'mlx'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
