"""Each document by each producer, typeset once and kept on disk."""

import hashlib
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from round_trip import sources, with_chromium, with_libreoffice, with_typst

PRODUCERS = {"chromium": with_chromium, "libreoffice": with_libreoffice, "typst": with_typst}
CACHE = Path(tempfile.gettempdir(), "pagerush-round-trip")


class Typeset(NamedTuple):
    name: str
    pdf: Path
    source: str


def typeset_all(folder: Path = CACHE, seed: int = 0, only: str = "") -> Iterator[Typeset]:
    """Those whose names contain `only`. A PDF is made again if its source, its style or its producer's code changed."""
    (folder := folder / f"seed-{seed}").mkdir(parents=True, exist_ok=True)
    for document, markdown in sources.documents().items():
        for producer, module in PRODUCERS.items():
            if only not in (name := f"{document}.{producer}"):
                continue
            style = sources.style(document, producer, seed)
            digest = hashlib.sha256(markdown.encode() + Path(module.__file__).read_bytes()).hexdigest()
            pdf, stamp, made_from = folder / f"{name}.pdf", folder / f"{name}.txt", f"{style}\n{digest}\n"
            if not (pdf.exists() and stamp.exists() and stamp.read_text() == made_from):
                print(f"typesetting {name}", file=sys.stderr)
                module.typeset(markdown, style, pdf)
                stamp.write_text(made_from)
            yield Typeset(name, pdf, markdown)
