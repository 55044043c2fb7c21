"""The pages that the benchmarks read, and what transformers makes of them in float32."""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

from pagerush.pages import Page, open_source

END = "<|end_of_text|>"
REFERENCE_DPI = 144
# llama.cpp loops or diverges on the other reference pages, and that must not count as our speed.
TIMING_PAGES = ("table-paper", "table-financial", "formulas", "slide", "invoice", "code-listing")
FINISHED_PAGES = (*TIMING_PAGES, "old-book-scan", "turkish", "scan-brochure")
_DATA_HELP = (
    "a folder with corpus/pages/NAME.*, a one-page PDF or image for each of --pages, and reference/NAME.json, what "
    f"transformers' granite-docling writes for it in float32, greedily, at {REFERENCE_DPI} dpi: the number of "
    '"tiles", and the reply as token "ids" and as "text", both with the end token'
)


@dataclass(frozen=True)
class Reference:
    name: str
    path: Path
    tiles: int
    tokens: list[int]  # with the end token
    text: str  # without it

    def page(self) -> Page:
        with open_source(self.path) as source:
            return source.page(1, REFERENCE_DPI)


def add_arguments(parser: argparse.ArgumentParser, pages: tuple[str, ...]) -> None:
    parser.add_argument("--data", type=Path, required=True, metavar="DIR", help=_DATA_HELP)
    parser.add_argument("--pages", nargs="+", default=pages, metavar="NAME")


def references(options: argparse.Namespace) -> list[Reference]:
    return [_reference(options.data, name) for name in options.pages]


def _reference(data: Path, name: str) -> Reference:
    transcript = data / "reference" / f"{name}.json"
    files = [file for file in (data / "corpus" / "pages").glob(f"{name}.*") if file.stem == name]
    if not (files and transcript.is_file()):
        raise SystemExit(f"{data} has no page and transcript named {name}; check --data and --pages")
    saved = json.loads(transcript.read_bytes())
    return Reference(name, files[0], saved["tiles"], saved["ids"], saved["text"].removesuffix(END))
