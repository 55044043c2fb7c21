"""granite-docling's parts alone, against the machine's limits: the encoder's products, its attention, and decoding.

The limits are measured again in each round, so that a machine whose speed drifts treats both sides alike. A limit is
the best of five runs, and so is each part.
"""

import argparse
import statistics
import time
import timeit
from collections import defaultdict

import numpy as np

from limits import measure_limits
from pagerush.backends.cpu.cores import usable_cores
from pagerush.checkpoints import find_checkpoint
from pagerush.engine import Engine, Request
from pagerush.models import ALIASES, Message, Prompt
from pagerush.models.granite_docling.config import read_config
from pagerush.settings import Settings
from report import heading, machine, row
from stages import attention_work, step_bytes, weights_of

PROMPT_TOKENS, STEPS = 900, 20  # the prompt is about as long as a page's


def encoder_seconds(engine: Engine, x: np.ndarray) -> tuple[float, float]:
    """In the products, with their norms, rounding, GELU and residuals; and in attention."""
    ops, encoder, spent = engine.model.backend, engine.model._encoder, defaultdict(float)

    class Timed:
        def __getattr__(self, name):
            def call(*arguments, **keywords):
                start = time.perf_counter()
                result = getattr(ops, name)(*arguments, **keywords)
                spent[name] += time.perf_counter() - start
                return result

            return call

    for layer in encoder._layers:
        x = layer(Timed(), x, encoder._heads)
    return spent["linear"], spent["attention"]


def decoding_seconds(engine: Engine, prompt: Prompt) -> list[float]:
    """For five runs of whole steps of the engine."""
    job = engine.submit(Request(prompt, 5 * STEPS + 1, draft="none"))
    while not job.tokens:
        engine.step()
    return timeit.repeat(engine.step, number=STEPS, repeat=5)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--threads", type=int, default=usable_cores())
    parser.add_argument("--rounds", type=int, default=5)
    options = parser.parse_args()
    engine = Settings(devices="cpu", threads=options.threads).load()
    config, random = read_config(find_checkpoint(ALIASES[Settings.model])), np.random.default_rng(0)
    patches = (config.tile // config.patch) ** 2
    x = random.standard_normal((patches, config.vision.width), np.float32)
    prompt = engine.model.prompt([Message("user", [" ".join(map(str, range(PROMPT_TOKENS // 2)))])])
    engine.model.end_tokens = frozenset()
    print(f"{machine()}; {engine.model.backend.description}")

    rounds, read = defaultdict(list), STEPS * step_bytes(config, len(prompt.tokens) + 5 * STEPS / 2)
    for _ in range(options.rounds):
        decoding, limits = decoding_seconds(engine, prompt), measure_limits(options.threads)
        products, attention = np.min([encoder_seconds(engine, x) for _ in range(5)], axis=0) * 1e9
        rounds["Encoder products, GOP/s"].append((2 * patches * weights_of(config.vision, 2) / products, limits.int8))
        work = attention_work(config.vision, patches, patches)
        rounds["Encoder attention, GOP/s"].append((work / attention, limits.int16))
        rounds["Decoding without drafts, GB/s"].append((read / min(decoding) / 1e9, limits.memory))

    heading("Part", "Median", "Limit", "Share", "Lowest and highest share")
    for name, pairs in rounds.items():
        shares = sorted(rate / limit for rate, limit in pairs)
        row(name, *np.median(pairs, axis=0), f"{statistics.median(shares):.0%}", f"{shares[0]:.0%}, {shares[-1]:.0%}")


if __name__ == "__main__":
    main()
