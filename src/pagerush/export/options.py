"""What can differ in how one and the same document is written."""

from dataclasses import dataclass

from pagerush.declaring import option


@dataclass(frozen=True)
class OutputOptions:
    headers: bool = option(False, None, "Keep running headers and footers in Markdown.")
    page_markers: bool = option(False, None, "Put <!-- page 3 --> in Markdown where each page begins.")
    replace_ocr: bool = option(
        False, None, "In the pdf format, replace a scan's hidden OCR layer with the new reading."
    )
