"""What can differ in how one and the same document is written."""

from dataclasses import dataclass

from pagerush.errors import UsageError
from pagerush.options.declaring import option

_LEAST_CHUNK = 20  # characters: room for a word within its markup


@dataclass(frozen=True)
class OutputOptions:
    headers: bool = option(False, None, "Keep running headers and footers in Markdown.")
    page_markers: bool = option(False, None, "Put <!-- page 3 --> in Markdown where each page begins.")
    replace_ocr: bool = option(
        False, None, "In the pdf format, replace a scan's hidden OCR layer with the new reading."
    )
    # About 500 tokens of English, which most embedding models take whole.
    chunk_size: int = option(2000, "N", "The most characters in a chunk.")

    def __post_init__(self) -> None:
        if self.chunk_size < _LEAST_CHUNK:
            raise UsageError(f"chunk_size must be {_LEAST_CHUNK} characters or more, not {self.chunk_size}")
