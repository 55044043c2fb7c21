"""From pages to a document."""

from pagerush.structure.flow import elements

__all__ = ["elements"]
