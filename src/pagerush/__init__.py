"""Turns PDFs, scans and photos into Markdown with open OCR models.

>>> import pagerush
>>> print(pagerush.convert("paper.pdf").markdown)
"""

from typing import TYPE_CHECKING

from pagerush.errors import InputError, ModelError, OutputError, PagerushError, ReviewError, UsageError
from pagerush.lazy import forwarder

if TYPE_CHECKING:
    from pagerush.conversion import Converter, convert
    from pagerush.document.blocks import Block
    from pagerush.export.results import Document, PageResult
    from pagerush.reading.parsing import parse

__version__ = "0.3.0"
__all__ = [
    "Block",
    "Converter",
    "Document",
    "InputError",
    "ModelError",
    "OutputError",
    "PageResult",
    "PagerushError",
    "ReviewError",
    "UsageError",
    "convert",
    "parse",
]

# Imported on first use, so that `pagerush --help` does not wait for numpy.
__getattr__ = forwarder(
    __name__,
    {
        "document.blocks": ("Block",),
        "conversion": ("Converter", "convert"),
        "reading.parsing": ("parse",),
        "export.results": ("Document", "PageResult"),
    },
)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
