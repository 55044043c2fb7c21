"""Seconds for each output format through the command line, the API and the server, on one page and on many.

Pages are read with `--read text --ocr none`. Plain reading is `Converter.convert` on a warm converter, with no output.
A row's excess is its time less that, so the command line's includes its start, and the server's its transport. The
API and the server are warmed first. A viewer's row is the upload, the conversion and that one download together.
Each figure is the least of the rounds.
"""

import argparse
import base64
import csv
import io
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from functools import partial
from itertools import product
from pathlib import Path
from typing import NamedTuple

import httpx2
import pikepdf

import pagerush
from report import heading, machine, row
from servers import serving

PAGERUSH = [sys.executable, "-m", "pagerush"]
READING = {"read": "text", "ocr": "none"}
FLAGS = [f"--{name}={value}" for name, value in READING.items()]
FRONTS = ("cli", "api", "server")
SOME_INCOMPLETE = 3  # the exit code that a scanned page gives without OCR
SHOWN_GAPS = 8
FEW_PAGES = 10  # enough to start every worker, and quick enough to repeat
WRITERS: dict[str, Callable[[pagerush.Document], object]] = {
    "md": lambda document: document.to_markdown(),
    "json": lambda document: document.to_json(),
    "html": lambda document: document.to_html(),
    "pdf": lambda document: document.to_pdf(),
    "chunks": lambda document: document.chunks(),
    "csv": lambda document: [csv.writer(io.StringIO()).writerows(table.rows) for table in document.tables],
    "xlsx": lambda document: document.to_xlsx(),
}
DOCLING_FORMATS = ("md", "html")

Timer = Callable[[Callable[[], object]], float]


class Timing(NamedTuple):
    way: str
    format: str
    seconds: float


def least_seconds(rounds: int, work: Callable[[], object]) -> float:
    times = []
    for _ in range(rounds):
        began = time.perf_counter()
        work()
        times.append(time.perf_counter() - began)
    return min(times)


def command_line(file: Path, formats: Sequence[str], timed: Timer) -> Iterator[Timing]:
    def convert(format: str, to_folder: bool) -> None:
        with tempfile.TemporaryDirectory() as out:  # an empty one, or the run would resume
            command = [*PAGERUSH, "convert", file, *FLAGS, "-q", f"--format={format}", *["-o", out] * to_folder]
            done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
        if done.returncode not in (0, SOME_INCOMPLETE):
            raise SystemExit(f"--format {format} failed:\n{done.stderr}")

    if "md" in formats:
        yield Timing("convert, to standard output", "md", timed(partial(convert, "md", False)))
    for format in formats:
        yield Timing("convert -o", format, timed(partial(convert, format, True)))


def api(converter: pagerush.Converter, file: Path, formats: Sequence[str], timed: Timer) -> Iterator[Timing]:
    """Each format gets a new document, since one that was written before may have kept some of the work."""

    def convert(format: str) -> None:
        WRITERS[format](converter.convert(file, **READING))

    for format in formats:
        yield Timing("API", format, timed(partial(convert, format)))


def server(client: httpx2.Client, file: Path, formats: Sequence[str], timed: Timer) -> Iterator[Timing]:
    upload = (file.name, file.read_bytes())
    url = f"data:application/pdf;base64,{base64.b64encode(upload[1]).decode()}"

    def document_route(path: str, **request: object) -> None:
        reply = client.post(path, **request)
        if reply.is_error or "error" in reply.json():  # a late failure has the status 200
            raise SystemExit(f"{path} failed: {reply.text.strip()[:500]}")

    def view() -> str:
        stored = client.post("/v1/files", files={"file": upload}, data={"purpose": "ocr"}).raise_for_status()
        client.post(path := f"/viewer/files/{stored.json()['id']}", json={}).raise_for_status()
        return path

    def download(format: str) -> None:
        client.get(f"{(path := view())}/{format}").raise_for_status()
        client.delete(path.replace("/viewer/", "/v1/")).raise_for_status()

    if "md" in formats:
        body = {"model": "any", "document": {"type": "document_url", "document_url": url}}
        yield Timing("/v1/ocr", "md", timed(partial(document_route, "/v1/ocr", json=body)))
    for format in (each for each in formats if each in DOCLING_FORMATS):
        post = partial(document_route, "/v1/convert/file", files={"files": upload}, data={"to_formats": format})
        yield Timing("/v1/convert/file", format, timed(post))
    for format in formats:
        yield Timing("viewer", format, timed(partial(download, format)))


