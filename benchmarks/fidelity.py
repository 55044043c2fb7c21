"""How closely pagerush follows the reference transcripts of granite-docling, and how well its drafts do.

Exits with 1 if a bar is missed.
"""

import argparse
import statistics
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import corpus
from corpus import Reference
from pagerush import Converter, PageResult
from pagerush.backends.base import Span
from pagerush.engine import Engine, Request
from pagerush.models import Model
from pagerush.options import Options
from pagerush.options.settings import Settings
from report import error_rate, heading, machine, row

MOST_FLIPS = 4  # in 1,000 text tokens
LEAST_TOKENS_PER_STEP = {True: 3.5, False: 1.7}  # by whether the page has a text layer
FORCED_ROWS = 128


@contextmanager
def encoded_once(model: Model, reference: Reference, features: dict | None = None) -> Iterator[Request]:
    """The page's request. Within the block each tile is encoded only once, into `features`."""
    request, encode = Options().request(model, reference.page()), model._encode
    assert len(request.prompt.images) == reference.tiles, "the page is not cut into the reference's tiles"
    features = {} if features is None else features

    def remembered(tile):
        if (pixels := tile.tobytes()) not in features:
            features[pixels] = yield from encode(tile)
        return features[pixels]

    model._encode = remembered
    try:
        yield request
    finally:
        del model._encode


def flips(model: Model, request: Request, tokens: list[int]) -> tuple[int, int]:
    """Feeds the model `tokens`. Returns how many are not its own top choice, and of how many, coordinates aside."""
    ops, cached, encoding = model.backend, len(request.prompt.tokens) - 1, model.embed_prompt(request.prompt)
    try:
        while True:
            next(encoding)
    except StopIteration as done:
        rows = ops.concatenate([done.value, model.embed(tokens[:-1])])
    cache, choices = model.new_cache(cached + len(tokens), request.prompt), []
    model.forward(ops.take(rows, range(cached)), [Span(cache, 0, cached)])
    for start in range(cached, cached + len(tokens), FORCED_ROWS):
        part = range(start, min(start + FORCED_ROWS, cached + len(tokens)))
        choices += ops.argmax(model.logits(model.forward(ops.take(rows, part), [Span(cache, start, len(part))])))
    syntax, differing = model.syntax, []
    for token, choice in zip(tokens, choices, strict=True):
        if not syntax.at_coordinate:
            differing.append(token != choice)
        syntax = syntax.after(token)
    return sum(differing), len(differing)


def convert(engine: Engine, reference: Reference, max_tokens: int | None = None) -> PageResult:
    """As `pagerush convert` does it, which reads a page again if it loops."""
    converter = Converter("granite-docling")  # named, so that it reads every page
    converter._engine = engine
    return converter.convert(reference.path, max_tokens=max_tokens).pages[0]


def exact(settings: Settings, references: list[Reference]) -> bool:
    engine, good = replace(settings, weights="bf16").load(), True
    heading("Exact mode", "Tokens", "Same ids without drafts", "Same ids with drafts")
    for reference in references:
        with encoded_once(engine.model, reference) as request:
            replies = [engine.generate(replace(request, draft=draft)) for draft in ("none", "auto")]
        same = [list(reply.tokens) == reference.tokens for reply in replies]
        row(reference.name, len(reference.tokens), *same)
        good &= all(same)
    return good


def only_flips(model: Model, references: list[Reference]) -> bool:
    """The bar alone, which generates nothing and so is quick."""
    heading("Page", "Flips", "Of")
    flipped, judged = 0, 0
    for reference in references:
        with encoded_once(model, reference) as request:
            count, total = flips(model, request, reference.tokens)
        row(reference.name, count, total)
        flipped, judged = flipped + count, judged + total
    return within_bar(flipped, judged)


def within_bar(flipped: int, judged: int) -> bool:
    print(f"\nFlips in 1,000 text tokens: {1000 * flipped / judged:.2f} ({flipped} of {judged})")
    return 1000 * flipped <= MOST_FLIPS * judged


def quality(engine: Engine, references: list[Reference], twins: dict[str, tuple[Engine, str]]) -> bool:
    """Each of `twins` is an engine and a draft setting that must give the same reply as `engine` with drafts."""
    heading("Page", "Flips", "Of", "Status", "Errors, %", "Text layer", "Tokens/step", "Tokens/s", *twins)
    good, flipped, judged, errors, replies = True, 0, 0, [], {True: [], False: []}
    for reference in references:
        with encoded_once(engine.model, reference) as request:
            reply = engine.generate(request)
            count, total = flips(engine.model, request, reference.tokens)
            same = [
                twin.generate(replace(request, draft=draft)).tokens == reply.tokens for twin, draft in twins.values()
            ]
            page = None if reply.finish == "stop" else convert(engine, reference)
        status = "ok" if page is None else f"{reply.finish}, then {page.status}"
        layer, tokens = bool(request.expected_text.strip()), len(reply.tokens)
        errors.append(error_rate(page.raw if page else reply.text, reference.text))
        speed = tokens / reply.steps, round(tokens / reply.decode_seconds)
        row(reference.name, count, total, status, errors[-1], layer, *speed, *same)
        good &= all(same) and status.endswith("ok")
        flipped, judged = flipped + count, judged + total
        if page is None:  # a loop is easy to draft, and must not count
            replies[layer].append(reply)

    good &= within_bar(flipped, judged)
    print(f"Character errors against the reference, median page: {statistics.median(errors):.2f}%")
    for layer, group in replies.items():
        if group:
            rate = sum(len(reply.tokens) for reply in group) / sum(reply.steps for reply in group)
            print(f"Tokens per step {'with' if layer else 'without'} a text layer: {rate:.2f}")
            good &= rate >= LEAST_TOKENS_PER_STEP[layer]
    return good


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser, corpus.FINISHED_PAGES)
    parser.add_argument("--model", default=Settings.model)
    parser.add_argument("--weights", default="auto")
    parser.add_argument("--devices", default="cpu")
    parser.add_argument("--backend")
    parser.add_argument("--threads", type=int)
    parser.add_argument("--checks", nargs="+", choices=["flips", "quality", "identity", "exact"])
    options = parser.parse_args()
    checks, references = options.checks or ["quality", "identity", "exact"], corpus.references(options)
    settings = Settings(
        options.model,
        devices=options.devices,
        backend=options.backend,
        weights=options.weights,
        threads=options.threads,
    )
    print(machine())
    good = True
    if "flips" in checks:
        good &= only_flips(settings.load().model, references)
    if "quality" in checks or "identity" in checks:
        engine, twins = settings.load(), {}
        print(f"{engine.model.backend.description}, {engine.model.weights} weights")
        if "identity" in checks:
            twins["Same without drafts"] = engine, "none"
            twins["Same on 1 thread"] = replace(settings, threads=1).load(), "auto"
        good &= quality(engine, references, twins)
    if "exact" in checks:
        good &= exact(settings, references)
    sys.exit(not good)


if __name__ == "__main__":
    main()
