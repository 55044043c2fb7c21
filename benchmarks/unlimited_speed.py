"""Unlimited-OCR at full size on the CPU, with random weights: speed against its peers, and memory.

It writes 13 GB of checkpoints into FOLDER unless they are there, and transformers needs 15 GB of memory.
"""

import argparse
import multiprocessing
import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import psutil

import servers
from limits import measure_limits
from pagerush.backends.cpu import CpuBackend
from pagerush.checkpoints import Tensors
from pagerush.checkpoints.quantizing import Recipe, quantize
from pagerush.models.loading import Loader
from pagerush.models.unlimited_ocr import UnlimitedOcr, views
from pagerush.models.unlimited_ocr.config import Config, read_config
from pagerush.models.unlimited_ocr.encoder import Encoder
from pagerush.options import Options
from pagerush.options.settings import Settings
from pagerush.pages import Page, open_source
from pagerush.samples import SAMPLES
from pagerush.system.cores import usable_cores
from report import heading, machine, row
from synthetic import in_transformers, unlimited

TOKENS, LONG, STRETCH = 1000, 5000, 200
COPIES = {"6-bit": Recipe(6), "int8-experts": Recipe(8, layout="int8-experts")}


def page() -> Page:
    with open_source(SAMPLES["report"].path) as source:
        return source.page(1, UnlimitedOcr.dpi)


