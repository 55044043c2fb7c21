"""The types of what was read, and what counts as a word or as maths in its text."""

from pagerush.document.content import Comparison, Difference, DocumentContent, PageContent, Status, Usage
from pagerush.lazy import forwarder

__all__ = ["Comparison", "Difference", "DocumentContent", "PageContent", "Status", "Usage"]

# Programs import these from here. Nothing in pagerush does.
__getattr__ = forwarder(
    __name__,
    {
        "results": ("Document", "PageResult"),
        "store.folder": ("OutputFolder",),
        "export.figures": ("crop_figures", "is_figure_folder"),
        "export.formats": ("FORMATS", "render"),
    },
)
