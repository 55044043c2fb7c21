"""Reading a page by its layout: finding the regions, and joining what a model says of each. No model is named here."""

from pagerush.regions.assembly import assemble
from pagerush.regions.detector import DEFAULT_DETECTOR, DocLayout
from pagerush.regions.selection import Detector, Region, select

__all__ = ["DEFAULT_DETECTOR", "Detector", "DocLayout", "Region", "assemble", "select"]
