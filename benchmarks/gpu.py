"""pagerush against transformers on one GPU, in one run. It downloads nothing.

Without the real weights in the Hugging Face cache it takes a random checkpoint of the same size, which gives true
times but says nothing about accuracy or drafts.
"""

import argparse
import os
import statistics
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

os.environ["HF_HUB_OFFLINE"] = "1"

import numpy as np
import torch
import transformers

from pagerush.backends import open_backend
from pagerush.checkpoints import find_checkpoint, read_json
from pagerush.engine import Completion, Engine, Request
from pagerush.engine.sizing import fitting_batch_size
from pagerush.errors import ModelError, PagerushError
from pagerush.models import ALIASES, Model, load_model
from pagerush.options import Options
from pagerush.pages import DEFAULT_DPI, open_source
from pagerush.samples import SAMPLES
from random_checkpoint import write_random_checkpoint

PAGES = ("report", "table", "two-columns", "code")  # the first is timed, and the rest join it in a batch


@dataclass(frozen=True)
class Run:
    tokens: list[int]
    encoder: float  # seconds
    prefill: float
    decoding: float  # from the first token to the last

    @property
    def speed(self) -> float:
        return (len(self.tokens) - 1) / self.decoding


def complete(model: Model, requests: list[Request]) -> list[Completion]:
    """Runs the requests as one batch."""
    engine = Engine(model, len(requests))
    jobs = [engine.submit(request) for request in requests]
    while engine.busy:
        engine.step()
    if errors := [job.completion.error for job in jobs if job.completion.error]:
        raise ModelError(errors[0])
    return [job.completion for job in jobs]


def run_pagerush(model: Model, request: Request) -> Run:
    # The engine's own clock would count the end of the encoder's work, still queued on the GPU, as prefill.
    embed_prompt, ops = model.embed_prompt, model.backend

    def embed_and_wait(prompt):
        rows = yield from embed_prompt(prompt)
        ops.to_numpy(ops.take(rows, [0]))
        return rows

    model.embed_prompt = embed_and_wait
    [done] = complete(model, [request])
    del model.embed_prompt
    return Run(list(done.tokens), done.encode_seconds, done.prefill_seconds, done.decode_seconds)


class Peer:
    """transformers, given the very tokens and tiles that pagerush gets."""

    def __init__(self, folder: Path, request: Request, place: torch.device, dtype: torch.dtype) -> None:
        load = transformers.Idefics3ForConditionalGeneration.from_pretrained
        self._model = load(folder, dtype=dtype).to(place).eval()
        self._place = place
        settings = read_json(folder / "preprocessor_config.json")
        mean, deviation = (np.array(settings[name], np.float32) for name in ("image_mean", "image_std"))
        pixels = (np.stack(request.prompt.images).astype(np.float32) / 255 - mean) / deviation
        self._pixels = torch.from_numpy(pixels).permute(0, 3, 1, 2)[None].contiguous().to(place, dtype)
        self._prompt = list(request.prompt.tokens)

    def _inputs(self, tokens: list[int]) -> dict[str, torch.Tensor]:
        ids = torch.tensor([self._prompt + tokens], device=self._place)
        return {"input_ids": ids, "attention_mask": torch.ones_like(ids), "pixel_values": self._pixels}

    def run(self, count: int) -> Run:
        times = []

        def stamp(*_) -> None:
            if self._place.type != "cpu":
                torch.accelerator.synchronize(self._place)
            times.append(time.perf_counter())

        def after_token(ids, scores, **_) -> torch.Tensor:
            if ids.shape[1] == len(self._prompt) + 1:
                stamp()
            return ids.new_zeros(1, dtype=torch.bool)

        with self._model.model.connector.register_forward_hook(stamp), torch.inference_mode():
            stamp()
            output = self._model.generate(
                **self._inputs([]),
                max_new_tokens=count,
                min_new_tokens=count,
                do_sample=False,
                use_cache=True,
                stopping_criteria=transformers.StoppingCriteriaList([after_token]),
            )
            stamp()
        return Run(output[0, len(self._prompt) :].tolist(), *np.diff(times).tolist())

    def choices(self, tokens: list[int]) -> list[int]:
        """Its top choice at each place in `tokens`, given the ones before."""
        with torch.inference_mode():
            logits = self._model(**self._inputs(tokens[:-1]), logits_to_keep=len(tokens), use_cache=False).logits
        return logits[0].argmax(dim=1).tolist()


def page_request(model: Model, name: str, tokens: int) -> Request:
    with open_source(SAMPLES[name].path) as source:
        return Options(draft="none", max_tokens=tokens).request(model, source.page(1, DEFAULT_DPI))


def peer_device(model: Model, devices: str) -> tuple[torch.device, torch.dtype]:
    if devices == "cpu":
        return torch.device("cpu"), torch.float32
    if model.backend.name == "mlx":
        return torch.device("mps"), torch.bfloat16
    return model.backend.device.place, model.backend.device.operand


