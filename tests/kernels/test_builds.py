"""The kernels for processors that this machine is not, and the kernels under sanitisers, through check.cpp.

The conformance suite holds the portable and AVX2 targets to float64. Every other target must give AVX2's very bits.
"""

import os
import platform
import shutil
import subprocess
from collections import defaultdict
from pathlib import Path

import pytest

from pagerush.backends.cpu import _native

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(platform.system() != "Linux" or "avx2" not in _native.targets(), reason="needs Linux with AVX2"),
]
ROOT = Path(__file__).resolve().parents[2]
CASES = 66


def need(*programs):
    if missing := [name for name in programs if not shutil.which(name) and not Path(name).exists()]:
        pytest.skip(f"{missing[0]} is not installed")


def build(folder, flags, *options):
    cmake = Path(pytest.importorskip("cmake").CMAKE_BIN_DIR) / "cmake"
    subprocess.run(
        [cmake, "-S", ROOT, "-B", folder, "-DPAGERUSH_CHECK=ON", f"-DCMAKE_CXX_FLAGS={flags}", *options], check=True
    )
    subprocess.run([cmake, "--build", folder, "--parallel", str(len(os.sched_getaffinity(0)))], check=True)
    return folder / "_native"


def digests(*command):
    """By target and case. All must be close to the portable target, which rounds twice where they fuse."""
    done, found = subprocess.run(command, capture_output=True, text=True), defaultdict(dict)
    assert done.returncode == 0 and not done.stderr, done.stderr
    for target, case, digest, distance in map(str.split, done.stdout.splitlines()):
        assert float(distance) < 1e-3, (target, case)
        found[target][case] = digest
    assert {len(cases) for cases in found.values()} == {CASES}
    return found


@pytest.fixture(scope="module")
def sanitised(tmp_path_factory):
    return build(tmp_path_factory.mktemp("address"), "-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all")


@pytest.fixture(scope="module")
def avx2(sanitised):
    return digests(sanitised)["avx2"]


def test_addresses_and_undefined_behaviour(sanitised):
    assert list(digests(sanitised)) == _native.targets()


def test_threads(tmp_path, avx2):
    # The sanitiser cannot live with the random addresses of recent kernels.
    assert digests("setarch", "-R", build(tmp_path, "-O0 -g1 -fsanitize=thread"))["avx2"] == avx2


def test_vnni_under_simde(tmp_path, avx2):
    need("/usr/include/simde")
    found = digests(build(tmp_path, "-O0", "-DPAGERUSH_SIMDE=ON"))
    assert found["avx_vnni"] == found["avx512_vnni"] == avx2


def test_arm_under_qemu(tmp_path, avx2):
    need("aarch64-linux-gnu-g++", "qemu-aarch64")
    cross = [
        "-DCMAKE_SYSTEM_NAME=Linux",
        "-DCMAKE_SYSTEM_PROCESSOR=aarch64",
        "-DCMAKE_CXX_COMPILER=aarch64-linux-gnu-g++",
    ]
    program = build(tmp_path, "-O3 -static", *cross)
    processors = {"max": ["neon_i8mm", "neon_dotprod"], "neoverse-n1": ["neon_dotprod"], "cortex-a72": []}
    for processor, targets in processors.items():
        found = digests("qemu-aarch64", "-cpu", processor, program)
        assert list(found) == [*targets, "portable"]
        assert all(found[target] == avx2 for target in targets)


def test_a_processor_without_avx2_meets_none_of_its_instructions(tmp_path):
    need("qemu-x86_64")
    assert list(digests("qemu-x86_64", "-cpu", "Nehalem", build(tmp_path, "-O0"))) == ["portable"]
