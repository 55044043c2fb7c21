"""The types of what was read, and what counts as a word or as maths in its text."""

from pagerush.document.content import Comparison, Difference, DocumentContent, PageContent, Status, Usage
from pagerush.lazy import forwarder

# Programs import these from here, and nothing in pagerush does.
_MOVED = {
    "results": ("Document", "PageResult"),
    "store.folder": ("OutputFolder",),
    "export.figures": ("crop_figures", "is_figure_folder"),
    "export.formats": ("FORMATS", "render"),
}
__getattr__ = forwarder(__name__, _MOVED)
__all__ = ["Comparison", "Difference", "DocumentContent", "PageContent", "Status", "Usage"]
__all__ += [name for names in _MOVED.values() for name in names]
