"""What `pagerush quantize` at 8, 6 and 4 bits does to granite-docling's fidelity and speed."""

import argparse
import re
import statistics
import tempfile
from dataclasses import replace
from pathlib import Path

import corpus
from fidelity import encoded_once, flips
from pagerush.checkpoints.quantizing import Recipe, quantize
from pagerush.models import find_model
from pagerush.options.settings import Settings
from report import error_rate, heading, machine, row

TIMED_TOKENS = 100
LONGEST = 1.3  # times the reference. A reply that goes on beyond that has left it anyway.
BOXES = re.compile(r"<loc_\d+>")  # left out of the error rate, as they are of flips


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    corpus.add_arguments(parser, corpus.FINISHED_PAGES)
    parser.add_argument("--bits", type=int, nargs="+", default=[8, 6, 4])
    options = parser.parse_args()
    family, folder = find_model(Settings.model, None, "copy")
    print(machine())
    with tempfile.TemporaryDirectory() as scratch:
        engines, results = {}, {bits: [] for bits in options.bits}
        for bits in options.bits:
            quantize(folder, family.checkpoint_format, out := Path(scratch) / str(bits), Recipe(bits))
            engines[bits] = Settings(str(out), devices="cpu").load()
        heading("Page", *(f"{bits} bits: errors, %" for bits in engines))
        for reference in corpus.references(options):
            features = {}  # the copies' encoders are the same
            for bits, engine in engines.items():
                with encoded_once(engine.model, reference, features) as request:
                    reply = engine.generate(replace(request, max_tokens=round(LONGEST * len(reference.tokens))))
                    plain = engine.generate(replace(request, draft="none", max_tokens=TIMED_TOKENS))
                    counts = flips(engine.model, request, reference.tokens)
                error = error_rate(*(BOXES.sub("", text) for text in (reply.text, reference.text)))
                results[bits].append((*counts, error, reply.finish == "stop", plain.decode_seconds))
            row(reference.name, *(pages[-1][2] for pages in results.values()))

    heading("Bits", "Flips in 1,000", "Median page's errors, %", "Pages that end ok", "Tokens/s without drafts")
    for bits, pages in results.items():
        flipped, judged, errors, finished, seconds = zip(*pages, strict=True)
        speed = round((TIMED_TOKENS - 1) * len(pages) / sum(seconds))
        row(bits, 1000 * sum(flipped) / sum(judged), statistics.median(errors), sum(finished), speed)


if __name__ == "__main__":
    main()
