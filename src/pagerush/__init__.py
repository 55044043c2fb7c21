"""Turns PDFs, scans and photos into Markdown with open OCR models.

>>> import pagerush
>>> print(pagerush.convert("paper.pdf").markdown)
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from pagerush.errors import InputError, ModelError, OutputError, PagerushError, UsageError

if TYPE_CHECKING:
    from pagerush.blocks import Block
    from pagerush.conversion import Converter, convert
    from pagerush.document import Document, PageResult

__version__ = "0.1.0"
__all__ = [
    "Block",
    "Converter",
    "Document",
    "InputError",
    "ModelError",
    "OutputError",
    "PageResult",
    "PagerushError",
    "UsageError",
    "convert",
]

# Imported on first use, so that `pagerush --help` does not wait for numpy.
_HOMES = {
    "Block": "blocks",
    "Converter": "conversion",
    "Document": "document",
    "PageResult": "document",
    "convert": "conversion",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'pagerush' has no attribute {name!r}")
    return getattr(import_module(f"pagerush.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
