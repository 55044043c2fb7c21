"""The types of what was read, and what counts as a word or as maths in its text."""

from pagerush.document.content import Comparison, Difference, DocumentContent, PageContent, Review, Status, Usage

__all__ = ["Comparison", "Difference", "DocumentContent", "PageContent", "Review", "Status", "Usage"]
