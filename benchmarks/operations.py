"""Where one page's time goes on the CPU, for any model: each stage's operations against the machine's limits.

An operation's least time is that of its arithmetic or of reading its weights and cache, whichever is longer.
"""

import argparse
import time
from collections import defaultdict
from dataclasses import astuple
from itertools import chain

import corpus
from limits import Limits, measure_limits
from pagerush.backends.base import Precision
from pagerush.backends.cpu import CpuBackend
from pagerush.engine import Engine
from pagerush.models import load_model
from pagerush.options import Options
from pagerush.system.cores import usable_cores
from report import heading, machine, row

OTHERS = ("delta_rule", "normalize", "normalize_heads", "gate", "add", "take", "concatenate")


class Timed(CpuBackend):
    """`spent` has the seconds and the least seconds of each stage and operation. It knows no quantised checkpoint."""

    def __init__(self, threads: int, limits: Limits) -> None:
        super().__init__(threads)
        self.limits, self.stage, self.spent, self.shapes = limits, "", defaultdict(lambda: [0.0, 0.0]), {}
        for name in ("linear", "logits", "moe", "attention", "grid_attention", "cached_attention", *OTHERS):
            setattr(self, name, self.timed(name, getattr(self, name)))

    def timed(self, name, operation):
        least = getattr(self, f"least_{name}", lambda *_: 0)

        def call(*arguments, **keywords):
            start, result = time.perf_counter(), operation(*arguments, **keywords)
            spent = self.spent[self.stage, "others" if name in OTHERS[1:] else name]
            spent[0] += time.perf_counter() - start
            spent[1] += least(*arguments) / 1e9
            return result

        return call

    def matrix(self, parts, precision, **keywords):
        packed = super().matrix(parts, precision, **keywords)
        self.shapes[id(packed)] = sum(part.size for part in parts), precision, parts[0].itemsize
        return packed

    def experts(self, networks, precision, chosen):
        networks = iter(networks)
        first = next(networks)
        packed = super().experts(chain([first], networks), precision, chosen)
        self.shapes[id(packed)] = chosen * sum(part.size for part in first), precision, first[0].itemsize
        return packed

    def kv_cache(self, heads, *arguments, **keywords):
        self.heads = heads
        return super().kv_cache(heads, *arguments, **keywords)

    def batch(self, spans, angles):
        self.spans = spans
        return super().batch(spans, angles)

    def least_linear(self, x, matrix):
        (weights, precision, stored), limits = self.shapes[id(matrix)], self.limits
        rate, size = {
            Precision.INT8_FAST: (limits.int8, 17 / 16),
            Precision.SPARSE: (limits.int8, 17 / 16),
            Precision.INT8_FULL: (limits.int8, 17 / 16),
            Precision.INT8: (limits.int8 / 2, 17 / 16),
            Precision.INT16: (limits.int16, 2),
        }.get(precision, (limits.float32, stored))
        return max(2 * len(x) * weights / rate, size * weights / limits.memory)

    def least_logits(self, x, head):
        return self.least_linear(x, head[0])

    def least_moe(self, x, scores, experts, residual):
        return self.least_linear(x, experts)

    def least_pairs(self, heads, pairs):
        limits = self.limits
        rate = limits.float32 if heads.exact else limits.int8 if heads.int8 else limits.int16
        return 4 * heads.queries * heads.size * pairs / rate

    def least_attention(self, qkv, heads, angles=None):
        return self.least_pairs(heads, len(qkv) ** 2)

    def least_grid_attention(self, qkv, heads, vertical, horizontal):
        return self.least_pairs(heads, len(qkv) * ((len(vertical) + 1) // 2) ** 2)

    def least_cached_attention(self, qkv, batch, layer):
        [span], heads = self.spans, self.heads
        read = (8 if heads.exact else 4) * heads.keys * heads.size * span.cached
        return max(self.least_pairs(heads, span.rows * (span.cached + span.rows / 2)), read / self.limits.memory)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser, ("table-paper",))
    parser.add_argument("model")
    parser.add_argument("--mode", default="page")
    parser.add_argument("--tokens", type=int, default=100, help="to decode, without drafts")
    parser.add_argument("--threads", type=int, default=usable_cores())
    options = parser.parse_args()
    # One measurement can fall in a busy spell, and would then be no limit for a whole page.
    ops = Timed(options.threads, Limits(*map(max, *(astuple(measure_limits(options.threads)) for _ in range(5)))))
    print(f"{machine()}; {ops.description}\n{ops.limits}")
    engine, page = Engine(load_model(options.model, ops)), corpus.references(options)[0].page()
    job = engine.submit(Options(draft="none", max_tokens=options.tokens, mode=options.mode).request(engine.model, page))
    # A step that ends the encoding goes on to prefill, so the stage is read where the model does its work.
    forward = engine.model.forward

    def staged(x, spans):
        ops.stage = "Decoding" if job.decoding else "Prefill"
        return forward(x, spans)

    ops.stage, engine.model.forward = "Encoder", staged
    ops.spent.clear()
    while not (done := job.completion):
        engine.step()

    heading("Stage", "Operation", "Time, s", "At the limit, s", "Share")
    totals = {"Encoder": done.encode_seconds, "Prefill": done.prefill_seconds, "Decoding": done.decode_seconds}
    for stage, total in totals.items():
        parts = {name: times for (own, name), times in ops.spent.items() if own == stage}
        parts["all, with Python"] = total, sum(least for _, least in parts.values())
        for name, (seconds, least) in parts.items():
            if seconds > 0.01 * total:
                row(stage, name, seconds, *((least, f"{least / seconds:.0%}") if least else ("", "")))


if __name__ == "__main__":
    main()