def excerpt(source: Path, count: int, folder: Path) -> tuple[Path, int]:
    """A file of that many pages from the middle, where pages are typical, and how many it has."""
    with pikepdf.open(source) as pdf:
        if count >= len(pdf.pages):
            return source, len(pdf.pages)
        start, part = (len(pdf.pages) - count) // 2, pikepdf.new()
        part.add_pages_from(pdf, range(start, start + count))
        part.save(file := folder / source.name)
    return file, count


def parse(arguments: Sequence[str] | None) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add = parser.add_argument
    add("documents", nargs="+", type=Path, metavar="PDF")
    add("--pages", nargs="+", type=int, default=[1, 300], metavar="N", help="the lengths to try; default: 1 300")
    add("--formats", nargs="+", choices=WRITERS, default=list(WRITERS), help="default: all")
    add("--through", nargs="+", choices=FRONTS, default=FRONTS, help="default: all")
    add("--rounds", type=int, metavar="N", help="default: 3 for up to ten pages, and 1 for more")
    options = parser.parse_args(arguments)
    if min(options.pages) < 1 or (options.rounds is not None and options.rounds < 1):
        parser.error("--pages and --rounds must be 1 or more")
    if missing := [str(path) for path in options.documents if not path.is_file()]:
        parser.error(f"there is no file {', '.join(missing)}")
    return options


def main(arguments: Sequence[str] | None = None) -> None:
    options, converter, gaps = parse(arguments), pagerush.Converter(), []
    print(machine())
    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        fronts = {"cli": command_line, "api": partial(api, converter)}
        if "server" in options.through:
            address = stack.enter_context(serving([*PAGERUSH, "serve", *FLAGS])).base_url.join("/")
            client = stack.enter_context(httpx2.Client(base_url=str(address), timeout=None, trust_env=False))
            fronts["server"] = partial(server, client)
        chosen = [fronts[name] for name in options.through]

        warming, _ = excerpt(options.documents[0], min(max(options.pages), FEW_PAGES), folder)
        converter.convert(warming, **READING)
        for name in set(options.through) - {"cli"}:
            list(fronts[name](warming, options.formats, partial(least_seconds, 1)))

        for source, count in product(options.documents, options.pages):
            file, pages = excerpt(source, count, folder)
            timed = partial(least_seconds, options.rounds or (3 if pages <= FEW_PAGES else 1))
            plain = timed(partial(converter.convert, file, **READING))
            print(f"\n## {(title := f'{source.name}, {pages} page' + 's' * (pages > 1))}")
            heading("Through", "Format", "Seconds", "Excess, s", "Times plain reading")
            row("plain reading", "", f"{plain:.3f}", "", "")
            for way, format, seconds in (each for front in chosen for each in front(file, options.formats, timed)):
                row(way, format, f"{seconds:.3f}", f"{seconds - plain:+.3f}", seconds / plain)
                gaps.append((seconds - plain, seconds / plain, title, way, format))
    print("\n## The worst gaps")
    heading("Document", "Through", "Format", "Excess, s", "Times plain reading")
    for excess, times, *names in sorted(gaps, reverse=True)[:SHOWN_GAPS]:
        row(*names, f"{excess:+.3f}", times)


if __name__ == "__main__":
    main()
