"""The kernels for processors that this machine is not, and the kernels under sanitisers, through check.cpp.

The conformance suite holds this machine's targets to float64, and every target must be close to the portable one.
Targets with the same vector width and the same kind of 8-bit sums must give the very same bits.

clang cross-compiles for Windows and macOS. What only MSVC or Apple's clang refuses is left to the GitHub workflow.
"""

import os
import platform
import re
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
CASES = 81
# Bytes are summed in 16 bits on these targets and in 32 on the rest, so the two kinds round their operands differently.
NARROW = ("portable", "avx2")
# Optimised, since inline assembly and intrinsics can fail only once they are inlined. -O3 takes far longer.
CROSS_FLAGS = "-O1 -Werror -Wno-unused-command-line-argument"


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


def most_distance(target, case):
    if target not in NARROW and case.startswith("int8"):
        return 0.025  # each side's own rounding of two operands, which the conformance suite allows too
    if target not in NARROW and case.startswith("affine8-32"):
        return 2e-3  # beside 8-bit weights, two passes with 16-bit sums leave the portable side's activations coarser
    if target == "amx" and (case == "stretches" or (case.startswith("attention") and case.endswith("/0"))):
        return 2**-8  # over an image, its softmax weights are bfloat16
    return 1e-3


def digests(*command):
    """By target and case. All must be close to the portable target, which rounds twice where they fuse."""
    done, found = subprocess.run(command, capture_output=True, text=True), defaultdict(dict)
    assert done.returncode == 0 and not done.stderr, done.stderr
    for target, case, digest, distance in map(str.split, done.stdout.splitlines()):
        assert float(distance) < most_distance(target, case), (target, case)
        found[target][case] = digest
    assert {len(cases) for cases in found.values()} == {CASES}
    return found


@pytest.fixture(scope="module")
def sanitised(tmp_path_factory):
    return build(tmp_path_factory.mktemp("address"), "-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all")


@pytest.fixture(scope="module")
def native(sanitised):
    return digests(sanitised)


@pytest.fixture(scope="module")
def simde(tmp_path_factory):
    need("/usr/include/simde")
    return digests(build(tmp_path_factory.mktemp("simde"), "-O0", "-DPAGERUSH_SIMDE=ON"))


def test_addresses_and_undefined_behaviour(native):
    assert list(native) == _native.targets()


def test_threads(tmp_path, native):
    # The sanitiser cannot live with the random addresses of recent kernels.
    assert digests("setarch", "-R", build(tmp_path, "-O0 -g1 -fsanitize=thread")) == native


def test_vnni_and_amx_under_simde(native, simde):
    assert list(simde) == ["amx", "avx512_vnni", "avx_vnni", "avx2", "portable"]
    # The emulated tiles add bfloat16 products in another order than the real ones.
    assert all(simde[target] == native[target] for target in native if target != "amx")
    unrounded = [case for case in native["avx2"] if not case.startswith(("int8", "affine"))]
    assert all(simde["avx_vnni"][case] == native["avx2"][case] for case in unrounded)


def test_arm_under_qemu(tmp_path, simde):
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
        assert all(found[target] == simde["avx_vnni"] for target in targets)


def test_a_processor_without_avx2_meets_none_of_its_instructions(tmp_path):
    need("qemu-x86_64")
    assert list(digests("qemu-x86_64", "-cpu", "Nehalem", build(tmp_path, "-O0"))) == ["portable"]


def output(*command):
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def llvm(name):
    """Debian gives only its default release plain names, so the others are found beside the compiler."""
    need("clang++")
    path = Path(shutil.which("clang++")).resolve().with_name(name)
    need(path)
    return path


def cross_build(folder, system, processor, target, flags, link):
    options = {
        "SYSTEM_NAME": system,
        "SYSTEM_PROCESSOR": processor,
        "CXX_COMPILER": llvm("clang++"),
        "CXX_COMPILER_TARGET": target,
        "EXE_LINKER_FLAGS": f"-fuse-ld=lld {link}",
    }
    return build(folder, f"{CROSS_FLAGS} {flags}", *(f"-DCMAKE_{name}={value}" for name, value in options.items()))


def targets_in(program):
    return set(re.findall(r"pagerush::(\w+)::kKernels", output(llvm("llvm-nm"), "-C", "--defined-only", program)))


@pytest.fixture(scope="module")
def for_windows(tmp_path_factory):
    """MinGW gives the headers and libraries, which clang does not find where Debian puts them."""
    target = "x86_64-w64-mingw32"
    need(f"{target}-g++-posix", llvm("ld.lld"))
    mingw = Path(output(f"{target}-g++-posix", "-print-libgcc-file-name")).parent
    headers = f"-isystem {mingw}/include/c++ -isystem {mingw}/include/c++/{target}"
    folder = tmp_path_factory.mktemp("windows")
    return cross_build(folder, "Windows", "AMD64", target, headers, f"-L{mingw} -static -pthread").with_suffix(".exe")


def test_windows_gets_every_x86_target_but_amx(for_windows):
    assert for_windows.read_bytes().startswith(b"MZ")
    assert targets_in(for_windows) == {"portable", "avx2", "avx_vnni", "avx512_vnni"}


def test_the_windows_build_computes_what_the_portable_target_does(for_windows, tmp_path, monkeypatch):
    need("wine")
    monkeypatch.setenv("WINEPREFIX", str(tmp_path))
    monkeypatch.setenv("WINEDEBUG", "-all")
    output("wine", "wineboot")  # which says on standard error that it made the prefix
    assert list(digests("wine", for_windows)) == [target for target in _native.targets() if target != "amx"]


def test_apple_silicon_gets_both_neon_targets(tmp_path):
    """Zig ships the headers of macOS's C library. There is no libc++ to link to, so its names stay undefined."""
    need("zig", llvm("ld64.lld"))
    [lib] = re.findall(r'lib_dir"?\s*[:=] "(.+)"', output("zig", "env"))
    cxx, c = llvm("clang++").parents[1] / "include/c++/v1", Path(os.path.abspath(lib), "libc/include")
    need(cxx)
    darwin = next(path for name in ("any-darwin-any", "any-macos-any") if (path := c / name).is_dir())
    headers = f"-nostdlibinc -isystem {cxx} -idirafter {darwin}"
    link = "-nostdlib -Wl,-undefined,dynamic_lookup"
    program = cross_build(tmp_path, "Darwin", "arm64", "arm64-apple-macos14", headers, link)
    assert targets_in(program) == {"portable", "neon_dotprod", "neon_i8mm"}
    undefined = output(llvm("llvm-nm"), "-C", "--undefined-only", program)
    assert "sysctlbyname" in undefined and "pagerush" not in undefined
