"""Twelve single-page documents whose text is known."""

from dataclasses import dataclass
from pathlib import Path

__all__ = ["SAMPLES", "Sample"]


@dataclass(frozen=True)
class Sample:
    """A bundled page: a PDF with a text layer, or an image."""

    name: str
    path: Path

    @property
    def text(self) -> str:
        """The body text in reading order, with display formulas as LaTeX."""
        return self.path.with_suffix(".txt").read_text(encoding="utf-8")


_FILES = (
    "report.pdf",
    "prose.pdf",
    "two-columns.pdf",
    "table.pdf",
    "table-repetitive.pdf",
    "contents.pdf",
    "formulas.pdf",
    "figure.pdf",
    "code.pdf",
    "turkish.pdf",
    "chinese.pdf",
    "scan.jpg",
)

SAMPLES: dict[str, Sample] = {path.stem: Sample(path.stem, path) for path in map(Path(__file__).with_name, _FILES)}
