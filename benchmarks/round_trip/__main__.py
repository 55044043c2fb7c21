"""The round trip for each producer, with what went wrong. `accuracy.py --sets round-trip` gives the totals and times.

Typesetting needs pandoc, Chromium, LibreOffice, the DejaVu and Liberation fonts, and `pip install typst`.
"""

import argparse
from pathlib import Path

from measures.sets import Item, Score
from readers import WAYS, Liteparse, Pagerush
from report import heading, row
from round_trip.measures import MEASURES, Tally, tallies
from round_trip.typesetting import CACHE, PRODUCERS, typeset_all


def share(results: list[dict[str, Tally]], measure: str) -> str:
    right, total = sum(each[measure].right for each in results), sum(each[measure].total for each in results)
    return f"{100 * right / total:.1f}% of {total}" if total else ""


def main() -> None:
    parser = argparse.ArgumentParser("python -m round_trip", description=__doc__)
    add = parser.add_argument
    add("--read", choices=[*WAYS, "liteparse"], default="auto", help="default: auto")
    add("--only", default="", metavar="TEXT", help="only the PDFs with this in their names, such as paper or .typst")
    add("--seed", type=int, default=0, help="another seed sets the documents in other styles")
    add("--faults", nargs="+", choices=MEASURES, default=[], help="list what these measures found wrong")
    add("--threads", type=int, help="default: every core")
    add("--cache", type=Path, default=CACHE, metavar="FOLDER", help=f"for the PDFs; default: {CACHE}")
    add("--out", type=Path, metavar="FOLDER", help="save the Markdown that came back")
    options = parser.parse_args()

    documents = list(typeset_all(options.cache, options.seed, options.only))
    reader = Liteparse(options.cache) if options.read == "liteparse" else Pagerush(options.read, options.threads)
    results = {}
    for name, pdf, source in documents:
        markdown = reader.read(Item(name, pdf, lambda _: Score({}))).markdown
        results[name] = tallies(markdown, source)
        for measure in options.faults:
            for fault in results[name][measure].faults:
                print(f"{name}, {measure}: {fault}")
        if options.out:
            options.out.mkdir(parents=True, exist_ok=True)
            (options.out / f"{name}.md").write_text(markdown, "utf-8")
    heading("Producer", *map(str.capitalize, MEASURES))
    for producer in [*PRODUCERS, ""]:
        chosen = [each for name, each in results.items() if name.endswith(producer)]
        row(producer or "all", *(share(chosen, measure) for measure in MEASURES))


if __name__ == "__main__":
    main()
