"""The cost of `--read text --ocr none`: CPU time on ICDAR 2013 beside liteparse's, and pages a second on DP-Bench.

Both write Markdown with their default settings, without OCR, and take turns. Every worker's CPU time is counted.
  whole process  `pagerush convert` and `lit batch-parse`, from a folder to an empty folder
  warm           their Python APIs, after reading a few documents of the other set
Each figure is the median of the rounds.
"""

import argparse
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path
from statistics import median

import pypdfium2

import cpu_time
import pagerush
from report import heading, machine, row

WARMING_DOCUMENTS = 8  # enough to start every worker of a small machine, and to import what pages need
SOME_INCOMPLETE = 3  # pagerush's exit code, which a scanned page gives without OCR
LIT = "import sys; from liteparse.cli import main; sys.argv[0] = 'lit'; sys.exit(main())"

Files = Sequence[Path]


class Pagerush:
    def __init__(self) -> None:
        self.converter = pagerush.Converter()

    def command(self, files: Files, out: str) -> list[object]:
        return [sys.executable, "-m", "pagerush", "convert", *files, "--read=text", "--ocr=none", "-q", "-o", out]

    def read(self, files: Files) -> None:
        for result in self.converter.convert_all(files, read="text", ocr="none"):
            if isinstance(result, pagerush.InputError):
                raise SystemExit(str(result))
            result.to_markdown()


class Liteparse:
    def __init__(self) -> None:
        from liteparse import LiteParse

        self.parser = LiteParse(ocr_enabled=False, output_format="markdown", quiet=True)

    def command(self, files: Files, out: str) -> list[object]:
        settings = ["--format=markdown", "--no-ocr", "--extension=.pdf", "-q"]
        return [sys.executable, "-c", LIT, "batch-parse", files[0].parent, out, *settings]

    def read(self, files: Files) -> None:
        for file in files:
            self.parser.parse(file)


Reader = Pagerush | Liteparse


def whole(reader: Reader, files: Files) -> tuple[float, float]:
    """CPU seconds, and seconds on the clock."""
    with tempfile.TemporaryDirectory() as out:
        began = time.perf_counter()
        cpu = cpu_time.of_command(reader.command(files, out), allowed=(0, SOME_INCOMPLETE))
        seconds = time.perf_counter() - began
        if (written := len(list(Path(out).glob("*.md")))) != len(files):
            raise SystemExit(f"{type(reader).__name__} wrote {written} of {len(files)} documents")
    return cpu, seconds


def warm(reader: Reader, files: Files) -> tuple[float, float]:
    cpu, began = cpu_time.so_far(), time.perf_counter()
    reader.read(files)
    seconds = time.perf_counter() - began
    return cpu_time.so_far() - cpu, seconds


MEASURES: dict[str, Callable[[Reader, Files], tuple[float, float]]] = {"whole process": whole, "warm": warm}


def documents(folder: Path) -> tuple[Files, int]:
    """Its PDFs, and how many pages they have."""
    if not (files := sorted(folder.glob("*.pdf"))):
        raise SystemExit(f"{folder} holds no PDF; accuracy.py --help says what --data must hold")
    return files, sum(len(pypdfium2.PdfDocument(file)) for file in files)


def main(arguments: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data", type=Path, required=True, metavar="FOLDER", help="as for accuracy.py")
    parser.add_argument("--rounds", type=int, default=3, metavar="N", help="default: 3")
    options = parser.parse_args(arguments)
    if options.rounds < 1:
        parser.error("--rounds must be 1 or more")
    icdar, icdar_pages = documents(options.data / "truth/icdar-2013")
    dp_bench, dp_bench_pages = documents(options.data / "truth/dp-bench")
    try:
        readers = ours, _ = Pagerush(), Liteparse()
    except ImportError:
        raise SystemExit("liteparse is needed; pip install liteparse") from None

    print(f"{machine()}\n\n## icdar-2013, {icdar_pages} pages")
    for reader in readers:
        reader.read(dp_bench[:WARMING_DOCUMENTS])
    heading("CPU time", "pagerush, s", "liteparse, s", "pagerush, ms a page", "Ratio (bar: 5 or less)")
    for name, measure in MEASURES.items():
        rounds = [[measure(reader, icdar)[0] for reader in readers] for _ in range(options.rounds)]
        own, theirs = map(median, zip(*rounds, strict=True))
        row(name, f"{own:.3f}", f"{theirs:.3f}", 1000 * own / icdar_pages, own / theirs if theirs else "")

    print(f"\n## dp-bench, {dp_bench_pages} pages")
    heading("All cores", "Seconds", "CPU seconds", "Pages a second (bar: 25 or more, on two cores)")
    for name, measure in MEASURES.items():
        cpu, seconds = map(median, zip(*(measure(ours, dp_bench) for _ in range(options.rounds)), strict=True))
        row(name, seconds, cpu, dp_bench_pages / seconds)


if __name__ == "__main__":
    main()
