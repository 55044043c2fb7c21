"""Seconds a page for granite-docling on the CPU, one page at a time, against llama.cpp and transformers.

The three take turns at each page, so that a machine whose speed drifts treats them alike. pagerush's time runs from
the file to the reply, rendering included; the peers are handed the rendered image.
"""

import argparse
import time
from contextlib import ExitStack
from pathlib import Path

import numpy as np

import corpus
import servers
from corpus import Reference
from limits import measure_limits
from pagerush.backends.cpu.cores import usable_cores
from pagerush.checkpoints import find_checkpoint
from pagerush.conversion import Options
from pagerush.engine import Engine
from pagerush.models import ALIASES
from pagerush.models.granite_docling import GraniteDocling
from pagerush.models.granite_docling.config import read_config
from pagerush.settings import Settings
from report import error_rate, heading, machine, row
from stages import Work, least_seconds

STAGES = ("Rendering and tiles", "Encoder", "Prefill", "Decoding")


class Transformers:
    """In float32, which is its fastest type on a processor without bfloat16 instructions."""

    def __init__(self, folder: Path, threads: int) -> None:
        import torch
        import transformers

        torch.set_num_threads(threads)
        transformers.logging.set_verbosity_error()
        transformers.logging.disable_progress_bar()
        self._processor = transformers.AutoProcessor.from_pretrained(folder)
        self._model = transformers.AutoModelForImageTextToText.from_pretrained(folder, dtype=torch.float32)

    def __call__(self, reference: Reference) -> tuple[float, str]:
        image, content = (
            reference.page().image,
            [{"type": "image"}, {"type": "text", "text": GraniteDocling.page_prompt}],
        )
        start = time.perf_counter()
        prompt = self._processor.apply_chat_template([{"role": "user", "content": content}], add_generation_prompt=True)
        inputs = self._processor(text=prompt, images=[image], return_tensors="pt")
        output = self._model.generate(**inputs, max_new_tokens=2600, do_sample=False, use_cache=True)
        text = self._processor.tokenizer.decode(output[0, inputs["input_ids"].shape[1] : -1])
        return time.perf_counter() - start, text


def run_pagerush(engine: Engine, reference: Reference) -> tuple[list[float], str, Work]:
    start = time.perf_counter()
    request = Options().request(engine.model, reference.page())
    reply = engine.generate(request)
    engine.model.parse(reply.text, 1000, 1000)
    rest = time.perf_counter() - start - reply.seconds
    tiles = len({tile.tobytes() for tile in request.prompt.images if tile.min() < 255})
    work = Work(tiles, reply.prompt_tokens, len(reply.tokens), reply.steps)
    return [rest, reply.encode_seconds, reply.prefill_seconds, reply.decode_seconds], reply.text, work


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser, corpus.TIMING_PAGES)
    servers.add_arguments(parser)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--no-transformers", action="store_true")
    options = parser.parse_args()
    references, folder = corpus.references(options), find_checkpoint(ALIASES[Settings.model])
    print(f"{machine()}; {options.threads} threads")
    print(limits := measure_limits(options.threads))

    with ExitStack() as stack:
        engine, peers = Settings(devices="cpu", threads=options.threads).load(), {}
        if options.llama_server:
            client = stack.enter_context(servers.serving(servers.llama_command(options, slots=1)))

            def llama(reference: Reference) -> tuple[float, str]:
                reply = servers.read(client, servers.data_url(reference.page().image))
                return reply.seconds, reply.text

            peers["llama.cpp"] = llama
        if not options.no_transformers:
            peers["transformers"] = Transformers(folder, options.threads)

        heading("Page", *(column for name in ("pagerush", *peers) for column in (f"{name}, s", "errors, %")))
        totals, spent, least = np.zeros(1 + len(peers)), np.zeros(len(STAGES)), np.zeros(len(STAGES))
        for reference in references:
            stages, text, work = run_pagerush(engine, reference)
            results = [(sum(stages), text), *(peer(reference) for peer in peers.values())]
            row(reference.name, *(x for seconds, text in results for x in (seconds, error_rate(text, reference.text))))
            totals += [seconds for seconds, _ in results]
            spent += stages
            least[1:] += least_seconds(work, read_config(folder), limits)

    row("Mean", *(cell for total in totals for cell in (total / len(references), "")))
    for name, total in zip(peers, totals[1:], strict=True):
        print(f"\npagerush is {total / totals[0]:.2f} times as fast as {name}")
    heading("Stage", "Mean, s", "At the machine's limit, s", "Share of the limit")
    for name, seconds, bound in zip(STAGES, spent / len(references), least / len(references), strict=True):
        row(name, seconds, *((bound, f"{bound / seconds:.0%}") if bound else ("", "")))


if __name__ == "__main__":
    main()
