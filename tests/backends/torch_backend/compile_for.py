"""Compiles, for a GPU that need not be here, every kernel that granite-docling launches. Prints a JSON line for each.

    python compile_for.py sm_80|sm_90|gfx942 auto|bf16

The model runs at its real widths on a driver that only names the target, so Triton sees the arguments of real launches.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path
from types import SimpleNamespace

import torch
import triton
from PIL import Image
from triton.backends.compiler import GPUTarget

from pagerush.backends.base import Span
from pagerush.backends.torch import TorchBackend, kernels
from pagerush.backends.torch.device import Device
from pagerush.models import Message, load_model

sys.path.insert(0, str(Path(__file__).resolve().parents[3] / "benchmarks"))
from random_checkpoint import write_random_checkpoint


def compile_instead_of_launching(name):
    target = GPUTarget("cuda", int(name[3:]), 32) if name.startswith("sm_") else GPUTarget("hip", name, 64)
    triton.runtime.driver.set_active(
        SimpleNamespace(get_current_target=lambda: target, get_current_device=lambda: 0, get_current_stream=lambda _: 0)
    )
    compiled, run = {}, triton.JITFunction.run

    def only_compile(self, *args, **keywords):
        kernel = run(self, *args, **keywords | {"warmup": True})
        compiled[kernel.hash] = kernel

    triton.JITFunction.run = only_compile
    return compiled


def describe(kernel, scratch):
    if code := kernel.asm.get("amdgcn"):
        spilt, matrix = re.search(r"ScratchSize: (\d+)", code)[1], "v_mfma|v_wmma"
    else:
        (scratch / "kernel.cubin").write_bytes(kernel.asm["cubin"])
        usage = subprocess.check_output([triton.knobs.nvidia.cuobjdump.path, "-res-usage", scratch / "kernel.cubin"])
        code, spilt = kernel.asm["ptx"], re.search(rb"STACK:(\d+)", usage)[1]
        matrix = r"mma\.sync|wgmma"
    return {
        "name": kernel.name,
        "shared": kernel.metadata.shared,
        "spilt": int(spilt),
        "tensor_cores": bool(re.search(matrix, code)),
        "narrow_loads": len(re.findall(r"ld\.global\.[bu](8|16)\b|load_(ubyte|sbyte|ushort|short)", code)),
        "tf32": bool(re.search("tf32|xf32", code)),
    }


def main(target, weights):
    compiled = compile_instead_of_launching(target)
    backend = TorchBackend(Device(torch.device("cpu"), target, torch.bfloat16), kernels)
    with tempfile.TemporaryDirectory() as scratch:
        model = load_model(str(write_random_checkpoint(Path(scratch), 512, layers=2)), backend, weights=weights)
        list(model.embed_prompt(model.prompt([Message("user", [Image.new("RGB", (64, 64))])])))
        for rows in (1, 16, 37, 64, 65, 256):
            model.logits(model.forward(model.embed([0] * rows), [Span(model.new_cache(rows + 9), 9, rows)]))
        for kernel in compiled.values():
            print(json.dumps(describe(kernel, Path(scratch))))


if __name__ == "__main__":
    main(*sys.argv[1:])
