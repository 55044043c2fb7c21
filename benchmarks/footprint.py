"""The command's time and peak memory where no page needs the model: a one-page letter, and long documents.

Every run is offline and has no weights on disk. Memory is summed over the command and all its descendants, and
sampled. PSS divides each shared page among the processes that map it, and only Linux reports it; summed RSS counts
such a page once for each process, so it is an upper bound.
"""

import argparse
import os
import random
import statistics
import subprocess
import sys
import tempfile
import textwrap
import time
from contextlib import suppress
from pathlib import Path

import pikepdf
import psutil

from report import heading, machine, row

COMMAND = str(Path(sys.executable).with_name("pagerush"))
WORDS = "the board met on Tuesday and approved repairs to our roof which will begin early next spring".split()  # noqa: SIM905
SAMPLE_SECONDS = 0.01
LETTER_RUNS = 9


def write_pdf(path: Path, pages: int, paragraphs: int) -> Path:
    """Prose in 11-point Helvetica that differs from page to page. Seven paragraphs fill one."""
    words = random.Random(0)
    with pikepdf.new() as pdf:
        name = pikepdf.Name
        font = pdf.make_indirect(pikepdf.Dictionary(Type=name.Font, Subtype=name.Type1, BaseFont=name.Helvetica))
        for _ in range(pages):
            texts = (" ".join(words.choices(WORDS, k=70)).capitalize() + "." for _ in range(paragraphs))
            shown = " T* ".join(" ".join(f"({line}) Tj T*" for line in textwrap.wrap(text, 88)) for text in texts)
            page = pdf.add_blank_page()
            page.Resources = pikepdf.Dictionary(Font=pikepdf.Dictionary(F=font))
            page.Contents = pdf.make_stream(f"BT /F 11 Tf 14 TL 72 720 Td {shown} ET".encode())
        pdf.save(path)
    return path


def start(folder: Path, *arguments: object) -> psutil.Popen:
    offline = {"HF_HUB_OFFLINE": "1", "HF_HOME": tempfile.mkdtemp(dir=folder)}
    kept = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGINGFACE_"))}
    command = [COMMAND, "convert", "--quiet", *map(str, arguments)]
    return psutil.Popen(command, env=kept | offline, stdout=subprocess.DEVNULL)


def finish(process: psutil.Popen) -> None:
    if code := process.wait():
        raise SystemExit(f"the conversion ended with exit code {code}")


def memory(process: psutil.Process) -> tuple[int, int]:
    """PSS and RSS in bytes. A process may end while it is looked at."""
    pss = rss = 0
    with suppress(psutil.Error):
        for each in (process, *process.children(recursive=True)):
            with suppress(psutil.Error):
                info = each.memory_full_info() if psutil.LINUX else each.memory_info()
                pss, rss = pss + getattr(info, "pss", 0), rss + info.rss
    return pss, rss


def watch(folder: Path, *arguments: object) -> tuple[float, int | str, int]:
    """Seconds, and the peaks of PSS and RSS in MB."""
    began, pss, rss = time.perf_counter(), 0, 0
    process = start(folder, *arguments)
    while process.poll() is None:
        pss, rss = map(max, (pss, rss), memory(process))
        time.sleep(SAMPLE_SECONDS)
    finish(process)
    return time.perf_counter() - began, round(pss / 1e6) or "", round(rss / 1e6)


def seconds(folder: Path, *arguments: object) -> float:
    """Unwatched, since sampling takes processor time."""
    began = time.perf_counter()
    finish(start(folder, *arguments))
    return time.perf_counter() - began


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pages", nargs="*", type=int, default=[300, 3000], help="the lengths of the long documents")
    options = parser.parse_args()
    print(machine())
    heading("Run", "Pages", "Command to exit, s", "Peak PSS, MB", "Peak summed RSS, MB")
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        letter = write_pdf(folder / "letter.pdf", 1, paragraphs=4)
        median = statistics.median(seconds(folder, letter) for _ in range(LETTER_RUNS))
        row(f"Default options, median of {LETTER_RUNS}", 1, median, *watch(folder, letter)[1:])
        for pages in options.pages:
            book = write_pdf(folder / f"{pages}.pdf", pages, paragraphs=7)
            row("--read text -o", pages, *watch(folder, book, "--read", "text", "-o", folder / f"out-{pages}"))


if __name__ == "__main__":
    main()
