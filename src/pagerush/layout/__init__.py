"""The text layer to blocks, and what it cannot give."""

from pagerush.layout.page import Layout, lay_out

__all__ = ["Layout", "lay_out"]
