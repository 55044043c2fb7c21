"""The result of a conversion, and the ways to write it down."""

from pagerush.document.figures import crop_figures, is_figure_folder
from pagerush.document.folder import OutputFolder
from pagerush.document.formats import FORMATS, render
from pagerush.document.result import Document, PageResult, Status, Usage

__all__ = [
    "FORMATS",
    "Document",
    "OutputFolder",
    "PageResult",
    "Status",
    "Usage",
    "crop_figures",
    "is_figure_folder",
    "render",
]
