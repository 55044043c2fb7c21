"""The text layer to blocks, and what it cannot give.

It runs in the renderer's processes. Others need only its result, so the rest is imported on first use.
"""

from pagerush.layout.result import Layout
from pagerush.lazy import forwarder

__all__ = ["Layout", "lay_out"]
__getattr__ = forwarder(__name__, {"layout.page": ("lay_out",)})