def compare(ours: list[int], theirs: list[int]) -> str:
    if ours == theirs:
        return "identical"
    same = next((i for i, token in enumerate(theirs) if ours[i : i + 1] != [token]), len(theirs))
    return f"differs after {same} of {len(theirs)} tokens"


def measure(model: Model, folder: Path, options: argparse.Namespace) -> None:
    requests = [page_request(model, name, options.tokens) for name in PAGES]
    request = requests[0]
    place, dtype = peer_device(model, options.devices)
    print(f"pagerush: {model.backend.description}, {model.weights} weights")
    print(f"transformers {transformers.__version__}: torch {torch.__version__}, {place}, {dtype}, eager generate")
    print(f"page: {PAGES[0]}, {len(request.prompt.images)} tiles, {len(request.prompt.tokens)} prompt tokens")

    # The first run of each compiles, records and warms up, and is not counted.
    ours = [run_pagerush(model, request) for _ in range(options.runs + 1)][1:]
    tokens = ours[0].tokens
    if len(tokens) < 2:
        raise ModelError("the model ended its reply at once, so there is no decoding to time")
    peer = Peer(folder, request, place, dtype)
    theirs = [peer.run(len(tokens)) for _ in range(options.runs + 1)][1:]
    print(f"\nMedians of {options.runs} runs of {len(tokens)} tokens, one stream, no drafts\n")
    print("| | pagerush | transformers | times as fast |\n|---|---|---|---|")
    for label, field, unit in [
        ("Encoder, ms", "encoder", 1000),
        ("Prefill, ms", "prefill", 1000),
        ("Decoding, tokens/s", "speed", 1),
    ]:
        a, b = (statistics.median(getattr(run, field) for run in runs) * unit for runs in (ours, theirs))
        print(f"| {label} | {a:.1f} | {b:.1f} | {a / b if field == 'speed' else b / a:.2f} |")

    del peer
    torch.backends.cudnn.allow_tf32 = False  # the patch embedding is a convolution
    choices = Peer(folder, request, place, torch.float32).choices(tokens)
    agreeing = sum(a == b for a, b in zip(tokens, choices, strict=True))
    [drafted] = complete(model, [replace(request, draft="text")])
    print(f"\nTokens that are float32 transformers' top choice too: {agreeing} of {len(tokens)}")
    if drafted.loops_recovered:
        print(f"  (pagerush broke {drafted.loops_recovered} loops, where it overrules the top choice)")
    print(f"Against transformers' own reply: {compare(tokens, theirs[0].tokens)}")
    print(f"From run to run: {'identical' if all(run.tokens == tokens for run in ours) else 'different'}")
    print(f"With drafts ({drafted.steps} steps): {compare(list(drafted.tokens), tokens)}")
    alone = [tokens, *(list(complete(model, [other])[0].tokens) for other in requests[1:])]
    for name, batched, single in zip(PAGES, complete(model, requests), alone, strict=True):
        print(f"In a batch of {len(PAGES)}, {name}: {compare(list(batched.tokens), single)}")
    measure_batch(model, [replace(each, draft="auto") for each in requests], options.runs)


def measure_batch(model: Model, pages: list[Request], runs: int) -> None:
    """Whole requests, from admission on, in a batch of the default size."""
    size, rates = fitting_batch_size(model) or len(pages), []
    for _ in range(runs + 1):
        start = time.perf_counter()
        done = complete(model, [pages[i % len(pages)] for i in range(size)])
        rates.append(sum(len(each.tokens) for each in done) / (time.perf_counter() - start))
    print(f"\nA batch of {size} with drafts, encoder and prefill included: {statistics.median(rates[1:]):.1f} tokens/s")


def checkpoint(options: argparse.Namespace, scratch: Path) -> Path:
    if options.model:
        return find_checkpoint(options.model)
    if not options.random:
        try:
            return find_checkpoint(ALIASES["granite-docling"])
        except ModelError:
            pass
    print("Random weights: their near ties make replies part far sooner than real ones do.")
    return write_random_checkpoint(scratch, options.longest_edge)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--model", help="a folder with a granite-docling checkpoint")
    parser.add_argument("--random", action="store_true", help="use random weights even if the real ones are here")
    parser.add_argument("--longest-edge", type=int, default=2048, help="for random weights; 512 makes one tile")
    parser.add_argument("--devices", choices=["gpu", "cpu"], default="gpu")
    parser.add_argument("--backend")
    parser.add_argument("--weights", default="auto")
    parser.add_argument("--tokens", type=int, default=256)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    if options.tokens < 2 or options.runs < 1:
        parser.error("--tokens must be 2 or more, and --runs 1 or more")
    transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    try:
        backend = open_backend(options.backend, options.devices)
        with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
            folder = checkpoint(options, Path(scratch))
            measure(load_model(str(folder), backend, weights=options.weights), folder, options)
    except PagerushError as error:
        sys.exit(f"gpu.py: {error}")


if __name__ == "__main__":
    main()