def alone(function, *arguments):
    """In a new process, whose peak memory is its own."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(function, *arguments).result()


def run_pagerush(folder: Path, weights: str, tokens: int, threads: int, mode: str = "base"):
    """The completion, the prompt, the time and resident memory after each token, and peak memory."""
    engine, process = Settings(str(folder), devices="cpu", weights=weights, threads=threads).load(), psutil.Process()
    image, start, times, memory = page(), time.perf_counter(), [], []
    request = Options(draft="none", max_tokens=tokens, mode=mode).request(engine.model, image)
    job = engine.submit(request)
    while engine.busy:
        engine.step()
        if len(job.tokens) > len(times):
            times.append(time.perf_counter() - start)
            memory.append(process.memory_info().rss)
    assert len(times) == tokens, job.completion
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return job.completion, request.prompt, times, memory, peak


def encoder_error(folder: Path, threads: int) -> float:
    """How far the default encoder's features are from float32's, as a share of their length."""
    features, image = [], views.cut(page().image, "base")
    for weights in ("bf16", "auto"):
        loader = Loader(Tensors(folder, UnlimitedOcr.checkpoint_format), CpuBackend(threads), weights)
        encoding = Encoder(loader, read_config(folder)).encode(image)
        try:
            while True:
                next(encoding)
        except StopIteration as done:
            features.append(done.value)
    return float(np.linalg.norm(features[1] - features[0]) / np.linalg.norm(features[0]))


def run_transformers(folder: Path, dtype: str, prompt, threads: int) -> tuple[float, float]:
    """Seconds to the first token and to the last."""
    import torch
    import transformers

    torch.set_num_threads(threads)
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    model, times = in_transformers.unlimited_model(folder, dtype), []
    inputs = in_transformers.unlimited_inputs(prompt, [(1, 1)])
    inputs["pixel_values"] = inputs["pixel_values"].to(model.dtype)
    model.lm_head.register_forward_hook(lambda *_: times.append(time.perf_counter()))
    start = time.perf_counter()
    model.generate(**inputs, do_sample=False, max_new_tokens=TOKENS, eos_token_id=None, use_cache=True)
    return times[0] - start, times[TOKENS - 1] - start


def run_llama(options: argparse.Namespace) -> tuple[float, float]:
    # It tiles a larger image, and would then do more than base mode's work.
    image = page().image
    image.thumbnail((640, 640))
    with servers.serving(
        [*servers.llama_command(options, slots=1), "--ignore-eos", "--no-jinja", "--chat-template", "deepseek-ocr"]
    ) as client:
        reply = servers.read(client, servers.data_url(image), TOKENS, UnlimitedOcr.page_prompt)
    assert reply.tokens == TOKENS and reply.prompt_tokens < 300, "it did other work"
    return reply.arrivals[0] - reply.sent, reply.seconds


def step_bytes(config: Config) -> float:
    """What one token reads at int8: a byte for each weight, 4 for each 64 of them, and a 16-bit cache."""
    text, sparse = config.text, config.text.layers - config.dense_layers
    moe = config.shared_intermediate_size + config.top_k * config.moe_intermediate_size
    mlps = config.dense_layers * text.intermediate_size + sparse * moe
    weights = text.hidden_size * (4 * text.layers * text.hidden_size + 3 * mlps + text.vocab_size)
    return weights * 17 / 16 + 4 * text.layers * text.hidden_size * (277 + config.window)


def report_memory(options: argparse.Namespace) -> None:
    """Speed and memory late in a long reply, and with each kind of weights."""
    original = options.folder / "bf16"
    for name, recipe in COPIES.items():
        if not (options.folder / name).exists():
            alone(quantize, original, UnlimitedOcr.checkpoint_format, options.folder / name, recipe)
    _, _, times, memory, peak = alone(run_pagerush, original, "int8", LONG, options.threads)
    heading("Up to token", "Tokens/s", "Resident, MB")
    for end in (500, LONG):
        resident = max(memory[end - STRETCH : end]) // 10**6
        row(end, STRETCH / (times[end - 1] - times[end - 1 - STRETCH]), resident)

    heading("Weights", "Tokens/s", "Peak memory, GB")
    row("int8", (TOKENS - 1) / (times[TOKENS - 1] - times[0]), peak / 1e9)
    copies = [(name, options.folder / name, "auto") for name in COPIES]
    for name, folder, weights in [*copies, ("int4", original, "int4")]:
        _, _, short, _, peak = alone(run_pagerush, folder, weights, STRETCH + 1, options.threads)
        row(name, STRETCH / (short[-1] - short[0]), peak / 1e9)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--transformers", nargs="*", default=["float32", "bfloat16"], metavar="DTYPE")
    parser.add_argument("--brief", action="store_true", help="leave out the long reply and the other weights")
    servers.add_arguments(parser)
    options = parser.parse_args()
    if not (original := options.folder / "bf16").exists():
        unlimited.write_checkpoint(original, "full", "BF16")
    print(f"{machine()}; {options.threads} threads")
    print(limits := measure_limits(options.threads))
    print(f"The encoder's features are within {alone(encoder_error, original, options.threads):.3%} of float32's")
    if not options.brief:
        report_memory(options)

    heading("Mode", "Prompt", "Encoder, s", "Prefill, s", "Decoding, s", "Page, s")
    for mode in ("gundam", "base"):
        done, prompt, times, _, _ = alone(run_pagerush, original, "int8", TOKENS, options.threads, mode)
        row(mode, done.prompt_tokens, done.encode_seconds, done.prefill_seconds, done.decode_seconds, times[-1])
    speed, whole = (TOKENS - 1) / (times[-1] - times[0]), times[-1]
    limit = limits.memory * 1e9 / step_bytes(read_config(original))
    print(f"\nDecoding in base mode is at {speed / limit:.0%} of the limit of {limit:.1f} tokens/s")

    heading("Engine", "First token, s", f"{TOKENS} tokens, s", "Ratio", "Tokens/s", "Ratio")
    row("pagerush, int8", times[0], whole, "", speed, "")

    def compare(name: str, first: float, last: float) -> None:
        theirs = (TOKENS - 1) / (last - first)
        row(name, first, last, last / whole, theirs, speed / theirs)

    if options.llama_server:
        compare("llama.cpp, Q8_0", *run_llama(options))
    for dtype in options.transformers:
        compare(f"transformers, {dtype}", *alone(run_transformers, original, dtype, prompt, options.threads))


if __name__ == "__main__":
    main()
